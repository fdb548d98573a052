// Package study does the program's main job: it runs an experiment, sets the
// measurement beside the exact theory, and writes the result.
package study

import (
	"context"
	"runtime"
	"sync"
	"time"

	"github.com/KimMachineGun/automemlimit/memlimit"

	"github.com/mcsgd/mcsgd/experiment"
	"github.com/mcsgd/mcsgd/kernel"
	"github.com/mcsgd/mcsgd/output"
	"github.com/mcsgd/mcsgd/problem"
	"github.com/mcsgd/mcsgd/runner"
	"github.com/mcsgd/mcsgd/theory"
)

// Request is a run to make. Only Problem must be given.
type Request struct {
	Problem *problem.Problem
	// Without rates, Config gets a grid around the exact α_a. That only picks the
	// curves: the threshold is found by a search that does not know it.
	Config experiment.Config
	// Machine's zero values stand for the best kernel, and the CPUs and memory granted.
	Machine experiment.Machine

	// Out is the result file. If it is empty, Run names it after the
	// configuration, unless NoFile is set. Force lets it replace another run's file.
	Out           string
	NoFile, Force bool

	// Reference is the problem whose theory the measurement is compared with, if not Problem.
	Reference *problem.Problem
	// Progress, if not nil, is told the share of the work that is done, one call at a time.
	Progress func(share float64)
}

// Run makes the run. Errors in the request satisfy usage.Is, and come before any work.
func Run(ctx context.Context, request Request) (*output.Result, error) {
	began := time.Now()
	model, err := request.complete()
	if err != nil {
		return nil, err
	}
	p, config := request.Problem, request.Config
	id := output.NewIdentity(p, config)
	if !request.NoFile {
		if request.Out == "" {
			request.Out = id.FileName()
		}
		if err := output.CheckResultFile(request.Out, id, request.Force); err != nil {
			return nil, err
		}
	}
	plan, err := experiment.NewPlan(ctx, p, config, request.Machine)
	if err != nil {
		return nil, err
	}
	stages := plan.Runnable(p, config, request.Machine.Kernel)
	workers, err := request.Machine.Fit(stages)
	if err != nil {
		return nil, err
	}
	exactOnce := sync.OnceValue(func() Exact { return newExact(model, config, plan.Stages[0].Steps) })
	go exactOnce()

	groups := runner.AllGroups(stages)
	if err := runner.Run(ctx, stages, groups, runner.Options{Workers: workers, BlockDone: request.tracker(plan)}); err != nil {
		return nil, err
	}
	measured := experiment.Measure(plan, groups, p.Rows == nil, experiment.HasEvenStart(p, config.Init))
	result := compare(id, plan, request.Machine.Kernel, measured, exactOnce())
	if !request.NoFile {
		if err := output.WriteResultFile(request.Out, result, request.Force); err != nil {
			return nil, err
		}
		result.Summary.Run.File = request.Out
	}
	updates, seconds := 0.0, time.Since(began).Seconds()
	for _, stage := range plan.Stages {
		updates += float64(stage.Blocks) * stage.BlockUpdates(p)
	}
	result.Summary.Run.Seconds, result.Summary.Run.UpdatesPerSecond = output.Number(seconds), output.Number(updates/seconds)
	return result, nil
}

// complete fills in the request's defaults and checks it. It returns the theory to compare with.
func (r *Request) complete() (model *theory.Model, err error) {
	if r.Machine.Kernel == "" {
		r.Machine.Kernel = kernel.Auto
	}
	if r.Machine.Kernel, err = kernel.Resolve(r.Machine.Kernel); err != nil {
		return nil, err
	}
	if r.Machine.Workers <= 0 {
		r.Machine.Workers = runtime.GOMAXPROCS(0)
	}
	if r.Machine.Memory <= 0 {
		r.Machine.Memory = grantedMemory()
	}
	if r.Reference == nil {
		r.Reference = r.Problem
	}
	r.Config = r.Config.WithDefaults()
	if r.Config.Rates != nil { // refuse before the theory of a large data set is worked out
		if err := r.Config.Validate(r.Problem); err != nil {
			return nil, err
		}
	}
	if model, err = theory.New(r.Reference); err != nil || r.Config.Rates != nil {
		return model, err
	}
	r.Config.Rates = experiment.GridAround(model.Thresholds().Asymptotic)
	return model, r.Config.Validate(r.Problem)
}

// grantedMemory is three quarters of the least limit: the rest is for the problem,
// the collector's slack and other programs.
func grantedMemory() int64 {
	granted := uint64(1 << 62)
	for _, provider := range []memlimit.Provider{memlimit.FromCgroup, memlimit.FromSystem} {
		if limit, err := provider(); err == nil {
			granted = min(granted, limit)
		}
	}
	return int64(granted / 4 * 3)
}

// tracker returns the runner's callback that feeds Progress.
func (r *Request) tracker(plan *experiment.Plan) func(stage int) {
	if r.Progress == nil {
		return nil
	}
	var lock sync.Mutex
	var done, total float64
	costs := make([]float64, len(plan.Stages))
	for i, stage := range plan.Stages {
		costs[i] = stage.BlockCost(r.Problem)
		total += float64(stage.Blocks) * costs[i]
	}
	r.Progress(0)
	return func(stage int) {
		lock.Lock()
		defer lock.Unlock()
		done += costs[stage]
		r.Progress(min(done/total, 1))
	}
}

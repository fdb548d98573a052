// Package study does the program's main job: it runs an experiment, sets the
// measurement beside the exact theory, and writes the result. A run keeps a
// journal, from which it resumes, and may be cut into shards that Merge joins.
package study

import (
	"context"
	"fmt"
	"runtime"

	"github.com/KimMachineGun/automemlimit/memlimit"

	"github.com/mcsgd/mcsgd/experiment"
	"github.com/mcsgd/mcsgd/finitesum"
	"github.com/mcsgd/mcsgd/kernel"
	"github.com/mcsgd/mcsgd/output"
	"github.com/mcsgd/mcsgd/problem"
	"github.com/mcsgd/mcsgd/runner"
	"github.com/mcsgd/mcsgd/usage"
)

// Request is a run to make. Only Problem must be given or, for a finite-sum method,
// Objective and Config.FiniteSum.
type Request struct {
	Problem   *problem.Problem
	Objective *finitesum.Objective
	// Without rates, Config gets a grid around the exact α_a. That only picks the
	// curves: the threshold is found by a search that does not know it.
	Config experiment.Config
	// Machine's zero values stand for the best kernel, and the CPUs and memory granted.
	Machine experiment.Machine
	// Shard is the part of the run to make. Its zero value is all of it.
	Shard runner.Shard

	// Out is the result file, or the shard's. If it is empty, Run names it after the
	// configuration. Force lets it replace another run's file, but never its journal.
	// NoFile keeps the run in memory, without a journal.
	Out           string
	NoFile, Force bool

	// Reference is the problem whose theory the measurement is compared with, if not Problem.
	Reference *problem.Problem
	// Progress, if not nil, is told the share of the work that is done, one call at a time.
	Progress func(share float64)
	// Notice, if not nil, is told what the user should know, such as that a run resumes.
	Notice func(message string)
}

// Run makes the run, or what its journal lacks of it. Errors in the request satisfy
// usage.Is, and come before any work. When ctx ends, the journal keeps the finished
// blocks and the error wraps the cause. A shard's result is marked as partial.
func Run(ctx context.Context, request Request) (*output.Result, error) {
	j, err := newJob(request)
	if err != nil {
		return nil, err
	}
	if j.NoFile {
		return j.run(ctx)
	}
	if err := j.checkOut(); err != nil {
		return nil, err
	}
	lock, err := output.TakeLock(j.Out)
	if err != nil {
		return nil, err
	}
	defer lock.Release()
	if !lock.Enforced {
		j.notice("the file system of %s has no locks, so take care that no other run writes it", j.Out)
	}
	if j.journal, j.part, err = output.OpenJournal(j.Out, j.config, j.Shard); err != nil {
		return nil, err
	}
	defer j.journal.Close()
	if j.Shard.Count > 0 && !j.Force {
		// A scheduler may start a task again after its end.
		if done, err := Report(j.Out); err == nil && done.Summary.Progress != nil && done.Summary.Progress.Finished {
			j.notice("shard %s is already finished; --force runs it again", j.Shard)
			return done, j.journal.Remove()
		}
	}
	return j.run(ctx)
}

// Outline is a run as its pilot settles it.
type Outline struct {
	// Config identifies the run, and Out is its result file.
	Config, Out string
	// Seconds is about how long the whole run takes on one core.
	Seconds float64
}

// Survey runs only the pilot, and refuses a run that cannot be cut into so many shards.
// Before that it shows check the outline without its Seconds, and ends if that returns false.
func Survey(ctx context.Context, request Request, shards int, check func(Outline) (bool, error)) (Outline, error) {
	j, err := newJob(request)
	if err != nil {
		return Outline{}, err
	}
	outline := Outline{Config: j.config, Out: j.Out}
	if err := j.checkOut(); err != nil {
		return outline, err
	}
	if more, err := check(outline); err != nil || !more {
		return outline, err
	}
	header, err := j.plan(ctx)
	if err != nil {
		return outline, err
	}
	_, outline.Seconds = output.NewPart(header).Cost()
	return outline, checkShards(header, shards, fmt.Sprint("--shards ", shards))
}

// checkShards refuses more shards than a run has groups.
func checkShards(h output.Header, shards int, flag string) error {
	groups := 0
	for _, stage := range h.Stages {
		groups += stage.Groups
	}
	if shards > groups {
		return usage.Errorf("%s: this run splits into at most %d shards; use no more than that, or give it more --trials", flag, groups)
	}
	return nil
}

// complete fills in the request's defaults, but for those of its simulation.
func (r *Request) complete() (err error) {
	if r.Shard != (runner.Shard{}) {
		if _, err := runner.ParseShard(r.Shard.String()); err != nil {
			return usage.Errorf("--shard: %w", err)
		}
	}
	if r.Machine.Kernel == "" {
		r.Machine.Kernel = kernel.Auto
	}
	if r.Machine.Kernel, err = kernel.Resolve(r.Machine.Kernel); err != nil {
		return err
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
	return nil
}

func (r *Request) notice(format string, args ...any) {
	if r.Notice != nil {
		r.Notice(fmt.Sprintf(format, args...))
	}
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

package study

import (
	"context"
	"encoding/json"
	"errors"
	"slices"

	"github.com/mcsgd/mcsgd/experiment"
	"github.com/mcsgd/mcsgd/output"
	"github.com/mcsgd/mcsgd/runner"
	"github.com/mcsgd/mcsgd/usage"
)

// simulation is all that journals, shards and merging know of what is simulated.
// A new kind needs a case in newSimulation and one in conclude.
type simulation interface {
	identity() output.Identity
	// plan runs the pilot. It fills the header's Plan, Context and Stages.
	plan(context.Context) (output.Header, error)
	// prepare turns a header, new or from a journal, into work.
	prepare(output.Header) (work, error)
}

// work is a plan made ready to run.
type work struct {
	stages []runner.Stage
	// blockUpdates is the number of coordinate updates in a block of each stage.
	blockUpdates []float64
	// theory works out the exact values, at least one, while the stages run.
	theory func() []float64
	// rows is the number of rows of the result.
	rows int
}

// newSimulation checks a request whose machine is settled, and completes its configuration.
func newSimulation(r *Request) (simulation, error) {
	if r.Objective != nil || r.Config.FiniteSum != nil {
		return newFiniteSum(r)
	}
	return newLinearSGD(r)
}

// conclude turns groups into a result without their problem, so that a single run, a
// resumed one and a merge all end the same way. A partial result is marked by markPartial.
func conclude(part *output.Part, partial bool, file string) (*output.Result, error) {
	var id output.Identity
	if json.Unmarshal([]byte(part.Config), &id) != nil {
		return nil, unreadable(file, errBadHeader)
	}
	concludeKind := concludeLinear
	if id.FiniteSum != nil {
		concludeKind = concludeFiniteSum
	}
	result, err := concludeKind(part, id, partial)
	if err != nil {
		return nil, unreadable(file, err)
	}
	result.Summary.Run.File = file
	return result, nil
}

// unreadable is the error for a file that has the right checksum and the wrong contents.
func unreadable(file string, cause error) error {
	return usage.Errorf("%s cannot be used, as %w: use the mcsgd that wrote it", file, cause)
}

// newHeader describes a plan, and what is known of its problem, for a journal or a shard.
func newHeader(plan *experiment.Plan, known any, blockCost func(experiment.Stage) float64) (output.Header, error) {
	planText, planErr := json.Marshal(plan)
	contextText, contextErr := json.Marshal(known)
	h := output.Header{Plan: string(planText), Context: string(contextText)}
	for _, stage := range plan.Stages {
		h.Stages = append(h.Stages, output.Layout{Shape: plan.Shape(stage), Blocks: stage.Blocks, Groups: stage.Groups, BlockCost: blockCost(stage)})
	}
	return h, errors.Join(planErr, contextErr)
}

var errBadHeader = errors.New("its plan does not match its groups")

// planOf returns a header's plan, which must describe its stages.
func planOf(h output.Header) (*experiment.Plan, error) {
	plan := new(experiment.Plan)
	if json.Unmarshal([]byte(h.Plan), plan) != nil || plan.Find(experiment.Curves) < 0 ||
		!slices.EqualFunc(plan.Stages, h.Stages, func(s experiment.Stage, l output.Layout) bool {
			return s.Stride > 0 && plan.Shape(s) == l.Shape && s.Blocks == l.Blocks && s.Groups == l.Groups
		}) {
		return nil, errBadHeader
	}
	return plan, nil
}

// trialsDone counts the trials that a part has of each role.
func trialsDone(plan *experiment.Plan, part *output.Part) map[experiment.Role]int {
	trials := map[experiment.Role]int{}
	for _, g := range part.Groups {
		trials[plan.Stages[g.Stage].Role] += blocksDone(g) * plan.Stages[g.Stage].Population
	}
	return trials
}

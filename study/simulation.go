package study

import (
	"context"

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
func newSimulation(r *Request) (simulation, error) { return newLinearSGD(r) }

// conclude turns groups into a result without their problem, so that a single run, a
// resumed one and a merge all end the same way. A partial result is marked by markPartial.
func conclude(part *output.Part, partial bool, file string) (*output.Result, error) {
	result, err := concludeLinear(part, partial)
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

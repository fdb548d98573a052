package study

import (
	"context"
	"encoding/json"
	"fmt"
	"math"
	"slices"

	"github.com/mcsgd/mcsgd/experiment"
	"github.com/mcsgd/mcsgd/kernel"
	"github.com/mcsgd/mcsgd/measure"
	"github.com/mcsgd/mcsgd/output"
	"github.com/mcsgd/mcsgd/runner"
	"github.com/mcsgd/mcsgd/theory"
)

// linearSGD is the simulation of SGD on least squares.
type linearSGD struct {
	*Request
	model *theory.Model
}

// linearContext is what the reading of a run's groups takes from its problem.
type linearContext struct {
	Gaussian  bool                    `json:"gaussian"`
	EvenStart bool                    `json:"even_start"`
	Theory    output.TheoryThresholds `json:"theory"`
}

// newLinearSGD checks the request's configuration, and gives it rates if it has none.
func newLinearSGD(r *Request) (simulation, error) {
	if r.Config.Rates != nil { // refuse before the theory of a large data set is worked out
		if err := r.Config.Validate(r.Problem); err != nil {
			return nil, err
		}
	}
	model, err := theory.New(r.Reference)
	if err == nil && r.Config.Rates == nil {
		r.Config.Rates = experiment.GridAround(model.Thresholds().Asymptotic)
		err = r.Config.Validate(r.Problem)
	}
	return linearSGD{r, model}, err
}

func (s linearSGD) identity() output.Identity { return output.NewIdentity(s.Problem, s.Config) }

func (s linearSGD) plan(ctx context.Context) (output.Header, error) {
	plan, err := experiment.NewPlan(ctx, s.Problem, s.Config, s.Machine)
	if err != nil {
		return output.Header{}, err
	}
	known := linearContext{s.Problem.Rows == nil, s.Problem.HasEvenStart(s.Config.Init), output.NewTheoryThresholds(s.model.Thresholds())}
	return newHeader(plan, known, func(stage experiment.Stage) float64 { return stage.BlockCost(s.Problem) })
}

func (s linearSGD) prepare(h output.Header) (work, error) {
	plan, err := planOf(h)
	if err != nil {
		return work{}, err
	}
	steps := plan.Stages[plan.Find(experiment.Curves)].Steps
	w := work{
		stages: plan.Runnable(s.Problem, s.Config, s.Machine.Kernel),
		theory: func() []float64 { return flatten(newExact(s.model, s.Config, steps).Rates) },
		rows:   len(s.Config.Rates) * (steps + 1),
	}
	for _, stage := range plan.Stages {
		w.blockUpdates = append(w.blockUpdates, stage.BlockUpdates(s.Problem))
	}
	return w, nil
}

// concludeLinear measures the groups that a part has, and sets that beside the theory.
func concludeLinear(part *output.Part, id output.Identity, partial bool) (*output.Result, error) {
	var known linearContext
	plan, err := planOf(part.Header)
	if err != nil || json.Unmarshal([]byte(part.Context), &known) != nil {
		return nil, errBadHeader
	}
	curves := plan.Stages[plan.Find(experiment.Curves)]
	exact := exactValues{Thresholds: theory.Thresholds{
		GD: float64(known.Theory.GD), Monotone: float64(known.Theory.Monotone), Asymptotic: float64(known.Theory.Asymptotic),
	}}
	if exact.Rates, err = unflatten(part.Theory, len(curves.Rates)); err != nil {
		return nil, err
	}
	measured := experiment.Measure(plan, part.Groups, known.Gaussian, known.EvenStart)
	if measured == nil {
		measured = unmeasured(curves)
	}
	result := compare(id, plan, kernel.Name(part.Kernels), measured, exact)
	if partial {
		trials := trialsDone(plan, part)
		markPartial(&result.Summary, part, trials[experiment.Curves], trials[experiment.Threshold])
	}
	return result, nil
}

func blocksDone(g *runner.Group) int {
	if g.Sum == nil {
		return 0
	}
	return g.Sum.Blocks
}

// unmeasured is the measurement before the first block of the curves.
func unmeasured(curves experiment.Stage) *experiment.Result {
	result, none := new(experiment.Result), measure.Estimate{Value: math.NaN(), SE: math.NaN()}
	result.From, result.To = measure.Window(curves.Steps)
	for _, alpha := range curves.Rates {
		result.Rates = append(result.Rates, experiment.RateResult{
			Alpha: alpha, LateMean: none, Growth: measure.Growth{Estimate: none}, Verdict: measure.Undecided,
		})
	}
	return result
}

// exactScalars is how many numbers come before a rate's two curves, the first being their length.
const exactScalars = 5

// flatten lays the theory out for a journal or a shard.
func flatten(rates []exactRate) (values []float64) {
	for _, r := range rates {
		values = append(values, float64(len(r.LogSqError)), r.Growth, r.GrowthLimit, r.LateMean, r.Floor)
		values = append(append(values, r.LogSqError...), r.LogLoss...)
	}
	return values
}

// unflatten undoes flatten. Without values, the theory is unknown.
func unflatten(values []float64, count int) ([]exactRate, error) {
	if values == nil {
		return slices.Repeat([]exactRate{unknownRate()}, count), nil
	}
	rates := make([]exactRate, count)
	for i := range rates {
		if len(values) < exactScalars || !(values[0] >= 0 && exactScalars+2*values[0] <= float64(len(values))) {
			return nil, fmt.Errorf("it lacks the theory of %d rates", count-i)
		}
		rates[i] = exactRate{Growth: values[1], GrowthLimit: values[2], LateMean: values[3], Floor: values[4]}
		steps := int(values[0])
		if values = values[exactScalars:]; steps > 0 {
			rates[i].LogSqError, rates[i].LogLoss, values = values[:steps], values[steps:2*steps], values[2*steps:]
		}
	}
	return rates, nil
}

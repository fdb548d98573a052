package experiment

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/mcsgd/mcsgd/linear"
	"github.com/mcsgd/mcsgd/problem"
)

const (
	defaultSteps = 200
	// leastBlocks leaves enough effective blocks for the jackknife.
	leastBlocks = 32
	// The curves of a default run get curvesBudget seconds of one core and at most
	// usualTrials trials, or up to steadyBudget if they need it to be steady.
	curvesBudget, steadyBudget = 3.5, 10.0
	// Curves are resampled less often than the threshold's probes, whose precision repays it.
	evenCurves, evenProbes = 0.8, 0.15
	// In two dimensions a resampling costs as much as ten plain steps, so it is rarer
	// still, where there are trials enough to make up for that.
	evenPlane   = 4.0
	usualTrials = 1_000_000
)

// NewPlan runs the pilot for a valid configuration.
func NewPlan(ctx context.Context, target *problem.Problem, config Config, machine Machine) (*Plan, error) {
	p := &pilot{Config: config, ctx: ctx, problem: withoutNoise(target), machine: machine}
	plan := new(Plan)
	crossing, err := p.locate()
	if err != nil {
		return nil, err
	}
	steps := p.Steps
	if crossing.Bracketed {
		plan.Pilot = bracketOf(crossing)
		if steps == 0 {
			steps = roundedUp(settlingSteps(p.problem, plan.Pilot.Guess))
		}
	} else {
		plan.Pilot, plan.Unprobed = p.unknownBracket(), TooSlow
	}
	if p.Steps == 0 {
		steps = min(max(steps, defaultSteps), p.mostSteps()/16)
	}

	curves, err := p.planCurves(plan, steps)
	if err != nil {
		return nil, err
	}
	plan.Stages = []Stage{curves}
	if target.Noise > 0 {
		curves.Role = NoiseFree
		plan.Stages = append(plan.Stages, curves)
	}
	if crossing.Bracketed {
		if err := p.planThreshold(plan, crossing, curves); err != nil {
			return nil, err
		}
	}
	return plan, p.planTypical(plan, curves)
}

// planCurves sizes the stage of the user's rates.
func (p *pilot) planCurves(plan *Plan, steps int) (Stage, error) {
	design := linear.Design{Mode: linear.Independent, Rates: p.Rates, Steps: steps, Stride: 1}
	steady := 1.0
	// Where not even a few trials of every rate fit in a block, they stay independent.
	if p.Estimator == Population && p.fitPopulation(4, len(p.Rates)) >= 4 {
		ends := slices.Compact([]float64{p.Rates[0], p.topRate()})
		shape, err := p.measureShape(evenCurves, ends...)
		if rarer := shape.spaced(evenPlane); p.problem.Rank()*p.problem.Batch <= 2 &&
			leastBlocks*rarer.populationFor(steps) <= float64(cmp.Or(p.Trials, usualTrials)) {
			shape = rarer
		}
		if err != nil {
			return Stage{}, err
		}
		design.Mode, design.Interval = linear.Resampled, shape.interval
		steady = shape.populationFor(steps)
		design.Population = p.fitPopulation(steady, len(p.Rates))
		plan.SteadyTrials = roundedUp(leastBlocks * steady)
	}
	trials, cost := float64(p.Trials), trialCost(p.problem, design)
	if p.Trials == 0 {
		const fewest = 4 * leastBlocks
		trials = max(min(curvesBudget/cost, usualTrials), min(leastBlocks*steady, steadyBudget/cost), fewest)
		trials = float64(roundedUp(trials))
	}
	wanted := min(2*p.efficientPopulation(len(p.Rates)), trials/(4*leastBlocks))
	wanted = max(wanted, min(p.efficientPopulation(len(p.Rates)), trials/leastBlocks))
	if design.Mode == linear.Resampled { // which visits the whole block often, and so wants it in the caches
		wanted = max(min(max(steady, p.efficientPopulation(len(p.Rates))/4), trials/leastBlocks), min(4, trials))
	}
	design.Population = p.dividing(int(trials), wanted)
	return p.stage(Curves, design, multipleOf(design.Population, trials)/design.Population), nil
}

// dividing returns a population near wanted, one that divides the trials if there is one.
func (p *pilot) dividing(trials int, wanted float64) int {
	granule, nearest := linear.Granule(p.problem), p.fitPopulation(wanted, len(p.Rates))
	most := min(p.fitPopulation(1.5*wanted, len(p.Rates)), trials/leastBlocks)
	for population := nearest; population <= most; population += granule {
		if trials%population == 0 {
			return population
		}
	}
	for population := nearest; 4*population >= 3*nearest; population -= granule {
		if trials%population == 0 {
			return population
		}
	}
	return nearest
}

// stage groups the blocks: finely enough for error bars and for sharding, and
// coarsely enough that the journal stays small and costs under 2% of the time, on a
// CPU that is three times as fast as the cost model.
func (p *pilot) stage(role Role, design linear.Design, blocks int) Stage {
	const mostGroups, mostBytes, framingBytes, secondsPerByte = 1024, 56 << 20, 2048, 500e-9
	stage := Stage{Role: role, Design: design, Blocks: blocks}
	bytes := float64(design.Shape().Bytes() + framingBytes)
	groupCost := bytes * secondsPerByte
	if design.Mode == linear.Independent { // whose only aim is speed
		groupCost *= 2
	}
	affordable := min(float64(blocks)*stage.BlockCost(p.problem)/groupCost, mostBytes/bytes, mostGroups)
	stage.Groups = min(max(int(math.Floor(affordable)), leastBlocks), blocks)
	return stage
}

package experiment

import (
	"math"

	"github.com/mcsgd/mcsgd/internal/numeric"
	"github.com/mcsgd/mcsgd/linear"
	"github.com/mcsgd/mcsgd/measure"
)

const (
	// The interval of a default run aims at these relative half-widths, within
	// thresholdBudget seconds of one core.
	gaussianTolerance, batchTolerance, dataTolerance = 0.0005, 0.001, 0.0025
	thresholdBudget                                  = 18.0
	// cheap is a cost, in seconds of one core, that nobody minds.
	cheap = 0.5
	// usualSpread is the furthest that probes part for the sake of a clear slope.
	usualSpread = 0.01
	// leastProbeBlocks leaves enough effective blocks that a default run always has an interval.
	leastProbeBlocks = 48
)

// planThreshold adds the stage that measures the threshold, or says why not.
func (p *pilot) planThreshold(plan *Plan, crossing measure.Crossing, curves Stage) error {
	if p.misses(plan.Pilot) {
		plan.Unprobed = GridMisses
		return nil
	}
	tolerance := p.tolerance()
	design, shape, err := p.designProbe(crossing, p.chooseWindow(crossing.Value, tolerance))
	if err != nil {
		return err
	}
	if p.Estimator == Plain && p.rareRunsCarry(shape, design) {
		plan.Unprobed = RareRuns
		return nil
	}
	allowed := float64(p.Trials) * float64(curves.Steps) // steps of trials
	tooSmall := func() bool {
		least := leastProbeBlocks * float64(design.Population) * float64(design.Steps)
		if p.Trials == 0 || p.Tolerance > 0 || least <= allowed {
			return false
		}
		plan.Unprobed, plan.TrialsNeeded = TooSmall, roundedUp(least/float64(curves.Steps))
		return true
	}
	if tooSmall() {
		return nil
	}

	rehearsed, err := p.refine(design, tolerance)
	if err != nil {
		return err
	}
	design, crossing = rehearsed.design, rehearsed.crossing
	if !crossing.Bracketed {
		plan.Pilot, plan.Unprobed = p.unknownBracket(), TooSlow
		return nil
	}
	if plan.Pilot = bracketOf(crossing); p.misses(plan.Pilot) {
		plan.Unprobed = GridMisses
		return nil
	}
	if tooSmall() {
		return nil
	}

	cost, quarter := trialCost(p.problem, design), allowed/4/float64(design.Steps)
	margin := 1.5 // for the pilot's own error
	// A default run that is cheap, or far over its budget, has no use for a closer estimate.
	if seconds := rehearsed.trialsNeeded() * cost; p.Tolerance > 0 || p.Trials == 0 && seconds > cheap/3 && seconds < 3*thresholdBudget {
		if confirmed, err := rehearsed.confirm(); err != nil {
			return err
		} else if confirmed {
			margin = 1.25
		}
	}
	trials := rehearsed.trialsNeeded()
	generous := min(3*trials, cheap/cost) // a wider margin, where that is cheap
	switch {
	case p.Tolerance > 0:
		trials = max(margin*trials, generous, quarter)
	case p.Trials > 0:
		trials = quarter
	default:
		trials = max(min(margin*trials, thresholdBudget/cost), generous)
	}
	if p.Estimator == Plain {
		design.Mode, design.Interval = linear.Independent, 0
	}
	if math.IsNaN(trials) { // the inputs leave nothing to chance
		trials = 0
	}
	blocks := max(roundedUp(min(trials, MaxTrials)/float64(design.Population)), leastProbeBlocks)
	plan.Stages = append(plan.Stages, p.stage(Threshold, design, blocks))
	return nil
}

func (p *pilot) tolerance() float64 {
	switch {
	case p.Tolerance > 0:
		return p.Tolerance
	case p.problem.Rows != nil:
		return dataTolerance
	case p.problem.Batch > 1:
		return batchTolerance
	default:
		return gaussianTolerance
	}
}

// chooseWindow returns the fewest steps after which little of the tolerance goes
// to the window's bias, or after which more steps hardly help.
func (p *pilot) chooseWindow(alpha, tolerance float64) int {
	const shortest = 96
	steps := multipleOf(4*probeRecords, min(max(shortest, settlingSteps(p.problem, alpha)), longestProbe))
	longest := steps * 16
	if p.Tolerance > 0 {
		longest *= 16
	}
	enough := max(tolerance/4, 1.25*leak(p.problem, alpha, min(longest, longestProbe)))
	for steps < longest && leak(p.problem, alpha, steps) > enough {
		steps = multipleOf(4*probeRecords, 1.4*float64(steps))
	}
	return steps
}

// designProbe sizes a probe around a crossing. A population must grow with its
// steps, so they are cut while the smallest honest run is over the budget.
func (p *pilot) designProbe(crossing measure.Crossing, steps int) (linear.Design, shape, error) {
	// Along a vector the rates are paired afresh at every interval, and copies of one rate
	// then average its luck, unless a few coordinates decide it all or memory is short.
	rates := 3
	if !linear.IsAcross(p.problem) && p.problem.Rank() <= 20_000 && linear.ActiveDim(p.problem, crossing.Value) > 6 {
		rates = 9
	}
	shortest := max(96, settlingSteps(p.problem, crossing.Value))
	shape, err := p.measureShape(evenProbes, numeric.Round(crossing.Value, 5))
	for {
		population := p.fitPopulation(max(shape.populationFor(steps), p.efficientPopulation(rates)/16), rates)
		design := probe(crossing.Value, spreadAround(crossing, steps, usualSpread), rates, steps, population, shape.interval)
		excess := leastProbeBlocks * float64(population) * trialCost(p.problem, design) / thresholdBudget
		shorter := multipleOf(2*probeRecords, max(float64(steps)/math.Sqrt(excess), shortest))
		if err != nil || p.Tolerance > 0 || 5*shorter > 4*steps {
			return design, shape, err
		}
		steps = shorter
	}
}

// spreadAround is wide enough to hold the window's crossing and, up to a limit, to part
// the probes by a few e-folds over the steps. That gives a clear slope, and more would bend it.
func spreadAround(c measure.Crossing, steps int, limit float64) float64 {
	const eFolds, least, most = 2, 0.0001, 0.08
	spread := max((6*c.SE+c.Curvature)/c.Value, min(eFolds/(float64(steps)*math.Abs(c.Sensitivity)), limit))
	if math.IsNaN(spread) {
		return most
	}
	return min(max(spread, least), most)
}

// rareRunsCarry reports whether independent trials would misjudge the probe.
func (p *pilot) rareRunsCarry(s shape, design linear.Design) bool {
	const logVariance, amplification = 2, 20
	for _, risk := range linear.RowRisks(p.problem, design.Rates[1]) {
		if risk.Amplification > amplification {
			return true
		}
	}
	return s.roughness*float64(design.Steps) > logVariance
}

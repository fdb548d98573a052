package experiment

import (
	"math"

	"github.com/mcsgd/mcsgd/internal/numeric"
	"github.com/mcsgd/mcsgd/linear"
	"github.com/mcsgd/mcsgd/measure"
)

// rehearsal is a probe being tried out at a third of its population.
type rehearsal struct {
	*pilot
	design    linear.Design
	tolerance float64
	blocks    int
	// spreadLimit shrinks when the curve bends, and lastBias what a shorter window left.
	spreadLimit, lastBias float64

	// The findings of the last round. variance is that of the crossing for one step of one trial.
	crossing measure.Crossing
	variance float64
}

// refine moves, narrows, enlarges and lengthens a probe until it brackets a settled crossing.
func (p *pilot) refine(design linear.Design, tolerance float64) (*rehearsal, error) {
	const mostRounds = 14
	r := &rehearsal{pilot: p, design: design, tolerance: tolerance, blocks: 24, spreadLimit: usualSpread, lastBias: math.Inf(1)}
	settled := *r
	for range mostRounds {
		tried := r.design
		if again, err := r.round(); err != nil || !again {
			return r, err
		}
		if r.crossing.Bracketed {
			settled = *r
			settled.design = tried
		}
	}
	return &settled, nil
}

// round runs the probe once and improves it. It reports whether the change needs another round.
func (r *rehearsal) round() (again bool, err error) {
	small := r.design
	small.Population = r.fitPopulation(max(float64(small.Population)/3, 4), len(small.Rates))
	sample, err := r.run(small, r.blocks)
	if err != nil {
		return false, err
	}
	spread := spreadOf(small)
	if r.crossing = findCrossing(sample, small.Rates, r.problem); !r.crossing.Bracketed {
		// Beside a kink the guess can be wild, and the crossing is known to be near.
		centre := small.Rates[1]
		r.crossing.Value = min(max(r.crossing.Value, centre/(1+3*spread)), centre*(1+3*spread))
		r.centre(min(2*spread, 0.2))
		return true, nil
	}
	r.noteVariance(sample, r.crossing.SteadySE)
	if r.straighten(spread, small) || r.steady(small.Population) {
		return true, nil
	}
	return r.lengthen(spread)
}

func (r *rehearsal) noteVariance(sample measure.Sample, se float64) {
	r.variance = se * se * float64(sample.Trials()) * float64(r.design.Steps)
}

// trialsNeeded is how many trials would just reach the tolerance. The interval is two
// standard errors wide, plus a bias that is measured with noise of its own.
func (r *rehearsal) trialsNeeded() float64 {
	c := r.crossing
	bias := max(leak(r.problem, c.Value, r.design.Steps), r.clearBias())
	se := max(r.tolerance-bias, r.tolerance/2) * c.Value / (2 + 1.5*c.BiasSE/c.SE)
	return r.variance / (se * se * float64(r.design.Steps))
}

// confirm runs the settled probe itself, where a part of the work that it needs buys
// many blocks. The short rounds can misjudge that work by a factor of three.
func (r *rehearsal) confirm() (confirmed bool, err error) {
	const budget, fewestBlocks, usualBlocks, mostBlocks = 2.0, 64, 160, 512
	population := float64(r.design.Population)
	needed, affordable := r.trialsNeeded()/population, budget/trialCost(r.problem, r.design)/population
	blocks := min(max(needed/10, usualBlocks), needed/2, affordable, mostBlocks)
	if !(blocks >= fewestBlocks) {
		return false, nil
	}
	sample, err := r.run(r.design, roundedUp(blocks))
	if err != nil {
		return false, err
	}
	c := findCrossing(sample, r.design.Rates, r.problem)
	if c.Bracketed {
		r.crossing = c
		r.noteVariance(sample, max(c.SE, c.SteadySE))
	}
	return c.Bracketed, nil
}

// spreadOf is how far a probe's outer rates lie from its centre, as a fraction.
func spreadOf(d linear.Design) float64 { return d.Rates[len(d.Rates)-1]/d.Rates[1] - 1 }

// centre puts the probes around the last crossing.
func (r *rehearsal) centre(spread float64) {
	d := r.design
	r.design = probe(r.crossing.Value, spread, len(d.Rates), d.Steps, d.Population, d.Interval)
}

// straighten closes the probes in while the curve between them bends too much.
func (r *rehearsal) straighten(spread float64, small linear.Design) (again bool) {
	const mostBlocks = 400
	curved := r.crossing.Curvature > r.tolerance/2*r.crossing.Value
	if curved {
		r.spreadLimit = min(r.spreadLimit, spread/2)
	}
	next := spreadAround(r.crossing, r.design.Steps, r.spreadLimit)
	r.centre(next)
	if !curved || next < 0.7*spread {
		return curved
	}
	// Only a more precise centre lets them come closer.
	if again = 4*r.blocks <= mostBlocks && float64(4*r.blocks*small.Population)*trialCost(r.problem, small) < thresholdBudget/6; again {
		r.blocks *= 4
	}
	return again
}

// steady enlarges the population for tails that take long to build up, which show
// only now, as fewer effective blocks.
func (r *rehearsal) steady(tried int) (again bool) {
	share, before := r.crossing.Effective/float64(r.blocks), r.design.Population
	wanted := numeric.Round(-float64(tried)*math.Log(share)/steadyVariance, 2)
	if wanted > float64(before) {
		r.design.Population = r.fitPopulation(wanted, len(r.design.Rates))
	}
	r.variance *= math.Pow(share, 1-float64(tried)/float64(r.design.Population))
	// So low a share only bounds the variance from below.
	return share < 0.3 && r.design.Population > before && r.leastCost() < thresholdBudget
}

// leastCost is that of the smallest honest run of the probe.
func (r *rehearsal) leastCost() float64 {
	return leastProbeBlocks * float64(r.design.Population) * trialCost(r.problem, r.design)
}

// clearBias is the part of the window's bias that is neither noise nor interpolation, as a fraction.
func (r *rehearsal) clearBias() float64 {
	return (r.crossing.Bias - 2*r.crossing.BiasSE - r.crossing.Curvature) / r.crossing.Value
}

// lengthen doubles the steps while the window's bias is clearly large and still falls.
// That of data, or of batches against a tolerance, is hard to see, so there any doubt
// will do while it costs little.
func (r *rehearsal) lengthen(spread float64) (again bool, err error) {
	bias, d := r.clearBias(), r.design
	isHidden := r.problem.Rows != nil || r.problem.Batch > 1 && r.Tolerance > 0
	doubt := isHidden && r.crossing.Bias > r.tolerance/2*r.crossing.Value && r.leastCost() < 2*cheap
	if !doubt && (!(bias > r.tolerance/2) || bias > 0.8*r.lastBias) || 2*d.Steps > longestProbe {
		return false, nil
	}
	if spreadOf(d) < spread/2 { // judge the window by the closer probes
		return true, nil
	}
	longer, _, err := r.designProbe(r.crossing, 2*d.Steps)
	if err != nil || longer.Steps <= d.Steps {
		return false, err
	}
	if bias > 0 {
		r.lastBias = bias
	}
	// A population that was more than the least efficient one must grow with the steps.
	population := longer.Population
	if float64(d.Population) > 1.1*r.efficientPopulation(len(d.Rates))/16 {
		population = max(population, r.fitPopulation(float64(d.Population*longer.Steps/d.Steps), len(d.Rates)))
	}
	r.design.Steps, r.design.Stride, r.design.Population = longer.Steps, longer.Stride, population
	r.centre(spreadAround(r.crossing, longer.Steps, r.spreadLimit))
	return true, nil
}

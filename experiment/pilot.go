package experiment

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/mcsgd/mcsgd/internal/numeric"
	"github.com/mcsgd/mcsgd/internal/resample"
	"github.com/mcsgd/mcsgd/kernel"
	"github.com/mcsgd/mcsgd/linear"
	"github.com/mcsgd/mcsgd/measure"
	"github.com/mcsgd/mcsgd/problem"
	"github.com/mcsgd/mcsgd/runner"
	"github.com/mcsgd/mcsgd/tally"
)

const (
	// probeRecords is the number of records into which a probe's steps are cut.
	probeRecords = 16
	// longestProbe bounds the steps of a probe.
	longestProbe = 1 << 20
	// pilotRoundBudget bounds the cost in seconds of one round on a slow problem.
	pilotRoundBudget = 20
)

// pilot runs the short rounds from which a plan is made. Their samples are discarded.
type pilot struct {
	Config
	ctx     context.Context
	problem *problem.Problem // without its noise
	machine Machine
	rounds  uint64
	rows    linear.RowCache
}

// run runs one round, with a group for each block.
func (p *pilot) run(design linear.Design, blocks int) (measure.Sample, error) {
	p.rounds++
	stages := []runner.Stage{runnable(linear.Spec{
		Design: design, Problem: p.problem, RowCache: &p.rows, Init: problem.Isotropic, Precision: linear.F64,
		Kernel: p.machine.Kernel, Portable: true, Seed: p.Seed, Stage: firstPilotStream + p.rounds,
	}, blocks, blocks)}
	sample := measure.Sample{Population: design.Population, Stride: design.Stride}
	workers, err := p.machine.Fit(stages)
	if err != nil {
		return sample, err
	}
	groups := runner.AllGroups(stages)
	err = runner.Run(p.ctx, stages, groups, runner.Options{Workers: min(workers, blocks)})
	for _, group := range groups {
		sample.Groups = append(sample.Groups, group.Sum)
	}
	return sample, err
}

// probe is a population at copies of centre and at a relative spread to each side.
func probe(centre, spread float64, rates, steps, population, interval int) linear.Design {
	design := linear.Design{
		Mode: linear.Resampled, Rates: make([]float64, rates), Steps: steps, Stride: steps / probeRecords,
		Population: population, Interval: interval,
	}
	centre, reach := numeric.Round(centre, 6), numeric.Round(centre*spread, 2)
	for i := range design.Rates {
		design.Rates[i] = centre
	}
	design.Rates[0], design.Rates[rates-1] = numeric.Round(centre-reach, 8), numeric.Round(centre+reach, 8)
	return design
}

func findCrossing(sample measure.Sample, rates []float64, p *problem.Problem) measure.Crossing {
	return sample.FindCrossing(rates[0], rates[len(rates)-1], p.Rows == nil)
}

// smallPopulation is one that costs little and, over some dozens of steps, does not degenerate.
func (p *pilot) smallPopulation(alpha float64) int {
	active := linear.ActiveDim(p.problem, alpha)
	cheap := min(1<<16/float64(p.problem.Rank()*p.problem.Batch), 512)
	return p.fitPopulation(max(cheap, 128/(active*float64(p.problem.Batch)), 4), 3)
}

// locate finds the threshold roughly, by secant steps from the scale of the inputs.
// It stops as soon as it is sure that the user's rates miss it. It returns no
// crossing if the problem is too slow to tell.
func (p *pilot) locate() (crossing measure.Crossing, err error) {
	const blocks, mostRounds, fine = 8, 24, 0.08
	s := p.problem.Spectrum
	centre, spread, boost := 2/(floats.Sum(s)/float64(p.problem.Batch)+s[0]), fine, 1
	for range mostRounds {
		steps := multipleOf(probeRecords, min(max(32, settlingSteps(p.problem, centre*(1+spread))/2), 2*longestProbe))
		interval := p.shortestInterval() * min(max(steps/1024, 1), 16)
		design := probe(centre, spread, 3, steps, p.fitPopulation(float64(boost*p.smallPopulation(centre)), 3), interval)
		if steps > longestProbe/2 || steps > 32 && blocks*float64(design.Population)*trialCost(p.problem, design) > pilotRoundBudget {
			break
		}
		sample, err := p.run(design, blocks)
		if err != nil {
			return crossing, err
		}
		crossing = findCrossing(sample, design.Rates, p.problem)
		switch noise := crossing.SE / crossing.Value; {
		case !crossing.Bracketed:
			spread = min(2*spread, 0.3)
		case p.misses(bracketOf(crossing)):
			return crossing, nil
		case spread > fine:
			spread = max(spread/3, fine)
		case !(noise < fine/4) && boost < 16:
			boost *= 4
		default:
			return crossing, nil
		}
		centre = min(crossing.Value, 2/s[0]) // beyond which even full gradient descent diverges
	}
	return measure.Crossing{}, nil
}

// bracketOf widens a pilot's crossing until it is safe to judge rates by.
func bracketOf(c measure.Crossing) Bracket {
	margin := c.HalfWidth(0.999) + c.Bias
	if math.IsNaN(margin) {
		margin = c.Value
	}
	return Bracket{numeric.Round(max(c.Value-margin, 0), 5), numeric.Round(c.Value, 5), numeric.Round(c.Value+margin, 5)}
}

// unknownBracket is all that can be said when no crossing was found.
func (p *pilot) unknownBracket() Bracket {
	return Bracket{Low: numeric.Round(surelyStable(p.problem), 5)}
}

func (p *pilot) misses(b Bracket) bool {
	return p.topRate() < b.Low || p.Rates[0] > b.High || len(p.Rates) == 1
}

// shape is how a population is resampled, and what that costs in variance.
type shape struct {
	interval int
	// perStep is what a step adds to the log-variance of one trial's weight.
	perStep float64
	// roughness is what a step adds to the variance of the log of a block's scale,
	// times its population.
	roughness float64
}

// shortestInterval is the fewest steps that fill a tile of the kernels.
func (p *pilot) shortestInterval() int { return max(kernel.TileRows/p.problem.Batch, 1) }

// measureShape picks the longest interval over which the weights at all the rates stay
// even enough: their log-variance is at most evenEnough.
func (p *pilot) measureShape(evenEnough float64, rates ...float64) (shape, error) {
	const blocks = 8
	design := linear.Design{
		Mode: linear.Roughness, Rates: rates, Steps: 32, Stride: 1,
		Population: p.smallPopulation(rates[len(rates)-1]), Interval: p.shortestInterval(),
	}
	sample, err := p.run(design, blocks)
	if err != nil {
		return shape{}, err
	}
	total := tally.New(design.Shape())
	for _, group := range sample.Groups {
		total.Merge(group)
	}
	return shape{interval: design.Interval, perStep: math.Log1p(slices.Max(total.Values)/blocks) / float64(design.Interval)}.spaced(evenEnough), nil
}

// spaced doubles the interval for as long as the weights' log-variance stays within evenEnough.
func (s shape) spaced(evenEnough float64) shape {
	const longest = 64
	for s.interval > 0 && s.interval < longest && s.perStep*float64(2*s.interval) <= evenEnough {
		s.interval *= 2
	}
	s.roughness = numeric.Round(math.Expm1(s.perStep*float64(s.interval))/float64(s.interval), 2)
	return s
}

// steadyVariance is the most that the log of a block's scale should vary.
const steadyVariance = 0.35

// populationFor is the population whose scale stays steady over steps.
func (s shape) populationFor(steps int) float64 {
	const least = 4
	return max(s.roughness*float64(steps)/steadyVariance, least)
}

const (
	// mostPopulation and mostPopulationBytes bound a block.
	mostPopulation      = resample.MaxPopulation
	mostPopulationBytes = 1 << 30
)

// fitPopulation rounds a wanted population to one that the simulator and the limits allow.
func (p *pilot) fitPopulation(wanted float64, rates int) int {
	most := min(mostPopulation, mostPopulationBytes/(8*rates*p.problem.Rank()))
	return multipleOf(linear.Granule(p.problem), min(wanted, float64(most)))
}

// efficientPopulation is the least at which a block's overheads are small.
// Many rates get less, so that the block stays in the caches.
func (p *pilot) efficientPopulation(rates int) float64 {
	entries := min(max(150_000/float64(rates), 4096), 16384)
	return min(entries/float64(p.problem.Rank()*p.problem.Batch), 4096)
}

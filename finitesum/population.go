package finitesum

import (
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/mcsgd/mcsgd/tally"
)

// weigh brings the trials' masses and weights to one exponent, and returns the sum of the weights.
func (b *block) weigh() (total float64) {
	b.exponent = tally.Empty
	for t := range b.trials {
		if trial := &b.trials[t]; trial.size > 0 {
			_, exponent := math.Frexp(trial.size)
			b.exponent = max(b.exponent, trial.power+exponent)
		}
	}
	for t := range b.trials {
		trial := &b.trials[t]
		if b.masses[t] = 0; trial.size > 0 {
			b.masses[t] = math.Ldexp(trial.mass, min(trial.power-b.exponent, 1000))
		}
		b.weights[t] = b.masses[t] * trial.size
		total += b.weights[t]
	}
	return total
}

// resample copies and drops trials in proportion to their weights, once those are
// uneven enough to be worth the copying. All then have the same weight.
func (b *block) resample(total float64) {
	const evenEnough = 0.7 // of the population, by Kish's count
	population := float64(len(b.trials))
	if total*total >= evenEnough*population*floats.Dot(b.weights, b.weights) {
		return
	}
	dead, parents := b.resampler.Choose(b.weights, total, b.side.Uint32())
	for i, t := range dead {
		b.overwrite(&b.trials[t], &b.trials[parents[i]])
	}
	for t := range b.trials {
		trial := &b.trials[t]
		size, exponent := math.Frexp(trial.size)
		mass, power := math.Frexp(total / population / size)
		trial.mass, trial.power = mass, power+b.exponent-exponent
	}
}

// record tallies the trials as they were last weighed.
func (b *block) record(out *tally.Tally, record, rate int) {
	var values [tally.LevelChannels]float64
	for t, mass := range b.masses {
		trial := &b.trials[t]
		sqError := b.sqError(trial)
		values[tally.SqError] += mass * sqError
		values[tally.ExcessLoss] += mass * (b.meanExcess(trial) + b.L2*sqError/2)
	}
	out.Add(record, rate, values[:], b.exponent)
}

// meanExcess is the mean excess of the rows' losses: of all for GD, whose next step then
// needs no pass of its own, and else of a few at random, which cost little beside the steps.
func (b *block) meanExcess(t *trial) (total float64) {
	if b.memory == sweeps {
		b.sweep(t, func(row int, shift float64) { total += b.excess(row, shift) })
		t.swept = true
		return total / float64(b.n)
	}
	const stepsPerRow = 64
	count := min(max(b.Stride/stepsPerRow, 1), b.n)
	for i := range count {
		if count < b.n {
			i = b.side.Index(b.n)
		}
		total += b.excess(i, floats.Dot(b.row(i), b.x(t)[:b.dim]))
	}
	return total / float64(count)
}

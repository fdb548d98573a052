package linear

import (
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/mcsgd/mcsgd/tally"
)

// typicalRuns follows ln ‖η‖² of each trial, which is rescaled to 1 at every step.
type typicalRuns struct {
	logs   [][]float64
	ranked []float64
}

func newTypicalRuns(rates, population int) typicalRuns {
	runs := typicalRuns{ranked: make([]float64, population)}
	for range rates {
		runs.logs = append(runs.logs, make([]float64, population))
	}
	return runs
}

// recordTypical takes in the step that began at step, and tallies it if it ends a record.
func (b *block[T]) recordTypical(out *tally.Tally, rate, step int) {
	logs, forms := b.typical.logs[rate], b.weights[rate]
	var values [tally.TypicalChannels]float64
	if step == 0 {
		clear(logs)
		out.Add(0, rate, values[:], 0)
	}
	for trial, form := range forms {
		logs[trial] += math.Log(float64(form))
	}
	if (step+1)%b.Stride != 0 {
		return
	}
	values[tally.MeanLog] = stat.Mean(logs, nil)
	copy(b.typical.ranked, logs)
	values[tally.Quantile10], values[tally.Quantile50], values[tally.Quantile90] = deciles(b.typical.ranked)
	out.Add((step+1)/b.Stride, rate, values[:], 0)
}

// deciles returns the 10%, 50% and 90% quantiles, and reorders the values. It interpolates
// at the ranks whose medians are the true quantiles, so that the blocks' results can be
// averaged. Unlike gonum's quantiles it accepts −Inf, and needs no sorting, which
// would take most of the typical run's time.
func deciles(values []float64) (low, median, high float64) {
	n := float64(len(values))
	// between finds a quantile that lies, with the value after it, among values[from:to].
	between := func(p float64, from, to int) (quantile float64, rank int) {
		whole, fraction := math.Modf(min(max((n+1.0/3)*p-2.0/3, 0), n-1))
		rank = int(whole)
		placeRank(values[from:to], rank-from)
		if fraction == 0 {
			return values[rank], rank
		}
		placeRank(values[rank+1:to], 0)
		return (1-fraction)*values[rank] + fraction*values[rank+1], rank
	}
	median, middle := between(0.5, 0, len(values))
	low, _ = between(0.1, 0, min(middle+2, len(values)))
	high, _ = between(0.9, middle, len(values))
	return low, median, high
}

// placeRank puts the value of a rank in its place, with none larger before it and none smaller after it.
func placeRank(values []float64, rank int) {
	if rank == 0 {
		least := floats.MinIdx(values)
		values[0], values[least] = values[least], values[0]
		return
	}
	for len(values) > 1 {
		pivot := values[rank]
		below := moveBelow(values, pivot)
		if below == 0 { // so that equal values leave too
			if below = moveBelow(values, math.Nextafter(pivot, math.Inf(1))); rank < below || below == 0 {
				return
			}
		}
		if rank < below {
			values = values[:below]
		} else {
			values, rank = values[below:], rank-below
		}
	}
}

// moveBelow moves the values below a bound to the front, and counts them.
func moveBelow(values []float64, bound float64) (count int) {
	for i, value := range values {
		values[i], values[count] = values[count], value
		isBelow := 0 // a number, since a branch would be taken at random
		if value < bound {
			isBelow = 1
		}
		count += isBelow
	}
	return count
}

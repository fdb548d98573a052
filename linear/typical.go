package linear

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/mcsgd/mcsgd/tally"
)

// typicalRuns follows ln ‖η‖² of each trial, which is rescaled to 1 at every step.
type typicalRuns struct {
	logs   [][]float64
	sorted []float64
}

func newTypicalRuns(rates, population int) typicalRuns {
	runs := typicalRuns{sorted: make([]float64, population)}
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
	sorted := b.typical.sorted
	copy(sorted, logs)
	slices.Sort(sorted)
	values[tally.MeanLog] = stat.Mean(sorted, nil)
	for i, p := range [...]float64{0.1, 0.5, 0.9} {
		values[tally.Quantile10+i] = quantile(sorted, p)
	}
	out.Add((step+1)/b.Stride, rate, values[:], 0)
}

// quantile interpolates at the rank whose median is the true quantile, so that
// the blocks' values can be averaged. Unlike gonum's, it accepts −Inf.
func quantile(sorted []float64, p float64) float64 {
	n := float64(len(sorted))
	rank, fraction := math.Modf(min(max((n+1.0/3)*p-2.0/3, 0), n-1))
	if fraction == 0 {
		return sorted[int(rank)]
	}
	return (1-fraction)*sorted[int(rank)] + fraction*sorted[int(rank)+1]
}

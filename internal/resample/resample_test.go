package resample

import (
	"math"
	"testing"

	"gonum.org/v1/gonum/floats"
	"pgregory.net/rapid"
)

func TestCopiesAreProportionalToWeights(t *testing.T) {
	const offsets = 256
	rapid.Check(t, func(t *rapid.T) {
		weights := rapid.SliceOfN(rapid.OneOf(rapid.Just(0.0), rapid.Float64Range(1e-3, 100)), 1, 40).Draw(t, "weights")
		total, n := floats.Sum(weights), len(weights)
		if total == 0 {
			t.Skip()
		}
		resampler, mean := New(n), make([]float64, n)
		for offset := range uint32(offsets) {
			copies := make([]float64, n)
			floats.AddConst(1, copies)
			dead, parents := Choose(&resampler, weights, total, offset<<24|1<<23)
			for i, trial := range dead {
				copies[trial]--
				copies[parents[i]]++
			}
			for i, count := range copies {
				if share := weights[i] / total * float64(n); math.Abs(count-share) >= 1+1e-6 || share == 0 && count > 0 {
					t.Fatalf("trial %d of share %g has %g copies", i, share, count)
				}
				mean[i] += count / offsets
			}
		}
		if !floats.EqualApprox(mean, floats.ScaleTo(make([]float64, n), float64(n)/total, weights), 2.0/offsets) {
			t.Fatalf("the mean copies are %v", mean)
		}
	})
}

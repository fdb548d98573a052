package resample

import (
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"pgregory.net/rapid"

	"github.com/mcsgd/mcsgd/internal/property"
	"github.com/mcsgd/mcsgd/kernel"
)

func TestCopiesAreProportionalToWeights(t *testing.T) {
	const offsets = 256
	property.Check(t, func(t *rapid.T) {
		weights := rapid.SliceOfN(rapid.OneOf(rapid.Just(0.0), rapid.Float64Range(1e-3, 100)), 1, 40).Draw(t, "weights")
		total, n := floats.Sum(weights), len(weights)
		if total == 0 {
			t.Skip()
		}
		name, _ := kernel.Resolve(rapid.SampledFrom([]kernel.Name{kernel.Auto, kernel.Generic}).Draw(t, "kernel"))
		resampler, mean := New(kernel.New[float64](name), n), make([]float64, n)
		weights = append(NewWeights[float64](n)[:0], weights...)
		for offset := range uint32(offsets) {
			copies := make([]float64, n)
			floats.AddConst(1, copies)
			dead, parents := resampler.Choose(weights, total, offset<<24|1<<23)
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

func TestOneTrialCanFillTheLargestPopulation(t *testing.T) {
	for _, wanted := range []kernel.Name{kernel.Auto, kernel.Generic} {
		name, _ := kernel.Resolve(wanted)
		weights := NewWeights[float32](MaxPopulation)
		weights[MaxPopulation-1] = 3
		dead, parents := New(kernel.New[float32](name), MaxPopulation).Choose(weights, 3, math.MaxUint32)
		if len(dead) != MaxPopulation-1 || slices.Min(parents) != MaxPopulation-1 || slices.Max(parents) != MaxPopulation-1 {
			t.Errorf("%s: %d died, with parents from %d to %d", name, len(dead), slices.Min(parents), slices.Max(parents))
		}
	}
}

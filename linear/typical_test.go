package linear

import (
	"math"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/mcsgd/mcsgd/internal/property"
)

func TestDecilesAreThoseOfTheSortedValues(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		values := rapid.SliceOfN(rapid.OneOf(rapid.SampledFrom([]float64{math.Inf(-1), 0, 1}), rapid.Float64Range(-9, 9)), 1, 70).Draw(t, "values")
		sorted, n := slices.Sorted(slices.Values(values)), float64(len(values))
		low, median, high := deciles(values)
		for p, got := range map[float64]float64{0.1: low, 0.5: median, 0.9: high} {
			rank, fraction := math.Modf(min(max((n+1.0/3)*p-2.0/3, 0), n-1))
			want := sorted[int(rank)]
			if fraction > 0 {
				want = (1-fraction)*want + fraction*sorted[int(rank)+1]
			}
			if got != want && !(math.Abs(got-want) < 1e-14) {
				t.Fatalf("the quantile at %g is %g, want %g", p, got, want)
			}
		}
	})
}

package kernel

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

func TestRowKernelsEqualTheirTwins(t *testing.T) {
	if !hasAVX2 {
		t.Skip("there is only one implementation here")
	}
	random := rand.New(rand.NewPCG(1, 2))
	normals := func(n int) []float64 {
		values := make([]float64, n)
		for i := range values {
			values[i] = random.NormFloat64()
		}
		return values
	}
	for n := 4; n <= 44; n += 4 {
		for items := 1; items <= 5; items++ {
			// An odd stride misaligns the vectors and leaves a gap that must not change.
			stride := 5*n + 1
			state, rows, gains := normals(items*stride), normals(3*n), normals(2*items+1)
			var at, rowAt, nextAt []int
			for range items {
				at, rowAt, nextAt = append(at, random.IntN(items)*stride), append(rowAt, random.IntN(3)*n), append(nextAt, random.IntN(3)*n)
			}
			for name, call := range map[string]func(k *RowSet, gains, state []float64){
				"RowDots": func(k *RowSet, g, s []float64) { k.RowDots(g, s, at, rows, rowAt, n) },
				"Push":    func(k *RowSet, g, s []float64) { k.Push(g, s, at, rows, rowAt, n, 0.9, -0.3) },
				"Move":    func(k *RowSet, g, s []float64) { k.Move(g, s, at, rows, rowAt, n, 0.9, -0.3, 0.2, 0.7) },
				"Exchange": func(k *RowSet, g, s []float64) {
					k.Exchange(g, s, at, rows, rowAt, n, 1.1, 0.9, -0.3, 0.2, 0.7, 2*n, nextAt, g[items:])
				},
			} {
				got, want := slices.Concat(gains, state), slices.Concat(gains, state)
				call(NewRowSet(AVX2), got, got[len(gains):])
				call(NewRowSet(Generic), want, want[len(gains):])
				for i := range got {
					if !(math.Abs(got[i]-want[i]) <= 1e-13*(1+math.Abs(want[i]))) {
						t.Fatalf("%s on %d items of length %d: entry %d is %g, not %g", name, items, n, i, got[i], want[i])
					}
				}
			}
		}
	}
}

func TestLogisticKeepsItsDigits(t *testing.T) {
	sigmoid := func(z float64) float64 { return 1 / (1 + math.Exp(-z)) }
	for _, name := range []Name{Generic, AVX2} {
		for _, z := range []float64{-200, -30, -2, 0, 0.5, 8, 45} {
			for size := 1e-150; size < 1e100; size *= 1.7 {
				shifts := []float64{size, -size, 0, size / 3}
				got := slices.Clone(shifts)
				NewRowSet(name).Logistic(got, slices.Repeat([]float64{sigmoid(z)}, 4), slices.Repeat([]float64{sigmoid(-z)}, 4))
				for i, r := range shifts {
					r = min(max(r, -600), 600)
					want := math.Sinh(r/2) / (2 * math.Cosh(z/2) * math.Cosh((z+r)/2))
					if !(math.Abs(got[i]-want) <= 4e-16*(8+math.Abs(z)+math.Abs(r))*math.Abs(want)) {
						t.Fatalf("%s: σ(%g + %g) − σ(%[2]g) is %[4]g, not %g", name, z, shifts[i], got[i], want)
					}
				}
			}
		}
	}
}

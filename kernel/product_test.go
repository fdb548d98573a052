package kernel

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

// Small whole numbers make every sum exact, with or without FMA. NaN stands
// wherever the routine must neither read nor write.
func TestProductEqualsGenericAndDefinition(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	nans := func(n int) []float64 {
		buffer := Aligned[float64](n + 32)
		for i := range buffer {
			buffer[i] = math.NaN()
		}
		return buffer
	}
	draw := func() float64 { return float64(random.IntN(201) - 100) }
	for depth := 1; depth <= 40; depth++ {
		for shift := 8; shift < 16; shift++ {
			for _, strides := range [][2]int{{1, ProductCols}, {depth + 3, 1}} {
				aRow, aStep, cRow := strides[0], strides[1], ProductCols+depth%3
				a, b, c := nans(ProductRows*aRow+depth*aStep), nans(depth*ProductCols), nans(ProductRows*cRow)
				for n := range ProductRows * depth {
					a[shift+n/depth*aRow+n%depth*aStep] = draw()
				}
				for n := range depth * ProductCols {
					b[shift+n] = draw()
				}
				want := slices.Clone(c)
				for n := range ProductRows * ProductCols {
					i, j := n/ProductCols, n%ProductCols
					place := shift + i*cRow + j
					c[place] = draw()
					want[place] = c[place]
					for k := range depth {
						want[place] += a[shift+i*aRow+k*aStep] * b[shift+k*ProductCols+j]
					}
				}
				generic := slices.Clone(c)
				Product(c[shift:], cRow, a[shift:], aRow, aStep, b[shift:], depth)
				product(generic[shift:], cRow, a[shift:], aRow, aStep, b[shift:], depth)
				if slices.Compare(c, want) != 0 || slices.Compare(generic, want) != 0 {
					t.Fatalf("depth %d, shift %d, strides %v:\nfastest %v\ngeneric %v\nwant    %v", depth, shift, strides, c, generic, want)
				}
			}
		}
	}
}

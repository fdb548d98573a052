package dense

import (
	"fmt"
	"math/rand/v2"
	"runtime"
	"slices"
	"testing"

	"gonum.org/v1/gonum/mat"
)

func filled(rows, cols int, draw func() float64) *mat.Dense {
	m := mat.NewDense(rows, cols, nil)
	m.Apply(func(int, int, float64) float64 { return draw() }, m)
	return m
}

func values(m *mat.Dense) []float64 { return m.RawMatrix().Data }

// Small whole numbers make every sum exact, in any order.
func TestProductsEqualGonum(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	draw := func() float64 { return float64(random.IntN(19) - 9) }
	shapes := [][2]int{{3100, 14}, {130, 270}, {9, 590}}
	for _, rows := range []int{1, 3, 4, 47, 49, 128, 129} {
		for _, cols := range []int{1, 4, 5, 11, 12, 13, 24, 30} {
			shapes = append(shapes, [2]int{rows, cols})
		}
	}
	for _, shape := range shapes {
		rows, cols := shape[0], shape[1]
		x, b, a, weights := filled(rows, cols, draw), filled(cols, 1+rows%17, draw), filled(cols, cols, draw), values(filled(rows, 1, draw))
		a.Add(a, a.T())
		var product, gram, scaled, weighted, image mat.Dense
		product.Mul(x, b)
		gram.Mul(x.T(), x)
		scaled.Apply(func(i, _ int, v float64) float64 { return weights[i] * v }, x)
		weighted.Mul(x.T(), &scaled)
		image.Mul(x, a)
		forms := make([]float64, rows)
		for i := range forms {
			forms[i] = mat.Dot(image.RowView(i), x.RowView(i))
		}
		for name, pair := range map[string][2][]float64{
			"Mul":           {Mul(values(x), cols, values(b)), values(&product)},
			"Gram":          {Gram(values(x), cols, nil), values(&gram)},
			"weighted Gram": {Gram(values(x), cols, weights), values(&weighted)},
			"Forms":         {Forms(values(x), cols, values(a)), forms},
		} {
			if !slices.Equal(pair[0], pair[1]) {
				t.Errorf("%s is wrong for %d × %d", name, rows, cols)
			}
		}
	}
}

func TestBitsIgnoreCores(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(0))
	const cols = 25
	x := values(filled(6001, cols, rand.New(rand.NewPCG(2, 2)).NormFloat64))
	var results [][]float64
	for _, cores := range []int{1, 7} {
		runtime.GOMAXPROCS(cores)
		gram := Gram(x, cols, x)
		results = append(results, slices.Concat(gram, Forms(x, cols, gram), Mul(x, cols, gram)))
	}
	if !slices.Equal(results[0], results[1]) {
		t.Error("1 core and 7 cores differ")
	}
}

func BenchmarkProducts(b *testing.B) {
	for _, shape := range [][2]int{{100_000, 10}, {10_000, 50}, {20_000, 500}, {2048, 2048}} {
		rows, cols := shape[0], shape[1]
		x := values(filled(rows, cols, rand.NormFloat64))
		for name, job := range map[string]struct {
			share float64
			run   func()
		}{
			"Gram":  {0.5, func() { Gram(x, cols, x) }},
			"Forms": {0.5, func() { Forms(x, cols, x[:cols*cols]) }},
			"Mul":   {1, func() { Mul(x, cols, x[:cols*cols]) }},
		} {
			b.Run(fmt.Sprintf("%s/%dx%d", name, rows, cols), func(b *testing.B) {
				for b.Loop() {
					job.run()
				}
				b.ReportMetric(job.share*float64(b.N*rows*cols*cols)/b.Elapsed().Seconds()/1e9, "GFMA/s")
			})
		}
	}
}

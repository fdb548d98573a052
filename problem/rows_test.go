package problem

import (
	"math"
	"math/big"
	"math/rand/v2"
	"reflect"
	"runtime"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/mcsgd/mcsgd/usage"
)

func randomMatrix(rng *rand.Rand, rows, cols int) matrix {
	m := newMatrix(rows, cols)
	for i := range m.data {
		m.data[i] = rng.NormFloat64()
	}
	return m
}

func must(t *testing.T) func(*Problem, error) *Problem {
	return func(p *Problem, err error) *Problem {
		t.Helper()
		if err == nil {
			err = p.Validate()
		}
		if err != nil {
			t.Fatal(err)
		}
		return p
	}
}

func requireUsage(t *testing.T, err error, phrases ...string) {
	t.Helper()
	if !usage.Is(err) || strings.Contains(err.Error(), "\n") {
		t.Errorf("want one line about the input with %q, got %v", phrases, err)
		return
	}
	for _, phrase := range phrases {
		if !strings.Contains(err.Error(), phrase) {
			t.Errorf("the message %q lacks %q", err, phrase)
		}
	}
}

// eigenvaluesAbove counts the eigenvalues of x'x/n above level in 600-bit
// arithmetic, as the positive pivots of x'x/n − level·I (Sylvester's law).
func eigenvaluesAbove(x matrix, level float64) int {
	number := func(v float64) *big.Float { return big.NewFloat(v).SetPrec(600) }
	h := make([][]*big.Float, x.cols)
	for i := range h {
		for j := range h {
			sum := number(0)
			for k := range x.rows {
				sum.Add(sum, number(0).Mul(number(x.row(k)[i]), number(x.row(k)[j])))
			}
			h[i] = append(h[i], sum.Quo(sum, number(float64(x.rows))))
		}
		h[i][i].Sub(h[i][i], number(level))
	}
	above := 0
	for k := range h {
		if h[k][k].Sign() > 0 {
			above++
		}
		for i := k + 1; i < len(h); i++ {
			factor := number(0).Quo(h[i][k], h[k][k])
			for j := k + 1; j < len(h); j++ {
				h[i][j].Sub(h[i][j], number(0).Mul(factor, h[k][j]))
			}
		}
	}
	return above
}

// requireSpectrum requires each eigenvalue to be right relative to its own size.
func requireSpectrum(t *testing.T, x matrix, spectrum []float64, tolerance float64) {
	t.Helper()
	for i, s := range spectrum {
		if eigenvaluesAbove(x, s*(1-tolerance)) <= i || eigenvaluesAbove(x, s*(1+tolerance)) > i {
			t.Errorf("eigenvalue %d, %g, is off by more than %g", i, s, tolerance)
		}
	}
}

// requireRotation requires p.Rows to be the rows of x in an eigenbasis.
func requireRotation(t *testing.T, x matrix, p *Problem, tolerance float64) {
	t.Helper()
	y := matrix{p.RowCount(), p.Rank(), p.Rows}
	moments := gram(y, nil)
	for i, si := range p.Spectrum {
		for j, sj := range p.Spectrum {
			got := moments.row(i)[j] / float64(y.rows) / math.Sqrt(si) / math.Sqrt(sj)
			if i == j {
				got--
			}
			if !(math.Abs(got) <= tolerance) {
				t.Fatalf("moment (%d, %d) of the rotated rows is off by %g", i, j, got)
			}
		}
	}
	for i := range min(x.rows, 30) {
		for j := range i + 1 {
			want, size := floats.Dot(x.row(i), x.row(j)), floats.Norm(x.row(i), 2)*floats.Norm(x.row(j), 2)
			if got := floats.Dot(y.row(i), y.row(j)); math.Abs(got-want) > tolerance*size {
				t.Fatalf("rows %d and %d have product %g, want %g", i, j, got, want)
			}
		}
	}
}

func TestColumnsOfAnyScaleKeepTheirEigenvalues(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 1))
	for _, shape := range [][2]int{{1, 1}, {1, 4}, {9, 1}, {7, 7}, {30, 8}, {5, 9}} {
		for _, decades := range []float64{0, 6, 40} {
			x := randomMatrix(rng, shape[0], shape[1])
			scales := make([]float64, x.cols)
			for j := range scales {
				scales[j] = math.Pow(10, decades*(rng.Float64()-0.5))
			}
			x.scaleColumns(scales)
			before := slices.Clone(x.data)
			p := must(t)(FromRows(x.data, x.cols))
			if p.Rank() != min(x.rows, x.cols) || !slices.Equal(before, x.data) {
				t.Fatalf("%v over %g decades: rank %d, or the input changed", shape, decades, p.Rank())
			}
			requireSpectrum(t, x, p.Spectrum, 1e-10)
			requireRotation(t, x, p, 1e-10)
		}
	}
}

func TestNearlyDependentColumnsAreKept(t *testing.T) {
	// An intercept beside the Unix times of one minute: x'x alone cannot tell them apart.
	x := newMatrix(60, 3)
	for i := range x.rows {
		copy(x.row(i), []float64{1, 1.7e9 + float64(i), float64(i % 7)})
	}
	p := must(t)(FromRows(x.data, x.cols))
	if p.Rank() != 3 {
		t.Fatalf("rank %d, want 3", p.Rank())
	}
	requireSpectrum(t, x, p.Spectrum, 1e-6)
	requireRotation(t, x, p, 1e-6)
}

func TestRankOfDependentColumns(t *testing.T) {
	rng := rand.New(rand.NewPCG(2, 2))
	oneHot := newMatrix(50_000, 11) // two factors, two constants, a zero, a number in two units
	for i := range oneHot.rows {
		row := oneHot.row(i)
		row[rng.IntN(3)], row[3+rng.IntN(3)], row[6], row[7] = 1, 1, 0.1, 1e5/3
		row[9] = rng.NormFloat64()
		row[10] = 2.54 * row[9]
	}
	lowRank := func(rows, rank, cols int) matrix {
		return product(randomMatrix(rng, rows, rank), randomMatrix(rng, rank, cols))
	}
	for name, c := range map[string]struct {
		x    matrix
		rank int
	}{
		"one-hot":       {oneHot, 6},
		"tall":          {lowRank(300, 70, 150), 70},
		"wide":          {lowRank(40, 12, 500), 12},
		"wide and full": {randomMatrix(rng, 40, 500), 40},
		"a zero row":    {matrix{3, 4, []float64{1, 2, 3, 4, 0, 0, 0, 0, 2, 4, 6, 8}}, 1},
	} {
		t.Run(name, func(t *testing.T) {
			p := must(t)(FromRows(c.x.data, c.x.cols))
			if p.Rank() != c.rank || p.Source.Dim != c.x.cols {
				t.Fatalf("rank %d of %d, want %d of %d", p.Rank(), p.Source.Dim, c.rank, c.x.cols)
			}
			requireRotation(t, c.x, p, 1e-9)
		})
	}
}

func TestOnesIsRotatedWithTheRows(t *testing.T) {
	x := randomMatrix(rand.New(rand.NewPCG(3, 3)), 20, 5)
	p := must(t)(FromRows(x.data, x.cols))
	for i := range x.rows {
		if got, want := floats.Dot(p.Row(i), p.Ones), floats.Sum(x.row(i))/math.Sqrt(5); math.Abs(got-want) > 1e-12 {
			t.Errorf("row %d: x·ones = %g, want %g", i, got, want)
		}
	}
	if p := must(t)(FromRows([]float64{1, -1, -3, 3}, 2)); !slices.Equal(p.Ones, []float64{0}) {
		t.Errorf("rows that sum to zero give Ones = %v", p.Ones)
	}
}

func TestCovarianceOfRowsHasTheirSpectrum(t *testing.T) {
	rng := rand.New(rand.NewPCG(4, 4))
	for _, rows := range []int{3, 40} {
		x := randomMatrix(rng, rows, 6)
		x.scaleColumns([]float64{1e-3, 1, 1e3, 1, 10, 0.1})
		c := gram(x, nil)
		floats.Scale(1/float64(rows), c.data)
		p, data := must(t)(FromCovariance(c.data, 6)), must(t)(FromRows(x.data, 6))
		if p.Rows != nil || p.Rank() != data.Rank() || !floats.EqualApprox(p.Ones, data.Ones, 1e-8) {
			t.Fatalf("got %+v, want the eigenbasis of %+v", p, data)
		}
		requireSpectrum(t, x, p.Spectrum, 1e-9)
	}
}

func TestRoundedSingularCovarianceIsAccepted(t *testing.T) {
	x := randomMatrix(rand.New(rand.NewPCG(5, 5)), 10, 40)
	c := gram(x, nil)
	exact := must(t)(FromCovariance(c.data, 40))
	for i, v := range c.data {
		c.data[i] = float64(float32(v))
	}
	if p := must(t)(FromCovariance(c.data, 40)); !floats.EqualApprox(p.Spectrum, exact.Spectrum, 1e-5) {
		t.Errorf("got %v, want %v", p.Spectrum, exact.Spectrum)
	}
}

func TestBadMatricesAreRefused(t *testing.T) {
	for phrase, values := range map[string][]float64{
		"symmetric":             {2, 1, 0, 0, 2, 0, 0, 0, 2},
		"negative":              {1, 0, 0, 0, -1, 0, 0, 0, 1},
		"variances allow":       {0, 1, 0, 1, 1, 0, 0, 0, 1},
		"not positive semidef":  {1, -0.6, -0.6, -0.6, 1, -0.6, -0.6, -0.6, 1},
		"row 2, column 1 is Na": {1, 0, 0, math.NaN(), 1, 0, 0, 0, 1},
		"zero":                  make([]float64, 9),
		"square":                {1, 0, 0, 0, 1, 0},
	} {
		_, err := FromCovariance(values, 3)
		requireUsage(t, err, phrase)
	}
	for phrase, values := range map[string][]float64{
		"whole rows":              {1, 2, 3},
		"row 2, column 1 is +Inf": {1, 2, math.Inf(1), 4},
		"zero":                    {0, 0},
		"rescale":                 {1e-200, 0},
		"rescale the inputs":      {1e80, 1},
	} {
		_, err := FromRows(values, 2)
		requireUsage(t, err, phrase)
	}
}

func BenchmarkFromRows(b *testing.B) {
	x := randomMatrix(rand.New(rand.NewPCG(6, 6)), 50_000, 500)
	for b.Loop() {
		if _, err := FromRows(x.data, x.cols); err != nil {
			b.Fatal(err)
		}
	}
}

func TestEigenbasisIsTheSameOnAnyCores(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	x := randomMatrix(rand.New(rand.NewPCG(8, 9)), 220, 200)
	want := must(t)(FromRows(x.data, x.cols))
	runtime.GOMAXPROCS(3)
	if got := must(t)(FromRows(x.data, x.cols)); !reflect.DeepEqual(got, want) {
		t.Error("three cores give other bits than one")
	}
}

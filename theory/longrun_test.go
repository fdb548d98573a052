package theory

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/mat"
	"pgregory.net/rapid"

	"github.com/mcsgd/mcsgd/internal/property"
	"github.com/mcsgd/mcsgd/problem"
)

// plainMode diagonalizes the d² × d² matrix of T − 1.
func plainMode(p *problem.Problem, alpha float64) Mode {
	dim := p.Rank()
	matrix := mat.NewSymDense(dim*dim, nil)
	for column := range dim * dim {
		unit := mat.NewDense(dim, dim, nil)
		unit.Set(column/dim, column%dim, 1)
		for row, v := range plainChange(p, alpha, unit).RawMatrix().Data {
			matrix.SetSym(row, column, v)
		}
	}
	var eigen mat.EigenSym
	var vectors mat.Dense
	eigen.Factorize(matrix, true)
	eigen.VectorsTo(&vectors)
	top := mat.NewDense(dim, dim, mat.Col(nil, dim*dim-1, &vectors))
	mode := Mode{Growth: math.Log1p(eigen.Values(nil)[dim*dim-1])}
	for i := range dim {
		mode.Shape = append(mode.Shape, top.At(i, i)/top.Trace())
	}
	return mode
}

func TestStationaryModeIsTheTopEigenpair(t *testing.T) {
	for name, p := range samples() {
		if p.Rank() > 10 {
			continue
		}
		for _, batch := range []int{1, 8} {
			for _, factor := range []float64{0.01, 0.6, 0.999, 1.001, 3} {
				t.Run(fmt.Sprint(name, batch, factor), func(t *testing.T) {
					m := with(p, batch, 0)
					alpha := factor * m.Thresholds().Asymptotic
					got, want := must(m.Stationary(alpha)), plainMode(m.problem, alpha)
					near(t, "growth", got.Growth, want.Growth, 1e-10)
					for i, share := range want.Shape {
						near(t, "1 + share", 1+got.Shape[i], 1+share, 1e-8)
					}
				})
			}
		}
	}
}

func TestGrowthOfIllConditionedData(t *testing.T) {
	p := fromRows(3, randomRows(5, 12, 3, 1e-3)...)
	m := must(New(p))
	alpha := m.Thresholds().Asymptotic / 2
	// To first order in s_min/s_max ≈ 1e-12 the slowest axis evolves alone.
	near(t, "growth", must(m.Growth(alpha)), -2*alpha*p.Spectrum[2], 1e-5)
}

func TestFloorIsWhereTheCurveEnds(t *testing.T) {
	for name, p := range samples() {
		if p.Rank() > maxTableDim && testing.Short() {
			continue
		}
		for _, batch := range []int{1, 8} {
			m := with(p, batch, 0.5)
			threshold := m.Thresholds().Asymptotic
			alpha := 0.6 * threshold
			steps := int(-30 / must(m.Growth(alpha)))
			floor, curve := must(m.NoiseFloor(alpha)), must(m.Curve(alpha, problem.Isotropic, steps))
			near(t, name+" floor", floor.SqError, math.Exp(curve.LogSqError[steps]), 1e-9)
			near(t, name+" floor of the loss", floor.Loss, math.Exp(curve.LogLoss[steps]), 1e-9)
			if above := must(m.NoiseFloor(1.01 * threshold)); !math.IsInf(above.SqError, 1) || !math.IsInf(above.Loss, 1) {
				t.Errorf("%s above α_a has the floor %v", name, above)
			}
			if quiet := must(with(p, batch, 0).NoiseFloor(alpha)); quiet != (Floor{}) {
				t.Errorf("%s without noise has the floor %v", name, quiet)
			}
		}
	}
}

func TestThresholdsMeanWhatTheySay(t *testing.T) {
	property.Check(t, func(r *rapid.T) {
		dim := rapid.IntRange(1, 6).Draw(r, "dim")
		ratio := rapid.Float64Range(0.05, 1).Draw(r, "ratio")
		p := geometric(dim, ratio)
		if rapid.Bool().Draw(r, "data") {
			p = fromRows(dim, randomRows(rapid.Uint64().Draw(r, "seed"), rapid.IntRange(dim+1, 20).Draw(r, "rows"), dim, ratio)...)
		}
		m := with(p, rapid.SampledFrom([]int{1, 2, 8, 1000}).Draw(r, "batch"), 0)
		limits := m.Thresholds()
		identity := mat.DenseCopyOf(mat.NewDiagDense(dim, slices.Repeat([]float64{1}, dim)))
		for _, side := range []float64{-1, 1} {
			if growth := must(m.Growth(limits.Asymptotic * (1 + side*1e-8))); !(side*growth > 0) {
				r.Fatalf("on side %v of α_a the growth is %v", side, growth)
			}
			// The worst start gains the top eigenvalue of T(I) − I in one step.
			var eigen mat.EigenSym
			eigen.Factorize(mat.NewSymDense(dim, plainChange(m.problem, limits.Monotone*(1+side*1e-6), identity).RawMatrix().Data), false)
			if gain := eigen.Values(nil)[dim-1]; !(side*gain > -1e-15) {
				r.Fatalf("on side %v of α_m the worst start gains %v", side, gain)
			}
		}
	})
}

func TestScaleOnlyScalesTheRates(t *testing.T) {
	for name, p := range samples() {
		base := must(New(p))
		alpha := 0.9 * base.Thresholds().Asymptotic
		for _, scale := range []float64{1e100, 1e-100, 0x1p390, 0x1p-390} {
			scaled := problem.Problem{Batch: 1}
			for _, s := range p.Spectrum {
				scaled.Spectrum = append(scaled.Spectrum, s*scale)
			}
			for _, x := range p.Rows {
				scaled.Rows = append(scaled.Rows, x*math.Sqrt(scale))
			}
			m := must(New(&scaled))
			near(t, name+" α_a", m.Thresholds().Asymptotic*scale, base.Thresholds().Asymptotic, 1e-14)
			near(t, name+" α_m", m.Thresholds().Monotone*scale, base.Thresholds().Monotone, 1e-14)
			got, want := must(m.Curve(alpha/scale, problem.Top, 9)), must(base.Curve(alpha, problem.Top, 9))
			near(t, name+" error", math.Exp(got.LogSqError[9]), math.Exp(want.LogSqError[9]), 1e-12)
			near(t, name+" loss", math.Exp(got.LogLoss[9])/scale, math.Exp(want.LogLoss[9]), 1e-12)
		}
	}
}

func BenchmarkGaussianThresholds(b *testing.B) {
	p := power(1_000_000, 1)
	for b.Loop() {
		must(New(p)).Thresholds()
	}
}

// Sums over the nodes must equal sums over the whole spectrum.
func TestNodesStandForTheSpectrum(t *testing.T) {
	for _, p := range []*problem.Problem{power(20_000, 1), power(20_000, 0.01), geometric(20_000, 0.999)} {
		m, whole := with(p, 4, 0), with(p, 4, 0)
		whole.inputs.(*gaussian).nodes = compress(slices.Chunk(whole.spectrum, 1))
		if nodes := len(m.inputs.(*gaussian).nodes); nodes > 2000 {
			t.Errorf("20,000 eigenvalues became %d nodes", nodes)
		}
		threshold := whole.Thresholds().Asymptotic
		near(t, "α_a", m.Thresholds().Asymptotic, threshold, 1e-13)
		near(t, "bound", must(m.Bounds(30))[29], must(whole.Bounds(30))[29], 1e-13)
		for _, factor := range []float64{0.1, 0.99, 1.01, 100, 1e5} {
			near(t, "growth", must(m.Growth(factor*threshold)), must(whole.Growth(factor*threshold)), 1e-11)
		}
	}
}

// With one-hot rows each axis evolves alone, and the longest sets the threshold.
// Many axes of nearly one length make the hardest case for an iteration.
func TestThresholdAmongManyCloseModes(t *testing.T) {
	heavy(t)
	const dim = 70
	rows := make([]float64, dim*dim)
	for i := range dim {
		rows[i*dim+i] = 1 - 1e-4*float64(i*i)
	}
	for _, batch := range []float64{1, 1000} {
		got := with(fromRows(dim, rows...), int(batch), 0).Thresholds()
		want := 2 / (1/batch + (1-1/batch)/dim)
		near(t, "α_a", got.Asymptotic, want, 1e-11)
		near(t, "α_m", got.Monotone, want, 1e-11)
	}
}

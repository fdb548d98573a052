package theory

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/mcsgd/mcsgd/problem"
)

// plainBounds iterates A ↦ L⁻¹Q(A) on whole matrices, with Q = T − 1 + L at α = 1.
func plainBounds(p *problem.Problem, count int) (bounds []float64) {
	s := p.Spectrum
	a := mat.DenseCopyOf(mat.NewDiagDense(len(s), slices.Repeat([]float64{1}, len(s))))
	for k := range count {
		next := plainChange(p, 1, a)
		next.Apply(func(i, j int, v float64) float64 { return v/(s[i]+s[j]) + a.At(i, j) }, next)
		a = next
		bounds = append(bounds, math.Pow(sortedEigenvalues(a).AtVec(len(s)-1), -1/float64(k+1)))
	}
	return bounds
}

// eachSample runs check on every sample at two batch sizes.
func eachSample(t *testing.T, check func(t *testing.T, m *Model)) {
	for name, p := range samples() {
		for _, batch := range []int{1, 8} {
			t.Run(fmt.Sprint(name, " batch ", batch), func(t *testing.T) {
				if p.Rank() > maxTableDim {
					heavy(t)
				}
				check(t, with(p, batch, 0))
			})
		}
	}
}

func TestBoundsClimbToTheThreshold(t *testing.T) {
	eachSample(t, func(t *testing.T, m *Model) {
		bounds := must(m.Bounds(256))
		for k, want := range plainBounds(m.problem, 5) {
			near(t, fmt.Sprint("bound ", k+1), bounds[k], want, 1e-11)
		}
		if limits := m.Thresholds(); bounds[0] < limits.Monotone*(1-1e-14) || bounds[255] < 0.99*limits.Asymptotic {
			t.Errorf("the bounds run from %v to %v, with thresholds %+v", bounds[0], bounds[255], limits)
		}
	})
}

func TestBestRatesBeatTheirNeighbours(t *testing.T) {
	eachSample(t, func(t *testing.T, m *Model) {
		for name, test := range map[string]struct {
			best   Optimum
			growth func(float64) float64
		}{
			"first step": {m.BestFirstStep(), func(alpha float64) float64 { return must(m.Curve(alpha, problem.Isotropic, 1)).Growth[0] }},
			"long run":   {must(m.FastestDecay()), func(alpha float64) float64 { return must(m.Growth(alpha)) }},
		} {
			near(t, name+" growth", test.best.Growth, test.growth(test.best.Alpha), 1e-10)
			for _, factor := range []float64{1 - 1e-5, 1 + 1e-5} {
				if other := test.growth(factor * test.best.Alpha); other <= test.best.Growth {
					t.Errorf("%s: %v times the best rate %+v has growth %v", name, factor, test.best, other)
				}
			}
		}
	})
}

// The slowest direction sets the pace, however far down it is.
func TestFastestDecayOfWideSpectra(t *testing.T) {
	for _, p := range []*problem.Problem{geometric(1000, 0.82), geometric(5000, 0.82), list(1, 1e-200), fromRows(2, 1, 0, 2, 0, 0, 1e-20), fromRows(2, 1, 0, 2, 0, 0, 1e-90)} {
		m := must(New(p))
		fastest := must(m.FastestDecay())
		near(t, "rate", fastest.Alpha, m.Thresholds().Asymptotic, 1e-9)
		near(t, "growth", fastest.Growth, -2*fastest.Alpha*p.Spectrum[p.Rank()-1], 1e-9)
	}
}

func TestCriticalBatchIsTheFirstPastHalf(t *testing.T) {
	problems := samples()
	problems["flat"], problems["no variance"] = must(problem.Flat(13)), fromRows(1, 2, -2)
	for name, p := range problems {
		m := must(New(p))
		critical := must(m.CriticalBatch())
		for _, batch := range []int{max(1, critical-1), critical} {
			got, want := must(m.ThresholdsAt(batch)), with(p, batch, 0).Thresholds()
			near(t, name+" α_a", got.Asymptotic, want.Asymptotic, 1e-12)
			near(t, name+" α_m", got.Monotone, want.Monotone, 1e-12)
			if past := got.Asymptotic >= got.GD/2*(1-1e-12); past != (batch == critical) {
				t.Errorf("%s: the critical batch is %d, but batch %d has %+v", name, critical, batch, got)
			}
		}
	}
}

func TestOperatorAndKrausFactorsApplyTheStep(t *testing.T) {
	eachSample(t, func(t *testing.T, m *Model) {
		dim, alpha := m.problem.Rank(), 0.7*m.Thresholds().Asymptotic
		operator, err := m.Operator(alpha)
		if (err != nil) != (dim > MaxOperatorRank) {
			t.Fatalf("in %d dimensions got %v", dim, err)
		} else if err != nil {
			return
		}
		a := mat.NewDense(dim, dim, randomRows(9, dim, dim, 1)) // not symmetric
		want := plainChange(m.problem, alpha, a)
		want.Add(want, a)
		var byMatrix, term mat.Dense
		byMatrix.Mul(operator.Matrix, mat.NewVecDense(dim*dim, a.RawMatrix().Data))
		sameMatrix(t, "the matrix's image", &byMatrix, want.RawMatrix().Data...)
		byFactors := mat.NewDense(dim, dim, nil)
		for _, v := range operator.Kraus {
			term.Product(v, a, v)
			byFactors.Add(byFactors, &term)
		}
		sameMatrix(t, "the factors' image", byFactors, want.RawMatrix().Data...)
	})
}

func TestReportSkipsWhatNobodyAskedForFirst(t *testing.T) {
	m := must(New(samples()["many columns"]))
	m.Budget = 5 * m.inputs.passCost()
	r := must(m.Report(Request{Flank: true, Init: problem.Top, Steps: 10, Bounds: 16}))
	if want := []string{"the k-step bounds", "the fastest decay", "the critical batch size", "other batch sizes"}; !slices.Equal(r.Skipped, want) {
		t.Errorf("skipped %q, want %q", r.Skipped, want)
	}
	if !(r.Rates[0].Mode.Growth < 0 && r.Rates[1].Mode.Growth > 0) || len(r.Rates[1].Curve.Growth) != 10 || !math.IsNaN(r.FastestDecay.Alpha) {
		t.Errorf("got %+v", r)
	}
	if r = must(m.Report(Request{Batches: []int{4}})); r.CriticalBatch == 0 || !(r.Batches[0].Asymptotic > r.Thresholds.Asymptotic) {
		t.Errorf("with batch sizes asked for, got %+v", r)
	}
}

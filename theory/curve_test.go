package theory

import (
	"errors"
	"fmt"
	"math"
	"reflect"
	"runtime"
	"sync"
	"testing"

	"github.com/mcsgd/mcsgd/problem"
	"github.com/mcsgd/mcsgd/usage"
)

var inits = []problem.Init{problem.Isotropic, problem.Top, problem.Ones}

func TestCurveEqualsPlainIteration(t *testing.T) {
	for name, p := range samples() {
		for i, init := range inits {
			for j, factor := range []float64{0.3, 0.99, 1.2, 30} {
				m := with(p, []int{1, 8}[(i+j)%2], []float64{0, 0.5, 0}[(i+j)%3])
				t.Run(fmt.Sprint(name, init, factor), func(t *testing.T) {
					alpha := factor * m.Thresholds().Asymptotic
					got := must(m.Curve(alpha, init, 60))
					want := plainPath(m.problem, alpha, init, 60)
					samePath(t, got.Path, want, 1e-13)
					clean := must(with(p, m.problem.Batch, 0).Curve(alpha, init, 60))
					if !reflect.DeepEqual(got.NoiseFree, clean.Path) {
						t.Error("NoiseFree is not the curve without noise")
					}
				})
			}
		}
	}
}

func TestLongDataCurves(t *testing.T) {
	heavy(t)
	for name, test := range map[string]struct {
		p        *problem.Problem
		absolute float64
	}{
		"strides":                {fromRows(4, randomRows(4, 12, 4, 0.3)...), 0},
		"eigenvalues down 1e-12": {fromRows(3, randomRows(5, 12, 3, 1e-3)...), 0},
		"projected":              {fromRows(maxTableDim+1, randomRows(6, 30, maxTableDim+1, 0.9)...), 1e-13},
	} {
		for _, factor := range []float64{0.8, 1.01, 20} {
			t.Run(fmt.Sprint(name, factor), func(t *testing.T) {
				m := must(New(test.p))
				alpha := factor * m.Thresholds().Asymptotic
				want := plainPath(test.p, alpha, problem.Isotropic, 1500)
				samePath(t, must(m.Curve(alpha, problem.Isotropic, 1500)).Path, want, test.absolute)
			})
		}
	}
}

// The start along the top axis never reaches the other, which falls far more slowly.
func TestStartThatMissesTheDominantMode(t *testing.T) {
	m := with(fromRows(2, 1e-3, 0, 0, 2), 1_000_000, 0)
	curve := must(m.Curve(0.5, problem.Top, 100_000))
	near(t, "last level", curve.LogSqError[100_000], 100_000*math.Log(1e-6), 1e-9)
}

func TestCompressedSpectrumGivesTheSameCurve(t *testing.T) {
	heavy(t)
	for name, p := range map[string]*problem.Problem{
		"geometric": geometric(1000, 0.82), "power": power(3000, 1), "nearly flat": power(3000, 0.05),
	} {
		// A start given as a vector is followed coordinate by coordinate.
		for _, init := range []problem.Init{problem.Top, problem.Ones} {
			whole := *p
			whole.Ones = p.Start(init)
			for i, factor := range []float64{1e-20, 0.5, 0.98, 1.1, 40} {
				t.Run(fmt.Sprint(name, init, factor), func(t *testing.T) {
					m := with(p, 1+7*(i%2), 0)
					alpha := factor * m.Thresholds().Asymptotic
					want := must(with(&whole, m.problem.Batch, 0).Curve(alpha, problem.Ones, 700))
					samePath(t, must(m.Curve(alpha, init, 700)).Path, want.Path, 0)
				})
			}
		}
	}
	m := must(New(power(100_000, 1)))
	if nodes := compress(m.inputs.(*gaussian).curveBins(must(m.step(0.15)), 200)); len(nodes) > 1000 {
		t.Errorf("100,000 eigenvalues became %d nodes", len(nodes))
	}
}

func TestTinyGrowthKeepsItsDigits(t *testing.T) {
	const alpha, small = 0.3, 1e-30
	m := must(New(list(1, small)))
	curve := must(m.Curve(alpha, problem.Isotropic, 2000))
	near(t, "growth at step 1999", curve.Growth[1999], -2*alpha*small, 1e-13)
	near(t, "long-run growth", must(m.Growth(alpha)), -2*alpha*small, 1e-13)
}

func TestExtremeRatesGiveFiniteLogs(t *testing.T) {
	for name, p := range samples() {
		for _, alpha := range []float64{1e-200, 0.3 * must(New(p)).Thresholds().Asymptotic, 10, 1e60, 1e300} {
			m := with(p, 1, 0.1)
			const steps = 3000
			curve := must(m.Curve(alpha, problem.Isotropic, steps))
			for _, last := range []float64{curve.LogSqError[steps], curve.LogLoss[steps], curve.Growth[steps-1], curve.NoiseFree.LogSqError[steps]} {
				if math.IsNaN(last) || math.IsInf(last, 0) {
					t.Fatalf("%s at rate %g ends with %v", name, alpha, last)
				}
			}
			if alpha >= 10 {
				near(t, fmt.Sprint(name, " last growth at rate ", alpha), curve.Growth[steps-1], must(m.Growth(alpha)), 1e-10)
			}
		}
	}
	// With one eigenvalue, every step multiplies by 1 − 2α + 3α².
	for alpha, growth := range map[float64]float64{1. / 3: math.Log(2. / 3), 10: math.Log(281), 1e200: math.Log(3) + 400*math.Ln10} {
		near(t, "last level", must(must(New(list(1))).Curve(alpha, problem.Top, 10_000)).LogSqError[10_000], 10_000*growth, 1e-14)
	}
}

func TestErrorThatVanishes(t *testing.T) {
	curve := must(with(fromRows(1, 1, -1, 1, -1), 1, 0.5).Curve(1, problem.Top, 3))
	if got := curve.NoiseFree.LogSqError; got[0] != 0 || !math.IsInf(got[1], -1) || !math.IsInf(got[3], -1) {
		t.Errorf("without noise the logs are %v", got)
	}
	near(t, "level with noise", math.Exp(curve.LogSqError[3]), 0.25, 1e-14)
	if curve.Growth[2] != 0 {
		t.Errorf("growth on the floor is %v", curve.Growth[2])
	}
}

func TestCostlyAnswersAreRefused(t *testing.T) {
	m := with(samples()["many columns"], 1, 1)
	m.Budget = 1000
	alpha := m.Thresholds().Monotone
	_, curveErr := m.Curve(alpha, problem.Top, 100)
	_, growthErr := m.Growth(alpha)
	_, floorErr := m.NoiseFloor(alpha)
	for _, err := range []error{curveErr, growthErr, floorErr} {
		if !errors.Is(err, ErrTooCostly) {
			t.Errorf("got %v, want ErrTooCostly", err)
		}
	}
}

func TestBadQuestionsAreRefused(t *testing.T) {
	p := list(1, 2)
	p.Ones = []float64{0, 0}
	m := must(New(p))
	for _, alpha := range []float64{0, -1, math.NaN(), math.Inf(1)} {
		if _, err := m.Curve(alpha, problem.Top, 1); !usage.Is(err) {
			t.Errorf("rate %v: got %v", alpha, err)
		}
	}
	for _, init := range []problem.Init{problem.Ones, "zeros"} {
		if _, err := m.Curve(0.1, init, 1); !usage.Is(err) {
			t.Errorf("start %v: got %v", init, err)
		}
	}
	for _, bad := range []problem.Problem{
		{Batch: 1},
		{Spectrum: []float64{1}},
		{Spectrum: []float64{1, 2}, Batch: 1},
		{Spectrum: []float64{1, 0}, Batch: 1},
		{Spectrum: []float64{1}, Batch: 1, Noise: math.NaN()},
		{Spectrum: []float64{2, 1}, Batch: 1, Rows: []float64{1}},
	} {
		if _, err := New(&bad); err == nil {
			t.Errorf("%+v was accepted", bad)
		}
	}
}

func TestAnswersIgnoreCoresAndOrder(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(0))
	for _, dim := range []int{6, maxTableDim + 1} {
		p := fromRows(dim, randomRows(7, 3000, dim, 0.9)...)
		ask := func(m *Model, question int) any {
			if question == 0 {
				return m.Thresholds()
			}
			return must(m.Curve(0.01*float64(question), problem.Ones, 5))
		}
		runtime.GOMAXPROCS(1)
		alone := must(New(p))
		want := []any{ask(alone, 0), ask(alone, 1), ask(alone, 2)}
		runtime.GOMAXPROCS(5)
		together := must(New(p))
		var group sync.WaitGroup
		for question := range want {
			group.Go(func() {
				if !reflect.DeepEqual(ask(together, question), want[question]) {
					t.Errorf("dimension %d: answer %d changed", dim, question)
				}
			})
		}
		group.Wait()
	}
}

func BenchmarkCurves(b *testing.B) {
	for _, job := range []struct {
		name         string
		p            *problem.Problem
		steps, rates int
	}{
		{"power-1e6", power(1_000_000, 1), 200, 9},
		{"geometric-1000", geometric(1000, 0.82), 10_000, 64},
		{"power-1000", power(1000, 1), 10_000, 64},
		{"data-10000x10", fromRows(10, randomRows(1, 10_000, 10, 0.9)...), 100_000, 9},
		{"data-10000x50", fromRows(50, randomRows(1, 10_000, 50, 0.9)...), 200, 9},
	} {
		b.Run(job.name, func(b *testing.B) {
			for b.Loop() {
				m := must(New(job.p))
				for i := range job.rates {
					alpha := m.Thresholds().Asymptotic * (0.93 + 0.14*float64(i)/float64(job.rates))
					must(m.Curve(alpha, problem.Isotropic, job.steps))
					must(m.Growth(alpha))
				}
			}
		})
	}
}

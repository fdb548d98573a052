package certify

import (
	"errors"
	"math"
	"math/rand/v2"
	"testing"

	"github.com/mcsgd/mcsgd/usage"
)

var saga = Problem{Method: SAGA, Assumption: Convex, N: 100, M: 1, L: 10, Alpha: 1.0 / 30}

func mustRate(t *testing.T, p Problem, lmi LMI) *Certificate {
	t.Helper()
	c, err := Rate(p, lmi)
	if err != nil {
		t.Fatal(err)
	}
	return c
}

func TestTamperedCertificateIsRejected(t *testing.T) {
	for name, tamper := range map[string]func(c *Certificate){
		"faster rate":         func(c *Certificate) { c.Gap *= 1.00001 },
		"longer step":         func(c *Certificate) { c.Problem.Alpha *= 1.01 },
		"larger n":            func(c *Certificate) { c.Problem.N++ },
		"smaller m":           func(c *Certificate) { c.Problem.M *= 0.99 },
		"larger L":            func(c *Certificate) { c.Problem.L *= 1.01 },
		"weaker assumption":   func(c *Certificate) { c.Problem.Assumption = Smooth },
		"other method":        func(c *Certificate) { c.Problem.Method = SAG },
		"other LMI":           func(c *Certificate) { c.LMI = Diagonal },
		"entry of P":          func(c *Certificate) { c.P[1][1] *= 1.01 },
		"entry of P_table":    func(c *Certificate) { c.PTable[0][0] *= 0.99 },
		"negative multiplier": func(c *Certificate) { c.Multipliers[0] = -1e-300 },
		"all zero":            func(c *Certificate) { c.P, c.PTable, c.Multipliers = blank(2, 2), blank(1, 1), []float64{0, 0} },
	} {
		c := mustRate(t, saga, Static)
		tamper(c)
		if err := c.Verify(); !errors.Is(err, ErrInvalid) {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestMalformedCertificateIsRefused(t *testing.T) {
	for name, damage := range map[string]func(c *Certificate){
		"asymmetric P":   func(c *Certificate) { c.P[0][1]++ },
		"ragged P":       func(c *Certificate) { c.P[1] = nil },
		"infinite P":     func(c *Certificate) { c.P[0][0] = math.Inf(1) },
		"no P_table":     func(c *Certificate) { c.PTable = nil },
		"one multiplier": func(c *Certificate) { c.Multipliers = c.Multipliers[:1] },
		"no problem":     func(c *Certificate) { c.Problem = nil },
		"two subjects":   func(c *Certificate) { c.System = &System{A: Matrices{{{0}}}} },
		"unnamed LMI":    func(c *Certificate) { c.LMI = BestLMI },
		"zero gap":       func(c *Certificate) { c.Gap = 0 },
		"negative ρ²":    func(c *Certificate) { c.Gap = 2 },
		"zero L":         func(c *Certificate) { c.Problem.L = 0 },
	} {
		c := mustRate(t, saga, Static)
		damage(c)
		if err := c.Verify(); !usage.Is(err) {
			t.Errorf("%s: %v", name, err)
		}
	}
}

// At α = 1/L the last state of Nesterov's off-by-one LMI is always zero, so a
// singular P satisfies the decrease condition for any rate at all.
func TestSingularSolutionProvesNothing(t *testing.T) {
	c := Certificate{
		Problem: &Problem{Method: Nesterov, M: 0.125, L: 1, Alpha: 1, Momentum: 0.5}, LMI: OffByOne,
		Gap: 0.99, P: Matrix{{0, 0, 0}, {0, 0, 0}, {0, 0, 1}}, Multipliers: []float64{0, 0},
	}
	for _, nudge := range []float64{0, 1e-300} {
		c.P[0][0], c.P[1][1] = nudge, nudge
		if err := c.Verify(); !errors.Is(err, ErrInvalid) {
			t.Errorf("nudged by %g: %v", nudge, err)
		}
	}
}

func TestCheckIsExactToTheLastBit(t *testing.T) {
	c := Certificate{System: &System{A: Matrices{{{0.5}}, {{1}}, {{0.5}}, {{0}}}}, Gap: 0.625, P: Matrix{{0.1}}}
	if err := c.Verify(); err != nil {
		t.Error(err)
	}
	c.Gap = math.Nextafter(c.Gap, 1)
	if err := c.Verify(); !errors.Is(err, ErrInvalid) {
		t.Errorf("one bit past the true rate: %v", err)
	}
}

func TestEliminateOnSingularMatrices(t *testing.T) {
	for _, c := range []struct {
		packed       []float64
		rank         int
		semidefinite bool
	}{
		{[]float64{2, 1, 2, 1, 1, 2}, 3, true},
		{[]float64{2, 2, 2, 2, 2, 3}, 2, true},
		{[]float64{2, 2, 2, 2, 3, 9}, 1, false},
		{[]float64{0, 0, 1, 0, 2, 3}, 1, false},
	} {
		if rank, ok := eliminate(exactly(c.packed).num, 3, 3); rank != c.rank || ok != c.semidefinite {
			t.Errorf("%v: rank %d, semidefinite %t", c.packed, rank, ok)
		}
	}
}

func randomProblem(random *rand.Rand, method Method) Problem {
	p := Problem{
		Method: method, Assumption: assumptions()[random.IntN(3)],
		N: int64(2 * math.Pow(10, 6*random.Float64())), L: math.Pow(10, 6*random.Float64()-3),
	}
	p.M = p.L / math.Pow(10, 4*random.Float64())
	p.Alpha, p.Momentum = math.Pow(10, -3*random.Float64())/p.L, p.UsualMomentum()
	return p
}

func TestBestIsAtLeastEveryLMI(t *testing.T) {
	random := rand.New(rand.NewPCG(6, 2))
	for _, method := range Methods() {
		for range 8 {
			p := randomProblem(random, method)
			best := bestGap(t, p, BestLMI)
			for _, lmi := range append(p.candidates(BestLMI), Diagonal) {
				if gap := bestGap(t, p, lmi); gap > best*(1+1e-4) {
					t.Errorf("%+v: %s proves %g, above the best, %g", p, lmi, gap, best)
				}
			}
		}
	}
}

func TestLMIProvesEveryPublishedRate(t *testing.T) {
	random := rand.New(rand.NewPCG(6, 3))
	formulas := map[string]bool{}
	for _, method := range Methods() {
		for range 20 {
			p := randomProblem(random, method)
			for _, theorem := range p.theorems() {
				formulas[theorem.usual.Formula] = true
				for _, factor := range []float64{0.5, 1, 1.4} {
					p.Alpha = factor * theorem.usual.Alpha
					form := Published(p)
					if form == nil {
						if factor == 1 {
							t.Errorf("%+v: no closed form at its own step", p)
						}
					} else if gap := bestGap(t, p, BestLMI); gap < form.Gap*(1-1e-4) {
						t.Errorf("%+v: proved %g, below %+v", p, gap, form)
					}
				}
			}
		}
	}
	if len(formulas) != 9 {
		t.Errorf("reached only %v", formulas)
	}
}

func TestExtremeNumbersAreSurvived(t *testing.T) {
	sizes := []float64{5e-324, 1, math.MaxFloat64}
	for _, method := range Methods() {
		for i, m := range sizes {
			for _, l := range sizes[i:] {
				for _, alpha := range sizes {
					p := Problem{Method: method, Assumption: Convex, N: MaxN, M: m, L: l, Alpha: alpha}
					if gap := bestGap(t, p, BestLMI); gap > 0 && (m != l || alpha*l > 2) {
						t.Errorf("%+v: gap %g", p, gap)
					}
				}
			}
		}
	}
}

func TestTuneFindsKnownSteps(t *testing.T) {
	for _, c := range []struct {
		problem            Problem
		best, gap, largest float64
	}{
		{Problem{Method: GD, M: 1, L: 10}, 2.0 / 11, 40.0 / 121, 0.2},
		{Problem{Method: GD, M: 1e-9, L: 1e-3}, 2 / (1e-3 + 1e-9), 4e-6, 2000},
		{Problem{Method: SGD, Assumption: Smooth, M: 1, L: 100}, 1e-4, 1e-4, 2e-4}, // 2αm − α²L²
	} {
		got, err := Tune(c.problem, BestLMI)
		if err != nil {
			t.Fatal(err)
		}
		if math.Abs(got.Best.Problem.Alpha/c.best-1) > 1e-3 || math.Abs(got.Best.Gap/c.gap-1) > 2e-5 || math.Abs(got.LargestAlpha/c.largest-1) > 2e-5 {
			t.Errorf("%+v: got α %g, gap %g, largest %g", c, got.Best.Problem.Alpha, got.Best.Gap, got.LargestAlpha)
		}
	}
}

func TestTuneBeatsAScan(t *testing.T) {
	random := rand.New(rand.NewPCG(6, 4))
	for _, method := range Methods() {
		p := randomProblem(random, method)
		tuning, err := Tune(p, BestLMI)
		if err != nil {
			t.Fatalf("%+v: %v", p, err)
		}
		for p.Alpha = tuning.Best.Problem.Alpha / 30; p.Alpha < 10*tuning.LargestAlpha; p.Alpha *= 1.7 {
			gap := bestGap(t, p, BestLMI)
			if gap > tuning.Best.Gap*(1+1e-4) || (gap > 0) != (p.Alpha <= tuning.LargestAlpha) {
				t.Errorf("%+v: gap %g; tuned to %g, largest step %g", p, gap, tuning.Best.Gap, tuning.LargestAlpha)
			}
		}
	}
}

func TestBoundNeedsTheTable(t *testing.T) {
	if _, err := mustRate(t, saga, BestLMI).Bound(Start{X: []float64{1}}); err == nil {
		t.Error("a missing table was taken for a perfect one")
	}
}

// With a diagonal P the constant is ‖x_0 − x*‖² + (p1/p2) Σ ‖y_i − y_i*‖².
func TestBoundMatchesThePublishedConstant(t *testing.T) {
	c := mustRate(t, saga, Diagonal)
	bound, err := c.Bound(Start{X: []float64{3, 4}, Gradient: func(i int, dst []float64) { dst[0], dst[1] = float64(i%2), 2 }})
	want := 25 + c.PTable[0][0]/c.P[1][1]*4.5/(saga.L*saga.L)
	if err != nil || math.Abs(bound.Constant/want-1) > 1e-12 {
		t.Errorf("constant %g, want %g (%v)", bound.Constant, want, err)
	}
}

func BenchmarkBest(b *testing.B) {
	for b.Loop() {
		if _, err := Best(saga); err != nil {
			b.Fatal(err)
		}
	}
}

package certify

import (
	"encoding/csv"
	"errors"
	"math"
	"math/big"
	"os"
	"strconv"
	"strings"
	"testing"
)

// referenceRate is a best rate found by independent code in 100-digit arithmetic.
type referenceRate struct {
	problem Problem
	lmi     LMI
	gap     float64 // 0 where the LMI is infeasible
}

func referenceRates(t *testing.T, path string) []referenceRate {
	t.Helper()
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	rows, err := csv.NewReader(strings.NewReader(strings.ReplaceAll(string(text), "_", "-"))).ReadAll()
	if err != nil {
		t.Fatal(err)
	}
	number := func(text string) float64 {
		x, err := strconv.ParseFloat(text, 64)
		if err != nil {
			t.Fatal(err)
		}
		return x
	}
	var rates []referenceRate
	for _, row := range rows[1:] {
		rate := referenceRate{lmi: LMI(row[7]), problem: Problem{
			Method(row[0]), Assumption(row[1]), int64(number(row[2])),
			number(row[3]), number(row[4]), number(row[5]), number(row[6]),
		}}
		if rho2, ok := new(big.Rat).SetString(row[8]); ok {
			rate.gap, _ = rho2.Sub(big.NewRat(1, 1), rho2).Float64()
		}
		rates = append(rates, rate)
	}
	return rates
}

// bestGap returns the gap of a verified certificate, or 0 if there is none.
func bestGap(t testing.TB, p Problem, lmi LMI) float64 {
	t.Helper()
	c, err := Rate(p, lmi)
	return verifiedGap(t, c, err)
}

func verifiedGap(t testing.TB, c *Certificate, err error) float64 {
	t.Helper()
	if errors.Is(err, ErrNoCertificate) {
		return 0
	}
	if err != nil {
		t.Fatal(err)
	}
	if err := c.Verify(); err != nil {
		t.Fatalf("%+v: %v", c, err)
	}
	return c.Gap
}

func TestReferenceRates(t *testing.T) {
	for path, count := range map[string]int{"testdata/rates.csv": 65, "testdata/random-rates.csv": 86} {
		rates := referenceRates(t, path)
		if len(rates) != count {
			t.Errorf("%s has %d rows, want %d", path, len(rates), count)
		}
		worst := 0.0
		for _, want := range rates {
			got := bestGap(t, want.problem, want.lmi)
			if math.Abs(got-want.gap) > 1e-3*want.gap {
				t.Errorf("%+v, %s: gap %g, want %g", want.problem, want.lmi, got, want.gap)
			}
			if want.gap > 0 {
				worst = max(worst, math.Abs(got/want.gap-1))
			}
		}
		t.Logf("%s: the largest relative error of the gap is %.2g", path, worst)
	}
}

func TestHandProvedRatesOfSAGA(t *testing.T) {
	for _, n := range []float64{2, 10, 1e3, 1e6} {
		for _, kappa := range []float64{1.5, 10, 1e3, 1e6} {
			strong := Problem{Method: SAGA, Assumption: StronglyConvex, N: int64(n), M: 1, L: kappa, Alpha: 1 / (3 * kappa)}
			smooth := Problem{Method: SAGA, Assumption: Smooth, N: int64(n), M: 1, L: kappa, Alpha: 1 / (4 * (n + kappa*kappa))}
			for p, want := range map[Problem]float64{
				strong: min(1/(2*n), 2/(3*kappa)-1/(2*kappa*kappa)),
				smooth: 1 / (8 * (n + kappa*kappa)),
			} {
				if form := Published(p); form == nil || math.Abs(form.Gap/want-1) > 1e-12 {
					t.Errorf("%+v: published %+v, want gap %g", p, form, want)
				}
				if got := bestGap(t, p, Diagonal); got < want*(1-1e-5) {
					t.Errorf("%+v: the diagonal LMI proves %g, below the published %g", p, got, want)
				}
			}
		}
	}
}

// The published multipliers include a zero, which the solver never returns.
func TestHandMadeCertificateOfSAGA(t *testing.T) {
	const n, alpha = 8, 0.25
	c := Certificate{
		Problem: &Problem{Method: SAGA, Assumption: StronglyConvex, N: n, M: 0.5, L: 1, Alpha: alpha},
		LMI:     Diagonal, PTable: Matrix{{n}}, P: Matrix{{n, 0}, {0, 1 / alpha}}, Multipliers: []float64{0, 1},
	}
	published := Published(*c.Problem).Gap
	c.Gap = published * (1 - 1e-12)
	if err := c.Verify(); err != nil {
		t.Error(err)
	}
	c.Gap = published * (1 + 1e-12)
	if err := c.Verify(); !errors.Is(err, ErrInvalid) {
		t.Errorf("just past the published rate: %v", err)
	}
}

func TestSAGNeedsMoreThanStaticConstraints(t *testing.T) {
	for kappa, lastStatic := range map[float64]int64{2: 164, 10: 31, 100: 19, 1e6: 16} {
		p := Problem{Method: SAG, Assumption: Convex, M: 1, L: kappa, Alpha: 1 / (16 * kappa)}
		for _, p.N = range []int64{lastStatic, lastStatic + 1, 1e6} {
			if feasible := bestGap(t, p, Static) > 0; feasible != (p.N == lastStatic) {
				t.Errorf("%+v: static LMI feasible: %t", p, feasible)
			}
			published := min(1/(8*float64(p.N)), 1/(16*kappa))
			for _, lmi := range []LMI{FunctionValue, OffByOne, BestLMI} {
				if got := bestGap(t, p, lmi); got < 1.7*published {
					t.Errorf("%+v: %s proves %g; the published gap is %g", p, lmi, got, published)
				}
			}
		}
	}
}

func TestFinitoNeedsOffDiagonalTerms(t *testing.T) {
	p := Problem{Method: Finito, Assumption: Convex, N: 1000, M: 1, L: 100, Alpha: 1.0 / 800}
	if diagonal, static := bestGap(t, p, Diagonal), bestGap(t, p, Static); diagonal != 0 || static == 0 {
		t.Errorf("diagonal %g, static %g", diagonal, static)
	}
}

package theory

import (
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/mat"
)

// These tests hold the worked example of Bulatov and Grossman, "Convergent
// Learning Rates for Linear SGD": Gaussian inputs with eigenvalues 1 and 2.

func workedExample() *Model { return must(New(list(1, 2))) }

// smallestFirst puts a matrix in the paper's order of the eigenvalues.
func smallestFirst(m *mat.Dense) *mat.Dense {
	values := slices.Clone(m.RawMatrix().Data)
	slices.Reverse(values)
	return mat.NewDense(m.RawMatrix().Rows, m.RawMatrix().Cols, values)
}

func sameMatrix(t *testing.T, what string, got mat.Matrix, want ...float64) {
	t.Helper()
	if rows, cols := got.Dims(); !mat.EqualApprox(got, mat.NewDense(rows, cols, want), 1e-12) {
		t.Errorf("%s is\n%v\nwant %v", what, mat.Formatted(got), want)
	}
}

func sortedEigenvalues(m mat.Matrix) *mat.VecDense {
	var eigen mat.Eigen
	eigen.Factorize(m, mat.EigenNone)
	var values []float64
	for _, v := range eigen.Values(nil) {
		values = append(values, real(v))
	}
	slices.Sort(values)
	return mat.NewVecDense(len(values), values)
}

// paperMoments recovers L and X⁴ from T = 1 − αL + α²X⁴ at α = 1 and 2.
func paperMoments() (pull, fourth *mat.Dense) {
	one, two := smallestFirst(must(workedExample().Operator(1)).Matrix), smallestFirst(must(workedExample().Operator(2)).Matrix)
	pull, fourth = mat.NewDense(4, 4, nil), mat.NewDense(4, 4, nil)
	for i := range 4 {
		one.Set(i, i, one.At(i, i)-1)
		two.Set(i, i, two.At(i, i)-1)
	}
	fourth.Apply(func(i, j int, v float64) float64 { return v/2 - one.At(i, j) }, two)
	pull.Sub(fourth, one)
	return pull, fourth
}

func TestPaperRates(t *testing.T) {
	m := workedExample()
	near(t, "Eq. 11, α_gd", m.Thresholds().GD, 1, 1e-15)
	near(t, "Eq. 12, α_m", m.Thresholds().Monotone, 2./7, 1e-15)
	near(t, "Eq. 13, α_a", m.Thresholds().Asymptotic, 4/(9+math.Sqrt(17)), 1e-15)
	near(t, "B.2, α_a as printed", m.Thresholds().Asymptotic, 0.304806, 1e-6)
	bounds := must(m.Bounds(2))
	near(t, "4.3, the bound for k = 1", bounds[0], 2./7, 1e-15)
	near(t, "Eq. 14, the bound for k = 2", bounds[1], 2/math.Sqrt(47), 1e-15)
	near(t, "Eq. 14 as printed", bounds[1], 0.29173, 1e-6)
	near(t, "E, α_s", m.ExpectedSmoothness(), 1./14, 1e-15)
	near(t, "F, the best first step", m.BestFirstStep().Alpha, 3./19, 1e-15)
	near(t, "2, one standard normal", must(New(list(1))).Thresholds().Asymptotic, 2./3, 1e-15)
	near(t, "Eq. 15, one fixed input", must(New(fromRows(1, 3))).Thresholds().Asymptotic, 2./9, 1e-15)
}

// At α = 0.3, between α_m and α_a, the error can rise before it falls.
func TestPaperConvergenceThatIsNotMonotone(t *testing.T) {
	curve := must(workedExample().Curve(0.3, "top", 200))
	near(t, "1 − 4α + 14α²", math.Exp(curve.LogSqError[1]), 1.06, 1e-15)
	if curve.LogSqError[200] > -2 || curve.Growth[199] >= 0 {
		t.Errorf("the curve ends at e^%v with growth %v", curve.LogSqError[200], curve.Growth[199])
	}
}

func TestPaperMatrices(t *testing.T) {
	pull, fourth := paperMoments()
	sameMatrix(t, "Eq. 66, L", pull, 2, 0, 0, 0, 0, 3, 0, 0, 0, 0, 3, 0, 0, 0, 0, 4)
	sameMatrix(t, "Eq. 66, X⁴", fourth, 3, 0, 0, 2, 0, 2, 2, 0, 0, 2, 2, 0, 2, 0, 0, 12)

	var ofIdentity, pencil, other mat.Dense
	ofIdentity.Mul(fourth, mat.NewVecDense(4, []float64{1, 0, 0, 1}))
	sameMatrix(t, "Eq. 62, E[xx'xx']", &ofIdentity, 5, 0, 0, 14)
	near(t, "B.3, the smaller eigenvalue", ofIdentity.At(0, 0)/pull.At(0, 0), 5./2, 1e-14)
	near(t, "B.3, the larger", ofIdentity.At(3, 0)/pull.At(3, 3), 1/workedExample().Thresholds().Monotone, 1e-14)

	divide := func(into *mat.Dense, diagonal ...float64) {
		into.Apply(func(_, j int, v float64) float64 { return v / diagonal[j] }, fourth)
	}
	root := math.Sqrt(17)
	divide(&pencil, pull.At(0, 0), pull.At(1, 1), pull.At(2, 2), pull.At(3, 3))
	sameMatrix(t, "B.2, the pencil", &pencil, 1.5, 0, 0, 0.5, 0, 2./3, 2./3, 0, 0, 2./3, 2./3, 0, 1, 0, 0, 3)
	near(t, "B.2, R", sortedEigenvalues(&pencil).AtVec(3), 1/workedExample().Thresholds().Asymptotic, 1e-14)
	gaussian := mat.NewDense(2, 2, []float64{pencil.At(0, 0), pencil.At(0, 3), pencil.At(3, 0), pencil.At(3, 3)})
	gaussian.Scale(2, gaussian)
	sameMatrix(t, "Eq. 4, A", gaussian, 3, 1, 2, 6)
	sameMatrix(t, "B.2, its eigenvalues", sortedEigenvalues(gaussian), (9-root)/2, (9+root)/2)

	divide(&other, 2, 2, 4, 4)
	sameMatrix(t, "B.4, the pencil", &other, 1.5, 0, 0, 0.5, 0, 1, 0.5, 0, 0, 1, 0.5, 0, 1, 0, 0, 3)
	sameMatrix(t, "B.4, the roots of x⁴ − 6x³ + 43x²/4 − 6x", sortedEigenvalues(&other), 0, (9-root)/4, 1.5, (9+root)/4)
}

func TestPaperKrausFactors(t *testing.T) {
	factors := must(workedExample().Operator(1)).Kraus
	if len(factors) != 3 {
		t.Fatalf("got %d factors, want 3", len(factors))
	}
	sameMatrix(t, "C.1, V1", smallestFirst(factors[0]), 0, 0, 0, 3)
	sameMatrix(t, "C.1, V2", smallestFirst(factors[1]), 0, math.Sqrt2, math.Sqrt2, 0)
	sameMatrix(t, "C.1, V3", smallestFirst(factors[2]), math.Sqrt2, 0, 0, 0)
}

// Eq. 84: the norms of the 2 × 2 step of the diagonal reach 1 at the thresholds.
func TestPaperDiagonalStep(t *testing.T) {
	m := workedExample()
	step := func(alpha float64) *mat.Dense {
		whole := smallestFirst(must(m.Operator(alpha)).Matrix)
		return mat.NewDense(2, 2, []float64{whole.At(0, 0), whole.At(0, 3), whole.At(3, 0), whole.At(3, 3)})
	}
	const a = 0.3
	sameMatrix(t, "F, M", step(a), 1-2*a+2*a*a+a*a, 2*a*a, 2*a*a, 1-4*a+8*a*a+4*a*a)
	near(t, "spectral norm at α_a", sortedEigenvalues(step(m.Thresholds().Asymptotic)).AtVec(1), 1, 1e-14)
	near(t, "row-sum norm at α_m", mat.Norm(step(m.Thresholds().Monotone), math.Inf(1)), 1, 1e-14)
}

// Appendix F: across α_a the stationary shape flips from the smallest
// eigenvalues to the largest.
func TestPaperShapeFlips(t *testing.T) {
	m := must(New(geometric(1000, 0.82)))
	rates := m.flankingRates()
	below, above := must(m.Stationary(rates[0])).Shape, must(m.Stationary(rates[1])).Shape
	if below[999] < 0.99 || total(above[:50]) < 0.99 || !slices.IsSortedFunc(above, func(a, b float64) int { return int(math.Copysign(1, b-a)) }) {
		t.Errorf("below α_a the smallest holds %v, and above it the 50 largest hold %v", below[999], total(above[:50]))
	}
}

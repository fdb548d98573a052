package certify

import (
	"errors"
	"fmt"
	"math"
	"math/big"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

// Start is a method's first state, measured from its fixed point, in the
// problem's own units. Methods with momentum start at rest.
type Start struct {
	// X is x_0 − x*. Its length is the dimension. SDCA reads nothing else of
	// it, since its table determines x.
	X []float64

	// Gradient fills dst with y_i − y_i*, for i from 0 to n − 1. Here y_i is a
	// stored gradient and y_i* is ∇f_i(x*), or −∇f_i(x*) for SDCA. The methods
	// with a table need it.
	Gradient func(i int, dst []float64)

	// Point fills dst with z_i − x*, for Finito and MISO. If it is nil, every
	// z_i − x* is X.
	Point func(i int, dst []float64)
}

// Bound is the statement E‖x_k − x*‖² ≤ Constant·(1 − Gap)^k, where x_k is the
// point at which the method takes a gradient after k steps.
type Bound struct{ Constant, Gap float64 }

// At returns the bound after so many steps.
func (b Bound) At(step int) float64 {
	if step == 0 {
		return b.Constant
	}
	return b.Constant * math.Exp(float64(step)*math.Log1p(-b.Gap))
}

// Bound returns the explicit bound from a start, for a certificate of a Problem.
// It takes time proportional to n times the dimension.
func (c *Certificate) Bound(start Start) (Bound, error) {
	if err := c.Verify(); err != nil {
		return Bound{}, err
	}
	if c.Problem == nil {
		return Bound{}, errors.New("certify: the constant of a system's bound is Condition times ‖ξ_0‖²")
	}
	m := newModel(*c.Problem, c.LMI)
	tables := len(m.spread)
	if tables > 0 && start.Gradient == nil {
		return Bound{}, fmt.Errorf("certify: the bound for %s needs Start.Gradient", c.Problem.Method)
	}

	state := make([][]float64, len(m.state))
	for i := range state {
		state[i] = make([]float64, len(start.X))
	}
	if c.Problem.Method.description().shared > 0 {
		copy(state[tables], start.X)
	}
	lyapunov := c.tableSpread(start, state[:tables])
	if c.LMI == OffByOne { // ζ = 0
		state[len(state)-1] = m.evaluate(m.anchor(), state)
	}
	lyapunov += quadratic(c.P, state)
	if c.LMI == FunctionValue { // λ(L − m)φ(x⁻), where φ(x) ≤ (L − m)‖x‖²/2
		previous := m.evaluate(m.previous, state)
		width := 1 - c.Problem.M/c.Problem.L
		lyapunov += c.Multipliers[len(c.Multipliers)-1] * width * width / 2 * floats.Dot(previous, previous)
	}
	return Bound{lyapunov * c.reach(m.means(m.x).slice(0, len(state))), c.Gap}, nil
}

// evaluate applies a linear form in the state to each coordinate of x.
func (m model) evaluate(form vector, state [][]float64) []float64 {
	value := make([]float64, len(state[0]))
	for i, part := range state {
		floats.AddScaled(value, quotient(&m.means(form).num[i], form.den), part)
	}
	return value
}

// tableSpread sets mean to the table's mean row t̄, and returns the mean of
// (t_i − t̄)' PTable (t_i − t̄), by Welford's recurrence.
func (c *Certificate) tableSpread(start Start, mean [][]float64) float64 {
	if len(mean) == 0 {
		return 0
	}
	row := make([][]float64, len(mean))
	for j := range row {
		row[j] = make([]float64, len(start.X))
	}
	total := 0.0
	for i := range int(c.Problem.N) {
		start.Gradient(i, row[0])
		floats.Scale(1/c.Problem.L, row[0])
		if len(row) > 1 {
			copy(row[1], start.X)
			if start.Point != nil {
				start.Point(i, row[1])
			}
		}
		share := 1 / float64(i+1)
		for j := range row {
			floats.Sub(row[j], mean[j])
			floats.AddScaled(mean[j], share, row[j])
		}
		total += (1 - share) * quadratic(c.PTable, row)
	}
	return total / float64(c.Problem.N)
}

// quadratic returns Σ m[i][j]·(u_i · u_j).
func quadratic(m Matrix, u [][]float64) float64 {
	total := 0.0
	for i, row := range m {
		for j, x := range row {
			total += x * floats.Dot(u[i], u[j])
		}
	}
	return total
}

// reach returns the largest (x·u)² on u'Pu ≤ 1, which is x'P⁻¹x. The best P is
// often nearly singular, so it comes from exact determinants.
func (c *Certificate) reach(x vector) float64 {
	order := len(c.P)
	packed, _ := c.P.pack(order)
	p := exactly(packed)
	bordered := zeros(triangle(order + 1))
	bordered.accumulate(big.NewInt(1), vector{num: slices.Concat(p.num, x.num)})
	eliminate(bordered.num, order+1, order)
	num := new(big.Int).Mul(&bordered.num[triangle(order+1)-1], p.den)
	den := new(big.Int).Mul(x.den, x.den)
	return -quotient(num, den.Mul(den, &bordered.num[triangle(order)-1]))
}

// Condition returns cond(P) for a valid certificate, or +Inf if float64 cannot
// tell P from a singular matrix. For a System, E‖ξ_k‖² ≤ cond(P)·ρ^(2k)·‖ξ_0‖².
func (c *Certificate) Condition() float64 {
	// With P = U'U, the singular values of U keep twice the range.
	var root mat.Cholesky
	if !root.Factorize(mat.NewSymDense(len(c.P), slices.Concat(c.P...))) {
		return math.Inf(1)
	}
	ratio := mat.Cond(root.RawU(), 2)
	return ratio * ratio
}

package certify

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/lapack/gonum"

	"github.com/mcsgd/mcsgd/internal/numeric"
)

const (
	// smallestWeight ends a search that cannot tell its optimum from zero. No
	// ordinary tolerance will do: true margins reach far below 1e-9.
	smallestWeight = 1e-30
	maxNewtonSteps = 400
)

// solver looks for points that satisfy a pencil, at one gap after another.
//
// All of the pencil's requirements are stacked into F(a) = Σ a_k F_k ≻ 0. The
// solver minimises σ subject to X = F(a) + σS ≻ 0 with trace S⁻¹F(a) held fixed,
// by Newton's method on σ/τ − log det X for falling τ, and stops once σ < 0. The
// metric S is F at the last point found, which keeps a thin feasible set round.
type solver struct {
	pencil   *pencil
	layout   layout
	diagonal []int
	identity []float64
	weights  []float64 // make the dot product of packed matrices their trace product

	constant, slope [][]float64 // F_k = constant[k] + ε·slope[k]
	basis           [][]float64 // each F_k, then S
	point, step     []float64   // (a, σ), and the Newton direction
	traces          []float64   // trace S⁻¹F_k

	local             [][]float64 // the basis in the coordinates where X = I
	root, move, trial []float64
	factored          blas64.General
	reflectors, work  []float64
}

func newSolver(p *pencil) *solver {
	s := &solver{pencil: p, layout: layout{p.tables, p.states}}
	for range p.multipliers {
		s.layout = append(s.layout, 1)
	}
	for _, c := range p.conditions {
		s.layout = append(s.layout, c.order)
	}
	var length int
	s.diagonal, length = s.layout.diagonal()
	matrices := func(count int) [][]float64 {
		return slices.Collect(slices.Chunk(make([]float64, count*length), length))
	}
	s.identity, s.weights = make([]float64, length), slices.Repeat([]float64{math.Sqrt2}, length)
	for _, at := range s.diagonal {
		s.identity[at], s.weights[at] = 1, 1
	}

	free := len(p.free)
	s.constant, s.slope, s.basis, s.local = matrices(free), matrices(free), matrices(free+1), matrices(free+1)
	copy(s.basis[free], s.identity)
	for k, tied := range p.free {
		for _, variable := range tied {
			s.constant[k][variable] = 1 // the first blocks are the variables themselves
			at := p.variables()
			for _, c := range p.conditions {
				subtract(s.constant[k][at:], c.terms[variable].constant)
				subtract(s.slope[k][at:], c.terms[variable].slope)
				at += triangle(c.order)
			}
		}
	}

	s.point, s.step, s.traces = make([]float64, free+1), make([]float64, free+1), make([]float64, free)
	s.root, s.move, s.trial = make([]float64, length), make([]float64, length), make([]float64, length)
	s.factored = blas64.General{Rows: free + 1, Cols: length, Stride: length, Data: make([]float64, (free+1)*length)}
	s.reflectors, s.work = make([]float64, free+1), make([]float64, free+1)
	return s
}

func subtract(dst []float64, v vector) {
	for i := range v.num {
		if v.num[i].Sign() != 0 {
			dst[i] -= quotient(&v.num[i], v.den)
		}
	}
}

// combine sets dst to Σ coefficients[k]·matrices[k].
func combine(dst, coefficients []float64, matrices [][]float64) {
	clear(dst)
	for k, c := range coefficients {
		floats.AddScaled(dst, c, matrices[k])
	}
}

// solve returns variables that pass the pencil's exact check at this gap, or nil
// if it finds none.
func (s *solver) solve(gap float64) []float64 {
	free := len(s.traces)
	for k := range free {
		floats.AddScaledTo(s.basis[k], s.constant[k], gap, s.slope[k])
	}
	if !s.start() || !s.descend() {
		return nil
	}
	combine(s.trial, s.point[:free], s.basis)
	values := slices.Clone(s.trial[:s.pencil.variables()])
	// Where a singular solution exists, rounding can pass it for a definite one.
	if !allFinite(values) || s.pencil.check(values, gap) != nil {
		return nil
	}
	if s.factor(s.point[:free]) {
		copy(s.basis[free], s.trial)
	}
	return values
}

func allFinite(values []float64) bool {
	return !slices.ContainsFunc(values, func(x float64) bool { return !numeric.Finite(x) })
}

// factor takes the root of X at a point, and reports whether X ≻ 0.
func (s *solver) factor(point []float64) bool {
	combine(s.root, point, s.basis)
	return s.layout.cholesky(s.root)
}

func (s *solver) localise() {
	for k, m := range s.basis {
		s.layout.whiten(s.local[k], m, s.root)
	}
}

func (s *solver) row(k int) []float64 {
	return s.factored.Data[k*s.factored.Stride:][:s.factored.Cols]
}

// project factors the directions that fill all rows but the last as LQ, and
// returns the coordinates of the identity in the orthonormal Q. Normal equations
// would square a condition number that is already near the limit of float64.
func (s *solver) project() []float64 {
	f, last := s.factored, s.factored.Rows-1
	copy(s.row(last), s.identity)
	gonum.Implementation{}.Dgelq2(f.Rows, f.Cols, f.Data, f.Stride, s.reflectors, s.work)
	return s.row(last)[:last]
}

// unproject turns coordinates in Q into coefficients of the directions.
func (s *solver) unproject(y []float64) {
	lower := blas64.Triangular{Uplo: blas.Lower, Diag: blas.NonUnit, N: len(y), Data: s.factored.Data, Stride: s.factored.Stride}
	blas64.Trsv(blas.Trans, lower, blas64.Vector{N: len(y), Data: y, Inc: 1})
}

// start moves to the F(a) nearest to S, where the central path begins, with a σ
// that makes X definite. It reports false if there is no room for a solution.
func (s *solver) start() bool {
	free := len(s.traces)
	clear(s.point)
	s.point[free] = 1
	s.factor(s.point) // S was definite when it was stored
	s.localise()
	for k := range free {
		s.traces[k] = floats.Dot(s.local[k], s.identity)
		floats.MulTo(s.row(k), s.local[k], s.weights)
	}
	nearest := s.project()
	if floats.Dot(nearest, nearest) < 0.5 { // below 1, no definite matrix is in the span
		return false
	}
	s.unproject(nearest)
	copy(s.point, nearest)

	s.point[free] = 0
	for sigma := 0.125; !s.factor(s.point); sigma *= 2 {
		if sigma > 4*float64(len(s.diagonal)) {
			return false
		}
		s.point[free] = sigma
	}
	s.point[free] *= 1.5
	return true
}

// descend follows the central path, and reports whether it reached σ ≤ 0.
func (s *solver) descend() bool {
	free, order := len(s.traces), float64(len(s.diagonal))
	tau := math.Inf(1)
	for range maxNewtonSteps {
		sigma := s.point[free]
		if sigma <= 0 {
			return true
		}
		if !s.factor(s.point) {
			return false
		}
		s.localise()
		pivot := s.fixTrace()
		y := s.project()

		// Only the last coordinate, that of σ, feels the objective.
		last := free - 1
		scale := s.row(last)[last]
		centring, resistance := floats.Dot(y[:last], y[:last]), y[last]*scale
		if centring < 1 {
			// Any Newton step of length at most 1 yields a dual point, and with it
			// the bound σ* ≥ σ − τ(order − trace of the step). Take the least such τ.
			push := math.Sqrt(1 - centring)
			force := resistance + push*math.Abs(scale)
			if sigma*force > order-centring+push*resistance/math.Abs(scale) {
				return false
			}
			tau = min(tau, 1/(8*math.Abs(force)))
		} else if math.IsInf(tau, 1) {
			tau = sigma / order
		}
		if !(tau > smallestWeight) {
			return false
		}
		y[last] -= 1 / (scale * tau)
		decrement := floats.Norm(y, 2)

		s.unproject(y)
		copy(s.step, y[:pivot])
		copy(s.step[pivot+1:], y[pivot:])
		s.step[pivot] = 0
		s.step[pivot] = -floats.Dot(s.step[:free], s.traces) / s.traces[pivot]
		length := s.lineSearch(s.step[free]/tau, decrement)
		if length == 0 {
			return false
		}
		floats.AddScaled(s.point, length, s.step)
	}
	return false
}

// fixTrace fills the rows with the directions that keep trace S⁻¹F(a), and then
// that of σ. It returns the variable that makes up for the others: the one that
// disturbs X least in doing so.
func (s *solver) fixTrace() (pivot int) {
	best := 0.0
	for k, trace := range s.traces {
		if ease := trace * trace / floats.Dot(s.local[k], s.local[k]); ease > best {
			best, pivot = ease, k
		}
	}
	next := 0
	for k, m := range s.local {
		if k == pivot {
			continue
		}
		share := 0.0
		if k < len(s.traces) {
			share = s.traces[k] / s.traces[pivot]
		}
		floats.Mul(floats.AddScaledTo(s.row(next), m, -share, s.local[pivot]), s.weights)
		next++
	}
	return pivot
}

// lineSearch returns a length that nearly minimises the barrier along the step,
// or 0 if rounding leaves nothing to gain. The damped Newton length is safe in
// exact arithmetic, so the search only lengthens it.
func (s *solver) lineSearch(slope, decrement float64) float64 {
	combine(s.move, s.step, s.local)
	best, lowest := 0.0, 0.0
	for length := 1 / (1 + decrement); length < 64; length *= 1.5 {
		if !s.layout.cholesky(floats.AddScaledTo(s.trial, s.identity, length, s.move)) {
			break
		}
		reciprocal := 1.0 // of the root of the determinant
		for _, at := range s.diagonal {
			reciprocal *= s.trial[at]
		}
		barrier := slope*length + 2*math.Log(reciprocal)
		if barrier >= lowest {
			break
		}
		best, lowest = length, barrier
	}
	return best
}

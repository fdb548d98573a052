package finitesum

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/mcsgd/mcsgd/internal/dense"
	"github.com/mcsgd/mcsgd/usage"
)

// point is the objective near one x.
type point struct {
	x, gradient   []float64
	value         float64
	slopes, bends []float64
	// separates reports that x puts every row on the side of its label.
	separates bool
}

// evaluate sums the gradient with Kahan's compensation: its terms cancel at the
// minimiser, and what rounding leaves of them limits the precision.
func (o *Objective) evaluate(x []float64) point {
	p := point{x: x, gradient: make([]float64, o.dim), slopes: make([]float64, o.n), bends: make([]float64, o.n), separates: o.Loss == Logistic}
	lost := make([]float64, o.dim)
	for i := range o.n {
		z := floats.Dot(o.row(i), x)
		value, slope, bend := o.loss(i, z)
		p.value, p.slopes[i], p.bends[i] = p.value+value, slope, bend
		p.separates = p.separates && z*o.targets[i] > 0
		for j, a := range o.row(i) {
			term := slope*a - lost[j]
			sum := p.gradient[j] + term
			p.gradient[j], lost[j] = sum, sum-p.gradient[j]-term
		}
	}
	p.value = p.value/float64(o.n) + o.L2*floats.Dot(x, x)/2
	floats.Scale(1/float64(o.n), p.gradient)
	floats.AddScaled(p.gradient, o.L2, x)
	return p
}

// minimise runs Newton's method until rounding stops its steps from shrinking.
func (o *Objective) minimise(ctx context.Context) error {
	const mostSteps, settled = 200, 1e-9
	at, solver, previous := o.evaluate(make([]float64, o.dim)), newton{Objective: o}, math.Inf(1)
	if o.isStationary(at) {
		return usage.Errorf("the minimiser is 0, where every run starts, so there is no error to follow: choose another --target")
	}
	for count := range mostSteps {
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		if at.separates && o.L2 == 0 {
			return usage.Errorf("the two classes are separable, so the logistic loss has no minimiser: add --l2, such as 0.01")
		}
		if (count == 0 || o.Loss != Squared && previous > settled) && !solver.factor(at.bends) {
			break
		}
		step := solver.solve(at.gradient)
		size := floats.Norm(step, 2) / floats.Norm(at.x, 2)
		if size <= settled && size >= previous/2 {
			o.settle(at)
			return nil
		}
		at, previous = o.descend(at, step), size
	}
	switch {
	case o.L2 > 0:
		return usage.Errorf("--l2 %g is too small beside these features for the minimiser to be found to full precision: raise it, or use --standardize", o.L2)
	case o.Loss == Logistic:
		return usage.Errorf("the logistic loss has no minimiser that can be found, as some rows are separable or the features nearly dependent: add --l2, such as 0.01")
	default:
		return usage.Errorf("the features are too nearly dependent for the minimiser to be found to full precision: add --l2, or use --standardize")
	}
}

// isStationary reports whether a gradient at 0 is nothing but rounding.
func (o *Objective) isStationary(at point) bool {
	sizes := make([]float64, o.dim)
	for i, slope := range at.slopes {
		for j, a := range o.row(i) {
			sizes[j] += math.Abs(slope*a) / float64(o.n)
		}
	}
	return slices.EqualFunc(at.gradient, sizes, func(g, size float64) bool { return math.Abs(g) <= 1e-14*size })
}

// descend halves a step until the objective falls, to within its rounding.
func (o *Objective) descend(from point, step []float64) point {
	const shortest, rounding = 1e-12, 1e-12
	promised := floats.Dot(from.gradient, step)
	for share := 1.0; ; share /= 2 {
		to := o.evaluate(floats.AddScaledTo(make([]float64, o.dim), from.x, -share, step))
		if o.Loss == Squared || to.value <= from.value*(1+rounding)-share*promised/4 || share < shortest {
			return to
		}
	}
}

func (o *Objective) settle(at point) {
	o.Minimiser, o.Minimum, o.slopes = at.x, at.value, at.slopes
	if o.Loss == Logistic {
		for i := range o.n {
			z := floats.Dot(o.row(i), at.x)
			o.up, o.down = append(o.up, sigmoid(z)), append(o.down, sigmoid(-z))
		}
	}
}

// newton solves with the Hessian A'WA + λI, where W holds the bends over n. With
// more features than rows it factors AA' + λ/W instead, by Woodbury's identity.
type newton struct {
	*Objective
	products []float64 // AA'
	root     mat.Cholesky
	scales   []float64 // give the factored matrix a unit diagonal
}

func (s *newton) isWide() bool { return s.dim > s.n }

// factor reports false for a matrix that rounding cannot tell from a singular one.
func (s *newton) factor(bends []float64) bool {
	const worstCondition, leastBend = 1e14, 1e-200
	n := float64(s.n)
	var matrix *mat.SymDense
	if s.isWide() {
		if s.products == nil {
			s.products = dense.Gram(mat.DenseCopyOf(mat.NewDense(s.n, s.width, s.rows).T()).RawMatrix().Data, s.n, nil)
		}
		matrix = mat.NewSymDense(s.n, slices.Clone(s.products))
		for i, bend := range bends {
			matrix.SetSym(i, i, matrix.At(i, i)+s.L2*n/max(bend, leastBend))
		}
	} else {
		gram := dense.Gram(s.rows, s.width, floats.ScaleTo(make([]float64, s.n), 1/n, bends))
		matrix = mat.NewSymDense(s.width, gram).SliceSym(0, s.dim).(*mat.SymDense)
		for j := range s.dim {
			matrix.SetSym(j, j, matrix.At(j, j)+s.L2)
		}
	}
	s.scales = make([]float64, matrix.SymmetricDim())
	for i := range s.scales {
		s.scales[i] = 1 / math.Sqrt(matrix.At(i, i))
		for j, scale := range s.scales[:i+1] {
			matrix.SetSym(j, i, matrix.At(j, i)*scale*s.scales[i])
		}
	}
	return s.root.Factorize(matrix) && s.root.Cond() < worstCondition
}

func (s *newton) solve(gradient []float64) []float64 {
	if !s.isWide() {
		return s.divide(slices.Clone(gradient))
	}
	along, step := make([]float64, s.n), slices.Clone(gradient)
	for i := range along {
		along[i] = floats.Dot(s.row(i), gradient)
	}
	for i, weight := range s.divide(along) {
		floats.AddScaled(step, -weight, s.row(i))
	}
	floats.Scale(1/s.L2, step)
	return step
}

// divide overwrites v with the factored matrix's inverse times v.
func (s *newton) divide(v []float64) []float64 {
	floats.Mul(v, s.scales)
	vector := mat.NewVecDense(len(v), v)
	_ = s.root.SolveVecTo(vector, vector) // it only warns of a condition that factor has refused
	floats.Mul(v, s.scales)
	return v
}

package theory

import (
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/lapack"
	"gonum.org/v1/gonum/lapack/gonum"
)

// linearMap returns a new vector: a symmetric matrix times its argument.
type linearMap func([]float64) []float64

// lanczos builds the tridiagonal matrix of a map in the Krylov basis of a vector.
type lanczos struct {
	apply             linearMap
	previous, current []float64
	// beside[j] couples basis vectors j and j + 1. The last couples to current,
	// which is not yet part of the matrix.
	diagonal, beside []float64
}

func newLanczos(apply linearMap, from []float64) *lanczos {
	current := slices.Clone(from)
	normalize(current)
	return &lanczos{apply: apply, current: current}
}

// extend takes current into the matrix. The next vector is made orthogonal to
// the last two, and to all of basis.
func (l *lanczos) extend(basis [][]float64) {
	next := l.apply(l.current)
	if l.previous != nil {
		floats.AddScaled(next, -l.beside[len(l.beside)-1], l.previous)
	}
	diagonal := dot(next, l.current)
	floats.AddScaled(next, -diagonal, l.current)
	for _, v := range basis {
		floats.AddScaled(next, -dot(next, v), v)
	}
	l.diagonal, l.beside = append(l.diagonal, diagonal), append(l.beside, normalize(next))
	l.previous, l.current = l.current, next
}

// top returns the largest eigenvalue of the matrix so far, its distance from
// the next (0 if there is none) and its eigenvector.
func (l *lanczos) top() (value, gap float64, vector []float64) {
	n := len(l.diagonal)
	values, vectors := slices.Clone(l.diagonal), make([]float64, n*n)
	gonum.Implementation{}.Dsteqr(lapack.EVTridiag, n, values, slices.Clone(l.beside), vectors, n, make([]float64, 2*n))
	vector = make([]float64, n)
	for i := range vector {
		vector[i] = vectors[i*n+n-1]
	}
	return values[n-1], values[n-1] - values[max(0, n-2)], vector
}

// accuracy says whether an estimate of the top eigenvalue is good enough, from
// its residual and its gap to the next, both relative to it.
type accuracy func(value, residual, gap float64) bool

// forValue holds the eigenvalue to 1e-13: its error is residual²/gap.
func forValue(_, residual, gap float64) bool {
	return residual <= 1e-6 && residual*residual <= 1e-13*gap
}

func forVector(_, residual, _ float64) bool { return residual <= 1e-10 }

// topEigen returns the largest eigenvalue of a positive semidefinite map and
// its unit eigenvector. from must not be orthogonal to that.
func topEigen(apply linearMap, from []float64, enough accuracy) (value float64, vector []float64) {
	const maxRestarts = 50
	maxBasis := min(len(from), 80, max(12, 1<<25/len(from))) // 256 MB where that is enough
	vector = from
	for restart, converged := 0, false; !converged && restart < maxRestarts; restart++ {
		l := newLanczos(apply, vector)
		var basis [][]float64
		var mix []float64
		for !converged && len(basis) < maxBasis {
			basis = append(basis, l.current)
			l.extend(basis)
			var gap float64
			value, gap, mix = l.top()
			residual := math.Abs(l.beside[len(mix)-1]*mix[len(mix)-1]) / value
			converged = !(residual > 1e-12) || enough(value, residual, gap/value)
		}
		vector = make([]float64, len(from))
		for j, v := range basis {
			floats.AddScaled(vector, mix[j], v)
		}
	}
	return value, vector
}

// spectralNorm returns the largest eigenvalue of a positive semidefinite matrix.
func spectralNorm(matrix []float64, dim int) float64 {
	from := make([]float64, dim)
	random := rand.New(rand.NewPCG(1, 1)) // any start that shares no symmetry with the data
	for i := range from {
		from[i] = 1 + random.Float64()
	}
	value, _ := topEigen(func(v []float64) []float64 { return multiply(matrix, v) }, from, forVector)
	return value
}

// solve returns the x with apply(x) = rhs, for a positive definite map, by
// conjugate gradients.
func solve(apply linearMap, rhs []float64) []float64 {
	x, residual, direction := make([]float64, len(rhs)), slices.Clone(rhs), slices.Clone(rhs)
	size := dot(rhs, rhs)
	for goal, left := 1e-28*size, 2000; size > goal && left > 0; left-- {
		image := apply(direction)
		length := size / dot(direction, image)
		floats.AddScaled(x, length, direction)
		floats.AddScaled(residual, -length, image)
		previous := size
		size = dot(residual, residual)
		floats.AddScaledTo(direction, residual, size/previous, direction)
	}
	return x
}

func dot(a, b []float64) float64 { return floats.Dot(a, b) }

// normalize scales v to length 1, unless it is zero, and returns its former length.
func normalize(v []float64) float64 {
	length := floats.Norm(v, 2)
	if length > 0 {
		for i := range v {
			v[i] /= length
		}
	}
	return length
}

// times returns the entrywise product of a and b.
func times(a, b []float64) []float64 { return floats.MulTo(make([]float64, len(a)), a, b) }

// multiply returns a square matrix times v.
func multiply(matrix, v []float64) []float64 {
	image := make([]float64, len(v))
	for i := range image {
		image[i] = dot(matrix[i*len(v):(i+1)*len(v)], v)
	}
	return image
}

package theory

import (
	"slices"

	"gonum.org/v1/gonum/floats"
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

// extend takes current into the matrix.
func (l *lanczos) extend() {
	next := l.apply(l.current)
	if l.previous != nil {
		floats.AddScaled(next, -l.beside[len(l.beside)-1], l.previous)
	}
	diagonal := dot(next, l.current)
	floats.AddScaled(next, -diagonal, l.current)
	l.diagonal, l.beside = append(l.diagonal, diagonal), append(l.beside, normalize(next))
	l.previous, l.current = l.current, next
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

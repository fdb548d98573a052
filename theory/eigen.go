package theory

import (
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

// accuracy says whether an estimate of the top eigenvalue is good enough, from
// its residual and its gap to the next, both relative to it.
type accuracy func(value, residual, gap float64) bool

// forValue holds the eigenvalue to 1e-12: its error is residual²/gap.
func forValue(_, residual, gap float64) bool {
	return residual <= 1e-6 && residual*residual <= 1e-12*gap
}

func forVector(_, residual, _ float64) bool { return residual <= 1e-10 }

// preconditioner scales a residual in place by positive numbers: a guess at the
// inverse of value minus the map.
type preconditioner func(residual []float64, value float64)

// topEigen returns the largest eigenvalue of a positive semidefinite map and
// its unit eigenvector, by Davidson's method. Without a preconditioner that is
// Lanczos's. from must not be orthogonal to the answer.
func topEigen(apply linearMap, from []float64, precondition preconditioner, enough accuracy) (value float64, vector []float64) {
	const maxSteps = 3000
	limit := min(40, max(6, 1<<24/len(from))) // 256 MB, where that is enough
	space := subspace{projected: mat.NewSymDense(limit, nil)}
	for direction, step := slices.Clone(from), 1; ; step++ {
		space.add(direction, apply)
		values, mixes := space.ritz()
		last := len(values) - 1
		value, vector = values[last], combine(space.basis, mixes, last)
		direction = combine(space.images, mixes, last)
		floats.AddScaled(direction, -value, vector)
		residual := normalize(direction) / value
		if !(residual > 1e-12) || enough(value, residual, 1-values[max(0, last-1)]/value) || step == maxSteps {
			return value, vector
		}
		if precondition != nil {
			precondition(direction, value)
		}
		if len(values) == limit {
			space.shrink(values, mixes, limit/3)
		}
	}
}

// subspace holds an orthonormal basis, its images under a map, and their products.
type subspace struct {
	basis, images [][]float64
	projected     *mat.SymDense
}

// add takes over direction, and makes it the next vector of the basis.
func (s *subspace) add(direction []float64, apply linearMap) {
	for range 2 { // once leaves too much of a direction that was nearly inside
		for _, v := range s.basis {
			floats.AddScaled(direction, -dot(direction, v), v)
		}
		normalize(direction)
	}
	image := apply(direction)
	s.basis, s.images = append(s.basis, direction), append(s.images, image)
	for j, v := range s.basis {
		s.projected.SetSym(j, len(s.basis)-1, dot(v, image))
	}
}

// ritz returns the eigenvalues of the projected map, ascending, and its eigenvectors as columns.
func (s *subspace) ritz() (values []float64, mixes *mat.Dense) {
	size := len(s.basis)
	values, mixes = slices.Repeat([]float64{math.NaN()}, size), mat.NewDense(size, size, nil)
	var eigen mat.EigenSym
	if eigen.Factorize(s.projected.SliceSym(0, size), true) {
		eigen.Values(values)
		eigen.VectorsTo(mixes)
	}
	return values, mixes
}

// shrink keeps the count Ritz vectors with the largest values.
func (s *subspace) shrink(values []float64, mixes *mat.Dense, count int) {
	basis, images := s.basis, s.images
	s.basis, s.images = nil, nil
	s.projected.Zero()
	for k := range count {
		column := len(values) - 1 - k
		s.basis, s.images = append(s.basis, combine(basis, mixes, column)), append(s.images, combine(images, mixes, column))
		s.projected.SetSym(k, k, values[column])
	}
}

// combine sums vectors with the weights in a column of mixes.
func combine(vectors [][]float64, mixes *mat.Dense, column int) []float64 {
	sum := make([]float64, len(vectors[0]))
	for j, v := range vectors {
		floats.AddScaled(sum, mixes.At(j, column), v)
	}
	return sum
}

// spectralNorm returns the largest eigenvalue of a positive semidefinite matrix.
func spectralNorm(matrix []float64, dim int) float64 {
	from := make([]float64, dim)
	random := rand.New(rand.NewPCG(1, 1)) // any start that shares no symmetry with the data
	for i := range from {
		from[i] = 1 + random.Float64()
	}
	value, _ := topEigen(func(v []float64) []float64 { return multiply(matrix, v) }, from, nil, forVector)
	return value
}

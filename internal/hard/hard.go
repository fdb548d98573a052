// Package hard makes seeded data sets on which the threshold is hard to measure,
// for tests and benchmarks.
package hard

import (
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/floats"

	"github.com/mcsgd/mcsgd/problem"
)

func gaussianRows(rows, dim int) []float64 {
	random, values := rand.New(rand.NewPCG(1, 2)), make([]float64, rows*dim)
	for i := range values {
		values[i] = random.NormFloat64()
	}
	return values
}

// LongRow has standard normal rows, but for one that is 30 times their usual length.
func LongRow(rows, dim int) (*problem.Problem, error) {
	values := gaussianRows(rows, dim)
	floats.Scale(30*math.Sqrt(float64(dim))/floats.Norm(values[:dim], 2), values[:dim])
	return problem.FromRows(values, dim)
}

// RareFeature has standard normal rows, but its last column is zero except in one
// row. That row sets the threshold, and holds next to none of the loss.
func RareFeature(rows, dim int) (*problem.Problem, error) {
	values := gaussianRows(rows, dim)
	for row := range rows {
		values[row*dim+dim-1] = 0
	}
	clear(values[:dim])
	values[dim-1] = 2 * math.Sqrt(float64(dim))
	return problem.FromRows(values, dim)
}

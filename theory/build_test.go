package theory

import (
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/mcsgd/mcsgd/problem"
)

func list(_ testing.TB, s ...float64) *problem.Problem {
	s = slices.Clone(s)
	slices.Sort(s)
	slices.Reverse(s)
	return &problem.Problem{Spectrum: s, Batch: 1}
}

func shaped(tb testing.TB, dim int, f func(i float64) float64) *problem.Problem {
	s := make([]float64, dim)
	for i := range s {
		s[i] = f(float64(i))
	}
	return list(tb, s...)
}

func geometric(tb testing.TB, dim int, ratio float64) *problem.Problem {
	return shaped(tb, dim, func(i float64) float64 { return math.Pow(ratio, i) })
}

func power(tb testing.TB, dim int, decay float64) *problem.Problem {
	return shaped(tb, dim, func(i float64) float64 { return math.Pow(i+1, -decay) })
}

func fromRows(_ testing.TB, dim int, rows ...float64) *problem.Problem {
	n := len(rows) / dim
	x := mat.NewDense(n, dim, rows)
	var svd mat.SVD
	svd.Factorize(x, mat.SVDThinV)
	var v, rotated mat.Dense
	svd.VTo(&v)
	rotated.Mul(x, &v)
	s := svd.Values(nil)
	for i := range s {
		s[i] *= s[i] / float64(n)
	}
	return &problem.Problem{Spectrum: s, Rows: rotated.RawMatrix().Data, Batch: 1}
}

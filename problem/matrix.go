package problem

import (
	"gonum.org/v1/gonum/floats"

	"github.com/mcsgd/mcsgd/internal/dense"
)

// matrix is dense and row-major, with no gaps between rows.
type matrix struct {
	rows, cols int
	data       []float64
}

func newMatrix(rows, cols int) matrix { return matrix{rows, cols, make([]float64, rows*cols)} }

func (m matrix) row(i int) []float64 { return m.data[i*m.cols : (i+1)*m.cols] }

// band returns up to count rows from row first on, without copying.
func (m matrix) band(first, count int) matrix {
	count = min(count, m.rows-first)
	return matrix{count, m.cols, m.data[first*m.cols : (first+count)*m.cols]}
}

func (m matrix) transpose() matrix {
	t := newMatrix(m.cols, m.rows)
	for i := range m.rows {
		for j, v := range m.row(i) {
			t.data[j*t.cols+i] = v
		}
	}
	return t
}

// pick returns a copy of the given columns.
func (m matrix) pick(columns []int) matrix {
	picked := newMatrix(m.rows, len(columns))
	for i := range m.rows {
		from, to := m.row(i), picked.row(i)
		for k, j := range columns {
			to[k] = from[j]
		}
	}
	return picked
}

// scaleRows multiplies row i by factors[i], in place.
func (m matrix) scaleRows(factors []float64) {
	for i, f := range factors {
		floats.Scale(f, m.row(i))
	}
}

// scaleColumns multiplies column j by factors[j], in place.
func (m matrix) scaleColumns(factors []float64) {
	for i := range m.rows {
		floats.Mul(m.row(i), factors)
	}
}

// product returns a·b.
func product(a, b matrix) matrix { return matrix{a.rows, b.cols, dense.Mul(a.data, a.cols, b.data)} }

// gram returns (x·w)'(x·w), or x'x when w is nil. Summing band by band keeps
// the rounding error small on millions of rows, and x·w out of memory.
func gram(x matrix, w *matrix) matrix {
	const bandRows = 8192
	sum := newMatrix(x.cols, x.cols)
	for first := 0; first < x.rows; first += bandRows {
		band := x.band(first, bandRows)
		if w != nil {
			band = product(band, *w)
		}
		floats.Add(sum.data, dense.Gram(band.data, band.cols, nil))
	}
	return sum
}

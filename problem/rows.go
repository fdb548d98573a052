package problem

import (
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/mcsgd/mcsgd/usage"
)

const (
	// maxEntry bounds a number in a data set, so that sums of squares are finite.
	maxEntry = 1e100
	// A column with no entry above minEntry counts as zero: its squares underflow.
	minEntry = 1e-140
)

// FromRows returns the problem in which x is a row of a data set, drawn with
// replacement. values holds the rows one after another, and is left unchanged.
//
// The rank is judged with every column scaled to unit length, so a column in
// small units is never mistaken for rounding error.
func FromRows(values []float64, cols int) (*Problem, error) {
	if cols < 1 || cols > MaxDim {
		return nil, usage.Errorf("the data have %d columns: give 1 to %d", cols, MaxDim)
	}
	if len(values) == 0 || len(values)%cols != 0 {
		return nil, usage.Errorf("the data have %d numbers: give whole rows of %d, at least one", len(values), cols)
	}
	x, peaks, err := dropZeroColumns(matrix{len(values) / cols, cols, values})
	if err != nil {
		return nil, err
	}
	if min(x.rows, x.cols) > MaxRank {
		return nil, usage.Errorf("the data have %d rows and %d columns, and one of the two must be at most %d: choose fewer with --columns",
			x.rows, x.cols, MaxRank)
	}

	// x = (span·w)·f', where span·w has orthonormal columns.
	var span, w, f matrix
	if x.rows >= x.cols {
		span = x
		w, f = orthogonalize(x)
		f = f.transpose()
	} else {
		span = columnSpan(x, peaks)
		w, _ = orthogonalize(span)
		f = product(x.transpose(), product(span, w))
	}
	s, err := decompose(f, true)
	if err != nil {
		return nil, err
	}
	p, err := s.problem(Source{Kind: "data", Dim: cols, Rows: x.rows, Digest: digest(values)}, x.rows)
	if err != nil {
		return nil, err
	}
	// This is x·V, but every column of it is accurate relative to its own size.
	s.u.scaleColumns(s.values)
	p.Rows = product(span, product(w, s.u)).data
	return p, nil
}

// dropZeroColumns checks the entries of x, and returns its columns that are not
// zero with the largest magnitude in each.
func dropZeroColumns(x matrix) (matrix, []float64, error) {
	peaks := make([]float64, x.cols)
	for i := range x.rows {
		for j, v := range x.row(i) {
			if size := math.Abs(v); !(size <= peaks[j]) {
				if !(size <= maxEntry) {
					return x, nil, usage.Errorf("row %d, column %d is %g: give finite numbers of size at most %g", i+1, j+1, v, maxEntry)
				}
				peaks[j] = size
			}
		}
	}
	if top := floats.Max(peaks); top == 0 {
		return x, nil, usage.Errorf("every number is zero, so SGD never moves: use other columns")
	} else if top <= minEntry {
		return x, nil, checkScale(top * top)
	}
	var kept []int
	for j, peak := range peaks {
		if peak > minEntry {
			peaks[len(kept)] = peak
			kept = append(kept, j)
		}
	}
	if len(kept) < x.cols {
		x = x.pick(kept)
	}
	return x, peaks[:len(kept)], nil
}

// columnSpan returns independent columns that span those of the wide matrix x.
func columnSpan(x matrix, peaks []float64) matrix {
	t := x.transpose()
	for j, peak := range peaks {
		floats.Scale(1/peak, t.row(j))
	}
	_, root := orthogonalize(t)
	return root.transpose()
}

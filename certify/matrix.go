package certify

import (
	"encoding/json"
	"slices"
)

// Matrix is a list of rows. In JSON a bare number stands for a 1×1 matrix.
type Matrix [][]float64

// Matrices is a list of matrices. In JSON a single matrix stands for a list of one.
type Matrices []Matrix

// UnmarshalJSON implements json.Unmarshaler.
func (m *Matrix) UnmarshalJSON(text []byte) error {
	var number *float64
	if json.Unmarshal(text, &number) == nil && number != nil {
		*m = Matrix{{*number}}
		return nil
	}
	return json.Unmarshal(text, (*[][]float64)(m))
}

// UnmarshalJSON implements json.Unmarshaler.
func (m *Matrices) UnmarshalJSON(text []byte) error {
	var single Matrix
	if json.Unmarshal(text, &single) == nil && len(single) > 0 {
		*m = Matrices{single}
		return nil
	}
	// Bare numbers are refused here, since [1, 2] could as well be a row or a column.
	var list [][][]float64
	err := json.Unmarshal(text, &list)
	*m = nil
	for _, rows := range list {
		*m = append(*m, rows)
	}
	return err
}

func (m Matrix) columns() int {
	if len(m) == 0 {
		return 0
	}
	return len(m[0])
}

func (m Matrix) ragged() bool {
	return slices.ContainsFunc(m, func(row []float64) bool { return len(row) != m.columns() })
}

// pack returns the lower triangle, and whether m is symmetric of this order.
func (m Matrix) pack(order int) ([]float64, bool) {
	if len(m) != order || m.columns() != order || m.ragged() {
		return nil, false
	}
	var packed []float64
	for i, row := range m {
		for j, x := range row[:i] {
			if x != m[j][i] {
				return nil, false
			}
		}
		packed = append(packed, row[:i+1]...)
	}
	return packed, true
}

func unpack(packed []float64, order int) Matrix {
	var m Matrix
	for i := range order {
		m = append(m, make([]float64, order))
		for j, x := range packed[triangle(i):triangle(i+1)] {
			m[i][j], m[j][i] = x, x
		}
	}
	return m
}

// Package dense multiplies tall row-major matrices.
package dense

import "gonum.org/v1/gonum/floats"

// Gram returns the symmetric cols × cols matrix Σ w_i x_i x_i' over the rows
// x_i of x. Nil weights are all 1.
func Gram(x []float64, cols int, weights []float64) []float64 {
	gram := make([]float64, cols*cols)
	for i := range len(x) / cols {
		row, weight := x[i*cols:(i+1)*cols], 1.0
		if weights != nil {
			weight = weights[i]
		}
		for j, v := range row {
			floats.AddScaled(gram[j*cols+j:(j+1)*cols], weight*v, row[j:])
		}
	}
	for j := range cols {
		for k := range j {
			gram[j*cols+k] = gram[k*cols+j]
		}
	}
	return gram
}

// Forms returns x_i'A x_i for each row x_i of x and a symmetric cols × cols matrix A.
func Forms(x []float64, cols int, a []float64) []float64 {
	forms := make([]float64, len(x)/cols)
	for i := range forms {
		row := x[i*cols : (i+1)*cols]
		for j, v := range row {
			forms[i] += v * (a[j*cols+j]*v + 2*floats.Dot(a[j*cols+j+1:(j+1)*cols], row[j+1:]))
		}
	}
	return forms
}

// Mul returns XB for X with inner columns and B with inner rows.
func Mul(x []float64, inner int, b []float64) []float64 {
	cols := len(b) / inner
	product := make([]float64, len(x)/inner*cols)
	for i := range len(x) / inner {
		for j, v := range x[i*inner : (i+1)*inner] {
			floats.AddScaled(product[i*cols:(i+1)*cols], v, b[j*cols:(j+1)*cols])
		}
	}
	return product
}

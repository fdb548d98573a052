package dense

import (
	"gonum.org/v1/gonum/floats"

	"github.com/mcsgd/mcsgd/kernel"
)

// Mul returns XB, for X with inner columns and B with inner rows.
func Mul(x []float64, inner int, b []float64) []float64 {
	cols := len(b) / inner
	product := make([]float64, len(x)/inner*cols)
	eachRow(x, inner, b, false, func(i int, row []float64) { copy(product[i*cols:], row) })
	return product
}

// Forms returns x_i'A x_i for each row x_i of x and a symmetric cols × cols
// matrix A, at half the cost of XA.
func Forms(x []float64, cols int, a []float64) []float64 {
	upper := make([]float64, len(a))
	for i := range cols {
		floats.ScaleTo(upper[i*cols+i:(i+1)*cols], 2, a[i*cols+i:(i+1)*cols])
		upper[i*cols+i] = a[i*cols+i]
	}
	forms := make([]float64, len(x)/cols)
	eachRow(x, cols, upper, true, func(i int, row []float64) { forms[i] = floats.Dot(row, x[i*cols:(i+1)*cols]) })
	return forms
}

// eachRow hands every row of XB to use, from several goroutines. If B is upper
// triangular, its zeros are skipped.
func eachRow(x []float64, inner int, b []float64, upper bool, use func(i int, row []float64)) {
	const bandRows = 12 * kernel.ProductRows
	rows, cols := len(x)/inner, len(b)/inner
	panels := ceilDiv(cols, width)
	side := panels * width
	right := kernel.Aligned[float64](inner * side)
	pack(right, inner, b, cols, nil)
	taskRows := bandRows * ceilDiv(1<<20, bandRows*inner*side) // enough to be worth a goroutine
	each(ceilDiv(rows, taskRows), bandRows*(side+inner), func(task int, scratch []float64) {
		product, padded := scratch[:bandRows*side], scratch[bandRows*side:]
		for first := task * taskRows; first < min(rows, (task+1)*taskRows); first += bandRows {
			count := min(bandRows, rows-first)
			band := x[first*inner : (first+count)*inner]
			if count%kernel.ProductRows != 0 {
				copy(padded, band)
				band = padded
			}
			clear(product)
			for k := 0; k < inner; k += 2 * depth {
				for p := range panels {
					terms := min(2*depth, inner-k)
					if upper {
						terms = min(terms, (p+1)*width-k)
					}
					for i := 0; i < count && terms > 0; i += kernel.ProductRows {
						kernel.Product(product[i*side+p*width:], side, band[i*inner+k:], inner, 1, right[(p*inner+k)*width:], terms)
					}
				}
			}
			for i := range count {
				use(first+i, product[i*side:][:cols])
			}
		}
	})
}

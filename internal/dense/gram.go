package dense

import (
	"gonum.org/v1/gonum/floats"

	"github.com/mcsgd/mcsgd/kernel"
)

// Gram returns the symmetric cols × cols matrix Σ w_i x_i x_i' over the rows
// x_i of x. Nil weights are all 1.
func Gram(x []float64, cols int, weights []float64) []float64 {
	rows, panels := len(x)/cols, ceilDiv(cols, width)
	side := panels * width
	// Groups of rows are summed apart, in at most 32 MB. Where that leaves few
	// groups, stripes of columns keep the cores busy.
	groups := max(1, min(32, rows/(8*depth), 1<<22/(side*side)))
	stripes := ceilDiv(panels, 48)
	sums := make([]float64, groups*side*side)
	panelRows := max(1, min(depth, rows))
	each(groups*stripes, 2*panelRows*side, func(task int, scratch []float64) {
		group, stripe := task/stripes, task%stripes
		sum, plain, weighted := sums[group*side*side:], scratch[:panelRows*side], scratch[panelRows*side:]
		if weights == nil {
			weighted = plain
		}
		for first, end := group*rows/groups, (group+1)*rows/groups; first < end; first += depth {
			count := min(depth, end-first)
			band := x[first*cols : (first+count)*cols]
			pack(plain, panelRows, band, cols, nil)
			if weights != nil {
				pack(weighted, panelRows, band, cols, weights[first:])
			}
			for p := stripe; p < panels; p += stripes {
				for q := p; q < panels; q++ {
					for i := p * width; i < min(cols, (p+1)*width); i += kernel.ProductRows {
						left := weighted[p*panelRows*width+i%width:]
						kernel.Product(sum[i*side+q*width:], side, left, 1, width, plain[q*panelRows*width:], count)
					}
				}
			}
		}
	})
	gram := make([]float64, cols*cols)
	for i := range cols {
		for group := range groups {
			floats.Add(gram[i*cols+i:(i+1)*cols], sums[(group*side+i)*side+i:][:cols-i])
		}
		for j := range i {
			gram[i*cols+j] = gram[j*cols+i]
		}
	}
	return gram
}

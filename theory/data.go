package theory

import (
	"math"
	"slices"
	"sync"

	"gonum.org/v1/gonum/floats"

	"github.com/mcsgd/mcsgd/internal/dense"
	"github.com/mcsgd/mcsgd/problem"
)

// data is x drawn uniformly from the rows of a data set.
// In the eigenbasis of H all of T is entrywise but F(A) = E[(x'Ax) xx'].
type data struct {
	packing
	rows     []float64 // as given: their H has norm top
	top      float64
	spectrum []float64
	batch    float64 // the problem's own
	dim      int
	size     int // of a packed matrix

	fourthOfIdentity func() []float64 // F(I) = E[‖x‖² xx']
	table            func() []float64 // F as a size × size matrix, up to maxTableDim
}

// maxTableDim is the largest dimension at which F is tabulated for questions
// about rates. The table is at most 720 kB and spares every later pass over the rows.
const maxTableDim = 24

func newData(p *problem.Problem, spectrum []float64) *data {
	dim := p.Rank()
	d := &data{rows: p.Rows, top: p.Spectrum[0], spectrum: spectrum, packing: packing(dim), batch: float64(p.Batch), dim: dim, size: packing(dim).size()}
	d.fourthOfIdentity = sync.OnceValue(func() []float64 {
		norms := make([]float64, p.RowCount())
		for i := range norms {
			norms[i] = dot(p.Row(i), p.Row(i))
		}
		return d.weighted(norms)
	})
	d.table = sync.OnceValue(d.tabulate)
	return d
}

func (d *data) count() float64 { return float64(len(d.rows) / d.dim) }

func (d *data) hessian() []float64 {
	return d.diagonalMatrix(func(i int) float64 { return d.spectrum[i] })
}

// weighted returns F(A) from the forms x'Ax of the rows as given, which it overwrites.
func (d *data) weighted(forms []float64) []float64 {
	for i := range forms {
		forms[i] /= d.top
	}
	gram := dense.Gram(d.rows, d.dim, forms)
	return d.entries(func(i, j int) float64 { return gram[i*d.dim+j] / d.top * packedWeight(i, j) / d.count() })
}

// fourthByRows returns F(a) from one pass over the rows.
func (d *data) fourthByRows(a []float64) []float64 {
	// At length 1, a cannot push the products of very long or short rows out of range.
	unit := slices.Clone(a)
	length := normalize(unit)
	image := d.weighted(dense.Forms(d.rows, d.dim, d.unpack(unit)))
	floats.Scale(length, image)
	return image
}

// fourth returns F(a) in the way that is cheapest when many are needed.
func (d *data) fourth(a []float64) []float64 {
	if d.dim > maxTableDim {
		return d.fourthByRows(a)
	}
	return multiply(d.table(), a)
}

// tabulate returns F = E[φφ'], where φ is xx' packed.
func (d *data) tabulate() []float64 {
	const rowsAtOnce = 4096
	table := make([]float64, d.size*d.size)
	var features []float64
	for rest := d.rows; len(rest) > 0; {
		features = features[:0]
		for n := 0; n < rowsAtOnce && len(rest) > 0; n, rest = n+1, rest[d.dim:] {
			for i, v := range rest[:d.dim] {
				v /= d.top
				features = append(features, v*rest[i])
				for _, w := range rest[i+1 : d.dim] {
					features = append(features, math.Sqrt2*v*w)
				}
			}
		}
		floats.AddScaled(table, 1/d.count(), dense.Gram(features, d.size, nil))
	}
	return table
}

// passCost is the number of multiply-adds in one call of fourth.
func (d *data) passCost() float64 {
	if d.dim <= maxTableDim {
		return float64(d.size * d.size)
	}
	return 2 * d.count() * float64(d.size)
}

func (d *data) fourthNorm() float64 { return total(d.diagonalOf(d.fourthOfIdentity())) }

func (d *data) spread() []float64 {
	spread, mean := slices.Clone(d.table()), d.hessian()
	for p, v := range mean {
		floats.AddScaled(spread[p*d.size:(p+1)*d.size], -v, mean)
	}
	return spread
}

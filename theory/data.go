package theory

import (
	"math"
	"math/rand/v2"
	"sync"

	"gonum.org/v1/gonum/floats"

	"github.com/mcsgd/mcsgd/internal/dense"
	"github.com/mcsgd/mcsgd/problem"
)

// data is x drawn uniformly from the rows of a data set.
//
// A symmetric matrix is packed as its upper triangle, row after row, with the
// entries off the diagonal times √2, so that dot products are trace products.
// In the eigenbasis of H all of T is entrywise but F(A) = E[(x'Ax) xx'].
type data struct {
	rows     []float64 // as given: their H has norm top
	top      float64
	spectrum []float64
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
	d := &data{rows: p.Rows, top: p.Spectrum[0], spectrum: spectrum, dim: dim, size: dim * (dim + 1) / 2}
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

// entries returns f(i, j) for each place of a packed matrix.
func (d *data) entries(f func(i, j int) float64) []float64 {
	values := make([]float64, 0, d.size)
	for i := range d.dim {
		for j := i; j < d.dim; j++ {
			values = append(values, f(i, j))
		}
	}
	return values
}

// place is where entry (i, j), with i ≤ j, stands in a packed matrix.
func (d *data) place(i, j int) int { return i*d.dim - i*(i+1)/2 + j }

func packing(i, j int) float64 {
	if i == j {
		return 1
	}
	return math.Sqrt2
}

func (d *data) unpack(packed []float64) []float64 {
	full := make([]float64, d.dim*d.dim)
	for i := range d.dim {
		for j := i; j < d.dim; j++ {
			v := packed[d.place(i, j)] / packing(i, j)
			full[i*d.dim+j], full[j*d.dim+i] = v, v
		}
	}
	return full
}

// diagonalMatrix packs the matrix with f(i) on its diagonal.
func (d *data) diagonalMatrix(f func(i int) float64) []float64 {
	packed := make([]float64, d.size)
	for i := range d.dim {
		packed[d.place(i, i)] = f(i)
	}
	return packed
}

func (d *data) identity() []float64 { return d.diagonalMatrix(func(int) float64 { return 1 }) }

func (d *data) hessian() []float64 {
	return d.diagonalMatrix(func(i int) float64 { return d.spectrum[i] })
}

func (d *data) diagonalOf(packed []float64) []float64 {
	diagonal := make([]float64, d.dim)
	for i := range diagonal {
		diagonal[i] = packed[d.place(i, i)]
	}
	return diagonal
}

// weighted returns F(A) from the forms x'Ax of the rows as given, which it overwrites.
func (d *data) weighted(forms []float64) []float64 {
	for i := range forms {
		forms[i] /= d.top
	}
	gram := dense.Gram(d.rows, d.dim, forms)
	return d.entries(func(i, j int) float64 { return gram[i*d.dim+j] / d.top * packing(i, j) / d.count() })
}

// fourthByRows returns F(a) from one pass over the rows.
func (d *data) fourthByRows(a []float64) []float64 {
	// At length 1, a cannot push the products of very long or short rows out of range.
	unit := append([]float64(nil), a...)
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

// multiply returns a square matrix times v.
func multiply(matrix, v []float64) []float64 {
	image := make([]float64, len(v))
	for i := range image {
		image[i] = dot(matrix[i*len(v):(i+1)*len(v)], v)
	}
	return image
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

func (d *data) solveCost() float64 { return 40 * d.passCost() }

// monotone is 2 over the top eigenvalue of H^−½ (F(I)/b + (1 − 1/b) H²) H^−½.
func (d *data) monotone(batch float64) float64 {
	matrix := d.unpack(d.fourthOfIdentity())
	from := make([]float64, d.dim)
	random := rand.New(rand.NewPCG(1, 1)) // any start that shares no symmetry with the data
	for i, s := range d.spectrum {
		for j, other := range d.spectrum {
			matrix[i*d.dim+j] /= batch * math.Sqrt(s) * math.Sqrt(other)
		}
		matrix[i*d.dim+i] += (1 - 1/batch) * s
		from[i] = 1 + random.Float64()
	}
	value, _ := topEigen(func(v []float64) []float64 { return multiply(matrix, v) }, from, forVector)
	return 2 / value
}

// asymptotic is 1 over the top eigenvalue of L^−½ (F/b + (1 − 1/b) H·H) L^−½,
// where L(A) = HA + AH. The search starts at A = I, which overlaps every positive
// semidefinite matrix, is the answer in the limit of many columns, and whose
// image monotone needs anyway.
func (d *data) asymptotic(batch float64) float64 {
	s := d.spectrum
	whiten := d.entries(func(i, j int) float64 { return 1 / math.Sqrt(s[i]+s[j]) })
	mean := d.entries(func(i, j int) float64 { return (1 - 1/batch) * s[i] * s[j] / (s[i] + s[j]) })
	fourth := func(multipleOfIdentity []float64) []float64 {
		return floats.ScaleTo(make([]float64, d.size), multipleOfIdentity[0], d.fourthOfIdentity())
	}
	value, _ := topEigen(func(y []float64) []float64 {
		image := fourth(times(whiten, y))
		fourth = d.fourthByRows
		for p := range image {
			image[p] = whiten[p]*image[p]/batch + mean[p]*y[p]
		}
		return image
	}, d.diagonalMatrix(func(i int) float64 { return math.Sqrt(s[i]) }), forValue)
	return 1 / value
}

// drift returns the entrywise part δ of T − 1 = δ + (α²/b) F.
func (d *data) drift(s step) []float64 {
	return d.entries(func(i, j int) float64 {
		u, v := s.rate*d.spectrum[i], s.rate*d.spectrum[j]
		return (1-1/s.batch)*u*v - s.one*(u+v)
	})
}

// feedback returns the map y ↦ w∘F(w∘y).
func (d *data) feedback(w []float64) linearMap {
	return func(y []float64) []float64 { return times(w, d.fourth(times(w, y))) }
}

// dominant finds the t at which (α²/b) F over t + max δ − δ has the top
// eigenvalue 1. Unlike T itself, that map is well conditioned whatever H is.
func (d *data) dominant(s step) (float64, []float64) {
	drift := d.drift(s)
	pole := floats.Max(drift)
	// The diagonal of T bounds λ from below, and E[x_i⁴] ≥ s_i².
	from := 0.0
	for i, eigenvalue := range d.spectrum {
		u := s.rate * eigenvalue
		from = max(from, u*u/s.batch-(pole-drift[d.place(i, i)]))
	}
	y, w := make([]float64, d.size), make([]float64, d.size)
	t := secularRoot(aboveUnderflow(from, math.Abs(pole)), 1e-11, func(t float64) (float64, float64) {
		for p := range w {
			w[p] = s.rate / math.Sqrt(s.batch*(t+(pole-drift[p])))
		}
		// A little of I keeps in view the modes that the last answer lacks.
		floats.AddScaled(y, math.Copysign(1e-3, total(d.diagonalOf(y))), d.identity())
		var gain, decay float64
		gain, y = topEigen(d.feedback(w), y, forVector)
		for p, v := range y {
			decay += v * v / (t + (pole - drift[p]))
		}
		return gain, decay
	})
	return pole + t, d.diagonalOf(times(w, y))
}

// floor solves (1 − w∘F∘w) y = w∘H with w² = −α²/(bδ). Then A = w∘y.
func (d *data) floor(s step) []float64 {
	w := d.entries(func(i, j int) float64 {
		u, v := d.spectrum[i], d.spectrum[j]
		return math.Sqrt(s.rate / s.batch / (u + v - (1-1/s.batch)*s.rate*u*v))
	})
	feedback := d.feedback(w)
	y := solve(func(y []float64) []float64 {
		image := feedback(y)
		return floats.SubTo(image, y, image)
	}, times(w, d.hessian()))
	return d.diagonalOf(times(w, y))
}

package theory

import "math"

// packing is the side of a symmetric matrix that is stored as a vector: its upper
// triangle, row after row, with the entries off the diagonal times √2. Dot
// products of such vectors are trace products of their matrices.
type packing int

func (p packing) size() int { return int(p * (p + 1) / 2) }

// place is where entry (i, j) stands.
func (p packing) place(i, j int) int {
	i, j = min(i, j), max(i, j)
	return i*int(p) - i*(i+1)/2 + j
}

// packedWeight is the factor that entry (i, j) carries.
func packedWeight(i, j int) float64 {
	if i == j {
		return 1
	}
	return math.Sqrt2
}

// entries returns f(i, j) for each place.
func (p packing) entries(f func(i, j int) float64) []float64 {
	values := make([]float64, 0, p.size())
	for i := range int(p) {
		for j := i; j < int(p); j++ {
			values = append(values, f(i, j))
		}
	}
	return values
}

// unpack returns the whole matrix, row after row.
func (p packing) unpack(packed []float64) []float64 {
	dim := int(p)
	full := make([]float64, dim*dim)
	for i := range dim {
		for j := i; j < dim; j++ {
			v := packed[p.place(i, j)] / packedWeight(i, j)
			full[i*dim+j], full[j*dim+i] = v, v
		}
	}
	return full
}

// diagonalMatrix packs the matrix with f(i) on its diagonal.
func (p packing) diagonalMatrix(f func(i int) float64) []float64 {
	packed := make([]float64, p.size())
	for i := range int(p) {
		packed[p.place(i, i)] = f(i)
	}
	return packed
}

func (p packing) identity() []float64 { return p.diagonalMatrix(func(int) float64 { return 1 }) }

func (p packing) diagonalOf(packed []float64) []float64 {
	diagonal := make([]float64, p)
	for i := range diagonal {
		diagonal[i] = packed[p.place(i, i)]
	}
	return diagonal
}

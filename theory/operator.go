package theory

import (
	"cmp"
	"errors"
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/mcsgd/mcsgd/usage"
)

// MaxOperatorRank is the largest rank of H for which Operator writes T out.
const MaxOperatorRank = 16

// Operator is T at one rate, in the eigenbasis of H, largest eigenvalue first.
type Operator struct {
	// Matrix is d² × d² and maps vec A to vec T(A).
	Matrix *mat.Dense
	// Kraus holds at most d(d + 1)/2 symmetric, mutually orthogonal matrices V,
	// largest first, with T(A) = Σ VAV.
	Kraus []*mat.Dense
}

// Operator writes out T at rate alpha.
func (m *Model) Operator(alpha float64) (Operator, error) {
	s, err := m.step(alpha)
	dim := len(m.spectrum)
	if err = cmp.Or(err, checkOperatorRank(dim)); err != nil {
		return Operator{}, err
	}
	if s.logScale != 0 {
		return Operator{}, usage.Errorf("--operator overflows at the rate %g: give --alpha a smaller one", alpha)
	}

	// A step is η ↦ Bη for a random symmetric B, and everything follows from
	// the second moment of B, packed: its Choi matrix.
	p := packing(dim)
	choi := mat.NewSymDense(p.size(), m.inputs.spread())
	choi.ScaleSym(s.rate*s.rate/s.batch, choi)
	mean := p.diagonalMatrix(func(i int) float64 { return 1 - s.rate*m.spectrum[i] })
	choi.SymRankOne(choi, 1, mat.NewVecDense(p.size(), mean))

	matrix := mat.NewDense(dim*dim, dim*dim, nil)
	matrix.Apply(func(row, column int, _ float64) float64 {
		i, j, k, l := row/dim, row%dim, column/dim, column%dim
		return choi.At(p.place(i, k), p.place(j, l)) / (packedWeight(i, k) * packedWeight(j, l))
	}, matrix)
	kraus, err := krausFactors(p, choi)
	return Operator{matrix, kraus}, err
}

func checkOperatorRank(rank int) error {
	if rank > MaxOperatorRank {
		return usage.Errorf("--operator is for up to %d dimensions and this problem has %d: lower --dim, or choose fewer --columns", MaxOperatorRank, rank)
	}
	return nil
}

func krausFactors(p packing, choi *mat.SymDense) ([]*mat.Dense, error) {
	var eigen mat.EigenSym
	if !eigen.Factorize(choi, true) {
		return nil, errors.New("the Kraus factors did not converge")
	}
	var vectors mat.Dense
	eigen.VectorsTo(&vectors)
	weights := eigen.Values(nil)
	var factors []*mat.Dense
	for k := len(weights) - 1; k >= 0 && weights[k] > 1e-14*weights[len(weights)-1]; k-- {
		v := mat.Col(nil, k, &vectors)
		// The sign is free: make the largest entry positive.
		floats.Scale(math.Copysign(math.Sqrt(weights[k]), floats.Max(v)+floats.Min(v)), v)
		factors = append(factors, mat.NewDense(int(p), int(p), p.unpack(v)))
	}
	return factors, nil
}

package problem

import (
	"cmp"
	"errors"
	"math"
	"runtime"
	"slices"

	"golang.org/x/sync/errgroup"
	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/lapack"
	"gonum.org/v1/gonum/lapack/gonum"
)

// cholesky is a pivoted Cholesky factorisation, cut off at the rank.
type cholesky struct {
	// upper is the factor, rank × d, with its columns in pivot order.
	upper matrix
	// order[k] is the column of the k-th pivot.
	order []int
}

// newCholesky factors the symmetric c + shift·I until no pivot exceeds cutoff.
func newCholesky(c matrix, shift, cutoff float64) cholesky {
	d := c.cols
	u := matrix{d, d, slices.Clone(c.data)}
	for i := range d {
		u.row(i)[i] += shift
	}
	order := make([]int, d)
	rank, _ := gonum.Implementation{}.Dpstrf(blas.Upper, d, u.data, d, order, cutoff, make([]float64, 2*d))
	for i := range rank {
		clear(u.row(i)[:i])
	}
	return cholesky{u.band(0, rank), order}
}

func (c cholesky) rank() int { return c.upper.rows }

// root returns the rank × d matrix R for which R'R is the factored matrix.
func (c cholesky) root() matrix {
	position := make([]int, len(c.order))
	for k, j := range c.order {
		position[j] = k
	}
	return c.upper.pick(position)
}

// inverse returns a d × rank matrix W with root·W = I.
func (c cholesky) inverse() matrix {
	u := matrix{c.rank(), c.upper.cols, slices.Clone(c.upper.data)}
	gonum.Implementation{}.Dtrtri(blas.Upper, blas.NonUnit, u.rows, u.data, u.cols)
	w := newMatrix(u.cols, u.rows)
	for k := range u.rows {
		copy(w.row(c.order[k]), u.row(k))
	}
	return w
}

// equilibrate scales the symmetric c to a unit diagonal, in place, so that no
// later decision depends on the columns' units. It returns the roots of the old
// diagonal and their reciprocals, both 0 for a column that is as good as zero.
func equilibrate(c matrix) (norms, reciprocals []float64) {
	norms, reciprocals = make([]float64, c.cols), make([]float64, c.cols)
	for j := range norms {
		if square := c.row(j)[j]; square >= MinEigenvalue {
			norms[j] = math.Sqrt(square)
			reciprocals[j] = 1 / norms[j]
		}
	}
	c.scaleRows(reciprocals)
	c.scaleColumns(reciprocals)
	return norms, reciprocals
}

// orthogonalize returns w and root such that x·w is an orthonormal basis of the
// columns of the tall matrix x, and x = (x·w)·root.
//
// Cholesky's factor of x'x does this when the columns are far from dependent.
// Otherwise x'x has lost half the digits, so the factor of a shifted x'x only
// preconditions x, and a second pass over the rows finds the rank: shifted
// CholeskyQR.
func orthogonalize(x matrix) (w, root matrix) {
	const (
		safePivot = 1e-4
		shift     = 1e-8
		// A column is dependent when the others explain it to √(shift·nullPivot),
		// or 3e-11, of its length.
		nullPivot = 1e-13
	)
	c := gram(x, nil)
	norms, reciprocals := equilibrate(c)
	first := newCholesky(c, 0, safePivot)
	safe := first.rank() == x.cols
	if !safe {
		first = newCholesky(c, shift, 0)
	}
	w, root = first.inverse(), first.root()
	w.scaleRows(reciprocals)
	root.scaleColumns(norms)
	if safe {
		return w, root
	}
	second := newCholesky(gram(x, &w), 0, nullPivot)
	return product(w, second.inverse()), product(second.root(), root)
}

// singular is what a problem needs of the decomposition f = V·diag(values)·U'.
type singular struct {
	values []float64 // largest first
	ones   []float64 // as Problem.Ones: V'(1, …, 1), normalised, with no entry negative
	u      matrix
}

// decompose finds the singular values of the tall matrix f, and U if wantU.
//
// The rows of f may differ in scale by many powers of ten. Sorting them and
// taking a pivoted QR first, as LAPACK's xGESVDQ does, keeps the small singular
// values accurate relative to their own size.
func decompose(f matrix, wantU bool) (singular, error) {
	var impl gonum.Implementation
	d, r := f.rows, f.cols
	a := longestRowsFirst(f)
	work := make([]float64, 64*(2*r+64)+d+4096) // enough for LAPACK's blocked code
	ones := slices.Repeat([]float64{1}, d)

	order, tau := slices.Repeat([]int{-1}, r), make([]float64, r)
	impl.Dgeqp3(d, r, a.data, r, order, tau, work, len(work))
	impl.Dorm2r(blas.Left, blas.Trans, d, 1, r, a.data, r, tau, ones, 1, work)
	a, ones = a.band(0, r), ones[:r]
	for i := range r {
		clear(a.row(i)[:i])
	}

	values, offDiagonal, tauP := make([]float64, r), make([]float64, r), make([]float64, r)
	impl.Dgebrd(r, r, a.data, r, values, offDiagonal, tau, tauP, work, len(work))
	impl.Dorm2r(blas.Left, blas.Trans, r, 1, r, a.data, r, tau, ones, 1, work)
	vectors := 0
	if wantU {
		vectors = r
		impl.Dorgbr(lapack.GeneratePT, r, r, r, a.data, r, tauP, work, len(work))
	}
	if err := diagonalize(values, offDiagonal, ones, a.band(0, vectors)); err != nil {
		return singular{}, err
	}

	// Signs of eigenvectors are free, and LAPACK's choice can turn on rounding.
	u := newMatrix(vectors, vectors)
	for k := range r {
		sign := math.Copysign(1, ones[k])
		ones[k] *= sign
		for j := range vectors {
			u.row(order[j])[k] = sign * a.row(k)[j]
		}
	}
	if length := floats.Norm(ones, 2); length > 1e-9*math.Sqrt(float64(d)) {
		floats.Scale(1/length, ones)
	} else {
		clear(ones)
	}
	return singular{values, slices.Clone(ones), u}, nil
}

// diagonalize turns the diagonal of a bidiagonal matrix into its singular values, and
// rotates left and the rows of right, which may be none, along with it. The rotations
// treat each column alone, so each core repeats them on a stripe of the columns.
func diagonalize(diagonal, offDiagonal, left []float64, right matrix) error {
	const leastStripe = 64
	n, columns := len(diagonal), right.rows
	stripes := max(min(runtime.GOMAXPROCS(0), columns/leastStripe), 1)
	var work errgroup.Group
	for stripe := range stripes {
		d, e, c := diagonal, offDiagonal, left
		if stripe < stripes-1 { // the last, begun once the others have their copies, works in place
			d, e, c = slices.Clone(d), slices.Clone(e), slices.Clone(c)
		}
		first, end := stripe*columns/stripes, (stripe+1)*columns/stripes
		work.Go(func() error {
			if !(gonum.Implementation{}).Dbdsqr(blas.Upper, n, end-first, 0, 1, d, e, right.data[first:], n, nil, 1, c, 1, make([]float64, 4*n)) {
				return errors.New("the eigenvalues of H did not converge")
			}
			return nil
		})
	}
	return work.Wait()
}

func longestRowsFirst(f matrix) matrix {
	order, lengths := make([]int, f.rows), make([]float64, f.rows)
	for i := range order {
		order[i], lengths[i] = i, floats.Norm(f.row(i), math.Inf(1))
	}
	slices.SortStableFunc(order, func(i, j int) int { return cmp.Compare(lengths[j], lengths[i]) })
	sorted := newMatrix(f.rows, f.cols)
	for k, i := range order {
		copy(sorted.row(k), f.row(i))
	}
	return sorted
}

// problem returns the problem whose H is f·f'/count.
func (s singular) problem(source Source, count int) (*Problem, error) {
	spectrum := make([]float64, len(s.values))
	for i, v := range s.values {
		spectrum[i] = v * v / float64(count)
	}
	p, err := newProblem(source, spectrum)
	if err != nil {
		return nil, err
	}
	p.Ones = s.ones
	return p, nil
}

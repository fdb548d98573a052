package problem

import (
	"fmt"
	"math"
	"slices"

	"github.com/mcsgd/mcsgd/usage"
)

// rounding is the error, relative to √(c_ii·c_jj), that a covariance may carry
// from being computed in float32 or written with six digits.
const rounding = 1e-4

// FromCovariance returns Gaussian inputs with this dim × dim covariance, given
// row after row. It must be symmetric and positive semidefinite, up to rounding.
func FromCovariance(values []float64, dim int) (*Problem, error) {
	return fromCovariance(values, dim, func(i, j int) string { return fmt.Sprintf("row %d, column %d", i+1, j+1) })
}

// fromCovariance names the entries in its messages with place.
func fromCovariance(values []float64, dim int, place func(i, j int) string) (*Problem, error) {
	if dim < 1 || dim > MaxRank {
		return nil, usage.Errorf("the covariance has %d columns: give 1 to %d, or its eigenvalues with --spectrum", dim, MaxRank)
	}
	if len(values) != dim*dim {
		return nil, usage.Errorf("the covariance has %d rows and %d columns: give a square matrix (rows of data go to --data, eigenvalues to --spectrum)",
			len(values)/dim, dim)
	}
	c := matrix{dim, dim, slices.Clone(values)}
	if err := symmetrize(c, place); err != nil {
		return nil, err
	}
	norms, _ := equilibrate(c)
	if slices.Max(norms) == 0 {
		return nil, usage.Errorf("every variance is zero: give at least one from %g to %g", MinScale, MaxScale)
	}

	// Rounding can leave a singular covariance slightly indefinite. Its tiny
	// pivots are then noise, and the factorisation must stop before them.
	factor := newCholesky(c, 0, 1e-15*float64(dim))
	if misfit, _, _ := worstMisfit(c, factor); misfit > 1e-10 {
		factor = newCholesky(c, 0, rounding/10)
		if misfit, i, j := worstMisfit(c, factor); misfit > rounding {
			return nil, usage.Errorf("%s: the covariance is not positive semidefinite: correct it, or save it with more digits", place(i, j))
		}
	}
	root := factor.root()
	root.scaleColumns(norms)
	s, err := decompose(root.transpose(), false)
	if err != nil {
		return nil, err
	}
	return s.problem(Source{Kind: "covariance", Dim: dim, Digest: digest(values)}, 1)
}

// symmetrize checks c entry by entry and averages it with its transpose.
func symmetrize(c matrix, place func(i, j int) string) error {
	for k, v := range c.data {
		if !(math.Abs(v) <= MaxScale) {
			return usage.Errorf("%s is %g: give finite numbers of size at most %g", place(k/c.cols, k%c.cols), v, MaxScale)
		}
	}
	deviations := make([]float64, c.rows)
	for i := range c.rows {
		if variance := c.row(i)[i]; variance < 0 {
			return usage.Errorf("%s: the variance %g is negative: give a positive semidefinite matrix", place(i, i), variance)
		}
		deviations[i] = math.Sqrt(c.row(i)[i])
		for j := range i {
			lower, upper, bound := c.row(i)[j], c.row(j)[i], deviations[i]*deviations[j]
			if math.Abs(lower-upper) > rounding*bound {
				return usage.Errorf("%s is %g but %s is %g: give a symmetric matrix, with both triangles (rows of data go to --data)",
					place(i, j), lower, place(j, i), upper)
			}
			if math.Abs(lower) > (1+rounding)*bound {
				return usage.Errorf("%s: %g is more than the two variances allow, %.6g: give a positive semidefinite matrix", place(i, j), lower, bound)
			}
			c.row(i)[j], c.row(j)[i] = (lower+upper)/2, (lower+upper)/2
		}
	}
	return nil
}

// worstMisfit finds the entry of c that its factor reproduces worst. Only the
// columns that were never pivots can be off.
func worstMisfit(c matrix, factor cholesky) (misfit float64, row, column int) {
	rest := factor.order[factor.rank():]
	if len(rest) == 0 {
		return 0, 0, 0
	}
	fit := gram(factor.root().pick(rest), nil)
	for a, i := range rest {
		for b, j := range rest {
			if off := math.Abs(c.row(i)[j] - fit.row(a)[b]); off > misfit {
				misfit, row, column = off, i, j
			}
		}
	}
	return misfit, row, column
}

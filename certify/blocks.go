package certify

import "math"

// layout gives the orders of the blocks of a block-diagonal matrix, stored as
// one packed lower triangle after another. The blocks are mostly of order 1 to
// 4, where a LAPACK call would cost more than the arithmetic.
type layout []int

// diagonal returns the positions of the diagonal entries, and the length of a matrix.
func (l layout) diagonal() (positions []int, length int) {
	for _, order := range l {
		for i := range order {
			positions = append(positions, length+triangle(i)+i)
		}
		length += triangle(order)
	}
	return positions, length
}

// cholesky overwrites m with the R of m = RR', except that the diagonal holds
// reciprocals. It reports whether m was positive definite.
func (l layout) cholesky(m []float64) bool {
	for _, order := range l {
		for i := range order {
			row := m[triangle(i):][:i+1]
			for j := range row {
				above, rest := m[triangle(j):][:j+1], row[j]
				for k, r := range above[:j] {
					rest -= row[k] * r
				}
				switch {
				case j < i:
					row[j] = rest * above[j]
				case positive(rest):
					row[j] = 1 / math.Sqrt(rest)
				default:
					return false
				}
			}
		}
		m = m[triangle(order):]
	}
	return true
}

// whiten sets dst to R⁻¹mR⁻ᵀ, for a root R from cholesky.
func (l layout) whiten(dst, m, root []float64) {
	copy(dst, m)
	for _, order := range l {
		size := triangle(order)
		block, r := dst[:size], root[:size]
		dst, root = dst[size:], root[size:]
		if allZero(block) {
			continue
		}
		// Eliminate one column of R at a time, from both sides at once.
		for k, kk := 0, 0; k < order; k, kk = k+1, kk+k+2 {
			scale := r[kk]
			pivot := block[kk] * scale * scale
			block[kk] = pivot
			for j := kk - k; j < kk; j++ {
				block[j] *= scale
			}
			for i, ik := k+1, kk+k+1; i < order; i, ik = i+1, ik+i+1 {
				below, before := r[ik], block[ik]*scale
				for j := 1; j <= k; j++ {
					block[ik-j] -= below * block[kk-j]
				}
				block[ik] = before - below*pivot
				for j, jk := k+1, kk+k+1; j <= i; j, jk = j+1, jk+j+1 {
					block[ik+j-k] -= below*block[jk] + before*r[jk]
				}
			}
		}
	}
}

func allZero(values []float64) bool {
	for _, x := range values {
		if x != 0 {
			return false
		}
	}
	return true
}

package certify

import (
	"math"
	"math/big"
	"math/bits"
)

// vector is an immutable vector of rationals over one positive denominator,
// which spares the greatest common divisor that big.Rat takes per entry. It
// holds a linear form, or a symmetric matrix as its packed lower triangle.
type vector struct {
	num []big.Int
	den *big.Int
}

func rational(x float64) *big.Rat { return new(big.Rat).SetFloat64(x) }

func times(a, b *big.Rat) *big.Rat { return new(big.Rat).Mul(a, b) }

func inverse(a *big.Rat) *big.Rat { return new(big.Rat).Inv(a) }

// triangle is the length of a packed matrix of the given order, and so also the
// offset of the row of that index.
func triangle(order int) int { return order * (order + 1) / 2 }

func zeros(length int) vector { return vector{make([]big.Int, length), big.NewInt(1)} }

// units returns the rows of the identity matrix.
func units(length int) []vector {
	rows := make([]vector, length)
	for i := range rows {
		rows[i] = zeros(length)
		rows[i].num[i].SetInt64(1)
	}
	return rows
}

// exactly converts finite numbers without rounding.
func exactly(values []float64) vector {
	v := zeros(len(values))
	exponents := make([]int, len(values))
	lowest := 0
	for i, x := range values {
		if x == 0 {
			continue
		}
		fraction, exponent := math.Frexp(x)
		mantissa := int64(fraction * (1 << 53))
		trailing := bits.TrailingZeros64(uint64(mantissa))
		v.num[i].SetInt64(mantissa >> trailing)
		exponents[i] = exponent - 53 + trailing
		lowest = min(lowest, exponents[i])
	}
	for i := range v.num {
		v.num[i].Lsh(&v.num[i], uint(exponents[i]-lowest))
	}
	v.den.Lsh(v.den, uint(-lowest))
	return v
}

// commonDenominator returns the least common multiple of the denominators.
func commonDenominator(vectors ...vector) *big.Int {
	multiple := new(big.Int).Set(vectors[0].den)
	var divisor big.Int
	for _, v := range vectors[1:] {
		if v.den.Cmp(multiple) != 0 {
			divisor.GCD(nil, nil, multiple, v.den)
			multiple.Mul(multiple.Quo(multiple, &divisor), v.den)
		}
	}
	return multiple
}

func sum(terms ...vector) vector {
	total := vector{make([]big.Int, len(terms[0].num)), commonDenominator(terms...)}
	var factor big.Int
	for _, term := range terms {
		total.accumulate(factor.Quo(total.den, term.den), term)
	}
	return total
}

// accumulate adds factor times the numerators of term to those of v, which must
// still be under construction.
func (v vector) accumulate(factor *big.Int, term vector) {
	var scratch big.Int
	for i := range term.num {
		if term.num[i].Sign() != 0 {
			v.num[i].Add(&v.num[i], scratch.Mul(factor, &term.num[i]))
		}
	}
}

func (v vector) times(c *big.Rat) vector {
	scaled := vector{make([]big.Int, len(v.num)), new(big.Int).Mul(v.den, c.Denom())}
	scaled.accumulate(c.Num(), v)
	return scaled
}

func (v vector) negated() vector { return v.times(big.NewRat(-1, 1)) }

func (v vector) minus(other vector) vector { return sum(v, other.negated()) }

func (v vector) slice(from, to int) vector { return vector{v.num[from:to], v.den} }

// product returns the packed matrix of the quadratic form (a·z)(b·z).
func product(a, b vector) vector {
	form := zeros(triangle(len(a.num)))
	form.den.Lsh(form.den.Mul(a.den, b.den), 1)
	for i := range a.num {
		row := form.slice(triangle(i), triangle(i+1))
		if a.num[i].Sign() != 0 {
			row.accumulate(&a.num[i], b.slice(0, i+1))
		}
		if b.num[i].Sign() != 0 {
			row.accumulate(&b.num[i], a.slice(0, i+1))
		}
	}
	return form
}

// quotient returns num/den to within a few roundings.
func quotient(num, den *big.Int) float64 {
	leading := func(x *big.Int) (float64, int) {
		shift := max(x.BitLen()-62, 0)
		var top big.Int
		return float64(top.Rsh(x, uint(shift)).Int64()), shift
	}
	a, up := leading(num)
	b, down := leading(den)
	return math.Ldexp(a/b, up-down)
}

// eliminate overwrites the packed integer matrix m by fraction-free (Bareiss)
// elimination of its first pivots rows, after which each diagonal entry is a
// leading minor. It returns how many pivots were positive, and whether they
// were all consistent with a positive semidefinite matrix.
func eliminate(m []big.Int, order, pivots int) (rank int, semidefinite bool) {
	previous := big.NewInt(1)
	var left, right, remainder big.Int
	for k := range pivots {
		pivot := &m[triangle(k)+k]
		if pivot.Sign() < 0 {
			return rank, false
		}
		if pivot.Sign() == 0 {
			for i := k + 1; i < order; i++ {
				if m[triangle(i)+k].Sign() != 0 {
					return rank, false
				}
			}
			continue
		}
		for i := k + 1; i < order; i++ {
			for j := k + 1; j <= i; j++ {
				entry := &m[triangle(i)+j]
				left.Mul(entry, pivot)
				right.Mul(&m[triangle(i)+k], &m[triangle(j)+k])
				entry.QuoRem(left.Sub(&left, &right), previous, &remainder)
			}
		}
		previous = pivot
		rank++
	}
	return rank, true
}

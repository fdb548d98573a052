package certify

import (
	"errors"
	"math"

	"github.com/mcsgd/mcsgd/internal/numeric"
)

// SmallestGap is the slowest rate looked for, as 1 − ρ².
const SmallestGap = 1e-18

const (
	gapDigits = 7

	// clearGain is the factor by which a larger LMI must beat a simpler one.
	clearGain = 1 + 1e-5
)

// ErrNoCertificate means that the LMI proves no rate. The method may well
// converge all the same.
var ErrNoCertificate = errors.New("no certificate")

// Best returns the certificate of the best rate that any of the LMIs proves. The
// error is ErrNoCertificate if there is none, and a usage error if p is invalid.
func Best(p Problem) (*Certificate, error) { return Rate(p, BestLMI) }

// Rate is Best for one LMI.
func Rate(p Problem, lmi LMI) (*Certificate, error) {
	if err := p.validate(lmi); err != nil {
		return nil, err
	}
	var best *Certificate
	low := SmallestGap
	for _, candidate := range p.candidates(lmi) {
		if c := (Certificate{Problem: &p, LMI: candidate}).maximised(low); c != nil {
			best, low = c, numeric.Round(c.Gap*clearGain, gapDigits)
		}
	}
	return found(best)
}

// Prove returns a certificate for the given 1 − ρ², with the errors of Best. A
// rate a little slower than the best may have a smaller Constant.
func Prove(p Problem, lmi LMI, gap float64) (*Certificate, error) {
	if err := errors.Join(p.validate(lmi), validateGap(gap)); err != nil {
		return nil, err
	}
	for _, candidate := range p.candidates(lmi) {
		claim := Certificate{Problem: &p, LMI: candidate}
		pencil := claim.pencil()
		if values := newSolver(pencil).solve(gap); values != nil {
			return claim.with(pencil, gap, values), nil
		}
	}
	return nil, ErrNoCertificate
}

func found(c *Certificate) (*Certificate, error) {
	if c == nil {
		return nil, ErrNoCertificate
	}
	return c, nil
}

// maximised completes a claim with its largest provable gap from low upwards,
// or returns nil.
func (c Certificate) maximised(low float64) *Certificate {
	if low >= 1 {
		return nil
	}
	pencil := c.pencil()
	s := newSolver(pencil)
	best := s.solve(low)
	if best == nil {
		return nil
	}
	gap := bisect(low, 1, gapDigits, func(gap float64) bool {
		values := s.solve(gap)
		if values != nil {
			best = values
		}
		return values != nil
	})
	return c.with(pencil, gap, best)
}

// bisect returns the last number that passed, given that low passes and high does
// not. It halves the logarithm and tries only numbers of so many digits, so what
// is printed is what was proved.
func bisect(low, high float64, digits int, passes func(float64) bool) float64 {
	for {
		middle := numeric.Round(math.Sqrt(low)*math.Sqrt(high), digits)
		switch {
		case middle <= low || middle >= high:
			return low
		case passes(middle):
			low = middle
		default:
			high = middle
		}
	}
}

package certify

import (
	"math"

	"github.com/mcsgd/mcsgd/internal/numeric"
)

const stepDigits = 6

// Tuning is the outcome of a search over step sizes.
type Tuning struct {
	// Best is the certificate at the step with the best certified rate.
	Best *Certificate

	// LargestAlpha is the largest step that has a certificate.
	LargestAlpha float64
}

// Tune searches over the step size, with the errors of Best. It ignores p.Alpha
// and keeps p.Momentum. Both steps that it returns are certified; that no better
// one lies in a separate range of steps is not proved.
func Tune(p Problem, lmi LMI) (Tuning, error) {
	p.Alpha = 1
	if err := p.validate(lmi); err != nil {
		return Tuning{}, err
	}
	largest := largestStep(p, lmi)
	if largest == 0 {
		return Tuning{}, ErrNoCertificate
	}

	var best *Certificate
	gapAt := func(alpha float64) float64 {
		p.Alpha = numeric.Round(alpha, stepDigits)
		c, err := Rate(p, lmi)
		if err != nil {
			return 0
		}
		if best == nil || c.Gap > best.Gap {
			best = c
		}
		return c.Gap
	}
	// The rate has wide plateaus, so walk down until it has clearly fallen.
	gapAt(largest)
	for alpha := largest / 2; best != nil && gapAt(alpha) > best.Gap/2; {
		alpha /= 2
	}
	if best == nil {
		return Tuning{}, ErrNoCertificate
	}
	climb(best.Problem.Alpha/2, min(2*best.Problem.Alpha, largest), gapAt)
	return Tuning{best, largest}, nil
}

// largestStep returns the largest certified step, or 0.
func largestStep(p Problem, lmi LMI) float64 {
	certified := func(alpha float64) bool {
		p.Alpha = alpha
		_, err := Prove(p, lmi, SmallestGap)
		return err == nil
	}
	// Even gradient descent gains only about 2αm a step, and momentum 1/(1 − β) times that.
	floor := SmallestGap * (1 - p.Momentum) / 8 / p.M
	alpha := numeric.Round(min(4/p.L, math.MaxFloat64), stepDigits)
	for !certified(alpha) {
		if alpha /= 2; alpha <= floor {
			return 0
		}
		alpha = numeric.Round(alpha, stepDigits)
	}
	for next := numeric.Round(2*alpha, stepDigits); certified(next); next = numeric.Round(2*alpha, stepDigits) {
		alpha = next
	}
	return bisect(alpha, 2*alpha, stepDigits, certified)
}

// climb evaluates f ever nearer to its peak in [low, high], by golden section.
func climb(low, high float64, f func(float64) float64) {
	const shrink = math.Phi - 1
	left, right := high-shrink*(high-low), low+shrink*(high-low)
	atLeft, atRight := f(left), f(right)
	for range 28 { // leaves about 1e-6 of the interval
		if atLeft >= atRight {
			high, right, atRight = right, left, atLeft
			left = high - shrink*(high-low)
			atLeft = f(left)
		} else {
			low, left, atLeft = left, right, atRight
			right = low + shrink*(high-low)
			atRight = f(right)
		}
	}
}

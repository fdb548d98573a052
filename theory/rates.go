package theory

import (
	"math"

	"github.com/mcsgd/mcsgd/problem"
	"github.com/mcsgd/mcsgd/usage"
)

// MaxBounds is the largest k that Bounds takes.
const MaxBounds = 1024

// Bounds returns the k-step lower bounds on α_a for k = 1, …, count. It can
// fail with ErrTooCostly.
//
// 1/α_a is the spectral radius of the positive map P = L⁻¹Q, where
// T = 1 − αL + α²Q, and bound k is ‖P^k(I)‖^(−1/k). For Gaussian inputs that is
// 2/‖M^k‖₁^(1/k) with M = (1 + 1/b) diag(s) + s1'/b, and the first is α_m. For
// a data set the first is at least α_m.
func (m *Model) Bounds(count int) ([]float64, error) {
	if count < 0 || count > MaxBounds {
		return nil, usage.Errorf("--bounds %d is out of range: give 0 to %d", count, MaxBounds)
	}
	if err := m.afford(count - 1); err != nil {
		return nil, err
	}
	bounds := m.inputs.normRatios(float64(m.problem.Batch), count)
	var logNorm float64
	for k, ratio := range bounds {
		logNorm += math.Log(ratio)
		bounds[k] = min(math.Exp(-logNorm/float64(k+1))/m.top, m.Thresholds().Asymptotic)
	}
	return bounds, nil
}

// ExpectedSmoothness returns the rate that the expected-smoothness analysis
// guarantees: 2/L for the least L with E‖∇f‖² ≤ (L/2) E f, which is α_m/4.
func (m *Model) ExpectedSmoothness() float64 { return m.Thresholds().Monotone / 4 }

// Optimum is a rate that is best for some purpose.
type Optimum struct {
	Alpha float64
	// Growth is the change of the noise-free ln E‖η‖² per step that it achieves.
	Growth float64
}

// BestFirstStep returns the rate at which one step reduces an isotropic error most.
func (m *Model) BestFirstStep() Optimum {
	// tr T(I) = d − 2α tr H + α² tr Q(I).
	batch, trace := float64(m.problem.Batch), total(m.spectrum)
	rate := trace / (m.inputs.fourthNorm()/batch + (1-1/batch)*dot(m.spectrum, m.spectrum))
	return Optimum{rate / m.top, math.Log1p(-min(1, rate*trace/float64(len(m.spectrum))))}
}

// FastestDecay returns the rate with the least long-run growth. For a wide
// spectrum it is a hair below α_a, as the slowest direction sets the pace. It
// can fail with ErrTooCostly.
func (m *Model) FastestDecay() (Optimum, error) {
	const halvings = 36
	if err := m.afford(halvings * passesPerMode); err != nil {
		return Optimum{math.NaN(), math.NaN()}, err
	}
	// λ is the largest of the Rayleigh quotients of T. Each is a parabola in α
	// that is 1 at 0 and again at α_a or beyond, so all of them fall up to α_a/2.
	high := m.Thresholds().Asymptotic * m.top
	low := high / 2
	at := func(rate float64) step { return step{rate: rate, batch: float64(m.problem.Batch), one: 1} }
	for range halvings {
		middle := (low + high) / 2
		if top := m.inputs.dominant(at(middle)); 2*top.value+top.pull < 0 {
			low = middle
		} else {
			high = middle
		}
	}
	return Optimum{low / m.top, at(low).growth(m.inputs.dominant(at(low)).value)}, nil
}

// ThresholdsAt returns the thresholds at another batch size. It can fail with ErrTooCostly.
func (m *Model) ThresholdsAt(batch int) (Thresholds, error) {
	unknown := Thresholds{2 / m.top, math.NaN(), math.NaN()}
	switch {
	case batch == m.problem.Batch:
		return m.Thresholds(), nil
	case batch < 1 || batch > problem.MaxBatch:
		return unknown, usage.Errorf("--batches holds %d: give sizes from 1 to %d", batch, problem.MaxBatch)
	case m.afford(passesPerEigenvalue) != nil:
		return unknown, ErrTooCostly
	}
	return m.thresholdsAt(batch), nil
}

// CriticalBatch returns the batch size at which gains level off: the least
// whose α_a is half of α_gd or more. Well below it α_a grows in proportion to the
// batch, and from it on no batch can more than double α_a. It can fail with ErrTooCostly.
func (m *Model) CriticalBatch() (int, error) {
	if err := m.afford(passesPerEigenvalue); err != nil {
		return 0, err
	}
	// A whole number must not round up to the next.
	return max(1, int(math.Ceil(m.inputs.halfwayBatch()*(1-1e-10)))), nil
}

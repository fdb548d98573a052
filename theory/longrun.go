package theory

import (
	"math"

	"gonum.org/v1/gonum/floats"
)

// Mode is what remains of the noise-free error after many steps: the top
// eigenvalue λ of T and its eigenvector.
type Mode struct {
	// Growth is ln λ, the long-run change of ln E‖η‖² per step.
	Growth float64
	// Shape is the share of E‖η‖² along each eigenvector of H, largest
	// eigenvalue first. It sums to 1.
	Shape []float64
}

// eigenpair is the top eigenvalue of T − 1 and its eigenvector A. The eigenvalue
// is divided by α, which keeps it in range however small α is.
type eigenpair struct {
	value float64
	// pull is ⟨A, L(A)⟩/⟨A, A⟩. The slope of λ in α is 2·value + pull.
	pull     float64
	diagonal func() []float64
}

// growth turns the value of an eigenpair into ln λ.
func (s step) growth(value float64) float64 {
	if s.logScale != 0 {
		return 2*s.logScale + math.Log(value)
	}
	return math.Log1p(max(s.rate*value, -1))
}

func (m *Model) dominant(alpha float64) (growth float64, top eigenpair, err error) {
	s, err := m.step(alpha)
	if err == nil {
		err = m.afford(passesPerMode)
	}
	if err != nil {
		return math.NaN(), top, err
	}
	top = m.inputs.dominant(s)
	return s.growth(top.value), top, nil
}

// Stationary returns the mode that dominates at rate alpha. It can fail with ErrTooCostly.
func (m *Model) Stationary(alpha float64) (Mode, error) {
	growth, top, err := m.dominant(alpha)
	if err != nil {
		return Mode{Growth: growth}, err
	}
	shape := top.diagonal()
	trace := total(shape)
	for i := range shape {
		shape[i] = max(0, shape[i]/trace)
	}
	return Mode{Growth: growth, Shape: shape}, nil
}

// Growth returns ln λ, the long-run change of the noise-free ln E‖η‖² per step,
// to full relative precision however small it is. It can fail with ErrTooCostly.
func (m *Model) Growth(alpha float64) (float64, error) {
	growth, _, err := m.dominant(alpha)
	return growth, err
}

// Floor is where label noise holds the error in the long run.
type Floor struct {
	// SqError is the limit of E‖η‖².
	SqError float64
	// Loss is the limit of the excess loss ½E[η'Hη].
	Loss float64
}

// NoiseFloor returns the limits at rate alpha. They are infinite from α_a on,
// and zero below it without noise. It can fail with ErrTooCostly.
func (m *Model) NoiseFloor(alpha float64) (Floor, error) {
	unknown := Floor{math.NaN(), math.NaN()}
	s, err := m.step(alpha)
	switch {
	case err != nil:
		return unknown, err
	case alpha >= m.Thresholds().Asymptotic:
		return Floor{math.Inf(1), math.Inf(1)}, nil
	case m.problem.Noise == 0:
		return Floor{}, nil
	case m.afford(2*passesPerEigenvalue) != nil:
		return unknown, ErrTooCostly
	}
	diagonal, noise := m.inputs.floor(s), m.problem.Noise
	return Floor{
		SqError: total(diagonal) * noise / m.top * noise,
		Loss:    floats.Dot(diagonal, m.spectrum) / 2 * noise * noise,
	}, nil
}

// secularRoot returns the t ≥ from at which a gain κ(t) falls to 1. The gain is
// the top eigenvalue of a fixed positive map divided by t + g for gaps g ≥ 0, so
// 1/κ is concave and Newton's method on it climbs to the root without passing
// it. gain returns κ, which may be too low while it is well above 1, and −κ'/κ.
func secularRoot(from float64, gain func(t float64) (kappa, decay float64)) float64 {
	t := from
	for range 200 {
		kappa, decay := gain(t)
		advance := (kappa - 1) / decay
		if !(advance > 0) {
			break
		}
		// Newton's error is the square of its last step.
		if t += advance; kappa-1 <= 2e-15 || advance <= 1e-9*t {
			break
		}
	}
	return t
}

// leastOffset is the distance from a pole of size s below which a search does
// not start, lest it divide by an underflow. A root that is nearer still is the
// pole itself, to all digits.
func leastOffset(s float64) float64 { return max(1e-100*s, 0x1p-1022) }

// onPole is an entry of the eigenvector of such a root.
func onPole(gap float64) float64 {
	if gap == 0 {
		return 1
	}
	return 0
}

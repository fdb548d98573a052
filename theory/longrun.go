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

// Stationary returns the mode that dominates at rate alpha. It can fail with ErrTooCostly.
func (m *Model) Stationary(alpha float64) (Mode, error) {
	s, err := m.step(alpha)
	if err != nil {
		return Mode{}, err
	}
	if m.inputs.solveCost() > m.Budget {
		return Mode{}, ErrTooCostly
	}
	change, shape := m.inputs.dominant(s)
	trace := total(shape)
	for i := range shape {
		shape[i] = max(0, shape[i]/trace)
	}
	return Mode{Growth: s.growth(change), Shape: shape}, nil
}

// Growth returns ln λ, the long-run change of the noise-free ln E‖η‖² per step,
// to full relative precision however small it is. It can fail with ErrTooCostly.
func (m *Model) Growth(alpha float64) (float64, error) {
	mode, err := m.Stationary(alpha)
	if err != nil {
		return math.NaN(), err
	}
	return mode.Growth, nil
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
	case m.inputs.solveCost() > m.Budget:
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
// it. gain returns κ and −κ'/κ, the first to within tolerance.
func secularRoot(from, tolerance float64, gain func(t float64) (kappa, decay float64)) float64 {
	t := from
	for range 200 {
		kappa, decay := gain(t)
		advance := (kappa - 1) / decay
		if !(advance > 0) {
			break
		}
		t += advance
		if kappa-1 <= tolerance {
			break
		}
	}
	return t
}

// aboveUnderflow keeps a first offset from a pole at u = αs large enough to
// divide by. What it adds is far below the last digit of the eigenvalue.
func aboveUnderflow(offset, u float64) float64 {
	return max(offset, 1e-100*u, math.SmallestNonzeroFloat64)
}

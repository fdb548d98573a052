// Package theory gives the exact second moments of linear SGD: the rates at
// which it diverges, its mean error at every step, and its noise floor.
//
// With error η = w − w*, H = E[xx'], batch size b and label noise σ, one step at
// rate α maps A = E[ηη'] to T(A) + α²σ²H/b, where
//
//	T(A) = A − α(HA + AH) + α² (E[(x'Ax) xx']/b + (1 − 1/b) HAH).
//
// T is symmetric and keeps A positive semidefinite. For Gaussian x the diagonal
// of A in the eigenbasis of H evolves by itself, so everything costs O(d). For
// the rows of a data set one application of T costs O(nd²).
//
// Inside the package H is divided by its largest eigenvalue and α multiplied by
// it, so the scale of a problem never matters.
package theory

import (
	"errors"
	"math"
	"sync"

	"github.com/mcsgd/mcsgd/problem"
	"github.com/mcsgd/mcsgd/usage"
)

// ErrTooCostly says that an answer about a data set needs more than the
// model's budget. It is returned before the work is done.
var ErrTooCostly = errors.New("the exact answer would take too long for a data set of this size")

// DefaultBudget is about half a second of work.
const DefaultBudget = 1e10

// Model answers questions about one problem. It is safe for concurrent use, and
// its answers do not depend on the number of cores or the order of the questions.
type Model struct {
	// Budget bounds the estimated multiply-adds of one answer about one rate
	// on a data set. Set it before the first question.
	Budget float64

	problem    *problem.Problem
	top        float64   // the largest eigenvalue of H
	spectrum   []float64 // the eigenvalues over top
	inputs     inputs
	thresholds func() Thresholds
}

// inputs is what depends on the distribution of x, for H of norm 1.
type inputs interface {
	monotone(batch float64) float64
	asymptotic(batch float64) float64
	// evolve follows the noise-free second moment from a start of trace 1.
	evolve(s step, from start, steps int) Path
	// dominant returns the top eigenvalue of T − 1 and the diagonal of its eigenvector.
	dominant(s step) (change float64, diagonal []float64)
	// floor returns the diagonal of the A with A = T(A) + α²H/b, for α < α_a.
	floor(s step) []float64
	// curveCost and solveCost estimate the multiply-adds of evolve, and of
	// dominant or floor, where those can be unreasonably many.
	curveCost(s step, steps int) float64
	solveCost() float64
}

// New prepares the theory of p, which must not change afterwards.
func New(p *problem.Problem) (*Model, error) {
	if err := validate(p); err != nil {
		return nil, err
	}
	m := &Model{Budget: DefaultBudget, problem: p, top: p.Spectrum[0], spectrum: make([]float64, p.Rank())}
	for i, s := range p.Spectrum {
		m.spectrum[i] = s / m.top
	}
	if p.Rows == nil {
		m.inputs = newGaussian(m.spectrum)
	} else {
		m.inputs = newData(p, m.spectrum)
	}
	m.thresholds = sync.OnceValue(func() Thresholds { return m.thresholdsAt(p.Batch) })
	return m, nil
}

func validate(p *problem.Problem) error {
	switch {
	case p.Rank() == 0:
		return errors.New("theory: the problem has no positive eigenvalue")
	case p.Batch < 1:
		return errors.New("theory: the batch size must be at least 1")
	case !(p.Noise >= 0) || math.IsInf(p.Noise, 0):
		return errors.New("theory: the noise must be finite and not negative")
	case p.Rows != nil && (len(p.Rows) == 0 || len(p.Rows)%p.Rank() != 0):
		return errors.New("theory: every row must be as long as the spectrum")
	}
	previous := math.MaxFloat64
	for _, s := range p.Spectrum {
		if !(s > 0 && s <= previous) {
			return errors.New("theory: the eigenvalues must be finite and positive, largest first")
		}
		previous = s
	}
	return nil
}

// Thresholds are the rates at which SGD changes its behaviour, with
// Monotone ≤ Asymptotic ≤ GD. None depends on the labels.
type Thresholds struct {
	// GD is α_gd = 2/‖H‖, below which full gradient descent converges.
	GD float64
	// Monotone is α_m, below which E‖η‖² falls at every step, from every start.
	Monotone float64
	// Asymptotic is α_a, below which E‖η‖² tends to zero, or with noise stays bounded.
	Asymptotic float64
}

// Thresholds returns the thresholds at the problem's batch size.
func (m *Model) Thresholds() Thresholds { return m.thresholds() }

func (m *Model) thresholdsAt(batch int) Thresholds {
	// Where two thresholds coincide, rounding must not swap them.
	asymptotic := min(2, m.inputs.asymptotic(float64(batch)))
	monotone := min(asymptotic, m.inputs.monotone(float64(batch)))
	return Thresholds{GD: 2 / m.top, Monotone: monotone / m.top, Asymptotic: asymptotic / m.top}
}

// step is one step of SGD for H of norm 1. A rate so large that its square
// could overflow is divided out: the step is then η⁺ = e^logScale (one − rate·xx') η.
type step struct {
	rate, batch   float64
	one, logScale float64
}

func (m *Model) step(alpha float64) (step, error) {
	if !(alpha > 0) || math.IsInf(alpha, 0) {
		return step{}, usage.Errorf("the rate %g is not a positive number; give --alpha one such as 0.1", alpha)
	}
	s := step{rate: alpha * m.top, batch: float64(m.problem.Batch), one: 1}
	if s.rate > 1e50 {
		s.rate, s.one, s.logScale = 1, 1/s.rate, math.Log(alpha)+math.Log(m.top)
	}
	return s, nil
}

// growth turns an eigenvalue of T − 1 into the log of the eigenvalue of T.
func (s step) growth(change float64) float64 {
	if s.logScale != 0 {
		return 2*s.logScale + math.Log(change)
	}
	return math.Log1p(max(change, -1))
}

// sum adds with Kahan's compensation, as a million terms would lose digits.
type sum struct{ value, lost float64 }

func (s *sum) add(term float64) {
	term -= s.lost
	next := s.value + term
	s.value, s.lost = next, (next-s.value)-term
}

func total(terms []float64) float64 {
	var s sum
	for _, term := range terms {
		s.add(term)
	}
	return s.value
}

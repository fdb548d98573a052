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

// ErrTooCostly says that an answer needs more than the model's
// budget. It is returned before the work is done.
var ErrTooCostly = errors.New("the exact answer would take too long for a problem of this size")

// DefaultBudget is about half a second of work.
const DefaultBudget = 1e10

// Model answers questions about one problem. It is safe for concurrent use, and
// its answers do not depend on the number of cores or the order of the questions.
type Model struct {
	// Budget bounds the estimated multiply-adds of any one answer but
	// Thresholds. Set it before the first question.
	Budget float64

	problem    *problem.Problem
	top        float64   // the largest eigenvalue of H
	spectrum   []float64 // the eigenvalues over top
	inputs     inputs
	thresholds func() Thresholds
}

// inputs is what depends on the distribution of x, for H of norm 1. Below,
// F(A) = E[(x'Ax) xx'], Q(A) = F(A)/b + (1 − 1/b) HAH and L(A) = HA + AH, so
// that T = 1 − αL + α²Q.
type inputs interface {
	monotone(batch float64) float64
	asymptotic(batch float64) float64
	// halfwayBatch returns the real b at which α_a = 1.
	halfwayBatch() float64
	// normRatios returns ‖P^k(I)‖/‖P^(k−1)(I)‖ for P = L⁻¹Q and k = 1, …, count.
	normRatios(batch float64, count int) []float64
	// fourthNorm returns E‖x‖⁴.
	fourthNorm() float64
	// spread returns the covariance of xx', packed, for a small dimension.
	spread() []float64
	// evolve follows the noise-free second moment, scaled to start at trace 1.
	evolve(s step, from start, steps int) Path
	dominant(s step) eigenpair
	// floor returns the diagonal of the A with A = T(A) + α²H/b, for α < α_a.
	floor(s step) []float64
	// curveCost estimates the multiply-adds of evolve, and passCost those of
	// one application of F, where they can be unreasonably many.
	curveCost(s step, steps int) float64
	passCost() float64
}

// The applications of F that an answer typically takes.
const (
	passesPerEigenvalue = 12
	passesPerMode       = 50
)

// afford returns ErrTooCostly if the budget does not cover that many applications of F.
func (m *Model) afford(passes int) error {
	if float64(passes)*m.inputs.passCost() > m.Budget {
		return ErrTooCostly
	}
	return nil
}

// New prepares the theory of p, which must not change afterwards.
func New(p *problem.Problem) (*Model, error) {
	if err := p.Validate(); err != nil {
		return nil, err
	}
	m := &Model{Budget: DefaultBudget, problem: p, top: p.Spectrum[0], spectrum: make([]float64, p.Rank())}
	for i, s := range p.Spectrum {
		m.spectrum[i] = max(s/m.top, problem.MinEigenvalue)
	}
	if p.Rows == nil {
		m.inputs = newGaussian(m.spectrum)
	} else {
		m.inputs = newData(p, m.spectrum)
	}
	m.thresholds = sync.OnceValue(func() Thresholds { return m.thresholdsAt(p.Batch) })
	return m, nil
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

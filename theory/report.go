package theory

import (
	"cmp"
	"errors"
	"slices"

	"github.com/mcsgd/mcsgd/problem"
	"github.com/mcsgd/mcsgd/usage"
)

// The limits of a Request, which bound the memory of its Report.
const (
	// MaxCurvePoints bounds rates × steps.
	MaxCurvePoints = 10_000_000
	// MaxShapePoints bounds rates × rank.
	MaxShapePoints = 64_000_000
	// MaxBatches bounds the number of batch sizes.
	MaxBatches = 256
)

// askedFor multiplies the budget of the answers that a Request names.
const askedFor = 100

// Request chooses the contents of a Report.
type Request struct {
	// Rates each get a curve, a stationary mode and a noise floor.
	Rates []float64 `json:"rates"`
	// Flank stands in for empty Rates with one just below α_a and one just above.
	Flank bool         `json:"flank"`
	Init  problem.Init `json:"init"`
	Steps int          `json:"steps"`
	// Bounds is the number of k-step bounds.
	Bounds int `json:"bounds"`
	// Batches lists batch sizes. Empty means the problem's own, and the powers
	// of two up to where α_a has levelled off.
	Batches []int `json:"batches"`
	// Operator adds T to each rate.
	Operator bool `json:"operator"`
}

// Report holds all that the theory says about a problem. An answer that was too
// costly is NaN, nil or 0, and is named in Skipped.
type Report struct {
	Problem            *problem.Problem
	Request            Request
	Thresholds         Thresholds
	Bounds             []float64
	ExpectedSmoothness float64
	BestFirstStep      Optimum
	FastestDecay       Optimum
	CriticalBatch      int
	Batches            []BatchThresholds
	Rates              []RateReport
	Skipped            []string
}

// BatchThresholds are the thresholds at one batch size.
type BatchThresholds struct {
	Batch int
	Thresholds
}

// RateReport holds the answers about one rate.
type RateReport struct {
	Alpha    float64
	Curve    Curve
	Mode     Mode
	Floor    Floor
	Operator Operator
}

// flankingRates are close enough to α_a to show how abruptly the stationary shape flips.
func (m *Model) flankingRates() []float64 {
	return []float64{0.99 * m.Thresholds().Asymptotic, 1.01 * m.Thresholds().Asymptotic}
}

func (r Request) check(rank int) error {
	rates := len(r.Rates)
	if rates == 0 && r.Flank {
		rates = 2
	}
	switch {
	case r.Steps > MaxCurvePoints/max(1, rates):
		return usage.Errorf("--steps %d is too many: give at most %d, as rates × steps may reach %d", r.Steps, MaxCurvePoints/max(1, rates), MaxCurvePoints)
	case rates > MaxShapePoints/rank:
		return usage.Errorf("%d rates are too many in %d dimensions: give --alpha or --alpha-grid at most %d", rates, rank, MaxShapePoints/rank)
	case len(r.Batches) > MaxBatches:
		return usage.Errorf("--batches lists %d sizes: give at most %d", len(r.Batches), MaxBatches)
	case r.Operator:
		return checkOperatorRank(rank)
	}
	return nil
}

// Report answers a request. Its rates and batch sizes get 100 times the model's
// budget each, so that only what nobody asked for is readily skipped.
func (m *Model) Report(request Request) (*Report, error) {
	if err := request.check(len(m.spectrum)); err != nil {
		return nil, err
	}
	r := &Report{Problem: m.problem, Request: request}
	patient := *m
	patient.Budget *= askedFor

	var failure, err error
	note := func(what string, err error) {
		switch {
		case !errors.Is(err, ErrTooCostly):
			failure = cmp.Or(failure, err)
		case !slices.Contains(r.Skipped, what):
			r.Skipped = append(r.Skipped, what)
		}
	}
	r.Bounds, err = m.Bounds(request.Bounds)
	if note("the k-step bounds", err); failure != nil {
		return nil, failure
	}
	r.Thresholds, r.ExpectedSmoothness, r.BestFirstStep = m.Thresholds(), m.ExpectedSmoothness(), m.BestFirstStep()
	r.FastestDecay, err = m.FastestDecay()
	note("the fastest decay", err)

	batches, byBatch := request.Batches, &patient
	if len(batches) == 0 {
		byBatch = m
	}
	r.CriticalBatch, err = byBatch.CriticalBatch()
	note("the critical batch size", err)
	if len(batches) == 0 {
		batches, err = m.usualBatches(r.CriticalBatch)
		note("other batch sizes", err)
	}
	for _, batch := range batches {
		thresholds, err := byBatch.ThresholdsAt(batch)
		note("other batch sizes", err)
		r.Batches = append(r.Batches, BatchThresholds{batch, thresholds})
	}

	rates := request.Rates
	if len(rates) == 0 && request.Flank {
		rates = m.flankingRates()
	}
	for _, alpha := range rates {
		r.Rates = append(r.Rates, patient.rateReport(alpha, request, note))
	}
	if failure != nil {
		return nil, failure
	}
	return r, nil
}

// usualBatches returns the problem's batch size and the powers of two up to the
// first that reaches eight times the critical one.
func (m *Model) usualBatches(critical int) ([]int, error) {
	batches := []int{m.problem.Batch}
	for batch := 1; batch < 16*max(1, critical) && batch <= problem.MaxBatch; batch *= 2 {
		batches = append(batches, batch)
	}
	if err := m.afford(len(batches) * passesPerEigenvalue); err != nil {
		return nil, err
	}
	slices.Sort(batches)
	return slices.Compact(batches), nil
}

func (m *Model) rateReport(alpha float64, request Request, note func(string, error)) RateReport {
	r := RateReport{Alpha: alpha}
	var err error
	r.Curve, err = m.Curve(alpha, request.Init, request.Steps)
	note("curves", err)
	r.Mode, err = m.Stationary(alpha)
	note("long-run growth and shapes", err)
	r.Floor, err = m.NoiseFloor(alpha)
	note("noise floors", err)
	if request.Operator {
		r.Operator, err = m.Operator(alpha)
		note("operators", err)
	}
	return r
}

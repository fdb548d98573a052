package experiment

import (
	"cmp"
	"math"
	"slices"

	"github.com/mcsgd/mcsgd/internal/numeric"
	"github.com/mcsgd/mcsgd/linear"
	"github.com/mcsgd/mcsgd/problem"
)

// This file reads time scales off the inputs. They size the run; the measured
// threshold and its interval come from the trials alone.

// settlingSteps is how long a run must be for a mode that grows at rate alpha to
// stand out from the rest.
func settlingSteps(p *problem.Problem, alpha float64) float64 {
	steps := 0.0
	if p.Rank() > 1 { // a large batch mixes nearly equal top eigenvalues slowly
		steps = 8 / (4*(1-p.Spectrum[1]/p.Spectrum[0]) + 8/float64(p.Batch))
	}
	if p.Rows == nil {
		return steps
	}
	// Rows slower than the run must not hold enough load to cause divergence.
	const harmlessLoad = 0.3
	var risks []linear.RowRisk
	for _, risk := range linear.RowRisks(p, alpha) {
		risks = append(risks, risk)
	}
	slices.SortFunc(risks, func(a, b linear.RowRisk) int { return cmp.Compare(b.TimeScale, a.TimeScale) })
	load := 0.0
	for _, risk := range risks {
		if load += risk.Load; load > harmlessLoad {
			// The other directions must fall by 100 times their number before the window opens.
			return max(steps, 2*math.Log(100*float64(p.Rank()))*risk.TimeScale)
		}
	}
	return steps
}

// leak is about how fast, per step, the coordinates that are still thawing in the
// middle of a window move the loss. The interval must allow for that.
func leak(p *problem.Problem, alpha float64, steps int) float64 {
	var thawing, thawed float64
	for _, s := range p.Spectrum {
		frozen := math.Exp(-alpha * s * float64(steps))
		thawing += 2 * alpha * s * frozen
		thawed += 1 - frozen
	}
	coupling := float64(p.Batch + 1)
	return thawing * coupling / ((thawed + coupling) * (thawed + coupling))
}

// surelyStable is a rate below which no input can lengthen any error, or 0.
func surelyStable(p *problem.Problem) float64 {
	if p.Rows == nil {
		return 0
	}
	return 2 / (linear.LongestRow(p) * p.Spectrum[0])
}

// roundedUp is a count of at least value with two significant digits.
func roundedUp(value float64) int {
	unit := math.Pow10(max(int(math.Log10(max(value, 1)))-1, 0))
	return int(min(math.Ceil(value/unit)*unit, 1e17))
}

func multipleOf(unit int, atLeast float64) int {
	return max(int(math.Ceil(atLeast/float64(unit))), 1) * unit
}

// GridAround returns about nine round rates, spread by some 6% to each side of alpha.
func GridAround(alpha float64) []float64 {
	power := math.Pow10(int(math.Floor(math.Log10(alpha / 80))))
	step := power
	for _, factor := range []float64{2, 5, 10} {
		if step < alpha/100 {
			step = power * factor
		}
	}
	rates := make([]float64, 9)
	for i := range rates {
		rates[i] = numeric.Round((math.Round(alpha/step)+float64(i-4))*step, 6)
	}
	return rates
}

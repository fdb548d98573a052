package linear

import (
	"iter"
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/mcsgd/mcsgd/problem"
)

// This file chooses how a population is weighed and how its inputs are tilted.
// Every choice here is unbiased; a poor one only costs variance.

// horizon is how many steps ahead the resampling looks. Much more lets slow mass
// crowd out the trials whose fast coordinates carry the changes: at 320 steps the
// threshold of a steep spectrum has seven times the variance.
const horizon = 28

// formWeights returns the w of the form Σ w_i η_i² by which trials are resampled,
// for relative eigenvalues and rate. A coordinate counts as far as it moves within
// the horizon: weighing the frozen ones would hide the rest. One that is near
// the edge of gradient descent's own stability lingers, and counts more.
func formWeights(spectrum []float64, alpha float64) []float64 {
	frozenBelow := min(1/(alpha*horizon), 1)
	lingering := func(s float64) float64 { return 1 / max(1-alpha*s/2, 0.05) }
	weights := make([]float64, len(spectrum))
	for i, s := range spectrum {
		weights[i] = s / (s + frozenBelow) * lingering(s) / lingering(1)
	}
	return weights
}

// ActiveDim is about how many coordinates of p the resampling weighs at rate alpha.
func ActiveDim(p *problem.Problem, alpha float64) float64 {
	top := p.Spectrum[0]
	return floats.Sum(formWeights(floats.ScaleTo(make([]float64, p.Rank()), 1/top, p.Spectrum), alpha*top))
}

// gaussianTilt returns the θ of a density proportional to the true one times
// exp(θ‖x‖²/2). It is the slope of a step's growth against ‖x‖², for an error spread
// evenly over the active coordinates, so that the likelihood weight cancels much of
// that growth. It stays clear of 1, where the density ceases to exist.
func gaussianTilt(spectrum []float64, activeDim, alpha float64, batch int) float64 {
	const boost = 1.2 // overshooting thins the tails, which repays itself
	var trace, squares, cubes float64
	for _, s := range spectrum {
		if trace += s; s > 1e-50 {
			squares, cubes = squares+s*s, cubes+s*s*s
		}
	}
	b := float64(batch)
	step, limit := alpha/b, 0.68/(1+(b-1)/20)
	slope := 2 * step * (step*(trace+(b+1)*cubes/squares) - 1)
	size := activeDim + max(alpha*(step*(trace*trace+(b+1)*squares)-2*trace), 0)
	return limit * math.Tanh(boost*2*max(slope, 0)/size/limit)
}

// RowRisk tells, for one row of a data set at some rate, how it can drive divergence.
type RowRisk struct {
	// Amplification is the rise of ‖η‖² when the row meets an error along itself.
	Amplification float64
	// Load is about 1 for a row that makes the mean diverge by itself.
	Load float64
	// TimeScale is the number of steps in which the error along it moves.
	TimeScale float64
}

// RowRisks yields the rows of p that can lengthen an error at rate alpha, with their risks.
func RowRisks(p *problem.Problem, alpha float64) iter.Seq2[int, RowRisk] {
	top, rows := p.Spectrum[0], p.RowCount()
	inverseRoots := make([]float64, p.Rank())
	for i, s := range p.Spectrum {
		inverseRoots[i] = 1 / math.Sqrt(s/top) / top
	}
	step := alpha * top / float64(p.Batch)
	return func(yield func(int, RowRisk) bool) {
		for j := range rows {
			row := p.Row(j)
			length := floats.Dot(row, row) / top
			if step*length <= 2 {
				continue
			}
			reach := 0.0 // ‖x‖² over the root of the curvature along x
			for i, x := range row {
				reach += x * x * inverseRoots[i]
			}
			if !yield(j, RowRisk{
				Amplification: step * length * (step*length - 2),
				Load:          step * reach * reach / float64(2*rows),
				TimeScale:     reach * reach / (length * length * alpha * top),
			}) {
				return
			}
		}
	}
}

// rowTilt returns how much more often to draw each row: its expected growth of
// the trials that carry the mean, which lie along the rows of high load. Two thirds
// of the draws stay uniform, as lower rates that share them need the ordinary rows.
func rowTilt(p *problem.Problem, activeDim, alpha float64) []float64 {
	const mostExtra = 0.5
	weights := make([]float64, p.RowCount())
	for j, risk := range RowRisks(p, alpha) {
		weights[j] = risk.Amplification * min(max(1/activeDim, risk.Load), 1)
	}
	floats.Scale(min(mostExtra*float64(len(weights))/floats.Sum(weights), 1), weights)
	floats.AddConst(1, weights)
	return weights
}

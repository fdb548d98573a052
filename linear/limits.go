package linear

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/mcsgd/mcsgd/kernel"
	"github.com/mcsgd/mcsgd/problem"
	"github.com/mcsgd/mcsgd/usage"
)

// numberRange says how much of a float type's range a simulation may use.
type numberRange struct {
	// leastEigenvalue is the floor under the relative eigenvalues. It keeps
	// products of inputs clear of the slow subnormal numbers.
	leastEigenvalue float64
	// η is rescaled when ‖η‖² leaves the range from leastLevel to mostLevel, and
	// one interval may add intervalBits doublings to it.
	leastLevel, mostLevel float64
	intervalBits          float64
	// collapsingSteps is the longest interval over which a fast fall cannot underflow.
	collapsingSteps int
	// cancellation is how far summed changes of ‖η‖² may exceed it before it
	// is taken from the vector again.
	cancellation float64
	// leastRate and noise bound α·‖H‖ from below and σ/√‖H‖ on both sides.
	leastRate, noise float64
	// mostBatch keeps a gradient's small terms from being lost in its sum.
	mostBatch int
}

func (p Precision) numberRange() numberRange {
	if p == F32 {
		return numberRange{
			leastEigenvalue: 0x1p-80,
			leastLevel:      0x1p-48, mostLevel: 0x1p16, intervalBits: 100, collapsingSteps: 4,
			cancellation: 1e3, leastRate: 1e-6, noise: 1e6, mostBatch: 1 << 14,
		}
	}
	return numberRange{
		leastEigenvalue: 1e-200,
		leastLevel:      0x1p-200, mostLevel: 0x1p60, intervalBits: 240, collapsingSteps: 16,
		cancellation: 1e6, leastRate: 1e-30, noise: 1e30, mostBatch: problem.MaxBatch,
	}
}

// longInput is a squared length, relative to ‖H‖, that a run of inputs does not keep up.
func longInput(p *problem.Problem) float64 {
	if p.Rows == nil {
		return floats.Sum(p.Spectrum)/p.Spectrum[0] + 6
	}
	return LongestRow(p)
}

// LongestRow returns the largest ‖x‖²/‖H‖ among the rows of a data set.
func LongestRow(p *problem.Problem) (longest float64) {
	for row := range slices.Chunk(p.Rows, p.Rank()) {
		longest = max(longest, floats.Dot(row, row))
	}
	return longest / p.Spectrum[0]
}

// hasStrayed reports whether an error of this squared length must be rescaled.
func (r numberRange) hasStrayed(level float64) bool {
	return level > r.mostLevel || level > 0 && level < r.leastLevel
}

// safeSteps is how many steps at a relative rate cannot overflow.
func (r numberRange) safeSteps(alpha, longInput float64) int {
	bitsPerStep := 2 * math.Log2(max(alpha*longInput-1, 1.5))
	return int(r.intervalBits / bitsPerStep)
}

// Check refuses rates, in rising order, and a problem that the precision cannot
// simulate faithfully.
func Check(p *problem.Problem, rates []float64, precision Precision) error {
	r, top := precision.numberRange(), p.Spectrum[0]
	orF64 := ""
	if precision == F32 {
		orF64 = ", or use --precision f64"
	}
	if long := longInput(p); r.safeSteps(rates[len(rates)-1]*top, long) < kernel.TileRows {
		return usage.Errorf("--alpha %g overflows within a few steps: keep the rates below %.1g%s",
			rates[len(rates)-1], math.Exp2(r.intervalBits/2/kernel.TileRows)/long/top/2, orF64)
	}
	if rates[0]*top < r.leastRate {
		return usage.Errorf("--alpha %g is lost in rounding: keep the rates above %.1g%s", rates[0], 2*r.leastRate/top, orF64)
	}
	if noise := p.Noise / math.Sqrt(top); noise > r.noise || noise > 0 && noise < 1/r.noise {
		return usage.Errorf("--noise %g is out of range: keep it within a factor of %g of the inputs' scale %.3g%s", p.Noise, r.noise, math.Sqrt(top), orF64)
	}
	if p.Batch > r.mostBatch {
		return usage.Errorf("--batch %d is too long a sum for --precision %s: keep it at most %d%s", p.Batch, precision, r.mostBatch, orF64)
	}
	// Floored eigenvalues stay invisible for as long as others that never settle lie above them.
	const neverSettles = 1e-12
	floored := slices.IndexFunc(p.Spectrum, func(s float64) bool { return s < r.leastEigenvalue*top })
	if floored > 0 && p.Spectrum[floored-1] > neverSettles*top {
		return usage.Errorf("--spectrum jumps to below %.0e of its largest eigenvalue, which --precision %s cannot follow: set such eigenvalues to 0%s",
			r.leastEigenvalue, precision, orF64)
	}
	return nil
}

// overflowError reports what Check's margins should have ruled out.
func overflowError(rate float64, precision Precision) error {
	return usage.Errorf("--alpha %g overflowed --precision %s: use f64, or a smaller rate", rate, precision)
}

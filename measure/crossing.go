package measure

import "math"

// Crossing is the rate at which a growth passes zero.
type Crossing struct {
	Estimate
	// Bracketed is false when the zero lies well outside the probed rates. Value is
	// then a guess at it, and the other fields mean nothing.
	Bracketed bool
	// Bias bounds the error from a window of finite length and from interpolation.
	// It is itself measured, with the standard error BiasSE.
	Bias, BiasSE float64
	// Curvature is the most that interpolation could add to Bias between these
	// probes, wherever the zero lay.
	Curvature float64
	// Sensitivity is how much faster the loss grows per step, per relative rise of the rate.
	Sensitivity float64
	// Effective is the number of groups that carry the estimate, and Trials of
	// independent trials.
	Effective, Trials float64
	// SteadySE estimates SE again from the thirds of the window, with three times
	// the degrees of freedom, for planning.
	SteadySE float64
}

// HalfWidth is that of the interval around Value with the given confidence.
func (c Crossing) HalfWidth(confidence float64) float64 {
	return studentT((1-confidence)/2, c.Effective)*c.SE + c.Bias
}

// parabola passes through values at −1, 0 and 1.
type parabola struct{ value, slope, bend float64 }

// throughProbes fits a statistic of the probes: the first at −1, the last at 1,
// and the mean of the rest at 0.
func throughProbes(probes int, statistic func(probe int) float64) parabola {
	low, high, middle := statistic(0), statistic(probes-1), 0.0
	for probe := 1; probe < probes-1; probe++ {
		middle += statistic(probe) / float64(probes-2)
	}
	return parabola{middle, (high - low) / 2, (high+low)/2 - middle}
}

func (p parabola) at(t float64) float64 { return p.value + t*(p.slope+t*p.bend) }

// root is the rising zero, or the straight line's where there is none.
func (p parabola) root() float64 {
	discriminant := p.slope*p.slope - 4*p.bend*p.value
	if discriminant < 0 {
		return -p.value / p.slope
	}
	return -2 * p.value / (p.slope + math.Sqrt(discriminant))
}

// isBracketed allows a zero slightly outside the probes.
func (p parabola) isBracketed() bool { return p.slope > 0 && math.Abs(p.root()) <= 1.25 }

// interpolationError is twice the size at t of a cubic term that is to the bend as
// the bend is to the slope, which covers a logarithm's or a ratio's.
func (p parabola) interpolationError(t float64) float64 {
	return min(2*p.bend*p.bend/(p.slope*p.slope), 1) * math.Abs(t*(1-t*t))
}

// balance is a stretch of the window as two sums.
type balance struct{ change, descent sums }

func (s Series) balance(from, to int) balance {
	b := balance{newSums(s.groups), newSums(s.groups)}
	for _, bin := range s.bins[from:to] {
		b.change.add(bin.change)
		b.descent.add(bin.descent)
	}
	return b
}

// value is the change of the error over its first-order fall. It has the sign of
// the growth, but is nearly linear in the rate, and about α/α_a − 1.
func (b balance) value(p pick) float64 { return ratio(b.change, b.descent, p) / 2 }

// FindCrossing measures where E‖η‖² neither grows nor falls over the window. The
// sample has 16 records and a last, and its rates are low, one or more copies of
// the midpoint, and high.
//
// At the true threshold every moment settles, so a loss that still moves at the
// measured one shows how far the window is from the long run. For Gaussian inputs
// the crossing is then off by at most about half the loss's growth per step, as a
// fraction; Bias allows twice that. For others, Bias allows one and a half times the
// distance to the rate at which the loss stands still. It also allows for whatever
// drift between the window's ends exceeds their noise.
func (s Sample) FindCrossing(low, high float64, gaussian bool) Crossing {
	probes, groups := make([]Series, s.Groups[0].Rates), len(s.Groups)
	middle, reach := (low+high)/2, (high-low)/2
	c := Crossing{Trials: math.Inf(1)}
	for i := range probes {
		probes[i] = s.Scan(i)
		c.Effective += probes[i].balance(0, windowBins).descent.effectiveGroups() / float64(len(probes))
		c.Trials = min(c.Trials, probes[i].leastTrials)
	}
	over := func(from, to int) func(pick) parabola {
		balances := make([]balance, len(probes))
		for i, probe := range probes {
			balances[i] = probe.balance(from, to)
		}
		return func(p pick) parabola {
			return throughProbes(len(probes), func(i int) float64 { return balances[i].value(p) })
		}
	}
	whole := over(0, windowBins)
	fit := whole(all)
	if c.Bracketed = fit.isBracketed(); !c.Bracketed {
		c.Value = guessBeyond(fit, low, high)
		return c
	}
	c.Estimate = jackknife(groups, func(p pick) float64 { return middle + reach*whole(p).root() })
	root := fit.root()
	perBalance := reach / (fit.slope + 2*root*fit.bend)

	lossGrowth := func(p pick) parabola {
		return throughProbes(len(probes), func(i int) float64 {
			bins := probes[i].bins
			return logRatio(bins[windowBins-1].descent, bins[0].descent, p) / float64((windowBins-1)*s.Stride)
		})
	}
	losses := lossGrowth(all)
	c.Sensitivity = (losses.slope + losses.bend) * middle / reach // above, since below the slow directions take over
	lag, driftNoise := middle, 3.0
	if !gaussian { // the loss may then move just as the error does, and only the drift tells
		lag, driftNoise = max(lag, 1.5*reach/math.Abs(losses.slope)), 1
	}
	unsettled := jackknife(groups, func(p pick) float64 { return lag * lossGrowth(p).at(whole(p).root()) })

	thirds := [3]func(pick) parabola{over(0, 4), over(4, 8), over(8, 12)}
	drift := jackknife(groups, func(p pick) float64 { return perBalance * (thirds[2](p).at(root) - thirds[0](p).at(root)) })
	for _, third := range thirds {
		c.SteadySE = math.Hypot(c.SteadySE, jackknife(groups, func(p pick) float64 { return perBalance * third(p).at(root) }).SE/3)
	}
	c.Bias = math.Abs(unsettled.Value) + max(math.Abs(drift.Value)-driftNoise*drift.SE, 0) + reach*fit.interpolationError(root) + resolution*middle
	if !gaussian {
		unsettled.SE = math.Hypot(unsettled.SE, drift.SE/2)
	}
	c.BiasSE, c.Curvature = unsettled.SE, reach*fit.interpolationError(0.5)
	return c
}

// guessBeyond steps from the nearer end as if the balance were α/α_a − 1.
func guessBeyond(fit parabola, low, high float64) float64 {
	const furthest = 4
	switch below, above := fit.at(-1), fit.at(1); {
	case below > 0 && above > 0:
		return low / (1 + below)
	case below < 0 && above < 0:
		return high / max(1+above, 1.0/furthest)
	case math.IsNaN(below + above): // the errors vanished
		return high * math.Sqrt2
	default:
		return (low + high) / 2
	}
}

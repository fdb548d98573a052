package measure

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/mcsgd/mcsgd/tally"
)

// Levels is what a sample of levels says about one rate.
type Levels struct {
	// Curve's LogDescent is the log of the mean excess loss.
	Curve
	// Growth's Sign is decided only if the mean still moves that way at the window's
	// end, so a mean that levels off is Undecided.
	Growth Growth
	// LateMean is E‖η‖² averaged over the window after its first record.
	LateMean Estimate
}

// Sampling is how the trials of a sample of levels came about.
type Sampling struct {
	// Independent trials were never resampled, and an Exact one has no randomness.
	Independent, Exact bool
	// Unseen is a growth per step that the trials are too few to notice.
	Unseen float64
}

// course is one rate of a sample of levels.
type course struct {
	Sample
	Sampling
	rate      int
	effective float64 // groups, at the last record
	steady    bool
}

// stretch is a channel summed over the records from first to last.
type stretch struct {
	sums
	// logs holds each group's own log, which survives beside a far larger group.
	logs []float64
}

func (c course) stretch(channel, first, last int) stretch {
	s := stretch{newSums(len(c.Groups)), make([]float64, len(c.Groups))}
	exponents := make([]int, len(c.Groups))
	for g, group := range c.Groups {
		exponents[g] = tally.Empty
		for record := first; record <= last; record++ {
			values, exponent := group.At(record, c.rate)
			exponents[g] = tally.Accumulate(s.groups[g:], exponents[g], values[channel:channel+1], exponent)
		}
	}
	s.exponent = slices.Max(exponents)
	for g, exponent := range exponents {
		s.logs[g] = math.Log(s.groups[g]) + float64(exponent)*math.Ln2
		s.groups[g] *= tally.Shrink(exponent - s.exponent)
		s.total += s.groups[g]
	}
	return s
}

// Levels reads one rate of a sample of levels.
func (s Sample) Levels(rate int, how Sampling) Levels {
	c := course{Sample: s, Sampling: how, rate: rate}
	from, to := s.Window()
	trials, shares := float64(s.Trials()), make([]float64, len(s.Groups))
	for g, group := range s.Groups {
		shares[g] = float64(group.Blocks*s.Population) / trials
	}
	variance := func(level stretch) float64 {
		if how.Exact || level.total == 0 {
			return 0
		}
		return level.relativeVariance(shares)
	}
	var l Levels
	for record := 0; record <= to; record++ {
		level := c.stretch(tally.SqError, record, record)
		spread := variance(level)
		l.LogMean = append(l.LogMean, level.log(all)-math.Log(trials))
		l.LogDescent = append(l.LogDescent, c.stretch(tally.ExcessLoss, record, record).log(all)-math.Log(trials))
		l.RelativeSE = append(l.RelativeSE, math.Sqrt(spread))
		l.EffectiveTrials = append(l.EffectiveTrials, min(max(1/(min(spread, 1)+1/trials), 1), trials))
		c.effective = level.effectiveGroups()
	}
	late := c.stretch(tally.SqError, from+1, to)
	mean := math.Exp(late.log(all)) / (trials * float64(to-from))
	l.LateMean = Estimate{mean, mean * math.Sqrt(variance(late))}
	c.steady = how.Exact || c.effective >= EnoughGroups && (!how.Independent || slices.Min(l.EffectiveTrials[from:]) >= enoughTrials)
	l.Growth = c.growth(l.LogMean[to] - l.LogMean[0])
	return l
}

// rise is the change of a log from one stretch to another, and bounds on it, which
// are NaN where unknown.
type rise struct {
	Estimate
	low, high float64
}

// rise bounds a mean that rests on few groups as signOfEachGroup does. Independent
// trials then give only the lower bound, since all of them can miss the rare runs.
func (c course) rise(from, to stretch) rise {
	const rounding = 1e-9
	r := rise{jackknife(len(c.Groups), func(p pick) float64 { return logRatio(to.sums, from.sums, p) }), math.NaN(), math.NaN()}
	groups := float64(len(c.Groups))
	switch {
	case c.Exact:
		r.SE, r.low, r.high = 0, r.Value-rounding, r.Value+rounding
	case c.steady:
		margin := studentT(verdictTail, c.effective)*r.SE + rounding
		r.low, r.high = r.Value-margin, r.Value+margin
	case groups >= fewestGroups:
		rises := make([]float64, len(c.Groups))
		for g := range rises {
			rises[g] = to.logs[g] - from.logs[g]
		}
		mean, deviation := stat.MeanStdDev(rises, nil)
		margin := studentT(verdictTail, groups)*stat.StdErr(deviation, groups) + rounding
		if !(r.SE >= stat.StdErr(deviation, groups)) || c.effective < 2 {
			r.SE = deviation
		}
		if r.low = mean - margin; !c.Independent {
			r.high = mean + margin + 2*deviation*deviation
		}
	}
	return r
}

// growth measures the window, given the rise of the log since the start.
func (c course) growth(sinceStart float64) Growth {
	from, to := c.Window()
	steps, third := float64((to-from)*c.Stride), (to-from)/3
	if math.IsInf(sinceStart, -1) { // every error is exactly zero
		if c.Exact || !c.Independent && len(c.Groups) >= fewestGroups && c.Unseen == 0 {
			return Growth{Estimate: Estimate{sinceStart, math.NaN()}, Sign: Converges, Steady: true}
		}
		return Growth{Estimate: Estimate{sinceStart, math.NaN()}, Sign: Undecided}
	}
	whole := c.rise(c.stretch(tally.SqError, from, from), c.stretch(tally.SqError, to, to))
	g := Growth{Estimate: Estimate{whole.Value / steps, whole.SE / steps}, Sign: Undecided, Steady: c.steady}
	if third == 0 {
		return g
	}
	// intoThird is the rise from the third before it into third 1 or 2 of the window.
	intoThird := func(channel, i int) rise {
		last := to - (2-i)*third
		return c.rise(c.stretch(channel, last-2*third+1, last-third), c.stretch(channel, last-third+1, last))
	}
	early, late, lateLoss := intoThird(tally.SqError, 1), intoThird(tally.SqError, 2), intoThird(tally.ExcessLoss, 2)
	const slowing = 3 // how much a mean may slow down without seeming to level off
	// The noise in a method's first table can lift its mean for long, but only like a
	// power of the step, and the square gains a factor of 16 over the window.
	outgrowsStart := c.Exact || sinceStart > 0 && whole.Value > math.Log(16)
	switch {
	case whole.high+c.Unseen*steps < 0 && late.high < 0 && late.Value < early.Value/slowing && early.Value < 0 &&
		!(lateLoss.low > 0) && c.movesOneWay(-1):
		g.Sign = Converges
	case outgrowsStart && whole.low > 0 && late.low > 0 && late.Value > early.Value/slowing && early.Value > 0 && c.movesOneWay(1):
		g.Sign = Diverges
	}
	return g
}

// movesOneWay tells the trend of an exact run from its cycles and chaos, which no
// standard error shows: each record of the last half must go past the one before.
func (c course) movesOneWay(direction float64) bool {
	if !c.Exact {
		return true
	}
	_, to := c.Window()
	for record := to / 2; record < to; record++ {
		if direction*c.rise(c.stretch(tally.SqError, record, record), c.stretch(tally.SqError, record+1, record+1)).Value <= 0 {
			return false
		}
	}
	return true
}

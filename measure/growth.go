package measure

import (
	"math"

	"gonum.org/v1/gonum/stat"
)

// Verdict says what becomes of E‖η‖² in the long run.
type Verdict string

// The verdicts.
const (
	Converges Verdict = "converges"
	Diverges  Verdict = "diverges"
	Undecided Verdict = "undecided"
)

const (
	// verdictTail is the chance that noise alone gives a growth of zero a sign.
	verdictTail = 1e-5
	// EnoughGroups is the fewest effective groups on which the jackknife is trusted.
	EnoughGroups = 16
	// fewestGroups is the fewest groups on which any verdict rests.
	fewestGroups = 8
	// enoughTrials is the fewest effective independent trials that are more than a handful.
	enoughTrials = 200
)

// Growth is the change of ln E‖η‖² per step over the window.
type Growth struct {
	Estimate
	// Sign is the verdict that the window suggests. A transient can belie it.
	Sign Verdict
	// Steady is false where a handful of trials or groups carry the mean. Its
	// curve is then likely too low, and its standard errors too small.
	Steady bool
	// Leaning is the sign that enough groups saw, whether or not beyond doubt.
	Leaning Verdict
}

// growth takes each bin's growth from its summed change where that is small,
// which keeps its digits, and else from the levels.
func (s Series) growth(p pick) (growth float64) {
	for i, bin := range s.bins {
		end := s.end
		if i+1 < len(s.bins) {
			end = s.bins[i+1].start
		}
		if math.Abs(ratio(bin.change, bin.start, all)) < 0.25 {
			growth += math.Log1p(ratio(bin.change, bin.start, p))
		} else {
			growth += logRatio(end, bin.start, p)
		}
	}
	return growth / float64(s.steps)
}

// effectiveGroups counts the groups that carry the loss at the window's end.
func (s Series) effectiveGroups() float64 { return s.bins[len(s.bins)-1].descent.effectiveGroups() }

// Growth measures the window. It must be told whether the trials were independent:
// those can all miss the rare runs that carry the mean, and a population cannot.
func (s Series) Growth(independent bool) Growth {
	if s.end.total == 0 {
		vanished := Estimate{math.Inf(-1), math.NaN()}
		if independent || s.groups < fewestGroups {
			return Growth{Estimate: vanished, Sign: Undecided}
		}
		return Growth{Estimate: vanished, Sign: Converges, Steady: true, Leaning: Converges}
	}
	g := Growth{Estimate: jackknife(s.groups, s.growth), Sign: Undecided}
	if s.groups >= fewestGroups {
		g.Leaning = sign(g.Value, g.Value)
	}
	effective := s.effectiveGroups()
	if math.IsNaN(effective) { // the loss has underflowed, and the error that is left is frozen
		effective = float64(s.groups)
	}
	g.Steady = effective >= EnoughGroups && !(independent && !(s.leastTrials >= enoughTrials))
	switch {
	case g.Steady:
		margin := studentT(verdictTail, effective) * g.SE
		g.Sign = sign(g.Value-margin, g.Value+margin)
	case !independent && s.groups >= fewestGroups:
		g.Sign, g.SE = s.signOfEachGroup()
	}
	if math.Abs(s.balance(0, len(s.bins)).value(all)) < resolution {
		g.Sign, g.Leaning = Undecided, Undecided
	}
	return g
}

// signOfEachGroup judges a population whose mean rests on few groups by the growth
// of each. Their average falls short of the mean's growth by about half their
// variance over the window, so it is a lower bound; the upper one allows four times that.
func (s Series) signOfEachGroup() (verdict Verdict, deviation float64) {
	growths := make([]float64, s.groups)
	for g := range growths {
		growths[g] = s.growth(func(s sums) float64 { return s.groups[g] })
	}
	mean, deviation := stat.MeanStdDev(growths, nil)
	margin := studentT(verdictTail, float64(s.groups)) * stat.StdErr(deviation, float64(s.groups))
	return sign(mean-margin, mean+margin+2*deviation*deviation*float64(s.steps)), deviation
}

func sign(low, high float64) Verdict {
	switch {
	case low > 0:
		return Diverges
	case high < 0:
		return Converges
	default:
		return Undecided
	}
}

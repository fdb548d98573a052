// Package measure turns the tallies of independent groups of trials into curves,
// growth rates and thresholds, with their errors. It knows no theory.
package measure

import (
	"math"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/mcsgd/mcsgd/tally"
)

// Sample is the groups of one stage, in order. Each holds at least one block.
type Sample struct {
	Groups []*tally.Tally
	// Population is the number of trials in a block, and Stride of steps in a record.
	Population, Stride int
}

// Trials is the number of trials in the sample.
func (s Sample) Trials() (trials int) {
	for _, group := range s.Groups {
		trials += group.Blocks * s.Population
	}
	return trials
}

// Window returns the first and last record over which growth is measured, given
// the last: all but the first quarter, in which the start is forgotten.
func Window(last int) (from, to int) { return last / 4, last }

// Window is the window of the sample's records.
func (s Sample) Window() (from, to int) { return Window(s.Groups[0].Records - 1) }

// resolution is the relative error that float32 variates, rows and rates can leave.
// Nothing finer is claimed, even where every trial agrees.
const resolution = 1e-6

// Estimate is a value and its standard error, which is NaN where unknown.
type Estimate struct{ Value, SE float64 }

// pick chooses the groups on which a statistic is computed, and returns their sum.
type pick func(sums) float64

func all(s sums) float64 { return s.total }

// jackknife returns a statistic of all the groups, with the standard error from
// leaving out each in turn.
func jackknife(groups int, statistic func(pick) float64) Estimate {
	value := statistic(all)
	var sum, squares float64
	for g := range groups {
		shift := statistic(func(s sums) float64 { return s.total - s.groups[g] }) - value
		sum, squares = sum+shift, squares+shift*shift
	}
	if groups < 2 {
		return Estimate{value, math.NaN()}
	}
	n := float64(groups)
	return Estimate{value, math.Sqrt(max(squares-sum*sum/n, 0) * (n - 1) / n)}
}

// studentT is how many standard errors leave the probability tail beyond them,
// when they come from so many effective groups.
func studentT(tail, effective float64) float64 {
	return distuv.StudentsT{Sigma: 1, Nu: max(effective-1, 1)}.Quantile(1 - tail)
}

// sums holds one quantity for each group, and their total, all times 2^exponent.
type sums struct {
	groups   []float64
	total    float64
	exponent int
}

func newSums(groups int) sums { return sums{groups: make([]float64, groups), exponent: tally.Empty} }

func (s *sums) add(other sums) {
	total := [1]float64{s.total}
	tally.Accumulate(total[:], s.exponent, []float64{other.total}, other.exponent)
	s.total, s.exponent = total[0], tally.Accumulate(s.groups, s.exponent, other.groups, other.exponent)
}

func added(parts ...sums) sums {
	total := newSums(len(parts[0].groups))
	for _, part := range parts {
		total.add(part)
	}
	return total
}

func (s sums) log(p pick) float64 { return math.Log(p(s)) + float64(s.exponent)*math.Ln2 }

func ratio(a, b sums, p pick) float64 { return math.Ldexp(p(a)/p(b), a.exponent-b.exponent) }

func logRatio(a, b sums, p pick) float64 {
	return math.Log(p(a)/p(b)) + float64(a.exponent-b.exponent)*math.Ln2
}

// relativeVariance is that of the total, for groups with the given shares of the trials.
func (s sums) relativeVariance(shares []float64) float64 {
	variance, inverse := 0.0, 1/s.total
	for g, value := range s.groups {
		deviation := value*inverse - shares[g]
		variance += deviation * deviation
	}
	if len(shares) < 2 {
		return math.NaN()
	}
	return variance * float64(len(shares)) / float64(len(shares)-1)
}

// effectiveGroups is Kish's count of the groups that carry the total.
func (s sums) effectiveGroups() float64 {
	squares := 0.0
	for _, value := range s.groups {
		squares += (value / s.total) * (value / s.total)
	}
	return 1 / squares
}

package measure

import (
	"math"

	"github.com/mcsgd/mcsgd/tally"
)

// Curve is the measured course of one rate, record by record.
type Curve struct {
	// LogMean is ln E‖η‖², and RelativeSE the standard error of that mean over the mean.
	LogMean, RelativeSE []float64
	// LogDescent is the log of the mean of tally.Descent.
	LogDescent []float64
	// EffectiveTrials is how many equal trials would give a mean this steady.
	EffectiveTrials []float64
}

// Series is what a sample of means says about one rate.
type Series struct {
	Curve
	// LateMean is E‖η‖² averaged over the window after its first record. With
	// noise it is the floor, once that is reached.
	LateMean Estimate

	groups, steps int
	bins          []bin
	end           sums // the level at the window's end
	// leastTrials is the fewest effective trials behind the loss anywhere in the window.
	leastTrials float64
}

// bin is a stretch of the window.
type bin struct{ start, change, descent sums }

const windowBins = 12

// Scan reads one rate of a sample of means.
//
// There are two unbiased estimates of each level: the one tallied, and the first
// level plus all changes since. The second is far steadier where most of the error
// is frozen, and useless once the mean collapses. Scan takes whichever varies less.
func (s Sample) Scan(rate int) Series {
	from, to := s.Window()
	groups, trials := len(s.Groups), float64(s.Trials())
	shares := make([]float64, groups)
	for g, group := range s.Groups {
		shares[g] = float64(group.Blocks*s.Population) / trials
	}
	perRecord := func() []float64 { return make([]float64, to+1) }
	series := Series{
		Curve:  Curve{perRecord(), perRecord(), perRecord(), perRecord()},
		groups: groups, steps: (to - from) * s.Stride, leastTrials: trials,
	}
	effective := func(variance float64) float64 { return 1 / (min(variance, 1) + 1/trials) }
	channels := [tally.MeanChannels]sums{newSums(groups), newSums(groups), newSums(groups)}
	summed, late, binCount := newSums(groups), newSums(groups), min(windowBins, to-from)
	peak, cells := math.Inf(-1), s.newColumn(rate)
	for record := 0; record <= to; record++ {
		cells.gather(record, &channels)
		level := channels[tally.Level]
		if record == 0 {
			summed.add(level)
		}
		variance := level.relativeVariance(shares)
		if other := summed.relativeVariance(shares); summed.log(all) > peak-summedRange && isBetter(summed, level, other, variance) {
			level, variance = summed, other
		}
		series.LogMean[record] = level.log(all) - math.Log(trials)
		peak = max(peak, level.log(all))
		series.RelativeSE[record] = math.Sqrt(variance)
		series.EffectiveTrials[record] = min(max(effective(variance), 1), trials)
		series.LogDescent[record] = channels[tally.Descent].log(all) - math.Log(trials)
		if record > from {
			late.add(level)
		}
		switch {
		case record == to:
			series.end = added(level)
		case record >= from:
			if (record-from)*binCount/(to-from) == len(series.bins) {
				series.bins = append(series.bins, bin{added(level), newSums(groups), newSums(groups)})
			}
			last := &series.bins[len(series.bins)-1]
			last.change.add(channels[tally.Change])
			last.descent.add(channels[tally.Descent])
			series.leastTrials = min(series.leastTrials, effective(channels[tally.Descent].relativeVariance(shares)))
		}
		summed.add(channels[tally.Change])
	}
	mean := math.Exp(late.log(all)) / (trials * float64(to-from))
	series.LateMean = Estimate{mean, mean * math.Sqrt(late.relativeVariance(shares))}
	return series
}

// summedRange is how far, in logs, a level may fall from its peak before rounding,
// which all groups can share, may have overwhelmed the summed changes.
const summedRange = 9

// isBetter reports whether the summed changes beat the tallied level. A level that
// has lost rare trials looks steady, and shows itself only by falling short.
func isBetter(summed, level sums, summedVariance, levelVariance float64) bool {
	const steady = 0.1 * 0.1
	return summedVariance < steady && (summedVariance < levelVariance/2 && levelVariance > resolution*resolution ||
		logRatio(summed, level, all) > 0.01+6*math.Sqrt(summedVariance+levelVariance))
}

// column reads one rate of every group, record after record. It fetches a stretch
// of records from each group in turn, as hopping among the groups misses the caches.
type column struct {
	groups        []*tally.Tally
	rate, stretch int
	cells         []cell // at group·stretch + record mod stretch
}

type cell struct {
	values   [tally.MeanChannels]float64
	exponent int
}

func (s Sample) newColumn(rate int) column {
	stretch := min(max(4096/len(s.Groups), 16)|1, s.Groups[0].Records) // odd, to keep the groups out of each other's cache sets
	return column{s.Groups, rate, stretch, make([]cell, stretch*len(s.Groups))}
}

// gather reads the next record, under the groups' largest exponent.
func (c column) gather(record int, channels *[tally.MeanChannels]sums) {
	if record%c.stretch == 0 {
		for g, group := range c.groups {
			cells := c.cells[g*c.stretch:][:min(c.stretch, group.Records-record)]
			for i := range cells {
				values, exponent := group.At(record+i, c.rate)
				cell := &cells[i]
				cell.values[0], cell.values[1], cell.values[2], cell.exponent = values[0], values[1], values[2], exponent
			}
		}
	}
	cells, top := c.cells[record%c.stretch:], tally.Empty
	for g := range c.groups {
		top = max(top, cells[g*c.stretch].exponent)
	}
	var totals [tally.MeanChannels]float64
	for g := range c.groups {
		cell := &cells[g*c.stretch]
		shrink := tally.Shrink(cell.exponent - top)
		for channel := range totals {
			value := cell.values[channel] * shrink
			channels[channel].groups[g] = value
			totals[channel] += value
		}
	}
	for channel, total := range totals {
		channels[channel].total, channels[channel].exponent = total, top
	}
}

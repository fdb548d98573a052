package measure

import (
	"math"

	"github.com/mcsgd/mcsgd/tally"
)

// Typical is the course of the typical run at one rate, record by record.
type Typical struct {
	// Growth is the change of E ln ‖η‖² per step over the window.
	Growth Estimate
	// LogQuantiles are the 10%, 50% and 90% quantiles of ln ‖η‖².
	LogQuantiles [3][]float64
}

// channel returns each group's value of one cell of a sample of typical runs.
func (s Sample) channel(value func(group *tally.Tally) float64) sums {
	values := sums{groups: make([]float64, len(s.Groups))}
	for g, group := range s.Groups {
		values.groups[g] = value(group)
		values.total += values.groups[g]
	}
	return values
}

func (s Sample) blocks() sums {
	return s.channel(func(group *tally.Tally) float64 { return float64(group.Blocks) })
}

func (s Sample) typicalGrowth(rate int) func(pick) float64 {
	from, to := s.Window()
	blocks := s.blocks()
	rise := s.channel(func(group *tally.Tally) float64 {
		first, _ := group.At(from, rate)
		last, _ := group.At(to, rate)
		if math.IsInf(last[tally.MeanLog], -1) {
			return math.Inf(-1)
		}
		return last[tally.MeanLog] - first[tally.MeanLog]
	})
	return func(p pick) float64 { return p(rise) / p(blocks) / float64((to-from)*s.Stride) }
}

// Typical reads one rate of a sample of typical runs.
func (s Sample) Typical(rate int) Typical {
	typical := Typical{Growth: jackknife(len(s.Groups), s.typicalGrowth(rate))}
	records, blocks := s.Groups[0].Records, s.blocks().total
	for q := range typical.LogQuantiles {
		quantiles := make([]float64, records)
		for _, group := range s.Groups {
			for record := range quantiles {
				values, _ := group.At(record, rate)
				quantiles[record] += values[tally.Quantile10+q] / blocks
			}
		}
		typical.LogQuantiles[q] = quantiles
	}
	return typical
}

// FindTypicalCrossing measures where the typical run neither grows nor falls over
// the window. The sample's rates are low, the midpoint and high.
func (s Sample) FindTypicalCrossing(low, high float64) Crossing {
	growths := [3]func(pick) float64{s.typicalGrowth(0), s.typicalGrowth(1), s.typicalGrowth(2)}
	fitTo := func(p pick) parabola { return throughProbes(3, func(i int) float64 { return growths[i](p) }) }
	fit, reach := fitTo(all), (high-low)/2
	return Crossing{
		Estimate:  jackknife(len(s.Groups), func(p pick) float64 { return low + reach*(1+fitTo(p).root()) }),
		Bracketed: fit.isBracketed(), Bias: reach * fit.interpolationError(fit.root()), Effective: float64(len(s.Groups)),
	}
}

package plot

import (
	"math"
	"strconv"

	gonum "gonum.org/v1/plot"
	"gonum.org/v1/plot/vg"

	"github.com/mcsgd/mcsgd/internal/numeric"
)

// maxExponent is how far a log axis may go with values that a float64 holds.
const maxExponent = 300

// axis is one direction of a panel. The coordinates on a log axis are decimal
// logs, so it reaches far beyond the range of a float64.
type axis struct {
	label string
	log   bool
	// whole keeps ticks off fractions, and tight leaves no margin round the data.
	whole, tight bool

	// The axis shows all of the data, but only so much of their bands and error
	// bars as does not flatten them.
	extent
	doubt extent
}

// extent is the range of some coordinates.
type extent struct {
	covered   bool
	low, high float64
}

// place gives the coordinate of a value.
func (a *axis) place(v float64) float64 {
	if a.log {
		return math.Log10(v)
	}
	return v
}

// cover widens the extent to hold the coordinates.
func (e *extent) cover(coordinates ...float64) {
	for _, v := range coordinates {
		switch {
		case !numeric.Finite(v):
		case !e.covered:
			*e = extent{true, v, v}
		case v < e.low:
			e.low = v
		case v > e.high:
			e.high = v
		}
	}
}

// limits are the ends of the axis as drawn.
func (a *axis) limits() (low, high float64) {
	low, high = a.low, a.high
	if reach := 0.25 * (high - low); a.doubt.covered {
		low, high = min(low, max(a.doubt.low, low-reach)), max(high, min(a.doubt.high, high+reach))
	}
	size, margin := max(math.Abs(low), math.Abs(high)), 0.04*(high-low)
	switch single := high-low <= 1e-12*max(size, 1e-280) || a.log && high-low <= 1e-12; {
	case a.log && size > maxExponent-2 && high-low < 2:
		margin = 1 // only powers of ten can be labelled here
	case single && (a.log || size < 1e-280):
		margin = max(1, 1e-9*size)
	case single:
		margin = 0.1 * size
	case a.tight:
		margin = 0
	}
	return low - margin, high + margin
}

// ticks marks the axis at round values, as densely as its labels fit in length.
func (a *axis) ticks(length vg.Length, horizontal bool) []gonum.Tick {
	low, high := a.limits()
	fits := func(ticks []gonum.Tick) bool {
		edge := vg.Length(math.Inf(-1))
		for _, tick := range ticks {
			if tick.Label == "" {
				continue
			}
			room, at := 2.2*smallSize, length*vg.Length((tick.Value-low)/(high-low))
			if horizontal {
				room = textStyle(smallSize).Width(tick.Label) + 1.5*smallSize
			}
			if at-room/2 < edge {
				return false
			}
			edge = at + room/2
		}
		return true
	}
	if a.log && high-low >= 0.9 && high-low < 2.5 && max(-low, high) < maxExponent {
		if ticks := decadeTicks(low, high, true); fits(ticks) {
			return ticks
		}
	}
	ticks := a.evenTicks(low, high, 8)
	for count := 7.0; count > 1 && !fits(ticks); count-- {
		if fewer := a.evenTicks(low, high, count); len(fewer) > 1 {
			ticks = fewer
		}
	}
	return ticks
}

// evenTicks gives at most count + 1 labels, evenly spaced in the value or in its exponent.
func (a *axis) evenTicks(low, high, count float64) (ticks []gonum.Tick) {
	if a.log && math.Floor(high) > math.Ceil(low) {
		step := max(1, roundStep((high-low)/count))
		if step == 1 {
			return decadeTicks(low, high, false)
		}
		for _, exponent := range multiples(step, low, high) {
			ticks = append(ticks, gonum.Tick{Value: exponent, Label: decade(exponent)})
		}
		return ticks
	}
	if a.log {
		low, high = math.Pow(10, low), math.Pow(10, high)
	}
	step := roundStep((high - low) / count)
	if a.whole {
		step = max(1, step)
	}
	size := max(math.Abs(low), math.Abs(high))
	decimals := -math.Floor(math.Log10(step) + 1e-9)
	for _, v := range multiples(step, low, high) {
		label := minus(strconv.FormatFloat(v, 'f', int(max(0, decimals)), 64))
		if size < 1e-3 || size >= 1e6 {
			label = number(v, max(1, int(math.Floor(math.Log10(size))+decimals)+1))
		}
		if v == 0 {
			label = "0"
		}
		ticks = append(ticks, gonum.Tick{Value: a.place(v), Label: label})
	}
	return ticks
}

// decadeTicks marks 1 to 9 times each power of ten. It labels the powers and, if fine, 2 and 5 times them.
func decadeTicks(low, high float64, fine bool) (ticks []gonum.Tick) {
	for _, exponent := range multiples(1, low-1, high) {
		for digit := 1.0; digit < 10; digit++ {
			tick := gonum.Tick{Value: exponent + math.Log10(digit)}
			switch {
			case fine && (digit == 1 || digit == 2 || digit == 5):
				tick.Label = number(math.Pow(10, tick.Value), 1)
			case digit == 1:
				tick.Label = decade(exponent)
			}
			if tick.Value >= low && tick.Value <= high {
				ticks = append(ticks, tick)
			}
		}
	}
	return ticks
}

func decade(exponent float64) string {
	switch exponent {
	case 0:
		return "1"
	case 1:
		return "10"
	default:
		return power(exponent)
	}
}

// roundStep is the least of 1, 2 and 5 times a power of ten that reaches least.
func roundStep(least float64) float64 {
	unit := math.Pow(10, math.Floor(math.Log10(least)))
	for _, digit := range []float64{1, 2, 5} {
		if digit*unit >= least*(1-1e-9) {
			return digit * unit
		}
	}
	return 10 * unit
}

func multiples(step, low, high float64) (values []float64) {
	const slack, most = 1e-9, 32
	first := math.Ceil(low/step - slack)
	for i := 0.0; i < most && first+i <= high/step+slack; i++ {
		values = append(values, (first+i)*step)
	}
	return values
}

package plot

import (
	"errors"
	"image/color"
	"math"
	"slices"

	"gonum.org/v1/plot/vg"

	"github.com/mcsgd/mcsgd/internal/numeric"
	"github.com/mcsgd/mcsgd/output"
)

const bandLabel = "±2 standard errors"

func exactLook() look { return dashed(black, 0.6, 2.5, 2) }

func stepPanel(quantity string) *panel {
	return &panel{x: axis{label: "step", whole: true, tight: true}, y: axis{label: quantity, log: true}}
}

// decimal turns natural logs into the coordinates of a log axis.
func decimal(logs []float64) []float64 {
	return collect(logs, func(v float64) float64 { return v / math.Ln10 })
}

// counting lists n whole numbers from first.
func counting(first, n int) []float64 {
	values := make([]float64, n)
	for i := range values {
		values[i] = float64(first + i)
	}
	return values
}

func known(values []float64) bool { return slices.ContainsFunc(values, numeric.Finite) }

// addLogs draws natural logs, and reports whether any is known.
func (p *panel) addLogs(xs, logs []float64, l look) bool {
	if !known(logs) {
		return false
	}
	p.addCurve(xs, decimal(logs), l)
	return true
}

// addErrorBand shades two standard errors of the mean's log on each side of it.
func (p *panel) addErrorBand(xs []float64, c *output.Curve, fill color.Color) bool {
	if !known(c.RelativeSE) {
		return false
	}
	lows, highs := decimal(c.LogMean), decimal(c.LogMean)
	for k, se := range c.RelativeSE {
		lows[k], highs[k] = lows[k]-2*se/math.Ln10, highs[k]+2*se/math.Ln10
	}
	p.addBand(xs, lows, highs, fill)
	return true
}

func errorPanels(_ *figure, in Input) ([]*panel, error) {
	return meanPanels(in, meanSqError, true, func(c *output.Curve) (measured, exact []float64) { return c.LogMean, c.LogTheory })
}

func lossPanels(_ *figure, in Input) ([]*panel, error) {
	return meanPanels(in, "mean excess loss", false, func(c *output.Curve) (measured, exact []float64) { return c.LogLoss, c.LogTheoryLoss })
}

// meanPanels draws a mean for each rate. The exact curve lies dashed on the
// measured one, or takes its place if nothing was measured.
func meanPanels(in Input, quantity string, banded bool, logs func(*output.Curve) (measured, exact []float64)) ([]*panel, error) {
	p, colours := stepPanel(quantity), ramp(len(in.picked))
	width, overlay := vg.Length(1.6), exactLook()
	if len(in.picked) > maxListedRates {
		width, overlay.line.Width = 1, 0.25
	}
	var hasBand, hasExact bool
	for n, i := range in.picked {
		curve, steps := &in.curves()[i], in.steps(i)
		measured, exact := logs(curve)
		if !p.addLogs(steps, measured, solid(colours[n], width)) {
			p.addLogs(steps, exact, solid(colours[n], width))
			continue
		}
		hasExact = p.addLogs(steps, exact, overlay) || hasExact
		hasBand = banded && p.addErrorBand(steps, curve, faded(colours[n], 0.25)) || hasBand
	}
	if !p.y.covered {
		return nil, errors.New("holds no such curve: choose another kind")
	}
	p.legend.addRates(in.alphas(), colours)
	if len(in.picked) > 2 {
		p.legend.breakLine()
	}
	if hasExact {
		p.legend.add("exact", exactLook())
	}
	if hasBand {
		p.legend.add(bandLabel, look{fill: faded(grey, 0.3)})
	}
	p.cropRunaways()
	return []*panel{p}, nil
}

// cropRunaways lets curves leave by the top, and says so, if they would press
// those that converge flat against the axis.
func (p *panel) cropRunaways() {
	const leastRise, mostRatio = 20, 4 // in decades, and as a multiple of the fall
	var falling extent
	for _, mark := range p.marks {
		if c, ok := mark.(curve); ok && c.ys[len(c.ys)-1] < c.ys[0] {
			falling.cover(c.ys...)
		}
	}
	rise, fall := p.y.high-falling.high, falling.high-falling.low
	if falling.covered && rise > max(leastRise, mostRatio*fall) {
		p.legend.addNote("curves that leave the top reach " + power(p.y.high))
		p.y.high, p.y.doubt = falling.high+max(1, 1.5*fall), extent{}
	}
}

// typicalPanels sets the mean beside single runs: at the lowest, middle and highest
// rate unless the user chose, and then as growth against α.
func typicalPanels(f *figure, in Input) (panels []*panel, err error) {
	if in.isFiniteSum() || in.Theory != nil {
		return nil, errors.New("holds no single runs: draw a simulation of linear SGD, with --typical above 0")
	}
	shown := len(in.picked)
	if !in.chosen {
		shown = 3
	}
	mean, median, middle := solid(vermilion, 1.6), solid(blue, 1.2), look{fill: faded(blue, 0.2)}
	labels := rateLabels(in.alphas())
	for _, n := range spread(len(in.picked), shown) {
		p, curve := stepPanel(sqError), &in.curves()[in.picked[n]]
		steps := in.steps(in.picked[n])
		p.title = "α = " + labels[n]
		if !p.addLogs(steps, curve.LogQuantiles[1], median) {
			return nil, errors.New("holds no single runs: simulate with, say, --typical 1000")
		}
		lows, highs := decimal(curve.LogQuantiles[0]), decimal(curve.LogQuantiles[2])
		p.y.cover(lows...)
		p.y.cover(highs...)
		p.addBand(steps, lows, highs, middle.fill)
		p.addLogs(steps, curve.LogMean, mean)
		p.addErrorBand(steps, curve, faded(vermilion, 0.25))
		p.addLogs(steps, curve.LogTheory, exactLook())
		panels = append(panels, p)
	}
	f.legend = legend{}
	f.legend.add("mean", mean)
	if slices.ContainsFunc(in.curves(), func(c output.Curve) bool { return known(c.LogTheory) }) {
		f.legend.add("exact mean", exactLook())
	}
	f.legend.add("median run", median)
	f.legend.add("middle 80% of runs", middle)
	if len(in.picked) > 1 && !in.chosen {
		panels = append(panels, typicalGrowthPanel(in))
	}
	return panels, nil
}

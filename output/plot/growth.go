package plot

import (
	"errors"
	"fmt"
	"image/color"
	"math"
	"slices"

	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"github.com/mcsgd/mcsgd/output"
)

// ratePanel has α across, on a log axis if the rates are far apart.
func ratePanel(in Input, quantity string) (p *panel, xs []float64) {
	const widestLinear = 50
	alphas := in.alphas()
	p = &panel{x: axis{label: "learning rate α", log: alphas[len(alphas)-1] > widestLinear*alphas[0]}, y: axis{label: quantity}}
	p.y.cover(0)
	return p, collect(alphas, p.x.place)
}

// addEstimates draws a marker for each rate, with a bar of two standard errors each way.
func (p *panel) addEstimates(in Input, xs []float64, colour color.Color, shape draw.GlyphDrawer, estimate func(*output.RateSummary) (value, se output.Number)) look {
	at := func(errors float64) []float64 {
		return collect(in.picked, func(i int) float64 {
			value, se := estimate(&in.Result.Summary.Rates[i])
			if errors == 0 {
				return float64(value)
			}
			return float64(value) + errors*float64(se)
		})
	}
	radius := vg.Length(2.2)
	if len(xs) > 2*maxListedRates {
		radius = 1.2
	}
	l := look{}.marked(colour, shape, radius)
	lows, highs := at(-2), at(2)
	p.y.doubt.cover(slices.Concat(lows, highs)...)
	p.marks = append(p.marks, errorBars{xs, lows, highs, solid(colour, 0.8).line})
	p.addCurve(xs, at(0), l)
	return l
}

// addInterval marks a measured threshold, and gives it in figures: it is often too narrow to see.
func (p *panel) addInterval(name string, low, high output.Number, colour color.Color) {
	l, h := float64(low), float64(high)
	if !(h > l) {
		return
	}
	// Two digits of the width are plenty.
	digits := int(math.Floor(math.Log10(h))-math.Floor(math.Log10(h-l))) + 2
	p.addUpright(fmt.Sprintf("%s: %s to %s (95%%)", name, number(l, digits), number(h, digits)), l, h, look{fill: faded(colour, 0.5)})
}

func (p *panel) addThreshold(name string, alpha output.Number, l look) {
	p.addUpright(name+" = "+number(float64(alpha), 6), float64(alpha), float64(alpha), l)
}

func growthPanels(_ *figure, in Input) ([]*panel, error) {
	if len(in.picked) == 0 {
		return nil, errors.New("holds no rates: write it with --alpha-grid")
	}
	p, xs := ratePanel(in, "growth of ln "+meanSqError+" per step")
	if in.Theory != nil {
		l := solid(blue, 1.2).marked(blue, draw.CircleGlyph{}, 1.5)
		p.addCurve(xs, collect(in.picked, func(i int) float64 { return float64(in.Theory.Summary.Rates[i].GrowthLimit) }), l)
		p.legend.add("exact, in the long run", l)
	} else {
		exact := collect(in.picked, func(i int) float64 { return float64(in.Result.Summary.Rates[i].GrowthTheory) })
		p.legend.add("measured, "+bandLabel, p.addEstimates(in, xs, blue, draw.CircleGlyph{}, meanGrowth))
		if known(exact) {
			l := exactLook()
			if len(xs) == 1 {
				l = look{}.marked(black, draw.CrossGlyph{}, 3.5)
			}
			p.addCurve(xs, exact, l)
			p.legend.add("exact", l)
		}
		if certified := collect(in.picked, func(i int) float64 { return certifiedGrowth(&in.Result.Summary.Rates[i]) }); known(certified) {
			l := dashed(vermilion, 0.8, 3, 2).marked(vermilion, draw.TriangleGlyph{}, 2.2)
			p.addCurve(xs, certified, l)
			p.legend.add("certified", l)
		}
	}
	p.legend.breakLine()
	p.addThreshold(alphaM, in.thresholds().Monotone, dashed(green, 1, 1, 1.8))
	p.addThreshold(alphaA, in.thresholds().Asymptotic, solid(black, 0.5))
	if in.Result != nil {
		p.addInterval("measured "+alphaA, in.Result.Summary.Measured.Low, in.Result.Summary.Measured.High, orange)
	}
	return []*panel{p}, nil
}

func meanGrowth(r *output.RateSummary) (value, se output.Number) { return r.Growth, r.GrowthSE }

func typicalGrowthPanel(in Input) *panel {
	p, xs := ratePanel(in, "growth of the log per step")
	p.title = "all rates"
	p.legend.add("mean", p.addEstimates(in, xs, vermilion, draw.CircleGlyph{}, meanGrowth))
	p.legend.add("typical run", p.addEstimates(in, xs, blue, draw.PyramidGlyph{}, func(r *output.RateSummary) (value, se output.Number) {
		return r.GrowthTypical, r.GrowthTypicalSE
	}))
	p.addThreshold(alphaA, in.thresholds().Asymptotic, solid(black, 0.5))
	p.addInterval("almost-sure threshold", in.Result.Summary.Measured.AlmostSureLow, in.Result.Summary.Measured.AlmostSureHigh, skyBlue)
	return p
}

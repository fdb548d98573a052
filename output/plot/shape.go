package plot

import (
	"errors"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/plot/vg/draw"
)

// maxMarked is how many points of a curve may each get a marker.
const maxMarked = 40

const shareLabel = "share of " + meanSqError + " in the long run"

// addShapes draws each rate's shares, as arranged, and says on which side of α_a it lies.
func (p *panel) addShapes(in Input, xs []float64, arrange func(shares []float64) []float64) {
	alphas, colours, labels := in.alphas(), ramp(len(in.picked)), rateLabels(in.alphas())
	threshold := float64(in.thresholds().Asymptotic)
	var peaks []curve
	for n, i := range in.picked {
		ys := collect(arrange(in.Theory.Shapes[i]), math.Log10)
		if !known(ys) {
			continue
		}
		l, shape := solid(colours[n], 1.4), draw.GlyphDrawer(draw.CircleGlyph{})
		if alphas[n] >= threshold {
			shape = draw.PyramidGlyph{}
		}
		marked := l.marked(colours[n], shape, 2.5)
		if len(ys) <= maxMarked {
			l = marked
		}
		p.addCurve(xs, ys, l)
		// A spike one eigenvalue wide is easily missed.
		peak := floats.MaxIdx(ys)
		peaks = append(peaks, curve{xs[peak : peak+1], ys[peak : peak+1], marked})
		if len(alphas) <= maxListedRates {
			p.legend.add("α = "+labels[n]+" = "+number(alphas[n]/threshold, 4)+" "+alphaA, marked)
		}
	}
	for _, peak := range peaks {
		p.marks = append(p.marks, peak)
	}
	if len(alphas) > maxListedRates {
		p.legend.addRates(alphas, colours)
		p.legend.add("peak, below "+alphaA, look{}.marked(grey, draw.CircleGlyph{}, 2.5))
		p.legend.add("peak, above "+alphaA, look{}.marked(grey, draw.PyramidGlyph{}, 2.5))
	}
}

func requireShapes(in Input) error {
	if !in.hasShapes() {
		return errors.New("holds no stationary shape: draw a file of 'mcsgd theory --out'")
	}
	return nil
}

func shapePanels(_ *figure, in Input) ([]*panel, error) {
	if err := requireShapes(in); err != nil {
		return nil, err
	}
	p := &panel{x: axis{label: "eigenvalue of H", log: true}, y: axis{label: shareLabel, log: true}}
	xs := collect(in.Theory.Eigenvalues, math.Log10)
	if xs[0] == xs[len(xs)-1] {
		p.x, xs = axis{label: "eigenvector of H", whole: true}, counting(1, len(xs))
	}
	p.addShapes(in, xs, func(shares []float64) []float64 { return shares })
	return []*panel{p}, nil
}

// decayPanels shows the eigenvalues of the stationary E[ηη'] beside those of H.
func decayPanels(_ *figure, in Input) ([]*panel, error) {
	if err := requireShapes(in); err != nil {
		return nil, err
	}
	p := &panel{x: axis{label: "rank k, largest first", log: true, whole: true}, y: axis{label: shareLabel, log: true}}
	spectrum := in.Theory.Eigenvalues
	xs, trace := collect(counting(1, len(spectrum)), math.Log10), floats.Sum(spectrum)
	p.addShapes(in, xs, func(shares []float64) []float64 {
		sorted := slices.Sorted(slices.Values(shares))
		slices.Reverse(sorted)
		return sorted
	})
	p.addCurve(xs, collect(spectrum, func(s float64) float64 { return math.Log10(s / trace) }), exactLook())
	p.legend.add("eigenvalues of H, as shares", exactLook())
	return []*panel{p}, nil
}

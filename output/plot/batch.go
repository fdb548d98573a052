package plot

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"reflect"
	"slices"

	"gonum.org/v1/plot/vg/draw"

	"github.com/mcsgd/mcsgd/internal/numeric"
	"github.com/mcsgd/mcsgd/output"
)

// sameInputs reports whether all draw x alike, and so share their thresholds at each batch size.
func sameInputs(inputs []Input) bool {
	return !slices.ContainsFunc(inputs, func(in Input) bool { return !reflect.DeepEqual(in.problem().Source, inputs[0].problem().Source) })
}

func differOnlyInBatch(inputs []Input) bool {
	return sameInputs(inputs) && !slices.ContainsFunc(inputs, Input.isFiniteSum) &&
		slices.ContainsFunc(inputs, func(in Input) bool { return in.problem().Batch != inputs[0].problem().Batch })
}

// batchPanels joins the files of one problem in one panel: exact thresholds from
// all of them, and measured ones from the results.
func batchPanels(f *figure, inputs []Input) ([]*panel, error) {
	if i := slices.IndexFunc(inputs, Input.isFiniteSum); i >= 0 {
		return nil, fmt.Errorf("%s is a finite-sum run, which has no thresholds: choose another kind", inputs[i].Name)
	}
	if sameInputs(inputs) {
		if len(f.panels) == 0 {
			f.title = inputs[0].facts()[sourceFact] // nothing else bears on the thresholds
		}
		return batchPanel(inputs)
	}
	return each(func(_ *figure, in Input) ([]*panel, error) { return batchPanel([]Input{in}) })(f, inputs)
}

func batchPanel(inputs []Input) ([]*panel, error) {
	p := &panel{x: axis{label: "batch size", log: true, whole: true}, y: axis{label: "learning rate α", log: true}}
	exact, critical := map[int]output.TheoryThresholds{}, math.NaN()
	var measured []*output.Summary
	for _, in := range inputs {
		exact[in.problem().Batch] = in.thresholds()
		if in.Theory == nil {
			if s := &in.Result.Summary; numeric.Finite(s.Measured.Alpha) {
				measured = append(measured, s)
			}
			continue
		}
		for _, b := range in.Theory.Summary.Batches {
			exact[b.Batch] = b.TheoryThresholds
		}
		if b := in.Theory.Summary.CriticalBatch; b != nil {
			critical = float64(*b)
		}
	}
	batches := slices.Sorted(maps.Keys(exact))
	xs := collect(batches, func(b int) float64 { return math.Log10(float64(b)) })
	add := func(label string, l look, threshold func(output.TheoryThresholds) output.Number) {
		if len(xs) > maxMarked {
			l.marker = draw.GlyphStyle{}
		}
		p.addCurve(xs, collect(batches, func(b int) float64 { return math.Log10(float64(threshold(exact[b]))) }), l)
		p.legend.add(label, l)
	}
	add(alphaGD, dashed(grey, 1, 4, 2), func(t output.TheoryThresholds) output.Number { return t.GD })
	add(alphaA, solid(blue, 1.4).marked(blue, draw.CircleGlyph{}, 2), func(t output.TheoryThresholds) output.Number { return t.Asymptotic })
	add(alphaM, dashed(green, 1, 1, 1.8).marked(green, draw.PyramidGlyph{}, 2.2), func(t output.TheoryThresholds) output.Number { return t.Monotone })
	if !p.y.covered {
		return nil, errors.New("no exact threshold is known for these files: choose another kind")
	}
	p.addUpright("critical batch size "+number(critical, -1), critical, critical, solid(pink, 0.8))
	ring := look{}.marked(vermilion, draw.RingGlyph{}, 4)
	for _, s := range measured {
		log := func(v output.Number) []float64 { return []float64{math.Log10(float64(v))} }
		x := log(output.Number(s.Config.Problem.Batch))
		p.marks = append(p.marks, errorBars{x, log(s.Measured.Low), log(s.Measured.High), solid(vermilion, 1).line})
		p.addCurve(x, log(s.Measured.Alpha), ring)
	}
	if measured != nil {
		p.legend.add("measured "+alphaA+", with its 95% interval", ring)
	}
	return []*panel{p}, nil
}

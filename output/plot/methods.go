package plot

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/mcsgd/mcsgd/finitesum"
	"github.com/mcsgd/mcsgd/internal/numeric"
	"github.com/mcsgd/mcsgd/measure"
	"github.com/mcsgd/mcsgd/output"
)

func (in Input) isFiniteSum() bool { return in.Result != nil && in.Result.Summary.FiniteSum != nil }

func allFiniteSum(inputs []Input) bool {
	return !slices.ContainsFunc(inputs, func(in Input) bool { return !in.isFiniteSum() })
}

func requireMethods(inputs []Input) error {
	if len(inputs) > len(categories) {
		return fmt.Errorf("%d files cannot be told apart by colour: give at most %d", len(inputs), len(categories))
	}
	for _, in := range inputs {
		if !in.isFiniteSum() {
			return fmt.Errorf("%s is not a finite-sum run: simulate with, say, --method saga", in.Name)
		}
	}
	return nil
}

// stepsPerPass puts methods on one scale: a step of gradient descent visits all n rows.
func (in Input) stepsPerPass() float64 {
	if f := in.Result.Summary.FiniteSum; f.Method != finitesum.GD {
		return float64(f.N)
	}
	return 1
}

// bestRate is the picked rate that ends lowest, of those with a certificate if any has one.
func (in Input) bestRate() int {
	rates := in.Result.Summary.Rates
	candidates := slices.DeleteFunc(slices.Clone(in.picked), func(i int) bool { return rates[i].Certified == nil })
	if len(candidates) == 0 {
		candidates = in.picked
	}
	last := func(i int) float64 {
		logs := in.curves()[i].LogMean
		if v := logs[len(logs)-1]; !math.IsNaN(v) {
			return v
		}
		return math.Inf(1)
	}
	return slices.MinFunc(candidates, func(i, j int) int { return cmp.Compare(last(i), last(j)) })
}

func (in Input) methodName() string {
	return cmp.Or(in.label, literal(string(in.Result.Summary.FiniteSum.Method)))
}

// methodsPanels races the methods, each at its best rate and under its certified bound.
func methodsPanels(_ *figure, inputs []Input) ([]*panel, error) {
	if err := requireMethods(inputs); err != nil {
		return nil, err
	}
	p := &panel{x: axis{label: "passes over the data", tight: true}, y: axis{label: meanSqError, log: true}}
	// One long run must not crowd the others into a corner.
	lengths := collect(inputs, func(in Input) float64 { return float64(in.Result.Summary.Run.Steps) / in.stepsPerPass() })
	slices.Sort(lengths)
	horizon, bounded := 2*lengths[(len(lengths)-1)/2], false
	for n, in := range inputs {
		i, summary, colour := in.bestRate(), &in.Result.Summary, categories[n]
		passes := collect(in.steps(i), func(step float64) float64 { return step / in.stepsPerPass() })
		shown, _ := slices.BinarySearch(passes, horizon)
		passes = passes[:min(shown+1, len(passes))]
		measured := &output.Curve{LogMean: in.curves()[i].LogMean[:len(passes)], RelativeSE: in.curves()[i].RelativeSE[:len(passes)]}
		p.addLogs(passes, measured.LogMean, solid(colour, 1.4))
		p.addErrorBand(passes, measured, faded(colour, 0.25))
		// A few markers, staggered, tell the methods apart without colour.
		l := look{}.marked(colour, markers[n], 2.4)
		for part := range 3 {
			k := (len(passes) - 1) * (part*len(inputs) + n + 1) / (3 * len(inputs))
			p.addLogs(passes[k:k+1], measured.LogMean[k:k+1], l)
		}
		l.line = solid(colour, 1.4).line
		p.legend.add(in.methodName()+", α = "+number(in.alpha(i), 4), l)
		// SGD's certificate leaves out the noise, so it does not bound this curve.
		if c := summary.Rates[i].Certified; c != nil && summary.FiniteSum.Method != finitesum.SGD {
			ends := decimal([]float64{c.LogBound(0), c.LogBound(summary.Run.Step(len(passes) - 1))})
			p.y.doubt.cover(ends[0])
			p.marks, bounded = append(p.marks, curve{[]float64{0, passes[len(passes)-1]}, ends, dashed(colour, 0.8, 3, 2)}), true
		}
	}
	if bounded {
		p.legend.breakLine()
		p.legend.add("certified bound", dashed(grey, 0.8, 3, 2))
	}
	return []*panel{p}, nil
}

// certifiedGrowth is ln ρ², or NaN without a certificate.
func certifiedGrowth(r *output.RateSummary) float64 {
	if r.FiniteSumRate == nil || r.Certified == nil {
		return math.NaN()
	}
	return math.Log1p(-r.Certified.Gap)
}

// certifiedPanels sets how fast each rate converges beside how fast it provably must.
func certifiedPanels(_ *figure, inputs []Input) ([]*panel, error) {
	if err := requireMethods(inputs); err != nil {
		return nil, err
	}
	p := &panel{x: axis{label: "learning rate × smoothness, αL", log: true}, y: axis{label: "fall of ln " + meanSqError + " per pass", log: true}}
	var proved, omitted, noisy bool
	for n, in := range inputs {
		summary, colour := &in.Result.Summary, categories[n]
		xs := collect(in.alphas(), func(alpha float64) float64 { return math.Log10(alpha * summary.FiniteSum.L) })
		fall := func(growth func(*output.RateSummary) float64) []float64 {
			return collect(in.picked, func(i int) float64 { return math.Log10(-growth(&summary.Rates[i]) * in.stepsPerPass()) })
		}
		measured := fall(func(r *output.RateSummary) float64 {
			if r.Verdict != measure.Converges {
				return math.NaN()
			}
			return float64(r.Growth)
		})
		certified, l := fall(certifiedGrowth), solid(colour, 1.2).marked(colour, markers[n], 2.4)
		if len(xs) > maxMarked {
			l.marker.Radius = 1.2
		}
		p.addCurve(xs, certified, dashed(colour, 0.8, 3, 2))
		p.addCurve(xs, measured, l)
		p.legend.add(in.methodName(), l)
		proved, noisy = proved || known(certified), noisy || summary.FiniteSum.Method == finitesum.SGD
		omitted = omitted || slices.ContainsFunc(measured, func(v float64) bool { return !numeric.Finite(v) })
	}
	p.legend.breakLine()
	if proved {
		p.legend.add("certified rate", dashed(grey, 0.8, 3, 2))
	}
	if omitted {
		p.legend.addNote("rates not seen to converge have no point")
	}
	if noisy {
		p.legend.addNote("sgd is shown without its noise")
	}
	return []*panel{p}, nil
}

// Package plot draws results and exact answers as PNG, SVG or PDF pictures.
//
// Each kind of picture turns its inputs into panels. A figure lays panels out
// with their legends below them, so that no label lies on the data.
package plot

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/mcsgd/mcsgd/output"
	"github.com/mcsgd/mcsgd/usage"
)

// Kind names a picture.
type Kind string

// The kinds of picture. Kinds describes them.
const (
	Error     Kind = "error"
	Loss      Kind = "loss"
	Growth    Kind = "growth"
	Typical   Kind = "typical"
	Shape     Kind = "shape"
	Decay     Kind = "decay"
	Batch     Kind = "batch"
	Methods   Kind = "methods"
	Certified Kind = "certified"
)

// Description says what a kind of picture shows.
type Description struct {
	Kind  Kind
	Shows string
	// panels draws all the inputs, and may add to the figure's legend.
	panels func(*figure, []Input) ([]*panel, error)
}

// Kinds lists the kinds of picture.
func Kinds() []Description {
	return []Description{
		{Error, "mean error against step, with its band and the exact curve", each(errorPanels)},
		{Loss, "the same for the excess loss", each(lossPanels)},
		{Growth, "growth against α, with α_m, α_a and the measured interval", each(growthPanels)},
		{Typical, "the mean against the typical run", each(typicalPanels)},
		{Shape, "the stationary shape against H's eigenvalues", each(shapePanels)},
		{Decay, "the stationary shape sorted, beside the spectrum", each(decayPanels)},
		{Batch, "thresholds against batch size", batchPanels},
		{Methods, "finite-sum methods at their best rates, under their certified bounds", methodsPanels},
		{Certified, "finite-sum methods' measured and certified rates, against α", certifiedPanels},
	}
}

// The limits and defaults of Options.
const (
	MinWidth   = 2.5
	MaxWidth   = 40
	MinDPI     = 50
	MaxDPI     = 1200
	MaxInputs  = 24
	DefaultDPI = 300

	maxPanels = 24
	maxPixels = 1e8
)

// Options choose a picture. The zero value gives the usual one for the inputs.
type Options struct {
	// Kinds are drawn side by side.
	Kinds []Kind
	// Rates picks some of the inputs' rates.
	Rates []float64
	// Title, if not nil, replaces the description of the problem.
	Title *string
	// Width is in inches. DPI is the resolution of a PNG.
	Width float64
	DPI   int
	// Force allows a file that is not a picture to be replaced.
	Force bool
}

// Check refuses what Draw would, as far as that can be told without the inputs.
func (o Options) Check(path string) error {
	if o.Width != 0 && !(o.Width >= MinWidth && o.Width <= MaxWidth) {
		return usage.Errorf("--width %g is out of range: give %g to %d inches", o.Width, MinWidth, MaxWidth)
	}
	if o.DPI != 0 && (o.DPI < MinDPI || o.DPI > MaxDPI) {
		return usage.Errorf("--dpi %d is out of range: give %d to %d", o.DPI, MinDPI, MaxDPI)
	}
	for _, kind := range o.Kinds {
		if _, err := describe(kind); err != nil {
			return err
		}
	}
	return CheckPath(path, o.Force)
}

func describe(kind Kind) (Description, error) {
	var names []Kind
	for _, d := range Kinds() {
		if names = append(names, d.Kind); d.Kind == kind {
			return d, nil
		}
	}
	return Description{}, usage.Errorf("--kind %q is not a picture: choose from %v", kind, names)
}

// DrawResult writes the usual picture of a result to path. It refuses what CheckPath does.
func DrawResult(path string, result *output.Result, force bool) error {
	return Draw(path, []Input{{Name: "the result", Result: result}}, Options{Force: force})
}

// Draw writes a picture of the inputs to path, in the format that its extension names.
func Draw(path string, inputs []Input, options Options) error {
	f, err := newFigure(inputs, options)
	if err != nil {
		return err
	}
	return f.save(path, options)
}

func newFigure(inputs []Input, options Options) (*figure, error) {
	if len(inputs) == 0 || len(inputs) > MaxInputs {
		return nil, usage.Errorf("cannot draw %d files: give 1 to %d", len(inputs), MaxInputs)
	}
	inputs, err := pickRates(inputs, options.Rates)
	if err != nil {
		return nil, err
	}
	kinds := options.Kinds
	if len(kinds) == 0 {
		kinds = usualKinds(inputs)
	}
	f := &figure{title: caption(inputs)}
	for _, kind := range kinds {
		d, err := describe(kind)
		if err != nil {
			return nil, err
		}
		panels, err := d.panels(f, inputs)
		if err != nil {
			return nil, usage.Errorf("--kind %s: %w", kind, err)
		}
		f.panels = append(f.panels, panels...)
	}
	if len(f.panels) > maxPanels {
		return nil, usage.Errorf("the picture would have %d panels, past the limit of %d: give fewer files or kinds", len(f.panels), maxPanels)
	}
	return f, nil
}

func usualKinds(inputs []Input) []Kind {
	first := inputs[0]
	switch {
	case len(inputs) > 1 && allFiniteSum(inputs):
		return []Kind{Methods, Certified}
	case allFiniteSum(inputs):
		return []Kind{Error, Certified}
	case len(inputs) > 1 && differOnlyInBatch(inputs):
		return []Kind{Batch}
	case len(inputs) > 1 && !slices.ContainsFunc(inputs, func(in Input) bool { return !in.hasShapes() }):
		return []Kind{Shape}
	case len(inputs) > 1:
		return []Kind{Error}
	case first.hasShapes():
		return []Kind{Shape, Batch}
	case first.Theory != nil:
		return []Kind{Batch}
	case len(first.Result.Curves) == 1:
		return []Kind{Error}
	default:
		return []Kind{Error, Growth}
	}
}

// each gives every input panels of its own, titled with what sets it apart.
func each(panelsOf func(*figure, Input) ([]*panel, error)) func(*figure, []Input) ([]*panel, error) {
	return func(f *figure, inputs []Input) (all []*panel, err error) {
		for _, in := range inputs {
			panels, err := panelsOf(f, in)
			if err != nil {
				return nil, fmt.Errorf("%s %w", in.Name, err)
			}
			for _, p := range panels {
				if in.label != "" && p.title != "" {
					p.title = in.label + ", " + p.title
				}
				p.title = cmp.Or(p.title, in.label)
			}
			all = append(all, panels...)
		}
		return all, nil
	}
}

package plot

import (
	"flag"
	"image/color"
	"math"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/plot/font"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
	"gonum.org/v1/plot/vg/recorder"
	"pgregory.net/rapid"

	"github.com/mcsgd/mcsgd/internal/property"
	"github.com/mcsgd/mcsgd/output"
)

// geometric is a made-up result whose mean changes by a factor e^(α − 0.3) a step.
func geometric(steps int, alphas ...float64) Input {
	r := &output.Result{}
	r.Summary.Theory = output.TheoryThresholds{GD: 1, Monotone: 0.25, Asymptotic: 0.3}
	r.Summary.Measured.Low, r.Summary.Measured.High = 0.2999, 0.3002
	for _, alpha := range alphas {
		logs := collect(counting(0, steps+1), func(k float64) float64 { return k * (alpha - 0.3) })
		r.Curves = append(r.Curves, output.Curve{
			LogMean: logs, LogTheory: logs, RelativeSE: slices.Repeat([]float64{0.01}, steps+1), LogQuantiles: [3][]float64{logs, logs, logs},
		})
		r.Summary.Rates = append(r.Summary.Rates, output.RateSummary{Alpha: alpha, Growth: output.Number(alpha - 0.3)})
	}
	return Input{Result: r}
}

// record draws a picture, and returns all that was done to the canvas.
func record(t *testing.T, in Input, inches vg.Length, kinds ...Kind) (actions []recorder.Action, size vg.Point) {
	t.Helper()
	f, err := newFigure([]Input{in}, Options{Kinds: kinds})
	if err != nil {
		t.Fatal(err)
	}
	var canvas recorder.Canvas
	page := f.layOut(inches * vg.Inch)
	page.draw(draw.NewCanvas(&canvas, inches*vg.Inch, page.height))
	return canvas.Actions, vg.Point{X: inches * vg.Inch, Y: page.height}
}

func TestLabelsAreWholeAndApart(t *testing.T) {
	many := collect(counting(1, 64), func(i float64) float64 { return i / 100 })
	for name, in := range map[string]Input{
		"one rate": geometric(1, 0.2), "twelve": geometric(50, many[20:32]...), "many": geometric(200, many...),
		"overflow": geometric(1e5, 1, 500), "tiny": geometric(10, 1e-12, 1.00001e-12), "close": geometric(10, 0.3, 0.3000001),
	} {
		for _, inches := range []vg.Length{MinWidth, 3.3, 5.5, 7} {
			actions, size := record(t, in, inches, Error, Growth, Typical)
			var boxes []vg.Rectangle
			rotated := false
			for _, action := range actions {
				switch a := action.(type) {
				case *recorder.Rotate:
					rotated = true
				case *recorder.Pop:
					rotated = false
				case *recorder.FillString:
					if literal(a.String) != a.String {
						t.Errorf("%s: the font lacks some of %q", name, a.String)
					}
					if rotated {
						continue
					}
					face := font.DefaultCache.Lookup(a.Font, a.Size)
					box := vg.Rectangle{Min: a.Point, Max: a.Point.Add(vg.Point{X: face.Width(a.String) - 0.01, Y: 0.75 * a.Size})}
					if box.Min.X < 0 || box.Min.Y < 0 || box.Max.X > size.X || box.Max.Y > size.Y || slices.ContainsFunc(boxes, func(b vg.Rectangle) bool {
						return b.Min.X < box.Max.X && box.Min.X < b.Max.X && b.Min.Y < box.Max.Y && box.Min.Y < b.Max.Y
					}) {
						t.Errorf("%s at %v inches: %q is off the page or on another label", name, inches, a.String)
					}
					boxes = append(boxes, box)
				}
			}
			if len(boxes) < 30 {
				t.Errorf("%s: only %d labels", name, len(boxes))
			}
		}
	}
}

func TestCurvesAreDecimalLogs(t *testing.T) {
	f, err := newFigure([]Input{geometric(1000, 10.3)}, Options{})
	if err != nil {
		t.Fatal(err)
	}
	if got, want := f.panels[0].y.high, 10_000/math.Ln10; math.Abs(got-want) > 1e-6 {
		t.Errorf("e^10000 is drawn at 10^%g, want 10^%g", got, want)
	}
}

func TestThinningKeepsSpikesAndGaps(t *testing.T) {
	const n = 1_000_000
	xs, ys := counting(0, n), make([]float64, n)
	ys[123_456], ys[123_457], ys[700_000] = 1, -1, math.Inf(-1)
	p, size := stepPanel(""), vg.Point{X: 300, Y: 200}
	p.addCurve(xs, ys, solid(black, 1))
	plot, canvas := p.plot(size), draw.NewCanvas(new(recorder.Canvas), size.X, size.Y)
	_, toY := plot.Transforms(&canvas)
	stretches := trace(canvas, plot, xs, ys)
	if len(stretches) != 2 || len(stretches[0])+len(stretches[1]) > 2000 || stretches[1][len(stretches[1])-1].X != size.X {
		t.Fatalf("got %d stretches, the first of %d points", len(stretches), len(stretches[0]))
	}
	for _, spike := range []float64{1, -1} {
		if !slices.ContainsFunc(stretches[0], func(p vg.Point) bool { return p.Y == toY(spike) }) {
			t.Errorf("the spike to %g is lost", spike)
		}
	}
}

func TestEveryAxisHasDistinctLabels(t *testing.T) {
	for name, value := range map[string]string{"rapid.checks": "3000", "rapid.nofailfile": "true"} {
		if err := flag.Set(name, value); err != nil {
			t.Fatal(err)
		}
	}
	property.Check(t, func(t *rapid.T) {
		a := axis{log: rapid.Bool().Draw(t, "log")}
		low := rapid.Float64Range(-1, 1).Draw(t, "low") * math.Pow(10, float64(rapid.IntRange(-9, 6).Draw(t, "scale")))
		a.cover(low, low+math.Pow(10, rapid.Float64Range(-16, 7).Draw(t, "span")))
		var labels []string
		for _, tick := range a.ticks(200, false) {
			if !tick.IsMinor() {
				labels = append(labels, tick.Label)
			}
		}
		if len(labels) < 2 || len(slices.Compact(slices.Clone(labels))) != len(labels) {
			t.Fatalf("%+v has the labels %q", a, labels)
		}
	})
}

func TestNumber(t *testing.T) {
	plain := strings.NewReplacer(sup, "^", end, "")
	for v, want := range map[float64]string{0.001: "0.001", 1e-7: "10^−7", -2.5e-5: "−2.5×10^−5", 1234: "1200", 3e8: "3×10^8"} {
		if got := plain.Replace(number(v, 2)); got != want {
			t.Errorf("%g reads %s, want %s", v, got, want)
		}
	}
}

func TestRampGrowsLighter(t *testing.T) {
	for _, n := range []int{2, 9, 64, 256} {
		lightness := collect(ramp(n), func(c color.Color) float64 {
			r, g, b, _ := c.RGBA()
			return 0.2126*math.Pow(float64(r), 2.2) + 0.7152*math.Pow(float64(g), 2.2) + 0.0722*math.Pow(float64(b), 2.2)
		})
		for i := max(1, n/16); i < n; i++ {
			if lightness[i] <= lightness[i-max(1, n/16)] {
				t.Errorf("colour %d of %d is no lighter than an earlier one", i, n)
			}
		}
	}
}

package linear

import (
	"context"
	"maps"
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/mcsgd/mcsgd/internal/hard"
	"github.com/mcsgd/mcsgd/kernel"
	"github.com/mcsgd/mcsgd/problem"
	"github.com/mcsgd/mcsgd/tally"
	"github.com/mcsgd/mcsgd/theory"
	"github.com/mcsgd/mcsgd/usage"
)

func bestKernel() kernel.Name { return must(kernel.Resolve(kernel.Auto)) }

func with(p *problem.Problem, batch int, noise float64) *problem.Problem {
	p.Batch, p.Noise = batch, noise
	return p
}

// everyPath returns problems that between them take every path through the layouts.
func everyPath() map[string]*problem.Problem {
	power := func(dim int) *problem.Problem { return must(problem.Power(dim, 1)) }
	return map[string]*problem.Problem{
		"d=1": power(1), "d=2": power(2), "d=3": power(3), "d=7": power(7), "d=75": power(75), "d=150": power(150), "d=331": power(331), "d=1100": power(1100),
		"steep d=400": must(problem.Geometric(400, 0.7)),
		"d=2 noise":   with(power(2), 1, 0.7), "d=5 batch": with(power(5), 7, 0), "d=5 both": with(power(5), 2, 2),
		"d=330 batch": with(power(330), 6, 0), "d=330 noise": with(power(330), 1, 1),
		"data": randomRows(40, 5), "data both": with(randomRows(40, 6), 3, 0.5), "long row": must(hard.LongRow(200, 3)),
		"long row batch": with(must(hard.LongRow(200, 3)), 2, 0), "wide data": randomRows(330, 325),
		"with padding": with(randomRows(60, 17), 2, 0), "with pieces": with(power(60), 19, 0.5),
	}
}

func simulate(t *testing.T, spec Spec, blocks int) []*tally.Tally {
	t.Helper()
	simulator, tallies := Prepare(spec)(), make([]*tally.Tally, blocks)
	for block := range tallies {
		tallies[block] = tally.New(spec.Shape())
		if err := simulator.Simulate(t.Context(), block, tallies[block]); err != nil {
			t.Fatal(err)
		}
	}
	return tallies
}

func perTrial(t *tally.Tally, record, rate, channel, population int) float64 {
	values, exponent := t.At(record, rate)
	return math.Ldexp(values[channel], exponent) / float64(population)
}

// Every channel of every step must be an unbiased estimate.
func TestMeansMatchTheTheory(t *testing.T) {
	const blocks, limit = 400, 5.0
	variant := 0
	problems := everyPath()
	for _, name := range slices.Sorted(maps.Keys(problems)) {
		p := problems[name]
		if testing.Short() && !slices.Contains([]string{"d=7", "d=331", "d=5 both", "long row"}, name) {
			variant += 4 // so that the rest keep their seeds
			continue
		}
		model := must(theory.New(p))
		model.Budget = math.Inf(1)
		threshold := model.Thresholds().Asymptotic
		for _, mode := range []Mode{Independent, Resampled} {
			for _, precision := range []Precision{F64, F32} {
				variant++
				// Independent trials get gentle rates, at which their standard errors can be trusted.
				spec := Spec{
					Design:  Design{Mode: mode, Steps: 12 + variant%2, Stride: 1, Interval: max(4/p.Batch, 1) << (variant % 2), Population: roundUp(600/p.Rank()+4, Granule(p))},
					Problem: p, Init: []problem.Init{problem.Isotropic, problem.Ones, problem.Isotropic}[variant%3],
					Precision: precision, Kernel: bestKernel(), Seed: uint64(variant),
				}
				if name == "long row batch" {
					spec.Population *= 8 // or one run in fifty draws no batch of two long rows, and misjudges its standard error
				}
				for _, factor := range map[Mode][]float64{Independent: {0.05, 0.1, 0.15, 0.2}, Resampled: {0.3, 0.7, 0.9, 1.02}}[mode] {
					spec.Rates = append(spec.Rates, factor*threshold)
				}
				tallies := simulate(t, spec, blocks)
				for rate, alpha := range spec.Rates {
					curve := must(model.Curve(alpha, spec.Init, spec.Steps))
					for step := range spec.Steps + 1 {
						level, change := math.Exp(curve.LogSqError[step]), 0.0
						if step < spec.Steps {
							change = math.Exp(curve.LogSqError[step+1]) - level
						}
						for channel, want := range []float64{level, change, 2 * alpha * math.Exp(curve.LogLoss[step])} {
							values := make([]float64, blocks)
							for i := range values {
								values[i] = perTrial(tallies[i], step, rate, channel, spec.Population)
							}
							if mean, deviation := stat.MeanStdDev(values, nil); !(math.Abs(mean-want) <= limit*stat.StdErr(deviation, blocks)+2e-6*math.Abs(want)) {
								t.Errorf("%s, %s, %s, %s: channel %d of rate %d at step %d is %g ± %.1g, want %g",
									name, mode, precision, spec.Init, channel, rate, step, mean, stat.StdErr(deviation, blocks), want)
							}
						}
					}
				}
			}
		}
	}
}

func TestPiecesOfABatchAddUpToTheWhole(t *testing.T) {
	for _, p := range []*problem.Problem{with(must(problem.Power(16, 1)), 14, 0), with(must(hard.LongRow(50, 16)), 14, 0)} {
		alpha := 1 / p.Spectrum[0]
		design := Design{Mode: Resampled, Rates: []float64{0.2 * alpha, 0.5 * alpha, alpha, 1.8 * alpha}, Steps: 6, Stride: 1, Interval: 2, Population: 16}
		spec := Spec{Design: design, Problem: p, Init: problem.Isotropic, Kernel: bestKernel()}
		whole, pieces, b := simulate(t, spec, 1)[0], tally.New(design.Shape()), Prepare(spec)().(*block[float64])
		layout := b.layout.(*across[float64])
		if layout.piece != p.Batch || !b.isTilted() {
			t.Fatalf("the batch is in pieces of %d already, or has no tilt", layout.piece)
		}
		layout.piece = 4
		if err := b.Simulate(t.Context(), 0, pieces); err != nil {
			t.Fatal(err)
		}
		if !slices.Equal(pieces.Exponents, whole.Exponents) || !floats.EqualApprox(pieces.Values, whole.Values, 1e-11) {
			t.Errorf("%s: got %v, want %v", p.Source.Kind, pieces.Values, whole.Values)
		}
	}
}

// Shards on unlike CPUs rely on this to reach the same plan.
func TestKernelsAgreeOnPortableDraws(t *testing.T) {
	names := kernel.Available()
	if len(names) == 1 {
		t.Skip("only one kernel runs here")
	}
	for name, p := range everyPath() {
		spec := Spec{
			Design:  Design{Mode: Resampled, Rates: []float64{0.1 / p.Spectrum[0], 0.2 / p.Spectrum[0]}, Steps: 22, Stride: 2, Interval: 4, Population: 16},
			Problem: p, Init: problem.Isotropic, Precision: F64, Kernel: kernel.Generic, Portable: true,
		}
		slow := simulate(t, spec, 1)[0]
		for _, spec.Kernel = range names[:len(names)-1] {
			fast := simulate(t, spec, 1)[0]
			for record := range fast.Records {
				for channel := range fast.Channels {
					if got, want := perTrial(fast, record, 1, channel, 1), perTrial(slow, record, 1, channel, 1); !(math.Abs(got-want) <= 1e-10*(1+math.Abs(want))) {
						t.Fatalf("%s on %s: channel %d of record %d is %g, want %g", name, spec.Kernel, channel, record, got, want)
					}
				}
			}
		}
	}
}

// With one constant row every trial is the same, and shrinks by 10⁻⁴ a step.
func TestCollapsingLevelsKeepTheirDigits(t *testing.T) {
	for precision, tolerance := range map[Precision]float64{F64: 1e-10, F32: 1e-3} {
		for _, mode := range []Mode{Independent, Resampled} {
			design := Design{Mode: mode, Rates: []float64{0.99}, Steps: 200, Stride: 1, Interval: 64, Population: 8}
			got := simulate(t, Spec{Design: design, Problem: must(problem.FromRows([]float64{1}, 1)), Init: problem.Top, Precision: precision, Kernel: bestKernel()}, 1)[0]
			for step := range design.Steps + 1 {
				values, exponent := got.At(step, 0)
				log, want := math.Log(values[tally.Level]/8)+float64(exponent)*math.Ln2, float64(step)*math.Log(1e-4)
				if !(math.Abs(log-want) <= tolerance*float64(step+1)) {
					t.Fatalf("%s, %s: the log level at step %d is %g, want %g", precision, mode, step, log, want)
				}
			}
		}
	}
}

func TestBlocksAllocateNothingAndDependOnTheirKeyAlone(t *testing.T) {
	for name, p := range everyPath() {
		for _, mode := range []Mode{Independent, Resampled, Typical} {
			design := Design{Mode: mode, Rates: []float64{0.1 / p.Spectrum[0]}, Steps: 9, Stride: 1, Interval: 4, Population: 8}
			spec := Spec{Design: design, Problem: p, Init: problem.Isotropic, Precision: F64, Kernel: bestKernel()}
			simulator, out := Prepare(spec)(), tally.New(design.Shape())
			if allocations := testing.AllocsPerRun(2, func() {
				out.Reset()
				_ = simulator.Simulate(t.Context(), 0, out)
			}); allocations > 0 {
				t.Errorf("%s, %s: %g allocations", name, mode, allocations)
			}
			if fresh := simulate(t, spec, 1)[0]; !slices.Equal(fresh.Values, out.Values) {
				t.Errorf("%s, %s: a used simulator gives other numbers", name, mode)
			}
		}
	}
}

func TestSimulateStopsWhenAsked(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	for name, p := range everyPath() {
		design := Design{Mode: Independent, Rates: []float64{0.01}, Steps: 8, Stride: 1, Population: 8}
		if Prepare(Spec{Design: design, Problem: p, Init: problem.Top, Kernel: bestKernel()})().Simulate(ctx, 0, tally.New(design.Shape())) == nil {
			t.Errorf("%s ran on", name)
		}
	}
}

func TestCheckRefusesWhatAPrecisionCannotFollow(t *testing.T) {
	list := func(values ...float64) *problem.Problem { return must(problem.FromEigenvalues(values)) }
	for i, c := range []struct {
		p        *problem.Problem
		rate     float64
		f32, f64 bool
	}{
		{must(problem.Geometric(10_000, 0.82)), 0.3, true, true},
		{list(1e100, 2e100), 1e-99, true, true},
		{list(1, 2), 1e5, false, true},
		{list(1, 2), 1e20, false, false},
		{list(1, 2), 1e-9, false, true},
		{list(1, 1e-30), 0.5, false, true},
		{list(1, 1e-250), 0.5, false, false},
		{with(list(1), 1, 1e9), 0.5, false, true},
		{with(list(1), 20_000, 0), 0.5, false, true},
	} {
		for precision, accepted := range map[Precision]bool{F32: c.f32, F64: c.f64} {
			if err := Check(c.p, []float64{c.rate}, precision); (err == nil) != accepted || err != nil && !usage.Is(err) {
				t.Errorf("case %d in %s: %v", i, precision, err)
			}
		}
	}
}

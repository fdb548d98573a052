package study_test

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/mcsgd/mcsgd/experiment"
	"github.com/mcsgd/mcsgd/internal/hard"
	"github.com/mcsgd/mcsgd/internal/shared"
	"github.com/mcsgd/mcsgd/kernel"
	"github.com/mcsgd/mcsgd/linear"
	"github.com/mcsgd/mcsgd/measure"
	"github.com/mcsgd/mcsgd/output"
	"github.com/mcsgd/mcsgd/problem"
	"github.com/mcsgd/mcsgd/problem/table"
	"github.com/mcsgd/mcsgd/study"
	"github.com/mcsgd/mcsgd/usage"
)

// Each test here is a way in which a Monte Carlo estimate of this mean can be
// confidently wrong.

type config = experiment.Config

func built(p *problem.Problem, err error) *problem.Problem {
	if err != nil {
		panic(err)
	}
	return p
}

func list(values ...float64) *problem.Problem { return built(problem.FromEigenvalues(values)) }

func batched(p *problem.Problem, batch int) *problem.Problem {
	p.Batch = batch
	return p
}

// heavy skips a test that would take minutes under emulation or without the assembly.
func heavy(t *testing.T) {
	t.Helper()
	if name, _ := kernel.Resolve(kernel.Auto); testing.Short() || name == kernel.Generic {
		t.Skip("needs the assembly, and not -short")
	}
}

// measured makes a run, which must hold no verdict against the theory.
func measured(t *testing.T, p *problem.Problem, c config) *output.Result {
	t.Helper()
	if c.Typical == 0 {
		c.Typical = -1
	}
	result, err := study.Run(t.Context(), study.Request{Problem: p, Config: c, NoFile: true})
	if err != nil {
		t.Fatal(err)
	}
	exact := float64(result.Summary.Theory.Asymptotic)
	for _, rate := range result.Summary.Rates {
		if rate.Verdict != measure.Undecided && (rate.Verdict == measure.Converges) != (rate.Alpha < exact) {
			t.Errorf("seed %d: α = %g %s, and α_a is %g", c.Seed, rate.Alpha, rate.Verdict, exact)
		}
	}
	return result
}

func verdicts(r *output.Result) (all []measure.Verdict) {
	for _, rate := range r.Summary.Rates {
		all = append(all, rate.Verdict)
	}
	return all
}

func requireVerdicts(t *testing.T, r *output.Result, want ...measure.Verdict) {
	t.Helper()
	if got := verdicts(r); !slices.Equal(got, want) {
		t.Errorf("the verdicts are %v, want %v", got, want)
	}
}

func hasInterval(r *output.Result) bool { return !math.IsNaN(float64(r.Summary.Measured.Alpha)) }

// requireThreshold wants α_a inside the 99.9% interval, and the 95% one at most so wide.
func requireThreshold(t *testing.T, r *output.Result, halfWidth float64) {
	t.Helper()
	if m := r.Summary.Measured; r.Summary.Check != output.Agrees || !(float64(m.High/m.Alpha-1) <= halfWidth) {
		t.Errorf("measured %+v, %s with %g", m, r.Summary.Check, r.Summary.Theory.Asymptotic)
	}
}

// requireCurves wants every step's mean and each growth within five standard errors.
func requireCurves(t *testing.T, r *output.Result) {
	t.Helper()
	for i, curve := range r.Curves {
		rate := r.Summary.Rates[i]
		if !(math.Abs(float64(rate.Growth-rate.GrowthTheory)) <= 5*float64(rate.GrowthSE)) {
			t.Errorf("α = %g: growth %g ± %.2g, want %g", rate.Alpha, rate.Growth, rate.GrowthSE, rate.GrowthTheory)
		}
		for step, log := range curve.LogMean {
			if !(math.Abs(log-curve.LogTheory[step]) <= 5*curve.RelativeSE[step]+1e-6) {
				t.Errorf("α = %g: the log mean at step %d is %g ± %.2g, want %g", rate.Alpha, step, log, curve.RelativeSE[step], curve.LogTheory[step])
				break
			}
		}
	}
}

func TestRareRunsCarryTheMean(t *testing.T) {
	c := config{Rates: []float64{0.01, 0.28, 0.32}, Trials: 30_000, Steps: 60}
	population := measured(t, list(1, 2), c)
	requireVerdicts(t, population, measure.Converges, measure.Converges, measure.Diverges)
	requireCurves(t, population)

	c.Estimator = experiment.Plain
	plain := measured(t, list(1, 2), c)
	requireVerdicts(t, plain, measure.Converges, measure.Undecided, measure.Undecided)
	if hasInterval(plain) || plain.Summary.Measured.Missing != experiment.RareRuns || plain.Curves[2].EffectiveTrials[60] > 30 {
		t.Errorf("independent trials claim %+v from %g effective trials", plain.Summary.Measured, plain.Curves[2].EffectiveTrials[60])
	}
}

func TestPlainTrialsServeWhereNoRunIsRare(t *testing.T) {
	heavy(t)
	r := measured(t, built(problem.Flat(400)), config{Estimator: experiment.Plain, Trials: 1024})
	requireThreshold(t, r, 0.003)
	requireCurves(t, r)
}

func TestFrozenCoordinates(t *testing.T) {
	heavy(t)
	for _, precision := range []linear.Precision{linear.F64, linear.F32} {
		r := measured(t, built(problem.Geometric(1000, 0.82)), config{Rates: []float64{0.28, 0.32}, Trials: 3072, Precision: precision})
		requireThreshold(t, r, 0.006)
		requireVerdicts(t, r, measure.Converges, measure.Diverges)
		requireCurves(t, r)
		// The mean moves by 2% in all, and resampling alone would blur it by as much.
		if se := r.Curves[0].RelativeSE[200]; se > 1e-3 {
			t.Errorf("%s: the last mean has a relative error of %g", precision, se)
		}
	}
}

// The frozen error lies with ordinary trials, which resampling must not lose.
func TestFrozenErrorOutlastsTheActive(t *testing.T) {
	heavy(t)
	requireCurves(t, measured(t, list(1, 1e-30), config{Rates: []float64{0.3, 0.63}, Trials: 100_000}))
	requireCurves(t, measured(t, list(1, 1e-6), config{Rates: []float64{0.5, 0.6}, Trials: 400_000, Init: problem.Top}))
}

// From the top eigenvector, the error grows for a long time at rates that converge.
func TestTransientsGiveNoVerdict(t *testing.T) {
	r := measured(t, built(problem.Geometric(8, 0.82)), config{Rates: []float64{0.338, 0.34}, Init: problem.Top, Trials: 20_000, Steps: 4})
	if rate := r.Summary.Rates[0]; !(rate.Growth > 5*rate.GrowthSE) || rate.Alpha > float64(r.Summary.Theory.Asymptotic) {
		t.Errorf("no transient here: %+v, %+v", rate, r.Summary.Theory)
	}
	// From an even start it falls at first at rates that diverge.
	r = measured(t, list(1, 2), config{Rates: []float64{0.31, 0.312}, Trials: 200_000, Steps: 1})
	if rate := r.Summary.Rates[0]; !(rate.Growth < -5*rate.GrowthSE) {
		t.Errorf("no transient here: %+v", rate)
	}
}

func TestShortWindowIsAllowedFor(t *testing.T) {
	heavy(t)
	// The slow coordinate shifts the crossing of a short window by many standard errors.
	r := measured(t, list(1, 0.0003), config{Trials: 4_000_000, Steps: 100, Rates: []float64{0.6, 0.7}})
	requireThreshold(t, r, 0.002)
	requireThreshold(t, measured(t, batched(built(problem.Power(10, 2)), 8), config{Trials: 1024, Tolerance: 0.003}), 0.003)
}

func TestCoarseGridIsNotInterpolated(t *testing.T) {
	heavy(t)
	requireThreshold(t, measured(t, list(1, 2), config{Rates: []float64{0.01, 3}, Trials: 1024, Tolerance: 0.0003}), 0.0003)
}

func TestTooSmallARunNamesTheTrialsNeeded(t *testing.T) {
	for _, c := range []config{{Trials: 1}, {Trials: 1024}, {Trials: 256, Steps: 2000}} {
		c.Rates = []float64{0.28, 0.3, 0.305, 0.32}
		r := measured(t, list(1, 2), c)
		if m := r.Summary.Measured; hasInterval(r) || m.Missing != experiment.TooSmall || m.TrialsNeeded <= c.Trials {
			t.Fatalf("%+v gives %+v", c, m)
		}
		if !testing.Short() {
			c.Trials = r.Summary.Measured.TrialsNeeded
			requireThreshold(t, measured(t, list(1, 2), c), 0.01)
		}
	}
}

// A small population's growth is too low, which must never pass for convergence.
func TestDegeneratePopulationsGiveNoWrongVerdict(t *testing.T) {
	heavy(t)
	for seed := range uint64(20) {
		for _, estimator := range []experiment.Estimator{experiment.Population, experiment.Plain} {
			measured(t, list(1, 2), config{Rates: []float64{0.306, 0.31, 0.32}, Trials: 256 << (seed % 4), Steps: 20 << (seed % 7), Seed: seed, Estimator: estimator})
		}
	}
}

func TestIntervalsCover(t *testing.T) {
	heavy(t)
	// A true rate of 95% gives fewer than 88 of 100 once in 700 times.
	const seeds, enough = 20, 88
	covered := 0
	for _, p := range []*problem.Problem{list(1), list(1, 2), built(problem.Flat(13)), built(problem.Power(8, 1)), built(problem.Geometric(30, 0.82))} {
		for seed := range uint64(seeds) {
			s := measured(t, p, config{Trials: 64, Steps: 8, Tolerance: 0.005, Seed: seed}).Summary
			if s.Measured.Low <= s.Theory.Asymptotic && s.Theory.Asymptotic <= s.Measured.High {
				covered++
			}
		}
	}
	if covered < enough {
		t.Errorf("%d of 100 intervals cover α_a", covered)
	}
}

func TestNoiseChangesNoVerdict(t *testing.T) {
	c := config{Rates: []float64{0.1, 0.3, 0.31}, Trials: 50_000, Steps: 80}
	noisy := list(1, 2)
	noisy.Noise = 0.5
	quiet, loud := measured(t, list(1, 2), c), measured(t, noisy, c)
	requireVerdicts(t, loud, verdicts(quiet)...)
	requireVerdicts(t, loud, measure.Converges, measure.Converges, measure.Diverges)
	requireCurves(t, loud)
	if f := loud.Summary.Rates[0].Floor; !(math.Abs(float64(f.Measured-f.Theory)) < 4*float64(f.SE) && math.Abs(float64(f.Limit)-0.0360169491525) < 1e-12) {
		t.Errorf("the floor is %+v", f)
	}
}

func TestScaleAndZerosChangeNothing(t *testing.T) {
	run := func(scale float64, zeros int) output.Summary {
		p := list(append(make([]float64, zeros), scale, 2*scale)...)
		return measured(t, p, config{Rates: []float64{0.28 / scale, 0.32 / scale}, Trials: 100_000, Steps: 40}).Summary
	}
	want := run(1, 0)
	for _, c := range []struct {
		scale float64
		zeros int
	}{{1e100, 0}, {1e-100, 0}, {1, 3}} {
		got := run(c.scale, c.zeros)
		for i, pair := range [][2]output.Number{{got.Theory.Asymptotic, want.Theory.Asymptotic}, {got.Measured.Alpha, want.Measured.Alpha}, {got.Measured.High, want.Measured.High}} {
			if !(math.Abs(float64(pair[0]/pair[1])*c.scale-1) < 1e-12) {
				t.Errorf("%+v: value %d is %g, want %g", c, i, pair[0], pair[1])
			}
		}
		if got.Rates[0].Verdict != measure.Converges || got.Rates[1].Verdict != measure.Diverges {
			t.Errorf("%+v: %+v", c, got.Rates)
		}
	}
}

func TestErrorThatReachesZeroHasConverged(t *testing.T) {
	p := built(problem.FromRows([]float64{1, 0, 0, 0, 1, 0}, 3))
	requireVerdicts(t, measured(t, p, config{Rates: []float64{1, 2.5}, Trials: 2048}), measure.Converges, measure.Diverges)
	// Here too every independent trial soon vanishes, yet the mean grows 32-fold a step.
	c := config{Rates: []float64{1}, Trials: 2048}
	p = built(problem.FromRows([]float64{1, 3}, 1))
	requireVerdicts(t, measured(t, p, c), measure.Diverges)
	c.Estimator = experiment.Plain
	requireVerdicts(t, measured(t, p, c), measure.Undecided)
}

func TestOverflowKeepsFiniteLogs(t *testing.T) {
	for _, precision := range []linear.Precision{linear.F64, linear.F32} {
		r := measured(t, list(1, 2), config{Rates: []float64{10}, Steps: 2000, Trials: 8192, Precision: precision})
		requireVerdicts(t, r, measure.Diverges)
		if got, want := r.Curves[0].LogMean[2000], r.Curves[0].LogTheory[2000]; !(math.Abs(got/want-1) < 0.01) {
			t.Errorf("%s: the last log mean is %g, want %g", precision, got, want)
		}
	}
}

func TestMemoryCutsWorkersAndThenRefuses(t *testing.T) {
	request := study.Request{Problem: built(problem.Flat(2000)), Config: config{Trials: 64, Steps: 4, Rates: []float64{1e-4}}, NoFile: true}
	var results []*output.Result
	for _, memory := range []int64{1 << 30, 7 << 20} {
		request.Machine = experiment.Machine{Workers: 8, Memory: memory}
		result, err := study.Run(t.Context(), request)
		if err != nil {
			t.Fatal(err)
		}
		results = append(results, result)
	}
	if !slices.Equal(results[0].Curves[0].LogMean, results[1].Curves[0].LogMean) {
		t.Error("less memory changed the result")
	}
	request.Machine.Memory = 1 << 20
	if _, err := study.Run(t.Context(), request); !usage.Is(err) {
		t.Errorf("a run that cannot fit gave %v", err)
	}
}

func TestHugeProblemKeepsItsBlocksSmall(t *testing.T) {
	heavy(t)
	p, c := built(problem.Power(1_000_000, 1)), config{Trials: 2, Steps: 2, Typical: -1}.WithDefaults()
	for i := range 64 {
		c.Rates = append(c.Rates, 0.01+0.001*float64(i))
	}
	plan, err := experiment.NewPlan(t.Context(), p, c, experiment.Machine{Kernel: kernel.AVX2, Workers: 2, Memory: 2 << 30})
	if err != nil {
		t.Fatal(err)
	}
	if stage := plan.Stages[0]; stage.Mode != linear.Independent || stage.Population != 1 {
		t.Errorf("512 MB a trial gives %s blocks of %d", stage.Mode, stage.Population)
	}
}

func TestRareRows(t *testing.T) {
	heavy(t)
	for name, p := range map[string]*problem.Problem{"a long row": built(hard.LongRow(10_000, 3)), "a rare feature": built(hard.RareFeature(300, 4))} {
		t.Run(name, func(t *testing.T) {
			r := measured(t, p, config{Trials: 64, Steps: 200, Tolerance: 0.005})
			requireThreshold(t, r, 0.005)
			// Without the threshold's stage, 200 steps look convergent far above it.
			exact := float64(r.Summary.Theory.Asymptotic)
			for _, estimator := range []experiment.Estimator{experiment.Population, experiment.Plain} {
				measured(t, p, config{Rates: []float64{1.2 * exact}, Trials: 4096, Steps: 200, Estimator: estimator})
			}
		})
	}
}

func TestPublicDataSets(t *testing.T) {
	heavy(t)
	for name, columns := range map[string][]string{"heart_scale": nil, "longley.csv": {"3-8"}, "penguins.csv": {"3-5"}} {
		for _, batch := range []int{1, 8} {
			t.Run(fmt.Sprint(name, " batch ", batch), func(t *testing.T) {
				data, err := problem.ReadDataset(shared.Path(t, "data/"+name), problem.DataOptions{Options: table.Options{Columns: columns, DropMissing: true}})
				if err != nil {
					t.Fatal(err)
				}
				requireThreshold(t, measured(t, batched(built(data.Problem()), batch), config{Trials: 1024, Tolerance: 0.005}), 0.005)
			})
		}
	}
}

func TestTypicalRun(t *testing.T) {
	heavy(t)
	r := measured(t, list(1), config{Rates: []float64{1}, Trials: 1024, Typical: 8192})
	// ln η² is a random walk, whose median stays close to its mean.
	rate, median := r.Summary.Rates[0], r.Curves[0].LogQuantiles[1][200]
	if math.Abs(float64(rate.GrowthTypical)+0.834) > 4*float64(rate.GrowthTypicalSE)+0.0005 || math.Abs(median/200+0.834) > 0.015 {
		t.Errorf("the typical growth is %g ± %.2g, and the last median %g", rate.GrowthTypical, rate.GrowthTypicalSE, median)
	}
	if q := r.Curves[0].LogQuantiles; !(q[0][200] < median && median < q[2][200] && q[2][200] < r.Curves[0].LogMean[200]) {
		t.Errorf("the quantiles are %g, %g and %g", q[0][200], median, q[2][200])
	}
	for want, result := range map[output.Number]*output.Result{2.42: r, 0.623: measured(t, list(1, 2), config{Rates: []float64{0.32}, Trials: 1024, Typical: 8192})} {
		m := result.Summary.Measured
		if half := m.AlmostSureHigh - m.AlmostSure; !(half < 0.01*want && math.Abs(float64(m.AlmostSure-want)) < float64(2*half+0.002*want)) {
			t.Errorf("the almost-sure threshold is %g ± %.2g, want %g", m.AlmostSure, half, want)
		}
	}
}

// Shards on unlike CPUs need this.
func TestEveryKernelMakesTheSamePlan(t *testing.T) {
	heavy(t)
	for _, p := range []*problem.Problem{list(1, 2), built(problem.Geometric(12, 0.82)), built(hard.RareFeature(20, 3))} {
		var plans []string
		for _, name := range kernel.Available() {
			c := config{Rates: []float64{0.01, 1}, Typical: -1}.WithDefaults()
			plan, err := experiment.NewPlan(t.Context(), p, c, experiment.Machine{Kernel: name, Workers: 2, Memory: 1 << 30})
			if err != nil {
				t.Fatal(err)
			}
			plans = append(plans, fmt.Sprintf("%+v", *plan))
		}
		if len(slices.Compact(slices.Clone(plans))) != 1 {
			t.Errorf("the plans differ:\n%s", strings.Join(plans, "\n"))
		}
	}
}

// Rates share their draws, and those that suit the largest must not starve the rest.
func TestLargeRateLeavesTheOthersRight(t *testing.T) {
	heavy(t)
	r := measured(t, built(hard.RareFeature(200, 4)), config{Rates: []float64{0.01, 0.1, 10}, Trials: 20_000, Steps: 100})
	r.Curves = r.Curves[:2]
	requireCurves(t, r)
	// At 0.66 the error falls by many orders of magnitude between two resamplings.
	requireCurves(t, measured(t, batched(list(1, 2), 64), config{Rates: []float64{0.5, 0.66, 1}, Init: problem.Top, Trials: 16_384, Steps: 60}))
}

// At α = 2 these rows only reflect the error, and all that is left to measure is rounding.
func TestRoundingGivesNoVerdict(t *testing.T) {
	for _, precision := range []linear.Precision{linear.F64, linear.F32} {
		for _, p := range []*problem.Problem{built(problem.FromRows([]float64{1, -1}, 1)), built(problem.FromRows([]float64{0.6, 0.8, -0.8, 0.6}, 2))} {
			r := measured(t, p, config{Rates: []float64{1.9, 2, 2.1}, Trials: 16_384, Steps: 100, Precision: precision})
			requireVerdicts(t, r, measure.Converges, measure.Undecided, measure.Diverges)
			requireThreshold(t, r, 0.005)
		}
	}
}

package study

import (
	"fmt"
	"math"

	"github.com/mcsgd/mcsgd/experiment"
	"github.com/mcsgd/mcsgd/kernel"
	"github.com/mcsgd/mcsgd/measure"
	"github.com/mcsgd/mcsgd/output"
)

type number = output.Number

var unknown = number(math.NaN())

// compare sets a measurement beside the theory.
func compare(id output.Identity, plan *experiment.Plan, name kernel.Name, measured *experiment.Result, exact exactValues) *output.Result {
	curves := plan.Stages[plan.Find(experiment.Curves)]
	result := &output.Result{Plan: plan, Summary: output.Summary{
		Config:   id,
		Theory:   output.NewTheoryThresholds(exact.Thresholds),
		Measured: thresholds(plan, measured),
		Check:    check(measured, exact.Asymptotic),
		Run: output.RunSummary{
			Kernel: name, Trials: curves.Trials(), Steps: curves.Steps, Window: [2]int{measured.From, measured.To},
			Seed: id.Seed, Seconds: unknown, UpdatesPerSecond: unknown,
		},
	}}
	if i := plan.Find(experiment.Threshold); i >= 0 {
		result.Summary.Run.ThresholdTrials, result.Summary.Run.ThresholdSteps = plan.Stages[i].Trials(), plan.Stages[i].Steps
	}
	for i, rate := range measured.Rates {
		summary, curve := compareRate(rate, exact.Rates[i], id.Problem.Noise > 0)
		result.Summary.Rates, result.Curves = append(result.Summary.Rates, summary), append(result.Curves, curve)
	}
	result.Summary.Notes = notes(&result.Summary, plan, measured)
	return result
}

func compareRate(rate experiment.RateResult, exact exactRate, noisy bool) (output.RateSummary, output.Curve) {
	summary := output.RateSummary{
		Alpha: rate.Alpha, Growth: number(rate.Growth.Value), GrowthSE: number(rate.Growth.SE),
		GrowthTheory: number(exact.Growth), GrowthLimit: number(exact.GrowthLimit),
		GrowthTypical: unknown, GrowthTypicalSE: unknown, Verdict: rate.Verdict,
	}
	curve := output.Curve{
		LogMean: rate.Curve.LogMean, RelativeSE: rate.Curve.RelativeSE, EffectiveTrials: rate.Curve.EffectiveTrials,
		LogTheory: exact.LogSqError, LogTheoryLoss: exact.LogLoss, LogLoss: make([]float64, len(rate.Curve.LogDescent)),
	}
	logRate := math.Log(2 * rate.Alpha)
	for step, descent := range rate.Curve.LogDescent {
		curve.LogLoss[step] = descent - logRate
	}
	if rate.Typical != nil {
		summary.GrowthTypical, summary.GrowthTypicalSE = number(rate.Typical.Growth.Value), number(rate.Typical.Growth.SE)
		curve.LogQuantiles = rate.Typical.LogQuantiles
	}
	if noisy {
		summary.Floor = &output.FloorSummary{
			Measured: number(rate.LateMean.Value), SE: number(rate.LateMean.SE), Theory: number(exact.LateMean), Limit: number(exact.Floor),
		}
	}
	return summary, curve
}

func interval(c *measure.Crossing) (value, low, high number) {
	if c == nil {
		return unknown, unknown, unknown
	}
	half := c.HalfWidth(0.95)
	return number(c.Value), number(c.Value - half), number(c.Value + half)
}

func thresholds(plan *experiment.Plan, measured *experiment.Result) output.Measured {
	m := output.Measured{SE: unknown, Bias: unknown, Missing: measured.Missing, TrialsNeeded: measured.TrialsNeeded}
	m.Alpha, m.Low, m.High = interval(measured.Threshold)
	m.AlmostSure, m.AlmostSureLow, m.AlmostSureHigh = interval(measured.TypicalThreshold)
	if c := measured.Threshold; c != nil {
		m.SE, m.Bias = number(c.SE), number(c.Bias)
	}
	if m.Missing == experiment.GridMisses {
		m.SuggestedGrid = fmt.Sprintf("%.2g:%.2g", 0.9*min(plan.Pilot.Guess*0.95, max(plan.Pilot.Low, plan.Pilot.Guess/2)), 1.1*plan.Pilot.High)
	}
	return m
}

func check(measured *experiment.Result, exact float64) output.Check {
	for _, rate := range measured.Rates {
		if rate.Verdict == measure.Converges && rate.Alpha >= exact || rate.Verdict == measure.Diverges && rate.Alpha < exact {
			return output.Disagrees
		}
	}
	switch c := measured.Threshold; {
	case c == nil:
		return output.Inconclusive
	case math.Abs(c.Value-exact) > c.HalfWidth(0.999):
		return output.Disagrees
	default:
		return output.Agrees
	}
}

// notes says what the run lacks, and the cure.
func notes(s *output.Summary, plan *experiment.Plan, measured *experiment.Result) []string {
	notes := []string{}
	note := func(format string, args ...any) { notes = append(notes, fmt.Sprintf(format, args...)) }
	switch m := s.Measured; m.Missing {
	case experiment.GridMisses:
		note("No measured α_a: the rates do not bracket the crossing. --alpha-grid %s would.", m.SuggestedGrid)
	case experiment.TooSmall:
		note("No measured α_a: the run is too small for an honest interval. It needs --trials %d or more.", m.TrialsNeeded)
	case experiment.TooSlow:
		note("No measured α_a: the error settles too slowly to measure, as when a rare row lies alone in its direction. Rescale or drop such rows and columns.")
	case experiment.RareRuns:
		note("No measured α_a: rare runs carry the mean near it, and independent trials miss them. Use --estimator population.")
	default:
		if width := float64((m.High - m.Alpha) / m.Alpha); s.Config.Tolerance > 0 && width > s.Config.Tolerance {
			note("The interval is wider than --tolerance, as the pilot misjudged the work. Ask for --tolerance %.2g to be sure of it.",
				0.8*s.Config.Tolerance*s.Config.Tolerance/width)
		}
	}
	if rates := listRates(measured, func(r experiment.RateResult) bool {
		return r.Verdict != measure.Undecided && r.Growth.Sign != measure.Undecided && r.Verdict != r.Growth.Sign
	}); rates != "" {
		note("At α = %s the growth in this window is a transient; the verdict is for the long run, which more --steps would show.", rates)
	}
	if rates := listRates(measured, func(r experiment.RateResult) bool { return !r.Growth.Steady }); rates != "" {
		note("At α = %s the mean rests on too few trials, so its curve and standard errors may be far off. Use %s.", rates, steadyingCure(s, plan.SteadyTrials))
	}
	return notes
}

// steadyingCure names the flag that helps a mean which rests on too few trials.
func steadyingCure(s *output.Summary, leastTrials int) string {
	if s.Config.Estimator == experiment.Plain {
		return "--estimator population"
	}
	cure := fmt.Sprintf("--trials %d", max(leastTrials, 4*s.Run.Trials))
	// Rates share their draws, which cannot suit them all.
	if rates := s.Config.Rates; s.FiniteSum == nil && rates[len(rates)-1] > 10*rates[0] {
		cure += ", or rates that lie closer together"
	}
	return cure
}

// listRates names the rates that meet a condition, or the first of many.
func listRates(measured *experiment.Result, meets func(experiment.RateResult) bool) string {
	var rates []string
	for _, rate := range measured.Rates {
		if meets(rate) {
			rates = append(rates, fmt.Sprint(rate.Alpha))
		}
	}
	return shortList(rates)
}

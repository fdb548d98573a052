package experiment

import (
	"math"
	"runtime"

	"golang.org/x/sync/errgroup"

	"github.com/mcsgd/mcsgd/linear"
	"github.com/mcsgd/mcsgd/measure"
	"github.com/mcsgd/mcsgd/runner"
)

// Result is what a run measured.
type Result struct {
	Rates []RateResult
	// From and To are the steps between which growth is measured.
	From, To int
	// Threshold is the measured α_a. Where it is nil, Missing says why, and
	// TrialsNeeded, unless it is 0, how many trials would give it.
	Threshold    *measure.Crossing
	Missing      Reason
	TrialsNeeded int
	// TypicalThreshold is where the typical run starts to grow, or nil.
	TypicalThreshold *measure.Crossing
}

// RateResult is what a run measured at one rate.
type RateResult struct {
	Alpha float64
	Curve measure.Curve
	// LateMean is E‖η‖² averaged over the window, noise included.
	LateMean measure.Estimate
	// Growth leaves out the noise.
	Growth  measure.Growth
	Verdict measure.Verdict
	// Typical is nil where the typical run was not followed.
	Typical *measure.Typical
}

var unknown = measure.Estimate{Value: math.NaN(), SE: math.NaN()}

// guardConfidence is that of the interval inside which the threshold overrules no verdict.
const guardConfidence = 0.99999

// Measure reads a run's groups, given in the plan's order. It leaves out those not
// begun, and returns nil until the curves have one. The inputs matter only in
// whether they are Gaussian, and the start in whether it is even.
func Measure(plan *Plan, groups []*runner.Group, gaussian, evenStart bool) *Result {
	samples := samplesOf(plan, groups)
	curves, ok := samples[Curves]
	if !ok {
		return nil
	}
	stage := plan.Stages[plan.Find(Curves)]
	result := &Result{Rates: make([]RateResult, len(stage.Rates)), Missing: plan.Unprobed, TrialsNeeded: plan.TrialsNeeded}
	result.From, result.To = curves.Window()

	var work errgroup.Group
	work.SetLimit(runtime.GOMAXPROCS(0))
	work.Go(func() error {
		result.findThresholds(plan, samples, gaussian)
		return nil
	})
	for i, alpha := range stage.Rates {
		work.Go(func() error {
			series := curves.Scan(i)
			rate := RateResult{Alpha: alpha, Curve: series.Curve, LateMean: series.LateMean}
			if quiet, ok := samples[NoiseFree]; ok {
				series = quiet.Scan(i)
			}
			rate.Growth = series.Growth(stage.Mode == linear.Independent)
			if _, ok := samples[NoiseFree]; !ok && plan.Find(NoiseFree) >= 0 {
				rate.Growth = measure.Growth{Estimate: unknown, Sign: measure.Undecided}
			}
			if runs, ok := samples[TypicalRuns]; ok {
				typical := runs.Typical(i)
				if quiet, ok := samples[TypicalNoiseFree]; ok {
					typical.Growth = quiet.Typical(i).Growth
				} else if plan.Find(TypicalNoiseFree) >= 0 {
					typical.Growth = unknown
				}
				rate.Typical = &typical
			}
			result.Rates[i] = rate
			return nil
		})
	}
	_ = work.Wait() // no task fails
	// A population that is too small can show a rise that is not there.
	trusted := evenStart && curves.Trials() >= plan.SteadyTrials
	for i := range result.Rates {
		result.Rates[i].Verdict = result.verdict(result.Rates[i], plan.Pilot, stage.Mode, trusted)
	}
	return result
}

// samplesOf sorts the groups that are begun by their stages' roles.
func samplesOf(plan *Plan, groups []*runner.Group) map[Role]measure.Sample {
	samples := map[Role]measure.Sample{}
	for _, group := range groups {
		if stage := plan.Stages[group.Stage]; group.Sum != nil {
			samples[stage.Role] = measure.Sample{
				Groups: append(samples[stage.Role].Groups, group.Sum), Population: stage.Population, Stride: stage.Stride,
			}
		}
	}
	return samples
}

func (r *Result) findThresholds(plan *Plan, samples map[Role]measure.Sample, gaussian bool) {
	if sample, ok := samples[TypicalThreshold]; ok {
		rates := plan.Stages[plan.Find(TypicalThreshold)].Rates
		if crossing := sample.FindTypicalCrossing(rates[0], rates[2]); crossing.Bracketed && crossing.Effective >= leastTypicalBlocks {
			r.TypicalThreshold = &crossing
		}
	}
	index := plan.Find(Threshold)
	if index < 0 {
		return
	}
	const enoughTrials = 1000
	r.Missing, r.TrialsNeeded = TooSmall, 0
	stage := plan.Stages[index]
	sample, ok := samples[Threshold]
	if !ok {
		return
	}
	crossing := sample.FindCrossing(stage.Rates[0], stage.Rates[len(stage.Rates)-1], gaussian)
	switch {
	case stage.Mode == linear.Independent && sample.Trials() >= 10*enoughTrials && !(crossing.Trials >= enoughTrials):
		r.Missing = RareRuns
	case crossing.Bracketed && crossing.Effective >= measure.EnoughGroups && !math.IsNaN(crossing.HalfWidth(0.95)):
		r.Threshold, r.Missing = &crossing, ""
	default:
		// Four times this stage, which gets a quarter of the work.
		r.TrialsNeeded = roundedUp(16 * float64(stage.Trials()) * float64(stage.Steps) / float64(r.To))
	}
}

// verdict sets a window's sign against the threshold, which was looked for over the
// problem's own time scale. The rates that converge form an interval from zero, so
// a rate well to one side of a measured threshold needs nothing more.
func (r *Result) verdict(rate RateResult, pilot Bracket, mode linear.Mode, trustRise bool) measure.Verdict {
	if mode == linear.Independent && !rate.Growth.Steady {
		return measure.Undecided
	}
	low, high := pilot.Low, pilot.High
	if high == 0 {
		high = math.Inf(1)
	}
	if r.Threshold != nil {
		margin := r.Threshold.HalfWidth(guardConfidence)
		low, high = r.Threshold.Value-margin, r.Threshold.Value+margin
	}
	sign, below, above := rate.Growth.Sign, rate.Alpha < low, rate.Alpha > high
	// Far from the threshold a sign needs no error bar, which a population that dies out cannot give.
	falls := sign == measure.Converges || rate.Growth.Leaning == measure.Converges && rate.Alpha < 0.8*low
	rises := sign == measure.Diverges || rate.Growth.Leaning == measure.Diverges && rate.Alpha > 1.25*high
	// From an even start ln E‖η‖² is convex in the step, so a rise is never a transient.
	surelyRises := trustRise && rate.Growth.Steady && sign == measure.Diverges
	switch {
	case below && !surelyRises && (r.Threshold != nil || falls):
		return measure.Converges
	case above && (r.Threshold != nil || rises), surelyRises && !below && r.Threshold == nil:
		return measure.Diverges
	default:
		return measure.Undecided
	}
}

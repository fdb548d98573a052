package study

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"strings"

	"github.com/mcsgd/mcsgd/experiment"
	"github.com/mcsgd/mcsgd/finitesum"
	"github.com/mcsgd/mcsgd/kernel"
	"github.com/mcsgd/mcsgd/measure"
	"github.com/mcsgd/mcsgd/output"
	"github.com/mcsgd/mcsgd/usage"
)

// finiteSum is the simulation of a finite-sum method.
type finiteSum struct{ *Request }

func newFiniteSum(r *Request) (_ simulation, err error) {
	if r.Objective == nil || r.Config.FiniteSum == nil {
		return nil, usage.Errorf("a finite-sum run needs both an Objective and Config.FiniteSum")
	}
	r.Config, err = r.Config.ForFiniteSum(r.Objective)
	return finiteSum{r}, err
}

func (s finiteSum) identity() output.Identity {
	return output.NewFiniteSumIdentity(s.Objective, s.Config)
}

func (s finiteSum) plan(context.Context) (output.Header, error) {
	plan, err := experiment.NewFiniteSumPlan(s.Objective, s.Config, s.Machine)
	if err != nil {
		return output.Header{}, err
	}
	return newHeader(plan, output.NewFiniteSumSummary(s.Objective, s.Config.FiniteSum.Method), func(stage experiment.Stage) float64 {
		return s.Config.FiniteSum.BlockCost(s.Objective, stage)
	})
}

func (s finiteSum) prepare(h output.Header) (work, error) {
	plan, err := planOf(h)
	if err != nil {
		return work{}, err
	}
	w := work{
		stages: plan.FiniteSumRunnable(s.Objective, s.Config, s.Machine.Kernel),
		theory: func() []float64 { return certifyRates(s.Objective, s.Config.FiniteSum.Algorithm, s.Config.Rates) },
		rows:   len(s.Config.Rates) * h.Stages[0].Records,
	}
	for _, stage := range plan.Stages {
		w.blockUpdates = append(w.blockUpdates, s.Config.FiniteSum.BlockUpdates(s.Objective, stage))
	}
	return w, nil
}

// concludeFiniteSum measures the groups that a part has, and sets that beside the certificates.
func concludeFiniteSum(part *output.Part, id output.Identity, partial bool) (*output.Result, error) {
	known := new(output.FiniteSumSummary)
	plan, err := planOf(part.Header)
	if errors.Join(err, json.Unmarshal([]byte(part.Context), known)) != nil || plan.FiniteSum == nil || len(plan.FiniteSum.Unseen) != len(id.Rates) {
		return nil, errBadHeader
	}
	certified, err := readCertified(part.Theory, len(id.Rates))
	if err != nil {
		return nil, err
	}
	curves := plan.Stages[plan.Find(experiment.Curves)]
	from, to := measure.Window(curves.Steps / curves.Stride)
	result := &output.Result{Plan: plan, Summary: output.Summary{
		Config: id, FiniteSum: known,
		Theory:   output.TheoryThresholds{GD: unknown, Monotone: unknown, Asymptotic: unknown},
		Measured: thresholds(plan, new(experiment.Result)),
		Run: output.RunSummary{
			Kernel: kernel.Name(part.Kernels), Trials: curves.Trials(), Steps: curves.Steps, Stride: curves.Stride,
			Window: [2]int{from * curves.Stride, to * curves.Stride}, Seed: id.Seed, Seconds: unknown, UpdatesPerSecond: unknown,
		},
	}}
	s, measured := &result.Summary, experiment.MeasureFiniteSum(plan, part.Groups, known.Method)
	for i, rate := range measured {
		s.Rates = append(s.Rates, summariseRate(rate, certified[i], known.Method))
		result.Curves = append(result.Curves, output.Curve{
			LogMean: rate.Run.LogMean, RelativeSE: rate.Run.RelativeSE, LogLoss: rate.Run.LogDescent, EffectiveTrials: rate.Run.EffectiveTrials,
		})
	}
	s.Check, s.Notes = checkBounds(measured, certified, curves.Stride), finiteSumNotes(s, plan, measured)
	if partial {
		markPartial(s, part, trialsDone(plan, part)[experiment.Curves], 0)
	}
	return result, nil
}

func summariseRate(rate experiment.FiniteSumRate, certified *output.Certified, method finitesum.Method) output.RateSummary {
	growth := rate.NoiseFree.Growth
	summary := output.RateSummary{
		Alpha: rate.Alpha, Growth: number(growth.Value), GrowthSE: number(growth.SE), Verdict: rate.Verdict,
		GrowthTheory: unknown, GrowthLimit: unknown, GrowthTypical: unknown, GrowthTypicalSE: unknown,
		FiniteSumRate: &output.FiniteSumRate{Rho2: number(math.Exp(growth.Value)), LastLogSqError: unknown, Doubt: rate.Doubt, Certified: certified},
	}
	if logs := rate.Run.LogMean; logs != nil {
		summary.LastLogSqError = number(logs[len(logs)-1])
	}
	if late := rate.Run.LateMean; method == finitesum.SGD {
		summary.Floor = &output.FloorSummary{Measured: number(late.Value), SE: number(late.SE), Theory: unknown, Limit: unknown}
	}
	return summary
}

// checkBounds compares the rates that have both a verdict and a certificate.
func checkBounds(measured []experiment.FiniteSumRate, certified []*output.Certified, stride int) output.Check {
	const standardErrors, rounding = 6, 1e-6
	check := output.Inconclusive
	for i, rate := range measured {
		if certified[i] == nil || rate.Verdict == measure.Undecided {
			continue
		}
		if rate.Verdict == measure.Diverges {
			return output.Disagrees
		}
		for record, logMean := range rate.NoiseFree.LogMean {
			least := logMean + math.Log1p(-min(standardErrors*rate.NoiseFree.RelativeSE[record], 1))
			if least > certified[i].LogBound(record*stride)+rounding {
				return output.Disagrees
			}
		}
		check = output.Agrees
	}
	return check
}

// finiteSumNotes says what the run lacks, and the cure.
func finiteSumNotes(s *output.Summary, plan *experiment.Plan, measured []experiment.FiniteSumRate) []string {
	notes := []string{}
	// noteAt adds a note about the rates that it concerns, if there are any.
	noteAt := func(concerns func(experiment.FiniteSumRate) bool, format string, args ...any) {
		var alphas []string
		for _, rate := range measured {
			if concerns(rate) {
				alphas = append(alphas, fmt.Sprint(rate.Alpha))
			}
		}
		if alphas != nil {
			notes = append(notes, "At α = "+shortList(alphas)+" "+fmt.Sprintf(format, args...))
		}
	}
	doubted := func(doubt experiment.Doubt) func(experiment.FiniteSumRate) bool {
		return func(rate experiment.FiniteSumRate) bool { return rate.Doubt == doubt }
	}
	cure := steadyingCure(s, 128)
	levelling := "Use more --steps, or --standardize if L/m is huge."
	if s.Config.FiniteSum.Loss == finitesum.Logistic {
		levelling = "Too large a rate does that on the logistic loss; a small one needs more --steps."
	}
	noteAt(doubted(experiment.ShortRun), "the run is too short for a verdict. Use --steps %d or more.", plan.FiniteSum.SettledSteps)
	noteAt(doubted(experiment.FewTrials), "rare runs may carry the mean, so there is no verdict and the curve may be too low. Use %s.", cure)
	noteAt(doubted(experiment.NoTrend), "the mean levels off, turns or rises only slowly, so there is no verdict. %s", levelling)
	noteAt(func(rate experiment.FiniteSumRate) bool {
		return rate.Verdict != measure.Undecided && (!rate.NoiseFree.Growth.Steady || !rate.Run.Growth.Steady)
	}, "the verdict holds, but the mean rests on few trials, so its curve and growth are likely too low. Use %s.", cure)
	if why := whyUncertified(s.Config.FiniteSum.Algorithm, s.FiniteSum.M); why != "" {
		notes = append(notes, "No certified rates: "+why+".")
	}
	if asked := s.Config.Steps; asked != 0 && asked != s.Run.Steps {
		notes = append(notes, fmt.Sprintf("--steps %d was rounded up to a multiple of %d, the steps between the result's rows.", asked, s.Run.Stride))
	}
	return notes
}

// shortList names up to three things, and counts more.
func shortList(names []string) string {
	if len(names) > 3 {
		return fmt.Sprintf("%s and %d more", names[0], len(names)-1)
	}
	return strings.Join(names, ", ")
}

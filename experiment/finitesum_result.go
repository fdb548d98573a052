package experiment

import (
	"math"

	"github.com/mcsgd/mcsgd/finitesum"
	"github.com/mcsgd/mcsgd/linear"
	"github.com/mcsgd/mcsgd/measure"
	"github.com/mcsgd/mcsgd/runner"
	"github.com/mcsgd/mcsgd/tally"
)

// FiniteSumRate is what a finite-sum run measured at one rate, record by record.
type FiniteSumRate struct {
	Alpha float64
	// Run is the method itself. NoiseFree is the same, but for SGD, where it is the
	// companion that has a fixed point. Either has no curve before its first block.
	Run, NoiseFree measure.Levels
	Verdict        measure.Verdict
	// Doubt says why the verdict is Undecided.
	Doubt Doubt
}

// Doubt is why a finite-sum run has no verdict at a rate.
type Doubt string

// The doubts.
const (
	// ShortRun means that the start still shapes the curve.
	ShortRun Doubt = "short-run"
	// FewTrials means that rare runs carry the mean, or could.
	FewTrials Doubt = "few-trials"
	// NoTrend means that the mean levels off, turns or barely moves.
	NoTrend Doubt = "no-trend"
)

// Shape is the shape of the tally of one of the plan's stages.
func (p *Plan) Shape(s Stage) tally.Shape {
	if p.FiniteSum == nil {
		return s.Shape()
	}
	return s.levelShape()
}

func (s Stage) levelShape() tally.Shape {
	return finitesum.Spec{Rates: s.Rates, Steps: s.Steps, Stride: s.Stride}.Shape()
}

// MeasureFiniteSum reads a finite-sum run's groups, leaving out those not begun.
func MeasureFiniteSum(plan *Plan, groups []*runner.Group, method finitesum.Method) []FiniteSumRate {
	samples, stage := samplesOf(plan, groups), plan.Stages[plan.Find(Curves)]
	rates := make([]FiniteSumRate, len(stage.Rates))
	for i, alpha := range stage.Rates {
		levels := func(role Role) measure.Levels {
			sample, ok := samples[role]
			if !ok {
				return measure.Levels{Growth: measure.Growth{Estimate: unknown, Sign: measure.Undecided}, LateMean: unknown}
			}
			return sample.Levels(i, measure.Sampling{
				Independent: stage.Mode == linear.Independent, Exact: method == finitesum.GD, Unseen: plan.FiniteSum.Unseen[i],
			})
		}
		rate := FiniteSumRate{Alpha: alpha, Run: levels(Curves)}
		if rate.NoiseFree = rate.Run; plan.Find(NoiseFree) >= 0 {
			rate.NoiseFree = levels(NoiseFree)
		}
		rate.judge(stage.Steps >= plan.FiniteSum.SettledSteps, plan.FiniteSum.Unseen[i])
		rates[i] = rate
	}
	return rates
}

func (r *FiniteSumRate) judge(settled bool, unseen float64) {
	const beyondTransients = 70 // a factor of 10^30, as a natural log
	growth, logs := r.NoiseFree.Growth, r.NoiseFree.LogMean
	r.Verdict = measure.Undecided
	switch {
	case !settled && (logs == nil || math.Abs(logs[len(logs)-1]-logs[0]) < beyondTransients):
		r.Doubt = ShortRun
	case growth.Sign != measure.Undecided:
		r.Verdict = growth.Sign
	case !growth.Steady || growth.Value < 0 && growth.Value+unseen >= 0:
		r.Doubt = FewTrials
	default:
		r.Doubt = NoTrend
	}
}

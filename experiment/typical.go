package experiment

import (
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/mcsgd/mcsgd/internal/numeric"
	"github.com/mcsgd/mcsgd/linear"
)

const (
	// typicalBudget is the seconds of one core for each stage on the typical run.
	typicalBudget = 0.5
	// A stage on the typical run has at least this many blocks of this many trials.
	leastTypicalBlocks, leastTypicalPopulation = 8, 16
)

// planTypical adds the stages on the typical run: as the user asks, or else where
// they cost little beside the curves.
func (p *pilot) planTypical(plan *Plan, curves Stage) error {
	if p.Typical < 0 {
		return nil
	}
	budget := typicalBudget
	if p.Trials > 0 {
		share := map[Estimator]float64{Population: 0.02, Plain: 0.002}[p.Estimator]
		budget = min(budget, share*float64(curves.Blocks)*curves.BlockCost(p.problem))
	}
	runs, ok := p.typicalStage(TypicalRuns, linear.Design{Mode: linear.Typical, Rates: p.Rates, Steps: curves.Steps, Stride: 1}, budget)
	if !ok {
		return nil
	}
	plan.Stages = append(plan.Stages, runs)
	if plan.Find(NoiseFree) >= 0 {
		runs.Role = TypicalNoiseFree
		plan.Stages = append(plan.Stages, runs)
	}

	design := linear.Design{Mode: linear.Typical, Rates: make([]float64, 3), Steps: defaultSteps, Stride: defaultSteps / 4}
	stage, ok := p.typicalStage(TypicalThreshold, design, budget)
	if !ok || plan.Pilot.Guess == 0 || p.Typical == 0 && stage.Trials() < 512 {
		return nil
	}
	design.Population = p.fitPopulation(min(float64(stage.Trials())/256, 64), 8)
	low, high, err := p.bracketTypical(design, plan.Pilot.Guess)
	stage.Rates = []float64{low, numeric.Round((low+high)/2, 8), high}
	if err == nil && low > 0 && linear.Check(p.problem, stage.Rates, linear.F64) == nil {
		plan.Stages = append(plan.Stages, stage)
	}
	return err
}

func (p *pilot) typicalStage(role Role, design linear.Design, budget float64) (Stage, bool) {
	const mostTrials, usualPopulation = 1 << 15, 256
	trials := float64(p.Typical)
	if p.Typical == 0 {
		if trials = min(budget/trialCost(p.problem, design), mostTrials); trials < leastTypicalBlocks*leastTypicalPopulation {
			return Stage{}, false
		}
	}
	design.Population = p.fitPopulation(min(max(trials/leastBlocks, leastTypicalPopulation), usualPopulation), len(design.Rates))
	return p.stage(role, design, multipleOf(design.Population, trials)/design.Population), true
}

// bracketTypical returns rates on both sides of where the typical run starts to
// grow, which is never below the mean's threshold. It returns zeros if it finds none.
func (p *pilot) bracketTypical(design linear.Design, meanThreshold float64) (low, high float64, err error) {
	const rates, mostRounds, narrow = 8, 6, 1.08
	low, high = meanThreshold/1.2, meanThreshold*5
	for range mostRounds {
		design.Rates = floats.LogSpan(make([]float64, rates), low, high)
		sample, err := p.run(design, leastTypicalBlocks)
		if err != nil {
			return 0, 0, err
		}
		// The zero lies above the last rate that clearly falls, and below the next that clearly grows.
		falls, grows := -1, rates
		for i := range rates {
			growth := sample.Typical(i).Growth
			if growth.Value+3*growth.SE < 0 || math.IsInf(growth.Value, -1) {
				falls, grows = i, rates
			} else if growth.Value-3*growth.SE > 0 {
				grows = min(grows, i)
			}
		}
		if falls == rates-1 {
			low, high = design.Rates[rates-2], high*8
			continue
		}
		wide := high / low
		low, high = numeric.Round(design.Rates[max(falls, 0)], 4), numeric.Round(design.Rates[min(grows, rates-1)], 4)
		if high/low < narrow || high/low > math.Sqrt(wide) {
			return numeric.Round(low*0.99, 4), numeric.Round(high*1.01, 4), nil
		}
	}
	return 0, 0, nil
}

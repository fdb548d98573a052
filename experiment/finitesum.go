package experiment

import (
	"cmp"
	"math"
	"slices"

	"github.com/mcsgd/mcsgd/finitesum"
	"github.com/mcsgd/mcsgd/internal/numeric"
	"github.com/mcsgd/mcsgd/kernel"
	"github.com/mcsgd/mcsgd/linear"
	"github.com/mcsgd/mcsgd/problem"
	"github.com/mcsgd/mcsgd/runner"
	"github.com/mcsgd/mcsgd/usage"
)

// FiniteSum is the part of a Config that only a finite-sum run has.
type FiniteSum struct {
	finitesum.Algorithm
	Loss finitesum.Loss `json:"loss"`
	L2   float64        `json:"l2"`
	// Synthetic is nil for the rows of a file.
	Synthetic *Synthetic `json:"synthetic,omitempty"`
}

// Synthetic says how a problem's rows and targets were drawn.
type Synthetic struct {
	Seed  uint64  `json:"seed"`
	Noise float64 `json:"noise"`
}

// Origin is the start of every finite-sum run: x = 0.
const Origin problem.Init = "origin"

// MaxFiniteSumSteps bounds the steps of a finite-sum run, whose result keeps only some of them.
const MaxFiniteSumSteps = 10_000_000_000

// FiniteSumPlan is the part of a Plan that only a finite-sum run has.
type FiniteSumPlan struct {
	// SettledSteps is the length of run below which the start may decide the growth.
	SettledSteps int `json:"settled_steps"`
	// Unseen is, for each rate, the growth per step that could come from rows whose
	// jumps are too great for a population of this size to follow.
	Unseen []float64 `json:"unseen"`
}

// CheckFiniteSum refuses what it can of a finite-sum run before the data are read.
func (c Config) CheckFiniteSum() error {
	f := c.FiniteSum
	if err := cmp.Or(finitesum.CheckLoss(f.Loss, f.L2), f.Check(f.L2)); err != nil {
		return err
	}
	switch {
	case c.Init != "" && c.Init != Origin:
		return usage.Errorf("--init does not apply to a finite-sum run, which starts at x = 0: leave it out")
	case c.Tolerance != 0 || c.Typical != 0:
		return usage.Errorf("--tolerance and --typical apply only to SGD on least squares without --l2: leave them out")
	case c.Precision != "" && c.Precision != linear.F64:
		return usage.Errorf("--precision %.40s does not apply to a finite-sum run, which is in f64: leave it out", c.Precision)
	case c.Estimator != "" && c.Estimator != Population && c.Estimator != Plain:
		return usage.Errorf("--estimator %q is unknown: use population or plain", c.Estimator)
	case c.Trials < 0 || c.Trials > MaxTrials:
		return usage.Errorf("--trials %d is past the limit: give 1 to %.0e", c.Trials, float64(MaxTrials))
	case c.Trials > 1 && f.Method == finitesum.GD:
		return usage.Errorf("--trials does not apply to --method gd, which draws nothing: leave it out")
	case c.Steps < 0 || int64(c.Steps) > MaxFiniteSumSteps:
		return usage.Errorf("--steps %d is past the limit: give 1 to %.0e", c.Steps, float64(MaxFiniteSumSteps))
	}
	return nil
}

// ForFiniteSum names the defaults of a finite-sum run on o, and checks it. The
// default rates double from a quarter of the method's usual step to 16 times it.
func (c Config) ForFiniteSum(o *finitesum.Objective) (Config, error) {
	if err := c.CheckFiniteSum(); err != nil {
		return c, err
	}
	f := *c.FiniteSum
	if f.Loss != o.Loss || f.L2 != o.L2 {
		return c, usage.Errorf("the configuration has the %s loss and λ = %g, but the objective has the %s loss and λ = %g", f.Loss, f.L2, o.Loss, o.L2)
	}
	if f.Table == finitesum.Gradients {
		f.Table = ""
	}
	if f.L2 == 0 { // −0 is the same run
		f.L2 = 0
	}
	c.FiniteSum = &f
	c = c.WithDefaults()
	if c.Rates == nil {
		factors := []float64{0.25, 0.5, 1, 2, 4, 8, 16}
		if f.Method == finitesum.GD { // its edge is at 2/L
			factors = []float64{0.25, 0.5, 1, 1.5, 1.9, 2.1, 4}
		}
		for _, factor := range factors {
			c.Rates = append(c.Rates, numeric.Round(factor*f.Method.UsualStep(o), 3))
		}
	}
	if len(c.Rates) < 1 || len(c.Rates) > MaxRates || !slices.IsSorted(c.Rates) || !(c.Rates[0] > 0) {
		return c, usage.Errorf("--alpha needs 1 to %d rates above 0, in rising order", MaxRates)
	}
	return c, f.Method.CheckRates(o, c.Rates)
}

// finiteSumPlanner sizes a run from the objective's scales. It needs no pilot.
type finiteSumPlanner struct {
	Config
	objective *finitesum.Objective
	method    finitesum.Method
	rows, dim int
}

// finiteSumBudget is the seconds of one core that a stage of a default run gets.
const finiteSumBudget = 2.0

// fewestTrials is the fewest on which a verdict can rest: 8 populations of 4.
const fewestTrials = 32

// NewFiniteSumPlan plans a configuration that ForFiniteSum gave.
func NewFiniteSumPlan(o *finitesum.Objective, config Config, machine Machine) (*Plan, error) {
	p := finiteSumPlanner{Config: config, objective: o, method: config.FiniteSum.Method}
	p.rows, p.dim = o.Size()
	curves := Stage{Role: Curves, Design: linear.Design{Mode: linear.Independent, Rates: p.Rates, Population: 1}, Blocks: 1, Groups: 1}
	curves.Steps, curves.Stride = p.length()
	plan := &Plan{FiniteSum: &FiniteSumPlan{SettledSteps: 48, Unseen: make([]float64, len(p.Rates))}}
	if p.method.HasTable() {
		plan.FiniteSum.SettledSteps = max(plan.FiniteSum.SettledSteps, 10*p.rows)
	}
	if p.method != finitesum.GD {
		p.chooseBlocks(&curves)
		for i, alpha := range p.Rates {
			unseen := 0.0
			for _, jump := range o.Jumps(alpha) {
				unseen += max(jump-1-float64(curves.Population), 0) / float64(p.rows)
			}
			plan.FiniteSum.Unseen[i] = numeric.Round(math.Log1p(unseen), 2)
		}
	}
	if need := int64(curves.Population) * p.FiniteSum.TrialBytes(o); need > machine.Memory && p.FiniteSum.StoresVectors(o) {
		return nil, usage.Errorf("--method %s stores a vector for each row, which needs %d MB of the %d MB granted: use sag or saga with --table scalars, svrg, sdca, or a larger --memory",
			p.method, need>>20+1, machine.Memory>>20)
	}
	plan.Stages = []Stage{curves}
	if p.method == finitesum.SGD {
		curves.Role = NoiseFree
		plan.Stages = append(plan.Stages, curves)
	}
	return plan, nil
}

// length returns the steps, and the stride at which the result keeps them. Steps
// that were given are rounded up only if no stride suits them.
func (p finiteSumPlanner) length() (steps, stride int) {
	const everyStep, mostRecords, fewestRecords = 1000, 250, 50
	if steps = p.Steps; steps == 0 {
		least, most := float64(defaultSteps), 2000.0
		if p.method != finitesum.GD {
			least, most = max(least, 30*float64(p.rows)), max(most, 100*float64(p.rows))
		}
		slowest := 3 / (p.method.UsualStep(p.objective) * p.objective.Convexity)
		affordable := finiteSumBudget / (4 * fewestTrials * p.FiniteSum.stepCost(p.objective) * float64(len(p.Rates)))
		stride = roundedUp(numeric.Round(max(least, min(slowest, most, affordable))/defaultSteps, 4))
		return defaultSteps * stride, stride
	}
	if steps <= everyStep {
		return steps, 1
	}
	for records := mostRecords; records >= fewestRecords; records-- {
		if steps%records == 0 {
			return steps, steps / records
		}
	}
	stride = (steps + mostRecords - 1) / mostRecords
	return multipleOf(stride, float64(steps)), stride
}

func (p finiteSumPlanner) chooseBlocks(s *Stage) {
	const (
		usualMost                 = 1 << 16
		cacheBytes, largeBytes    = 4 << 20, 256 << 20
		mostGroups, mostSumsBytes = 1024, 16 << 20
	)
	trials := p.Trials
	if trials == 0 {
		affordable := finiteSumBudget / (float64(s.Steps*len(p.Rates)) * p.FiniteSum.stepCost(p.objective))
		trials = multipleOf(fewestTrials, min(affordable, usualMost))
	}
	// Past 64 trials a population grows only while it stays in the cache.
	bytes := int(p.FiniteSum.TrialBytes(p.objective))
	wanted := min(trials/leastBlocks, max(cacheBytes/bytes, 64), max(largeBytes/bytes, 1), mostPopulation)
	if p.Estimator == Population && min(trials, mostPopulationBytes/bytes) >= 4 {
		s.Mode, s.Interval, wanted = linear.Resampled, p.interval(s.Stride), max(wanted, 4)
	}
	s.Population = max(wanted, 1)
	for population := wanted; population >= 4 && 4*population >= 3*wanted; population-- {
		if trials%population == 0 {
			s.Population = population
			break
		}
	}
	s.Blocks = (trials + s.Population - 1) / s.Population
	s.Groups = min(s.Blocks, max(min(mostGroups, mostSumsBytes/int(s.levelShape().Bytes())), leastBlocks))
}

// interval is the steps between chances to resample. Few features make single steps
// uneven, but a table is too long to copy every few steps.
func (p finiteSumPlanner) interval(stride int) int {
	interval := min(max(p.dim, 4), 32)
	if p.method.HasTable() {
		interval = max(interval, p.rows/8)
	}
	if stride > 2*interval {
		return interval
	}
	return max(interval/stride, 1) * stride
}

func (p finiteSumPlanner) spec(s Stage) finitesum.Spec {
	return finitesum.Spec{
		Objective: p.objective, Algorithm: p.FiniteSum.Algorithm, NoiseFree: s.Role == NoiseFree,
		Rates: s.Rates, Steps: s.Steps, Stride: s.Stride, Population: s.Population, Interval: s.Interval,
		Seed: p.Seed, Stage: s.Role.stream(),
	}
}

// stepCost is about the seconds of one step of one trial at one rate, on the machine of BlockCost.
func (f *FiniteSum) stepCost(o *finitesum.Objective) float64 {
	rows, dim := o.Size()
	nanoseconds := 14 + 0.45*float64(dim)
	switch {
	case f.StoresVectors(o):
		nanoseconds = 8 + 1.1*float64(dim)
	case f.Method == finitesum.SVRG:
		nanoseconds *= 2
	case f.Method == finitesum.GD:
		nanoseconds *= float64(rows)
	}
	return nanoseconds * 1e-9
}

// BlockCost is Stage.BlockCost for a finite-sum run.
func (f *FiniteSum) BlockCost(o *finitesum.Objective, s Stage) float64 {
	return float64(s.Population) * float64(s.Steps) * float64(len(s.Rates)) * f.stepCost(o)
}

// BlockUpdates is Stage.BlockUpdates for a finite-sum run. A step of GD counts every row.
func (f *FiniteSum) BlockUpdates(o *finitesum.Objective, s Stage) float64 {
	rows, dim := o.Size()
	if f.Method != finitesum.GD {
		rows = 1
	}
	return float64(s.Population) * float64(s.Steps) * float64(len(s.Rates)) * float64(dim) * float64(rows)
}

// FiniteSumRunnable is Runnable for a finite-sum run.
func (p *Plan) FiniteSumRunnable(o *finitesum.Objective, config Config, name kernel.Name) []runner.Stage {
	stages := make([]runner.Stage, len(p.Stages))
	for i, stage := range p.Stages {
		spec := finiteSumPlanner{Config: config, objective: o}.spec(stage)
		spec.Kernel = name
		stages[i] = runner.Stage{Shape: spec.Shape(), Blocks: stage.Blocks, Groups: stage.Groups, NewSimulator: spec.NewSimulator, Memory: spec.Memory()}
	}
	return stages
}

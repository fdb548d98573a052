package experiment

import (
	"slices"

	"github.com/mcsgd/mcsgd/kernel"
	"github.com/mcsgd/mcsgd/linear"
	"github.com/mcsgd/mcsgd/problem"
	"github.com/mcsgd/mcsgd/runner"
	"github.com/mcsgd/mcsgd/usage"
)

// Role is what a stage is for.
type Role string

const (
	// Curves runs the user's rates, start and noise.
	Curves Role = "curves"
	// NoiseFree is Curves without the noise, for growth and verdicts.
	NoiseFree Role = "noise-free"
	// Threshold probes rates close to the crossing, from an isotropic start without noise.
	Threshold Role = "threshold"
	// TypicalRuns is Curves for the typical run.
	TypicalRuns Role = "typical"
	// TypicalNoiseFree is NoiseFree for the typical run.
	TypicalNoiseFree Role = "typical-noise-free"
	// TypicalThreshold is Threshold for the typical run.
	TypicalThreshold Role = "typical-threshold"
)

// stream keys a role's random streams. The noise-free companion draws what the
// curves of a run without noise would, so noise changes no verdict. The pilot's
// rounds count up from firstPilotStream.
func (r Role) stream() uint64 {
	return map[Role]uint64{Curves: 0, NoiseFree: 0, Threshold: 1, TypicalRuns: 2, TypicalNoiseFree: 2, TypicalThreshold: 3}[r]
}

const firstPilotStream = 1000

// Stage is a family of like blocks.
type Stage struct {
	Role Role `json:"role"`
	linear.Design
	Blocks int `json:"blocks"`
	Groups int `json:"groups"`
}

// Trials is the number of trials at each of the stage's rates.
func (s Stage) Trials() int { return s.Blocks * s.Population }

// Plan is a run settled in full. It depends on the problem and the Config alone:
// the pilot draws the same bits on every kernel, and its findings are rounded.
type Plan struct {
	Stages []Stage `json:"stages"`
	// Pilot is what the pilot learned of the threshold. It guards the verdicts
	// against transients, and never enters the measured threshold.
	Pilot Bracket `json:"pilot"`
	// Unprobed says why there is no Threshold stage, and TrialsNeeded how many
	// trials would give one.
	Unprobed     Reason `json:"unprobed,omitempty"`
	TrialsNeeded int    `json:"trials_needed,omitempty"`
	// SteadyTrials is the number of trials that steady curves need.
	SteadyTrials int `json:"steady_trials,omitempty"`
	// FiniteSum is there for a finite-sum run, which has no pilot and no threshold.
	FiniteSum *FiniteSumPlan `json:"finite_sum,omitempty"`
}

// Bracket holds the threshold, with a wide margin. A High of 0 is unknown, and
// a Guess of 0 means that the pilot found no crossing.
type Bracket struct {
	Low   float64 `json:"low"`
	Guess float64 `json:"guess"`
	High  float64 `json:"high"`
}

// Reason is why a run has no interval for the threshold.
type Reason string

// The reasons.
const (
	GridMisses Reason = "grid-misses"
	TooSmall   Reason = "too-small"
	TooSlow    Reason = "too-slow"
	RareRuns   Reason = "rare-runs"
)

// Find returns the index of the stage with a role, or −1.
func (p *Plan) Find(role Role) int {
	return slices.IndexFunc(p.Stages, func(s Stage) bool { return s.Role == role })
}

// Machine is what a run may use. No result depends on Workers or Memory.
type Machine struct {
	// Kernel is a name that kernel.Resolve gave.
	Kernel  kernel.Name
	Workers int
	// Memory is in bytes.
	Memory int64
}

// Fit returns how many workers can run the stages in the machine's memory.
func (m Machine) Fit(stages []runner.Stage) (workers int, err error) {
	var tallies, shared, worker int64
	for _, stage := range stages {
		tallies += int64(stage.Groups) * stage.Shape.Bytes()
		shared = max(shared, stage.SharedMemory)
		worker = max(worker, stage.Memory+2*stage.Shape.Bytes())
	}
	tallies += shared
	if need := tallies + worker; need > m.Memory {
		return 0, usage.Errorf("this run needs %d MB of memory and has %d MB: use fewer rates or --steps, a smaller --dim, --estimator plain, or a larger --memory",
			need>>20+1, m.Memory>>20)
	}
	return int(min(int64(m.Workers), (m.Memory-tallies)/worker)), nil
}

// Runnable returns the plan's stages for the runner.
func (p *Plan) Runnable(target *problem.Problem, config Config, name kernel.Name) []runner.Stage {
	stages, rows := make([]runner.Stage, len(p.Stages)), new(linear.RowCache)
	for i, stage := range p.Stages {
		spec := linear.Spec{
			Design: stage.Design, Problem: target, RowCache: rows, Init: config.Init,
			Precision: config.Precision, Kernel: name, Seed: config.Seed, Stage: stage.Role.stream(),
		}
		if stage.Role != Curves && stage.Role != TypicalRuns {
			spec.Problem = withoutNoise(target)
		}
		if stage.Role == Threshold || stage.Role == TypicalThreshold {
			spec.Init = problem.Isotropic
		}
		if stage.Mode == linear.Typical {
			spec.Precision = linear.F64 // single errors vanish in the rounding of float32
		}
		stages[i] = runnable(spec, stage.Blocks, stage.Groups)
	}
	return stages
}

func runnable(spec linear.Spec, blocks, groups int) runner.Stage {
	return runner.Stage{Shape: spec.Shape(), Blocks: blocks, Groups: groups, NewSimulator: linear.Prepare(spec), Memory: spec.Memory(), SharedMemory: spec.SharedMemory()}
}

func withoutNoise(p *problem.Problem) *problem.Problem {
	quiet := *p
	quiet.Noise = 0
	return &quiet
}

// BlockUpdates is the number of coordinate updates in one block of a stage,
// counting each row of a batch.
func (s Stage) BlockUpdates(p *problem.Problem) float64 {
	return float64(s.Population) * float64(s.Steps) * float64(len(s.Rates)) * float64(p.Rank()) * float64(p.Batch)
}

// BlockCost is about how many seconds one block of a stage takes on one core of
// a reference machine. Plans use it in place of a clock, so that they never vary.
func (s Stage) BlockCost(p *problem.Problem) float64 {
	return float64(s.Population) * trialCost(p, s.Design)
}

func trialCost(p *problem.Problem, d linear.Design) float64 {
	const drawNs, updateNs = 0.55, 0.1
	entries, rates := float64(p.Rank()*p.Batch), float64(len(d.Rates))
	perRate := updateNs * entries
	switch d.Mode {
	case linear.Independent:
		perRate += 0.2
	case linear.Typical:
		perRate = 4*perRate + 20 + 10/float64(d.Stride)
	default:
		// Each interval copies some trials, and fetches all from memory if the caches cannot hold them.
		const cacheBytes = 12 << 20
		copyNs := 0.2
		if 8*float64(d.Population)*rates*float64(p.Rank()) > cacheBytes {
			copyNs = 0.8
		}
		perRate += 0.4 + (4+copyNs*float64(p.Rank()))/float64(max(d.Interval, 1))
	}
	return float64(d.Steps) * (drawNs*entries + rates*perRate) * 1e-9
}

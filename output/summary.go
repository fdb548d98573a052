package output

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/mcsgd/mcsgd/experiment"
	"github.com/mcsgd/mcsgd/kernel"
	"github.com/mcsgd/mcsgd/measure"
	"github.com/mcsgd/mcsgd/problem"
	"github.com/mcsgd/mcsgd/runner"
)

// Identity is what makes two runs the same run.
type Identity struct {
	Problem TheoryProblem `json:"problem"`
	experiment.Config
}

// NewIdentity identifies the run of a configuration on a problem.
func NewIdentity(p *problem.Problem, config experiment.Config) Identity {
	return Identity{newTheoryProblem(p), config}
}

// String is the identity as JSON. Equal runs give equal strings.
func (id Identity) String() string {
	text, _ := json.Marshal(id) // a valid configuration holds only finite numbers
	return string(text)
}

// FileName is the default name of the run's result.
func (id Identity) FileName() string {
	digest := sha256.Sum256([]byte(id.String()))
	kind := id.Problem.Kind
	if id.FiniteSum != nil {
		kind = string(id.FiniteSum.Method) + "-" + kind
	}
	return fmt.Sprintf("mcsgd-%s-d%d-%x.arrow", kind, id.Problem.Dim, digest[:4])
}

// ShardName is the name of a shard of the result file out.
func ShardName(out string, shard runner.Shard) string {
	return fmt.Sprintf("%s.shard-%d-of-%d.arrow", strings.TrimSuffix(out, ".arrow"), shard.Index, shard.Count)
}

// Summary is the JSON of a run. Without its timings and file it is also in the
// result's metadata.
type Summary struct {
	// Partial marks a shard or a journal, and Progress says how much of the run it holds.
	Partial  bool      `json:"partial"`
	Progress *Progress `json:"progress,omitempty"`
	Config   Identity  `json:"config"`
	// FiniteSum is there for a finite-sum run, which has no thresholds.
	FiniteSum *FiniteSumSummary `json:"finite_sum,omitempty"`
	Theory    TheoryThresholds  `json:"theory"`
	Measured  Measured          `json:"measured"`
	Rates     []RateSummary     `json:"rates"`
	Check     Check             `json:"check"`
	// Notes say in words what is missing or doubtful, and the cure.
	Notes []string   `json:"notes"`
	Run   RunSummary `json:"run"`
}

// Progress is how much of its run a partial summary rests on.
type Progress struct {
	// Done is the share of the whole run's work.
	Done float64 `json:"done"`
	// Shard is I/N, or empty for a run that is not cut into shards. Finished says that it is ready to merge.
	Shard    string `json:"shard,omitempty"`
	Finished bool   `json:"finished"`
	// PlannedTrials is what the whole run has at each rate.
	PlannedTrials int `json:"planned_trials"`
}

// Unfinished is why a partial summary has no α_a.
const Unfinished experiment.Reason = "partial"

// Measured holds the measured thresholds, each with its 95% interval.
type Measured struct {
	Alpha Number `json:"alpha_a"`
	Low   Number `json:"alpha_a_low"`
	High  Number `json:"alpha_a_high"`
	// SE is the sampling error. The interval also allows Bias for the window and the interpolation.
	SE   Number `json:"alpha_a_se"`
	Bias Number `json:"alpha_a_bias"`
	// Missing says why there is no α_a. A run with SuggestedGrid or TrialsNeeded would have one.
	Missing       experiment.Reason `json:"missing,omitempty"`
	SuggestedGrid string            `json:"suggested_grid,omitempty"`
	TrialsNeeded  int               `json:"trials_needed,omitempty"`
	// AlmostSure is the rate above which the typical run grows.
	AlmostSure     Number `json:"alpha_as"`
	AlmostSureLow  Number `json:"alpha_as_low"`
	AlmostSureHigh Number `json:"alpha_as_high"`
}

// RateSummary sets one rate's measurements beside the theory. Growths are per
// step, over the run's window, and leave out the noise.
type RateSummary struct {
	Alpha           float64         `json:"alpha"`
	Growth          Number          `json:"growth"`
	GrowthSE        Number          `json:"growth_se"`
	GrowthTheory    Number          `json:"growth_theory"`
	GrowthLimit     Number          `json:"growth_limit"`
	GrowthTypical   Number          `json:"growth_typical"`
	GrowthTypicalSE Number          `json:"growth_typical_se"`
	Verdict         measure.Verdict `json:"verdict"`
	*FiniteSumRate
	// Floor is there with label noise only, and for SGD on a finite sum.
	Floor *FloorSummary `json:"noise_floor,omitempty"`
}

// FloorSummary holds E‖η‖² averaged over the window, measured and exact, and its long-run limit.
type FloorSummary struct {
	Measured Number `json:"measured"`
	SE       Number `json:"se"`
	Theory   Number `json:"theory"`
	Limit    Number `json:"limit"`
}

// Check is how a measurement compares with the theory.
type Check string

// The outcomes of the comparison. For a finite sum they say that the certified bounds
// hold, that one is broken, or that no rate has both a certificate and a verdict.
const (
	// Agrees means that the exact α_a is in the 99.9% interval, and no verdict is against it.
	Agrees Check = "agrees"
	// Disagrees means that it is outside, or that a verdict is against it.
	Disagrees Check = "disagrees"
	// Inconclusive means that there is no interval, and no verdict against the theory.
	Inconclusive Check = "inconclusive"
)

// RunSummary says how much was run, and how fast.
type RunSummary struct {
	// Kernel joins several with +, if unlike CPUs shared the work.
	Kernel kernel.Name `json:"kernel"`
	// Trials and Steps are those of each rate's curve, and Window the steps between which its growth is taken.
	Trials int    `json:"trials"`
	Steps  int    `json:"steps"`
	Window [2]int `json:"window"`
	// Stride is the number of steps between two points of a curve. Left out, it is 1.
	Stride int `json:"stride,omitempty"`
	// ThresholdTrials and ThresholdSteps are those run close to the crossing.
	ThresholdTrials int    `json:"threshold_trials"`
	ThresholdSteps  int    `json:"threshold_steps"`
	Seed            uint64 `json:"seed"`
	// Seconds covers the whole run. UpdatesPerSecond leaves the pilot's updates out, but not its time.
	Seconds          Number `json:"seconds"`
	UpdatesPerSecond Number `json:"updates_per_s"`
	File             string `json:"file,omitempty"`
}

// Step is the step of a curve's point, counted from 0.
func (r RunSummary) Step(point int) int { return point * max(r.Stride, 1) }

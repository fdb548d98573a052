// Package experiment measures where SGD diverges. A seeded pilot turns a Config
// into a Plan of stages, the runner tallies them, and Measure reads the tallies.
// Nothing here, or in what it imports, knows the exact theory.
package experiment

import (
	"math"
	"slices"

	"github.com/mcsgd/mcsgd/linear"
	"github.com/mcsgd/mcsgd/problem"
	"github.com/mcsgd/mcsgd/usage"
)

// Estimator is how the mean over trials is estimated.
type Estimator string

// The estimators.
const (
	// Population resamples trials, and so finds a mean that rare runs carry.
	Population Estimator = "population"
	// Plain averages independent trials.
	Plain Estimator = "plain"
)

// The limits of a Config.
const (
	MaxRates  = 256
	MaxTrials = 1_000_000_000_000
	// MaxPoints bounds rates × steps, the rows of the result.
	MaxPoints    = 4_000_000
	MinTolerance = 1e-5
	MaxTolerance = 0.1
)

// Config is all that a run's result depends on, but for the problem and the kernel.
// The zero value of each field but Rates and Seed asks for its default.
type Config struct {
	// Rates are the learning rates, in rising order.
	Rates []float64    `json:"rates"`
	Init  problem.Init `json:"init"`
	// Trials and Steps size the curves. Given trials, the search for the
	// threshold gets a quarter as much work again.
	Trials int    `json:"trials,omitempty"`
	Steps  int    `json:"steps,omitempty"`
	Seed   uint64 `json:"seed"`
	// Tolerance is the relative half-width wanted of the threshold's interval.
	Tolerance float64          `json:"tolerance,omitempty"`
	Estimator Estimator        `json:"estimator"`
	Precision linear.Precision `json:"precision"`
	// Typical is the number of independent trials that show the typical run. Below zero, it is none.
	Typical int `json:"typical,omitempty"`
	// FiniteSum is nil for SGD on least squares. With it, ForFiniteSum replaces Validate.
	FiniteSum *FiniteSum `json:"finite_sum,omitempty"`
}

// WithDefaults names the default start, estimator and precision where c does not.
func (c Config) WithDefaults() Config {
	if c.Init == "" && c.FiniteSum != nil {
		c.Init = Origin
	} else if c.Init == "" {
		c.Init = problem.Isotropic
	}
	if c.Estimator == "" {
		c.Estimator = Population
	}
	if c.Precision == "" {
		c.Precision = linear.F64
	}
	return c
}

// Validate refuses a configuration, with its defaults named, that cannot be run on p.
func (c Config) Validate(p *problem.Problem) error {
	if err := p.Validate(); err != nil {
		return err
	}
	switch {
	case len(c.Rates) < 1 || len(c.Rates) > MaxRates:
		return usage.Errorf("--alpha has %d rates: give 1 to %d", len(c.Rates), MaxRates)
	case !slices.IsSorted(c.Rates) || !(c.Rates[0] > 0) || math.IsInf(c.topRate(), 0):
		return usage.Errorf("--alpha needs finite rates above 0, in rising order")
	case !slices.Contains([]problem.Init{problem.Isotropic, problem.Top, problem.Ones}, c.Init):
		return usage.Errorf("--init %q is unknown: use isotropic, top or ones", c.Init)
	case c.Estimator != Population && c.Estimator != Plain:
		return usage.Errorf("--estimator %q is unknown: use population or plain", c.Estimator)
	case c.Precision != linear.F64 && c.Precision != linear.F32:
		return usage.Errorf("--precision %q is unknown: use f64 or f32", c.Precision)
	case c.Trials < 0 || c.Trials > MaxTrials:
		return usage.Errorf("--trials %d is past the limit: give 1 to %.0e", c.Trials, float64(MaxTrials))
	case c.Typical > MaxTrials:
		return usage.Errorf("--typical %d is past the limit: give at most %.0e", c.Typical, float64(MaxTrials))
	case c.Steps < 0 || c.Steps > c.mostSteps():
		return usage.Errorf("--steps %d is past the limit: with %d rates, give 1 to %d", c.Steps, len(c.Rates), c.mostSteps())
	case c.Tolerance != 0 && !(c.Tolerance >= MinTolerance && c.Tolerance <= MaxTolerance):
		return usage.Errorf("--tolerance %g is out of range: give a fraction from %g to %g, such as 0.001 or 0.1%%", c.Tolerance, MinTolerance, MaxTolerance)
	}
	return linear.Check(p, c.Rates, c.Precision)
}

func (c Config) topRate() float64 { return c.Rates[len(c.Rates)-1] }
func (c Config) mostSteps() int   { return MaxPoints / len(c.Rates) }

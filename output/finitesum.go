package output

import (
	"fmt"
	"io"
	"math"
	"strings"
	"text/tabwriter"

	"github.com/mcsgd/mcsgd/certify"
	"github.com/mcsgd/mcsgd/experiment"
	"github.com/mcsgd/mcsgd/finitesum"
	"github.com/mcsgd/mcsgd/internal/numeric"
)

// FiniteSumSummary describes the method and the objective of a finite-sum run.
type FiniteSumSummary struct {
	Method finitesum.Method `json:"method"`
	// N, M and L are the method's constants, as `mcsgd certify` takes them.
	N          int     `json:"n"`
	M          float64 `json:"m"`
	L          float64 `json:"L"`
	UsualAlpha float64 `json:"usual_alpha"`
	Minimum    float64 `json:"minimum"`
	// Minimiser is left out if it is very long.
	Minimiser []float64 `json:"minimiser,omitempty"`
}

// NewFiniteSumSummary describes a method on an objective.
func NewFiniteSumSummary(o *finitesum.Objective, method finitesum.Method) FiniteSumSummary {
	s := FiniteSumSummary{Method: method, M: o.Convexity, L: method.Smoothness(o), UsualAlpha: method.UsualStep(o), Minimum: o.Minimum}
	if method == finitesum.SDCA {
		s.M = o.L2
	}
	var dim int
	if s.N, dim = o.Size(); dim <= maxJSONList {
		s.Minimiser = o.Minimiser
	}
	return s
}

// NewFiniteSumIdentity identifies the run of a configuration on an objective.
func NewFiniteSumIdentity(o *finitesum.Objective, config experiment.Config) Identity {
	_, dim := o.Size()
	return Identity{TheoryProblem{Source: o.Source, Rank: dim, Batch: 1}, config}
}

// FiniteSumRate is what a RateSummary has only in a finite-sum run.
type FiniteSumRate struct {
	// Rho2 is the measured factor of E‖η‖² per step: e to the growth.
	Rho2 Number `json:"rho2"`
	// LastLogSqError is ln E‖η‖² at the last step.
	LastLogSqError Number           `json:"last_log_sq_error"`
	Doubt          experiment.Doubt `json:"doubt,omitempty"`
	// Certified is nil where no LMI proves a rate.
	Certified *Certified `json:"certified"`
}

// Certified is the proved bound E‖η_k‖² ≤ Constant·Rho2^k from the run's own start.
// For SGD it is about the run without its noise.
type Certified struct {
	Rho2 float64 `json:"rho2"`
	// Gap is 1 − Rho2, at full precision.
	Gap      float64     `json:"gap"`
	Constant Number      `json:"constant"`
	LMI      certify.LMI `json:"lmi"`
	// Assumption and M are what the proof takes of the objective.
	Assumption certify.Assumption `json:"assumption"`
	M          float64            `json:"m"`
}

// LogBound is the natural log of the bound after so many steps.
func (c *Certified) LogBound(step int) float64 {
	if step == 0 {
		return math.Log(float64(c.Constant))
	}
	return math.Log(float64(c.Constant)) + float64(step)*math.Log1p(-c.Gap)
}

// Describe says in a few words what was run, and on what.
func (id Identity) Describe() string {
	f := id.FiniteSum
	if f == nil {
		return id.Problem.String()
	}
	method, inputs := string(f.Method), id.Problem.Source.String()
	if f.Table == finitesum.Scalars {
		method += " with a table of scalars"
	}
	if s := f.Synthetic; s != nil {
		inputs = fmt.Sprintf("%d synthetic rows (%s", id.Problem.Rows, inputs)
		if s.Noise > 0 {
			inputs += fmt.Sprintf(", noise %g", s.Noise)
		}
		inputs += fmt.Sprintf(", data seed %d)", s.Seed)
	}
	return fmt.Sprintf("%s, %s loss, λ = %g, on %s", method, f.Loss, f.L2, inputs)
}

func writeFiniteSum(w io.Writer, s *Summary) {
	f, noisy := s.FiniteSum, s.FiniteSum.Method == finitesum.SGD
	fmt.Fprintf(w, "Constants: n = %d, m = %.6g, L = %.6g; usual α = %.3g; minimum %.12g\n\n", f.N, f.M, f.L, f.UsualAlpha, f.Minimum)
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	header := []string{"α", "α·L", "growth", "± s.e.", "measured ρ²", "certified ρ²", "last E‖η‖²"}
	if noisy {
		header = append(header, "late E‖η‖²")
	}
	fmt.Fprintf(table, "  %s\tverdict\n", strings.Join(header, "\t"))
	for _, rate := range s.Rates {
		certified := "-"
		if c := rate.Certified; c != nil {
			certified = factor(math.Log1p(-c.Gap))
		}
		cells := []string{
			fmt.Sprint(rate.Alpha), fmt.Sprintf("%.3g", rate.Alpha*f.L), cell("%+.4g", rate.Growth), cell("%.2g", rate.GrowthSE),
			factor(float64(rate.Growth)), certified, digitsOfExp(float64(rate.LastLogSqError), 3),
		}
		if floor := rate.Floor; floor != nil && numeric.Finite(floor.Measured) {
			cells = append(cells, cell("%.4g", floor.Measured)+" ± "+cell("%.1g", floor.SE))
		} else if noisy {
			cells = append(cells, "-")
		}
		fmt.Fprintf(table, "  %s\t%s\n", strings.Join(cells, "\t"), rate.Verdict)
	}
	_ = table.Flush() // w keeps the error
	fmt.Fprintf(w, "  Growth is the change of ln E‖η‖² per step, from step %d to %d, and the measured ρ² is e to the growth.\n", s.Run.Window[0], s.Run.Window[1])
	fmt.Fprintln(w, "  The certified ρ² is proved for every problem with these constants; - is no proof, not divergence.")
	if noisy {
		fmt.Fprintln(w, "  Rates and verdicts leave out the gradients' noise at the minimiser, which holds E‖η‖² at a floor.")
	}
	if s.Check == Disagrees {
		fmt.Fprintln(w, "The measurement BREAKS a certified bound.")
	}
}

// factor writes e^growth with three digits of its distance from 1.
func factor(growth float64) string {
	if !numeric.Finite(growth) {
		return "-"
	}
	if math.Abs(growth) > 1 {
		return fmt.Sprintf("%.3g", math.Exp(growth))
	}
	decimals := min(2-math.Floor(math.Log10(math.Abs(growth))), 15)
	return fmt.Sprintf("%.*f", int(decimals), math.Exp(growth))
}

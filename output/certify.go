package output

import (
	"cmp"
	"fmt"
	"io"
	"math"
	"math/big"
	"strconv"
	"strings"

	"github.com/mcsgd/mcsgd/certify"
)

// certifyJSON is the object that `mcsgd certify --json` prints.
type certifyJSON struct {
	Method   *certify.Method     `json:"method"`
	Alpha    *float64            `json:"alpha"`
	Momentum *float64            `json:"momentum"`
	Feasible bool                `json:"feasible"`
	Rho2     Number              `json:"rho2"`
	Gap      Number              `json:"gap"`
	LMI      *certify.LMI        `json:"lmi"`
	CondP    Number              `json:"cond_p"`
	AtAlpha  *certify.ClosedForm `json:"published"`
	AtUsual  *certify.ClosedForm `json:"published_step"`

	BestAlpha    Number `json:"best_alpha"`
	BestGap      Number `json:"best_gap"`
	LargestAlpha Number `json:"largest_alpha"`

	Certificate *certify.Certificate `json:"certificate"`
}

// WriteCertifyJSON prints a report on certified rates as one JSON object.
func WriteCertifyJSON(w io.Writer, r certify.Report) error {
	unknown := Number(math.NaN())
	out := certifyJSON{
		Rho2: unknown, Gap: unknown, CondP: unknown, BestAlpha: unknown, BestGap: unknown, LargestAlpha: unknown,
		AtAlpha: r.Published, AtUsual: r.PublishedStep, Certificate: r.Certificate,
	}
	if p := r.Problem; p != nil {
		out.Method = &p.Method
		if p.Alpha > 0 {
			out.Alpha = &p.Alpha
		}
		if p.Method.HasMomentum() {
			out.Momentum = &p.Momentum
		}
	}
	if c := r.Certificate; c != nil {
		out.Feasible, out.Rho2, out.Gap = true, Number(c.Rho2()), Number(c.Gap)
		if c.System != nil {
			out.CondP = Number(c.Condition())
		} else {
			out.LMI = &c.LMI
		}
	}
	if t := r.Tuning; t != nil {
		out.BestAlpha, out.BestGap, out.LargestAlpha = Number(t.Best.Problem.Alpha), Number(t.Best.Gap), Number(t.LargestAlpha)
	}
	return WriteJSON(w, out)
}

// WriteCertifyTable prints a report on certified rates for people.
func WriteCertifyTable(w io.Writer, r certify.Report) error {
	var text strings.Builder
	line := func(label, format string, args ...any) {
		fmt.Fprintf(&text, "%-16s%s\n", label, fmt.Sprintf(format, args...))
	}

	if p := r.Problem; p != nil {
		line("Method", "%s", certifiedMethod(*p))
		line("Objective", "%s", certifiedClass(*p))
	} else {
		states, inputs := r.System.Size()
		line("Jump system", "modes: %d, states: %d, inputs: %d, constraints: %d", len(r.System.A), states, inputs, len(r.System.M))
	}

	if c := r.Certificate; c != nil {
		line("Certified rate", "ρ² = %s, 1 − ρ² = %g", certifiedRho2(c.Gap), c.Gap)
		if c.System != nil {
			line("Bound", "E‖ξ_k‖² ≤ %.6g·ρ^(2k)·‖ξ_0‖²", c.Condition())
		} else {
			line("Bound", "E‖x_k − x*‖² ≤ C·ρ^(2k), where C depends on the start")
		}
		line("Tenfold fall", "of the bound every %.4g steps", -math.Ln10/math.Log1p(-c.Gap))
		line("Proof", "%s LMI, verified in exact arithmetic", cmp.Or(c.LMI, "jump-system"))
	} else {
		line("Certified rate", "no certificate with 1 − ρ² ≥ %g", certify.SmallestGap)
		line("", "The LMI is only a sufficient condition, so the method may still converge.")
		if advice := uncertifiedAdvice(r); advice != "" {
			line("", "%s", advice)
		}
	}

	if t := r.Tuning; t != nil {
		line("Best step", "α = %g, with 1 − ρ² = %g", t.Best.Problem.Alpha, t.Best.Gap)
		line("Largest step", "α = %g is the largest with a certificate", t.LargestAlpha)
	} else if r.Tuned {
		line("Best step", "no step size has a certificate")
	}
	if form := cmp.Or(r.Published, r.PublishedStep); form != nil {
		line("Published", "1 − ρ² = %.6g at α = %.6g (%s)", form.Gap, form.Alpha, form.Source)
		line("", "from %s", form.Formula)
	}
	_, err := io.WriteString(w, text.String())
	return err
}

func certifiedMethod(p certify.Problem) string {
	text := string(p.Method)
	if p.Alpha > 0 {
		text += fmt.Sprintf(", α = %g", p.Alpha)
	}
	if p.Method.HasMomentum() {
		text += fmt.Sprintf(", momentum %g", p.Momentum)
	}
	return text
}

func certifiedClass(p certify.Problem) string {
	text := fmt.Sprintf("m = %g, L = %g", p.M, p.L)
	if p.Method.Deterministic() {
		return text
	}
	if p.N > 0 {
		text = fmt.Sprintf("n = %d, %s", p.N, text)
	}
	text += ", each f_i " + strings.ReplaceAll(string(p.Assumption), "-", " ")
	switch p.Method {
	case certify.SGD:
		return text + " with ∇f_i(x*) = 0"
	case certify.SDCA:
		return text + ", plus (m/2)‖x‖²"
	default:
		return text
	}
}

// certifiedRho2 writes 1 − gap in decimal, with all the digits of the gap.
func certifiedRho2(gap float64) string {
	exact, _ := new(big.Rat).SetString(strconv.FormatFloat(gap, 'e', -1, 64))
	digits, _ := exact.FloatPrec()
	return exact.Sub(big.NewRat(1, 1), exact).FloatString(digits)
}

func uncertifiedAdvice(r certify.Report) string {
	switch {
	case r.Problem == nil:
		return "More constraints in M may give one."
	case r.LMI != certify.BestLMI:
		return "Try --lmi best."
	case !r.Tuned:
		return "Add --tune to find the step sizes that have one."
	default:
		return ""
	}
}

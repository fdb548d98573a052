package output

import (
	"bytes"
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"
	"text/tabwriter"

	"gonum.org/v1/gonum/mat"

	"github.com/mcsgd/mcsgd/problem"
	"github.com/mcsgd/mcsgd/theory"
)

// theoryPage collects the tables of a report.
type theoryPage struct {
	*theory.Report
	text *tabwriter.Writer
}

// WriteTheoryTables prints a report for a person. file names its Arrow file, if it has one.
func WriteTheoryTables(w io.Writer, r *theory.Report, file string) error {
	var text bytes.Buffer
	page := theoryPage{r, tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)}
	page.thresholds()
	page.bounds()
	page.batches()
	if len(r.Rates) == 0 {
		page.heading("Give --alpha or --alpha-grid for growth, curves, noise floors and stationary shapes.")
	} else {
		page.rates()
		page.curves()
		page.operators()
	}
	if len(r.Skipped) > 0 {
		page.heading("Left out as too slow at this size: %s. --exhaustive computes them.", strings.Join(r.Skipped, "; "))
	}
	if err := page.text.Flush(); err != nil {
		return err
	}
	if file != "" {
		fmt.Fprintf(&text, "\nWrote %s\n", file)
	}
	_, err := text.WriteTo(w)
	return err
}

func (p theoryPage) heading(format string, args ...any) {
	fmt.Fprintf(p.text, "\n"+format+"\n", args...)
}

func (p theoryPage) row(cells ...string) { fmt.Fprintf(p.text, "  %s\n", strings.Join(cells, "\t")) }

func (p theoryPage) thresholds() {
	fmt.Fprintln(p.text, describeTheoryProblem(p.Problem))
	limit := "tends to zero"
	if p.Problem.Noise > 0 {
		limit = "stays bounded"
	}
	p.heading("Thresholds, for the loss ½(x·w − y)²")
	p.row("α_m", sixDigits(p.Thresholds.Monotone), "below it the noise-free E‖η‖² falls at every step")
	p.row("α_a", sixDigits(p.Thresholds.Asymptotic), "below it E‖η‖² "+limit)
	p.row("α_gd", sixDigits(p.Thresholds.GD), "below it full gradient descent converges")
	p.heading("Other rates (growth is the change of ln E‖η‖² in a step)")
	p.row("expected smoothness", sixDigits(p.ExpectedSmoothness), "α_m/4")
	p.row("best first step", sixDigits(p.BestFirstStep.Alpha), "growth "+sixDigits(p.BestFirstStep.Growth)+" from an isotropic error")
	if fastest := p.FastestDecay; !math.IsNaN(fastest.Alpha) {
		note := "growth " + sixDigits(fastest.Growth) + " in the long run"
		if fastest.Alpha > 0.99*p.Thresholds.Asymptotic {
			note += ", with no margin below α_a"
		}
		p.row("fastest decay", sixDigits(fastest.Alpha), note)
	}
}

func describeTheoryProblem(p *problem.Problem) string {
	return fmt.Sprintf("Problem: %s\nEigenvalues of H: %s down to %s",
		newTheoryProblem(p), sixDigits(p.Spectrum[0]), sixDigits(p.Spectrum[p.Rank()-1]))
}

func (p theoryPage) bounds() {
	if len(p.Bounds) == 0 {
		return
	}
	steps, bounds := []string{"k"}, []string{"α"}
	for i, bound := range p.Bounds {
		if k := i + 1; k&i == 0 || k == len(p.Bounds) { // the powers of two, and the last
			steps, bounds = append(steps, strconv.Itoa(k)), append(bounds, sixDigits(bound))
		}
	}
	p.heading("k-step lower bounds on α_a")
	p.row(steps...)
	p.row(bounds...)
}

func (p theoryPage) batches() {
	if p.CriticalBatch > 0 {
		p.heading("Gains level off at batch %d, the first whose α_a reaches half of α_gd", p.CriticalBatch)
	} else if len(p.Batches) > 0 {
		p.heading("Batch sizes")
	}
	if len(p.Batches) > 0 {
		p.row("batch", "α_m", "α_a", "α_a/α_gd")
	}
	for _, b := range p.Batches {
		p.row(strconv.Itoa(b.Batch), sixDigits(b.Monotone), sixDigits(b.Asymptotic), withDigits(b.Asymptotic/b.GD, 3))
	}
}

func (p theoryPage) rates() {
	p.heading("In the long run (the shape is the share of E‖η‖² along each eigenvector of H)")
	header := []string{"α", "verdict", "growth", "on largest", "on smallest", "half within"}
	if p.Problem.Noise > 0 {
		header = append(header, "floor of E‖η‖²", "floor of loss")
	}
	p.row(header...)
	for _, rate := range p.Rates {
		shape := rate.Mode.Shape
		cells := []string{
			withDigits(rate.Alpha, 10), exactVerdict(p.Report, rate), sixDigits(rate.Mode.Growth),
			withDigits(entryOrNaN(shape, 0), 3), withDigits(entryOrNaN(shape, p.Problem.Rank()-1), 3), halfOfShape(shape),
			sixDigits(rate.Floor.SqError), sixDigits(rate.Floor.Loss),
		}
		p.row(cells[:len(header)]...)
	}
}

// halfOfShape counts the eigenvectors, from the nearer end, that hold half of a shape.
func halfOfShape(shape []float64) string {
	var largest, smallest float64
	for i := range shape {
		if largest += shape[i]; largest >= 0.5-1e-12 {
			return fmt.Sprint("largest ", i+1)
		}
		if smallest += shape[len(shape)-1-i]; smallest >= 0.5 {
			return fmt.Sprint("smallest ", i+1)
		}
	}
	return "-"
}

func (p theoryPage) curves() {
	last := p.Request.Steps
	var steps []int
	for step := 1; step < last; step *= 10 {
		steps = append(steps, step)
	}
	steps = append(steps[max(0, len(steps)-4):], last)
	p.heading("Exact E‖η‖² from a unit error (--init %s)", p.Request.Init)
	header := []string{"α"}
	for _, step := range steps {
		header = append(header, fmt.Sprint("step ", step))
	}
	p.row(append(header, "last loss")...)
	for _, rate := range p.Rates {
		cells := []string{withDigits(rate.Alpha, 10)}
		for _, step := range steps {
			cells = append(cells, digitsOfExp(entryOrNaN(rate.Curve.LogSqError, step), 6))
		}
		p.row(append(cells, digitsOfExp(entryOrNaN(rate.Curve.LogLoss, last), 6))...)
	}
}

func (p theoryPage) operators() {
	for _, rate := range p.Rates {
		if rate.Operator.Matrix == nil {
			continue
		}
		p.heading("Matrix of the step A ↦ T(A) at α = %s, on vec A in H's eigenbasis, largest eigenvalue first", withDigits(rate.Alpha, 10))
		p.matrix(rate.Operator.Matrix)
		for i, factor := range rate.Operator.Kraus {
			p.heading("Kraus factor V%d of %d, with T(A) = Σ VAV", i+1, len(rate.Operator.Kraus))
			p.matrix(factor)
		}
	}
}

// matrix prints what is only rounding error as 0.
func (p theoryPage) matrix(m *mat.Dense) {
	raw := m.RawMatrix()
	rounding := 1e-14 * mat.Norm(m, math.Inf(1))
	for row := range slices.Chunk(raw.Data, raw.Cols) {
		cells := slices.Repeat([]string{"0"}, len(row))
		for j, v := range row {
			if math.Abs(v) > rounding {
				cells[j] = sixDigits(v)
			}
		}
		p.row(cells...)
	}
}

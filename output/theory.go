package output

import (
	"fmt"
	"io"
	"math"

	"gonum.org/v1/gonum/mat"

	"github.com/mcsgd/mcsgd/problem"
	"github.com/mcsgd/mcsgd/theory"
)

// maxJSONList bounds a curve or a shape in JSON. A longer one is null there,
// and whole in the Arrow file.
const maxJSONList = 100_001

// TheorySummary is the JSON of `mcsgd theory`. Without its lists by step and by
// eigenvalue, it is also the summary in a theory file's metadata.
type TheorySummary struct {
	Problem            TheoryProblem    `json:"problem"`
	Theory             TheoryThresholds `json:"theory"`
	Bounds             []TheoryBound    `json:"bounds"`
	ExpectedSmoothness Number           `json:"expected_smoothness"`
	BestFirstStep      TheoryOptimum    `json:"best_first_step"`
	FastestDecay       TheoryOptimum    `json:"fastest_decay"`
	CriticalBatch      *int             `json:"critical_batch"`
	Batches            []TheoryBatch    `json:"batches"`
	Init               problem.Init     `json:"init"`
	Steps              int              `json:"steps"`
	Rates              []TheoryRate     `json:"rates"`
	// Eigenvalues go with the rates' shapes and operators, largest first.
	Eigenvalues []Number `json:"eigenvalues,omitempty"`
	// Skipped names the answers that are null because they would take too long.
	Skipped []string `json:"skipped"`
	File    string   `json:"file,omitempty"`
}

// TheoryProblem identifies a problem.
type TheoryProblem struct {
	problem.Source
	Rank  int     `json:"rank"`
	Batch int     `json:"batch"`
	Noise float64 `json:"noise"`
}

func (p TheoryProblem) String() string {
	inputs := p.Source.String()
	if p.Rank != p.Dim {
		inputs += fmt.Sprintf(" (rank %d)", p.Rank)
	}
	return fmt.Sprintf("%s, batch %d, noise %g", inputs, p.Batch, p.Noise)
}

// TheoryThresholds is theory.Thresholds in JSON.
type TheoryThresholds struct {
	GD         Number `json:"alpha_gd"`
	Monotone   Number `json:"alpha_m"`
	Asymptotic Number `json:"alpha_a"`
}

// TheoryBound is the k-step lower bound on α_a.
type TheoryBound struct {
	K     int    `json:"k"`
	Alpha Number `json:"alpha"`
}

// TheoryOptimum is theory.Optimum in JSON.
type TheoryOptimum struct {
	Alpha  Number `json:"alpha"`
	Growth Number `json:"growth"`
}

// TheoryBatch holds the thresholds at one batch size.
type TheoryBatch struct {
	Batch int `json:"batch"`
	TheoryThresholds
}

// TheoryRate holds the answers about one rate.
type TheoryRate struct {
	Alpha          Number `json:"alpha"`
	Verdict        string `json:"verdict"`
	GrowthLimit    Number `json:"growth_limit"`
	NoiseFloor     Number `json:"noise_floor"`
	NoiseFloorLoss Number `json:"noise_floor_loss"`
	// LastSqError and LogLastSqError are the end of the curve.
	LastSqError    Number          `json:"last_sq_error"`
	LogLastSqError Number          `json:"log_last_sq_error"`
	Curve          *TheoryCurve    `json:"curve"`
	Shape          []Number        `json:"shape"`
	Operator       *TheoryOperator `json:"operator,omitempty"`
}

// TheoryCurve lists the exact means from step 0 on, and the growth to each next step.
type TheoryCurve struct {
	SqError    []Number `json:"theory_sq_error"`
	LogSqError []Number `json:"log_theory_sq_error"`
	Loss       []Number `json:"theory_loss"`
	Growth     []Number `json:"growth"`
}

// TheoryOperator is theory.Operator in JSON, each matrix a list of rows.
type TheoryOperator struct {
	Matrix [][]Number   `json:"matrix"`
	Kraus  [][][]Number `json:"kraus"`
}

// WriteTheoryJSON prints a report. file names its Arrow file, if it has one.
func WriteTheoryJSON(w io.Writer, r *theory.Report, file string) error {
	summary := summarizeTheory(r)
	summary.File = file
	for i, rate := range r.Rates {
		if curve := rate.Curve; curve.LogSqError != nil && len(curve.LogSqError) <= maxJSONList {
			summary.Rates[i].Curve = &TheoryCurve{
				SqError: mapToNumbers(curve.LogSqError, math.Exp), LogSqError: toNumbers(curve.LogSqError),
				Loss: mapToNumbers(curve.LogLoss, math.Exp), Growth: toNumbers(curve.Growth),
			}
		}
		if rate.Mode.Shape != nil && r.Problem.Rank() <= maxJSONList {
			summary.Rates[i].Shape = toNumbers(rate.Mode.Shape)
		}
	}
	if len(r.Rates) > 0 && r.Problem.Rank() <= maxJSONList {
		summary.Eigenvalues = toNumbers(r.Problem.Spectrum)
	}
	return WriteJSON(w, summary)
}

func summarizeTheory(r *theory.Report) TheorySummary {
	optimum := func(o theory.Optimum) TheoryOptimum { return TheoryOptimum{Number(o.Alpha), Number(o.Growth)} }
	summary := TheorySummary{
		Problem: newTheoryProblem(r.Problem), Theory: NewTheoryThresholds(r.Thresholds),
		ExpectedSmoothness: Number(r.ExpectedSmoothness),
		BestFirstStep:      optimum(r.BestFirstStep), FastestDecay: optimum(r.FastestDecay),
		Init: r.Request.Init, Steps: r.Request.Steps,
		Bounds: []TheoryBound{}, Batches: []TheoryBatch{}, Rates: []TheoryRate{}, Skipped: append([]string{}, r.Skipped...),
	}
	if r.CriticalBatch > 0 {
		summary.CriticalBatch = &r.CriticalBatch
	}
	for i, bound := range r.Bounds {
		summary.Bounds = append(summary.Bounds, TheoryBound{i + 1, Number(bound)})
	}
	for _, b := range r.Batches {
		summary.Batches = append(summary.Batches, TheoryBatch{b.Batch, NewTheoryThresholds(b.Thresholds)})
	}
	for _, rate := range r.Rates {
		last := entryOrNaN(rate.Curve.LogSqError, r.Request.Steps)
		summary.Rates = append(summary.Rates, TheoryRate{
			Alpha: Number(rate.Alpha), Verdict: exactVerdict(r, rate), GrowthLimit: Number(rate.Mode.Growth),
			NoiseFloor: Number(rate.Floor.SqError), NoiseFloorLoss: Number(rate.Floor.Loss),
			LastSqError: Number(math.Exp(last)), LogLastSqError: Number(last),
			Operator: newTheoryOperator(rate.Operator),
		})
	}
	return summary
}

func newTheoryProblem(p *problem.Problem) TheoryProblem {
	return TheoryProblem{p.Source, p.Rank(), p.Batch, p.Noise}
}

// NewTheoryThresholds converts thresholds for JSON.
func NewTheoryThresholds(t theory.Thresholds) TheoryThresholds {
	return TheoryThresholds{Number(t.GD), Number(t.Monotone), Number(t.Asymptotic)}
}

func newTheoryOperator(operator theory.Operator) *TheoryOperator {
	if operator.Matrix == nil {
		return nil
	}
	rows := func(m *mat.Dense) (rows [][]Number) {
		for i := range m.RawMatrix().Rows {
			rows = append(rows, toNumbers(m.RawRowView(i)))
		}
		return rows
	}
	converted := &TheoryOperator{Matrix: rows(operator.Matrix), Kraus: [][][]Number{}}
	for _, factor := range operator.Kraus {
		converted.Kraus = append(converted.Kraus, rows(factor))
	}
	return converted
}

func exactVerdict(r *theory.Report, rate theory.RateReport) string {
	if rate.Alpha < r.Thresholds.Asymptotic {
		return "converges"
	}
	return "diverges"
}

func entryOrNaN(values []float64, i int) float64 {
	if i >= len(values) {
		return math.NaN()
	}
	return values[i]
}

func toNumbers(values []float64) []Number {
	return mapToNumbers(values, func(v float64) float64 { return v })
}

func mapToNumbers(values []float64, f func(float64) float64) []Number {
	numbers := make([]Number, len(values))
	for i, v := range values {
		numbers[i] = Number(f(v))
	}
	return numbers
}

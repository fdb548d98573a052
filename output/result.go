package output

import (
	"encoding/json"
	"errors"
	"math"

	"github.com/apache/arrow/go/v15/arrow"

	"github.com/mcsgd/mcsgd/experiment"
)

// Result is a finished run: what its file holds.
type Result struct {
	Summary Summary
	Plan    *experiment.Plan
	// Curves has one entry for each rate.
	Curves []Curve
}

// Curve is one rate's course, at the steps that RunSummary.Step gives. It is kept as
// natural logs, so that nothing overflows. NaN is unknown, and so is all of a nil slice.
type Curve struct {
	LogMean, RelativeSE, LogLoss []float64
	EffectiveTrials              []float64
	LogTheory, LogTheoryLoss     []float64
	// LogQuantiles are the 10%, 50% and 90% quantiles over single runs.
	LogQuantiles [3][]float64
}

// resultColumns are the columns of a result file after alpha and step.
var resultColumns = [...]struct {
	name  string
	value func(c *Curve, step int) float64
}{
	{"mean_sq_error", func(c *Curve, k int) float64 { return math.Exp(c.LogMean[k]) }},
	{"mean_sq_error_se", func(c *Curve, k int) float64 { return math.Exp(c.LogMean[k] + math.Log(c.RelativeSE[k])) }},
	{"log_mean_sq_error", func(c *Curve, k int) float64 { return c.LogMean[k] }},
	{"theory_sq_error", func(c *Curve, k int) float64 { return math.Exp(entryOrNaN(c.LogTheory, k)) }},
	{"mean_loss", func(c *Curve, k int) float64 { return math.Exp(c.LogLoss[k]) }},
	{"effective_trials", func(c *Curve, k int) float64 { return c.EffectiveTrials[k] }},
	{"relative_se", func(c *Curve, k int) float64 { return c.RelativeSE[k] }},
	{"log_theory_sq_error", func(c *Curve, k int) float64 { return entryOrNaN(c.LogTheory, k) }},
	{"log_mean_loss", func(c *Curve, k int) float64 { return c.LogLoss[k] }},
	{"log_theory_loss", func(c *Curve, k int) float64 { return entryOrNaN(c.LogTheoryLoss, k) }},
	{"log_sq_error_q10", func(c *Curve, k int) float64 { return entryOrNaN(c.LogQuantiles[0], k) }},
	{"log_sq_error_q50", func(c *Curve, k int) float64 { return entryOrNaN(c.LogQuantiles[1], k) }},
	{"log_sq_error_q90", func(c *Curve, k int) float64 { return entryOrNaN(c.LogQuantiles[2], k) }},
}

// CheckResultFile refuses a path that cannot be written and, unless force is set,
// one that holds anything but a result of the same run.
func CheckResultFile(path string, id Identity, force bool) error {
	return checkReplaceable(path, ResultKind, id.String(), force)
}

// ResultBytes is about the size of a result file with so many rows.
func ResultBytes(rows int) int64 { return 1<<16 + int64(rows)*int64(len(resultColumns)+2)*65/8 }

// WriteResultFile puts a result in place. It refuses what CheckResultFile does,
// since a file may have appeared during the run.
func WriteResultFile(path string, r *Result, force bool) error {
	summary := r.Summary
	if summary.Partial {
		return errors.New("a partial run cannot be written as a result")
	}
	if err := CheckResultFile(path, summary.Config, force); err != nil {
		return err
	}
	summary.Run.Seconds, summary.Run.UpdatesPerSecond, summary.Run.File = Number(math.NaN()), Number(math.NaN()), ""
	summaryText, summaryErr := json.Marshal(summary)
	planText, planErr := json.Marshal(r.Plan)
	if err := errors.Join(summaryErr, planErr); err != nil {
		return err
	}
	fields := []arrow.Field{{Name: "alpha", Type: arrow.PrimitiveTypes.Float64}, {Name: "step", Type: arrow.PrimitiveTypes.Int64}}
	for _, column := range resultColumns {
		fields = append(fields, arrow.Field{Name: column.name, Type: arrow.PrimitiveTypes.Float64, Nullable: true})
	}
	tables := make([]table, len(r.Curves))
	for i := range tables {
		curve, alpha := &r.Curves[i], summary.Rates[i].Alpha
		tables[i] = table{rows: len(curve.LogMean), columns: map[string]func(int) float64{
			"alpha": func(int) float64 { return alpha },
			"step":  func(k int) float64 { return float64(summary.Run.Step(k)) },
		}}
		for _, column := range resultColumns {
			tables[i].columns[column.name] = func(k int) float64 { return column.value(curve, k) }
		}
	}
	return writeTables(path, newSchema(fields, ResultKind, summary.Config.String(),
		"kernel", string(summary.Run.Kernel), "summary", string(summaryText), "plan", string(planText)), tables)
}

package output

import (
	"encoding/json"
	"errors"
	"math"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/apache/arrow/go/v15/arrow/ipc"

	"github.com/mcsgd/mcsgd/problem"
	"github.com/mcsgd/mcsgd/theory"
)

// theoryFields are the columns of a theory file. It stacks three tables, named
// in the first column, and each leaves the columns of the others null.
func theoryFields() []arrow.Field {
	fields := []arrow.Field{{Name: "table", Type: arrow.BinaryTypes.String}}
	for _, name := range []string{
		"alpha", "step", "theory_sq_error", "log_theory_sq_error", "theory_loss", "growth", // curve
		"index", "eigenvalue", "share", // shape, with alpha
		"batch", "alpha_gd", "alpha_m", "alpha_a", // batch
	} {
		field := arrow.Field{Name: name, Type: arrow.PrimitiveTypes.Float64, Nullable: true}
		if name == "step" || name == "index" || name == "batch" {
			field.Type = arrow.PrimitiveTypes.Int64
		}
		fields = append(fields, field)
	}
	return fields
}

func theoryTables(r *theory.Report) []table {
	var curves, shapes []table
	for _, rate := range r.Rates {
		alpha := func(int) float64 { return rate.Alpha }
		curves = append(curves, table{"curve", len(rate.Curve.LogSqError), map[string]func(int) float64{
			"alpha":               alpha,
			"step":                func(k int) float64 { return float64(k) },
			"theory_sq_error":     func(k int) float64 { return math.Exp(rate.Curve.LogSqError[k]) },
			"log_theory_sq_error": func(k int) float64 { return rate.Curve.LogSqError[k] },
			"theory_loss":         func(k int) float64 { return math.Exp(rate.Curve.LogLoss[k]) },
			"growth":              func(k int) float64 { return entryOrNaN(rate.Curve.Growth, k) },
		}})
		shapes = append(shapes, table{"shape", len(rate.Mode.Shape), map[string]func(int) float64{
			"alpha":      alpha,
			"index":      func(i int) float64 { return float64(i + 1) },
			"eigenvalue": func(i int) float64 { return r.Problem.Spectrum[i] },
			"share":      func(i int) float64 { return rate.Mode.Shape[i] },
		}})
	}
	return append(append(curves, shapes...), table{"batch", len(r.Batches), map[string]func(int) float64{
		"batch":    func(i int) float64 { return float64(r.Batches[i].Batch) },
		"alpha_gd": func(i int) float64 { return r.Batches[i].GD },
		"alpha_m":  func(i int) float64 { return r.Batches[i].Monotone },
		"alpha_a":  func(i int) float64 { return r.Batches[i].Asymptotic },
	}})
}

// theoryConfig is the JSON that identifies the question which a file answers.
func theoryConfig(p *problem.Problem, request theory.Request) ([]byte, error) {
	return json.Marshal(struct {
		Problem TheoryProblem  `json:"problem"`
		Request theory.Request `json:"request"`
	}{newTheoryProblem(p), request})
}

// CheckTheoryFile refuses a path that cannot be written and, unless force is
// set, one that holds anything but the answer to the same request.
func CheckTheoryFile(path string, p *problem.Problem, request theory.Request, force bool) error {
	config, err := theoryConfig(p, request)
	if err != nil {
		return err
	}
	return checkReplaceable(path, TheoryKind, string(config), force)
}

// WriteTheoryFile puts a report in place as an Arrow file. It refuses what
// CheckTheoryFile does, since a file may have appeared during the work.
func WriteTheoryFile(path string, r *theory.Report, force bool) error {
	if err := CheckTheoryFile(path, r.Problem, r.Request, force); err != nil {
		return err
	}
	config, configErr := theoryConfig(r.Problem, r.Request)
	summary, summaryErr := json.Marshal(summarizeTheory(r))
	if err := errors.Join(configErr, summaryErr); err != nil {
		return err
	}
	return writeTables(path, newSchema(theoryFields(), TheoryKind, string(config), "summary", string(summary)), theoryTables(r), ipc.WithLZ4())
}

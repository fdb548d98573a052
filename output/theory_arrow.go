package output

import (
	"encoding/json"
	"errors"
	"io"
	"io/fs"
	"math"
	"os"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/apache/arrow/go/v15/arrow/array"
	"github.com/apache/arrow/go/v15/arrow/ipc"
	"github.com/apache/arrow/go/v15/arrow/memory"

	"github.com/mcsgd/mcsgd/internal/arrowsafe"
	"github.com/mcsgd/mcsgd/problem"
	"github.com/mcsgd/mcsgd/theory"
	"github.com/mcsgd/mcsgd/usage"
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

// theoryTable gives, by column name, the value in each row. NaN is null.
type theoryTable struct {
	name    string
	rows    int
	columns map[string]func(row int) float64
}

func theoryTables(r *theory.Report) []theoryTable {
	var curves, shapes []theoryTable
	for _, rate := range r.Rates {
		alpha := func(int) float64 { return rate.Alpha }
		curves = append(curves, theoryTable{"curve", len(rate.Curve.LogSqError), map[string]func(int) float64{
			"alpha":               alpha,
			"step":                func(k int) float64 { return float64(k) },
			"theory_sq_error":     func(k int) float64 { return math.Exp(rate.Curve.LogSqError[k]) },
			"log_theory_sq_error": func(k int) float64 { return rate.Curve.LogSqError[k] },
			"theory_loss":         func(k int) float64 { return math.Exp(rate.Curve.LogLoss[k]) },
			"growth":              func(k int) float64 { return entryOrNaN(rate.Curve.Growth, k) },
		}})
		shapes = append(shapes, theoryTable{"shape", len(rate.Mode.Shape), map[string]func(int) float64{
			"alpha":      alpha,
			"index":      func(i int) float64 { return float64(i + 1) },
			"eigenvalue": func(i int) float64 { return r.Problem.Spectrum[i] },
			"share":      func(i int) float64 { return rate.Mode.Shape[i] },
		}})
	}
	return append(append(curves, shapes...), theoryTable{"batch", len(r.Batches), map[string]func(int) float64{
		"batch":    func(i int) float64 { return float64(r.Batches[i].Batch) },
		"alpha_gd": func(i int) float64 { return r.Batches[i].GD },
		"alpha_m":  func(i int) float64 { return r.Batches[i].Monotone },
		"alpha_a":  func(i int) float64 { return r.Batches[i].Asymptotic },
	}})
}

// write appends the table to a file, in records of bounded size.
func (t theoryTable) write(file *ipc.FileWriter, builder *array.RecordBuilder) error {
	const recordRows = 1 << 16
	for first := 0; first < t.rows; first += recordRows {
		end := min(t.rows, first+recordRows)
		builder.Reserve(end - first)
		for i, field := range builder.Schema().Fields() {
			for row, value := first, t.columns[field.Name]; row < end; row++ {
				switch column := builder.Field(i).(type) {
				case *array.StringBuilder:
					column.Append(t.name)
				case *array.Int64Builder:
					appendOrNull(column, value, row)
				case *array.Float64Builder:
					appendOrNull(column, value, row)
				}
			}
		}
		if err := file.Write(builder.NewRecord()); err != nil {
			return err
		}
	}
	return nil
}

func appendOrNull[T int64 | float64](column interface {
	Append(T)
	AppendNull()
}, value func(int) float64, row int) {
	if value == nil || math.IsNaN(value(row)) {
		column.AppendNull()
	} else {
		column.Append(T(value(row)))
	}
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
	if err := CheckWritable(path); err != nil {
		return usage.Errorf("--out: %w", err)
	}
	config, err := theoryConfig(p, request)
	if force || err != nil {
		return err
	}
	file, err := os.Open(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err == nil {
		defer file.Close()
		if storedTheoryConfig(file) == string(config) {
			return nil
		}
	}
	return usage.Errorf("--out %s exists and is not the result of this command: name another file, or add --force to replace it", path)
}

// storedTheoryConfig is empty for anything but a theory file in this format.
func storedTheoryConfig(file *os.File) string {
	info, err := file.Stat()
	if err != nil {
		return ""
	}
	reader, err := arrowsafe.OpenFile(file, info.Size())
	if err != nil {
		return ""
	}
	metadata := reader.Schema().Metadata().ToMap()
	if metadata["mcsgd.format"] != "1" || metadata["mcsgd.kind"] != "theory" {
		return ""
	}
	return metadata["mcsgd.config"]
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
	metadata := arrow.NewMetadata(
		[]string{"mcsgd.format", "mcsgd.kind", "mcsgd.config", "mcsgd.summary"},
		[]string{"1", "theory", string(config), string(summary)})
	schema := arrow.NewSchema(theoryFields(), &metadata)
	return WriteAtomic(path, func(w io.Writer) error {
		file, err := ipc.NewFileWriter(&PositionWriter{Writer: w}, ipc.WithSchema(schema), ipc.WithLZ4())
		if err != nil {
			return err
		}
		builder := array.NewRecordBuilder(memory.NewGoAllocator(), schema)
		for _, table := range theoryTables(r) {
			if err := table.write(file, builder); err != nil {
				return err
			}
		}
		return file.Close()
	})
}

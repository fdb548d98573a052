package output

import (
	"encoding/json"
	"errors"
	"math"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/apache/arrow/go/v15/arrow/array"

	"github.com/mcsgd/mcsgd/internal/arrowsafe"
	"github.com/mcsgd/mcsgd/theory"
	"github.com/mcsgd/mcsgd/usage"
)

// Theory is what a file of `mcsgd theory --out` holds.
type Theory struct {
	Summary TheorySummary
	// Curves and Shapes have one entry for each rate. A curve has only its exact parts.
	Curves []Curve
	Shapes [][]float64
	// Eigenvalues go with the shapes, largest first.
	Eigenvalues []float64
}

// NewTheory gives what the file of a report would hold.
func NewTheory(r *theory.Report) *Theory {
	t := &Theory{Summary: summarizeTheory(r), Eigenvalues: r.Problem.Spectrum}
	for _, rate := range r.Rates {
		t.Curves = append(t.Curves, Curve{LogTheory: rate.Curve.LogSqError, LogTheoryLoss: rate.Curve.LogLoss})
		t.Shapes = append(t.Shapes, rate.Mode.Shape)
	}
	return t
}

// ReadTheoryFile reads what WriteTheoryFile wrote. Any other file, and a damaged one, gives a usage error.
func ReadTheoryFile(path string) (*Theory, error) {
	s, err := openVerified(path)
	if err != nil {
		return nil, err
	}
	defer s.close()
	if s.kind() != TheoryKind {
		return nil, usage.Errorf("%s is a %.20s file: name one that 'mcsgd theory --out' wrote", path, s.kind())
	}
	t := new(Theory)
	if err := s.readTheory(t); err != nil {
		return nil, s.damaged(err)
	}
	return t, nil
}

func (s *stored) readTheory(t *Theory) error {
	if json.Unmarshal([]byte(s.get("summary")), &t.Summary) != nil {
		return errors.New("its summary is not valid")
	}
	rates := map[float64]int{}
	for i, rate := range t.Summary.Rates {
		rates[float64(rate.Alpha)] = i
	}
	t.Curves, t.Shapes = make([]Curve, len(t.Summary.Rates)), make([][]float64, len(t.Summary.Rates))
	return s.Each(func(record arrow.Record) error { return t.appendRows(record, rates) })
}

// appendRows skips the table of batch sizes, which the summary repeats.
func (t *Theory) appendRows(record arrow.Record, rates map[float64]int) error {
	numbers := func(name string) func(row int) float64 {
		values := columnOf(record, name).(*array.Float64)
		return func(row int) float64 {
			if values.IsNull(row) {
				return math.NaN()
			}
			return values.Value(row)
		}
	}
	tables, steps, indices := columnOf(record, "table").(*array.String), columnOf(record, "step").(*array.Int64), columnOf(record, "index").(*array.Int64)
	alpha, logError, loss := numbers("alpha"), numbers("log_theory_sq_error"), numbers("theory_loss")
	eigenvalue, share := numbers("eigenvalue"), numbers("share")
	for row := range int(record.NumRows()) {
		table := tables.Value(row)
		switch i, known := rates[alpha(row)]; {
		case table == "batch":
		case known && table == "curve" && steps.Value(row) == int64(len(t.Curves[i].LogTheory)):
			curve := &t.Curves[i]
			curve.LogTheory, curve.LogTheoryLoss = append(curve.LogTheory, logError(row)), append(curve.LogTheoryLoss, math.Log(loss(row)))
		case known && table == "shape" && indices.Value(row) == int64(len(t.Shapes[i])+1):
			if t.Shapes[i] = append(t.Shapes[i], share(row)); len(t.Shapes[i]) > len(t.Eigenvalues) {
				t.Eigenvalues = append(t.Eigenvalues, eigenvalue(row))
			}
		default:
			return arrowsafe.ErrDamaged
		}
	}
	return nil
}

package theory

import (
	"encoding/csv"
	"fmt"
	"math"
	"os"
	"strconv"
	"strings"
	"testing"

	"github.com/mcsgd/mcsgd/internal/shared"
	"github.com/mcsgd/mcsgd/problem"
	"github.com/mcsgd/mcsgd/problem/table"
)

// referenceRows reads values computed by independent code.
func referenceRows(name string) [][]string {
	return must(csv.NewReader(strings.NewReader(string(must(os.ReadFile("testdata/" + name))))).ReadAll())[1:]
}

func number(text string) float64 { return must(strconv.ParseFloat(text, 64)) }

func numbers(text string) (values []float64) {
	for field := range strings.FieldsSeq(text) {
		values = append(values, number(strings.Trim(field, "()")))
	}
	return values
}

func referenceProblem(t *testing.T, description string) *problem.Problem {
	var shape float64
	var dim int
	matches := func(format string, into ...any) bool {
		_, err := fmt.Sscanf(description, format, into...)
		return err == nil
	}
	switch kind, rest, _ := strings.Cut(description, " "); {
	case matches("geometric ratio=%g dim=%d", &shape, &dim):
		return geometric(dim, shape)
	case matches("power decay=%g dim=%d", &shape, &dim):
		return power(dim, shape)
	case matches("flat dim=%d", &dim):
		return must(problem.Flat(dim))
	case kind == "rows":
		values := numbers(rest)
		return fromRows(len(values)/strings.Count(rest, "("), values...)
	case kind == "heart_scale":
		return dataFile(t, kind)
	case kind == "longley.csv":
		return dataFile(t, kind, "GNPDEFL", "GNP", "UNEMP", "ARMED", "POP", "YEAR")
	case kind == "penguins.csv":
		return dataFile(t, kind, "bill_length_mm", "bill_depth_mm", "flipper_length_mm")
	}
	return list(numbers(description)...)
}

func dataFile(t *testing.T, name string, columns ...string) *problem.Problem {
	options := problem.DataOptions{Options: table.Options{Columns: columns, DropMissing: true}}
	return must(must(problem.ReadDataset(shared.Path(t, "data/"+name), options)).Problem())
}

func TestReferenceThresholds(t *testing.T) {
	for _, row := range referenceRows("thresholds.csv") {
		t.Run(row[1]+" batch "+row[2], func(t *testing.T) {
			got := with(referenceProblem(t, row[1]), int(number(row[2])), 0).Thresholds()
			near(t, "α_gd", got.GD, number(row[3]), 1e-10)
			near(t, "α_m", got.Monotone, number(row[4]), 1e-10)
			near(t, "α_a", got.Asymptotic, number(row[5]), 1e-10)
		})
	}
}

func TestReferenceCurves(t *testing.T) {
	for _, row := range referenceRows("curves.csv") {
		m, step := with(referenceProblem(t, row[0]), int(number(row[2])), number(row[3])), int(number(row[4]))
		curve := must(m.Curve(number(row[1]), problem.Isotropic, step))
		near(t, fmt.Sprint(row), math.Exp(curve.LogSqError[step]), number(row[5]), 1e-10)
	}
}

package output_test

import (
	"math"
	"path/filepath"
	"reflect"
	"slices"
	"testing"

	"github.com/mcsgd/mcsgd/output"
	"github.com/mcsgd/mcsgd/problem"
	"github.com/mcsgd/mcsgd/theory"
)

func TestTheoryFileReadsBack(t *testing.T) {
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	p, err := problem.Power(7, 1)
	must(err)
	model, err := theory.New(p)
	must(err)
	// The curves span two records, and the second overflows.
	report, err := model.Report(theory.Request{Rates: []float64{0.1, 2}, Init: problem.Top, Steps: 70_000, Bounds: 2})
	must(err)
	path := filepath.Join(t.TempDir(), "theory.arrow")
	must(output.WriteTheoryFile(path, report, false))
	got, err := output.ReadTheoryFile(path)
	must(err)

	want := output.NewTheory(report)
	if !reflect.DeepEqual(got.Shapes, want.Shapes) || !slices.Equal(got.Eigenvalues, p.Spectrum) || !slices.Equal(got.Summary.Batches, want.Summary.Batches) {
		t.Errorf("got %v, %v, %v", got.Shapes, got.Eigenvalues, got.Summary.Batches)
	}
	for i, curve := range want.Curves {
		if !slices.Equal(got.Curves[i].LogTheory, curve.LogTheory) || math.Abs(got.Curves[i].LogTheoryLoss[9]-curve.LogTheoryLoss[9]) > 1e-12 {
			t.Errorf("curve %d differs", i)
		}
	}
}

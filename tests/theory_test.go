package tests

import (
	"bytes"
	"encoding/json"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/apache/arrow/go/v15/arrow/array"
	"github.com/apache/arrow/go/v15/arrow/ipc"
)

// theoryAnswer spells out the keys that scripts rely on.
type theoryAnswer struct {
	Theory struct {
		GD float64 `json:"alpha_gd"`
		M  float64 `json:"alpha_m"`
		A  float64 `json:"alpha_a"`
	}
	Bounds             []struct{ K, Alpha float64 }
	ExpectedSmoothness float64                         `json:"expected_smoothness"`
	BestFirstStep      struct{ Alpha, Growth float64 } `json:"best_first_step"`
	FastestDecay       struct{ Alpha, Growth float64 } `json:"fastest_decay"`
	CriticalBatch      int                             `json:"critical_batch"`
	Batches            []struct {
		Batch int
		A     float64 `json:"alpha_a"`
	}
	Rates []struct {
		Alpha       float64
		Verdict     string
		GrowthLimit float64  `json:"growth_limit"`
		NoiseFloor  *float64 `json:"noise_floor"`
		LastSqError *float64 `json:"last_sq_error"`
		LogLast     float64  `json:"log_last_sq_error"`
		Curve       struct {
			SqError []float64 `json:"theory_sq_error"`
		}
		Shape    []float64
		Operator struct {
			Matrix [][]float64
			Kraus  [][][]float64
		}
	}
}

func runTheory(t *testing.T, dir, args string) outcome {
	t.Helper()
	return run(t, dir, strings.Fields("theory "+args)...)
}

func askTheory(t *testing.T, args string) theoryAnswer {
	t.Helper()
	return runJSON[theoryAnswer](t, t.TempDir(), strings.Fields("theory "+args)...)
}

func requireExact(t *testing.T, pairs map[string][2]float64) {
	t.Helper()
	for name, pair := range pairs {
		if !(math.Abs(pair[0]-pair[1]) <= 1e-10*math.Abs(pair[1])) {
			t.Errorf("%s = %v, want %v", name, pair[0], pair[1])
		}
	}
}

func TestTheoryJSON(t *testing.T) {
	got := askTheory(t, "--spectrum 1,2 --alpha 0.1,1 --noise 0.5 --batches 8,1 --operator")
	requireExact(t, map[string][2]float64{
		"alpha_gd":            {got.Theory.GD, 1},
		"alpha_m":             {got.Theory.M, 2. / 7},
		"alpha_a":             {got.Theory.A, 0.304805898399},
		"second bound":        {got.Bounds[1].Alpha, 2 / math.Sqrt(47)},
		"expected_smoothness": {got.ExpectedSmoothness, 1. / 14},
		"best_first_step":     {got.BestFirstStep.Alpha, 3. / 19},
		"critical_batch":      {float64(got.CriticalBatch), 3},
		"alpha_a at batch 8":  {got.Batches[1].A, 0.792230107256},
		"noise_floor":         {*got.Rates[0].NoiseFloor, 0.0360169491525},
		"step 10":             {got.Rates[0].Curve.SqError[10], 0.152138071558},
		"growth_limit":        {got.Rates[1].GrowthLimit, math.Log((11 + math.Sqrt(65)) / 2)},
		"matrix":              {got.Rates[1].Operator.Matrix[0][0], 9},
		"Kraus factor":        {got.Rates[1].Operator.Kraus[0][0][0], 3},
		"sum of the shape":    {got.Rates[0].Shape[0] + got.Rates[0].Shape[1], 1},
	})
	if got.Rates[0].Verdict != "converges" || got.Rates[1].Verdict != "diverges" || got.Rates[1].NoiseFloor != nil {
		t.Errorf("got %+v", got.Rates)
	}
	// With one eigenvalue λ = 1 − 2α + 3α².
	fastest := askTheory(t, "--spectrum 1").FastestDecay
	requireExact(t, map[string][2]float64{"fastest rate": {fastest.Alpha, 1. / 3}, "its growth": {fastest.Growth, math.Log(2. / 3)}})
}

func TestTheoryOfFiles(t *testing.T) {
	dir := t.TempDir()
	for name, text := range map[string]string{"rows.csv": "a,b,y\n1,2,0\n3,4,1\n5,6,0\n", "covariance.txt": "1.5 0.5\n0.5 1.5\n", "spectrum.txt": "1\n2\n"} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	threshold := func(args string) float64 {
		return runJSON[theoryAnswer](t, dir, strings.Fields("theory "+args)...).Theory.A
	}
	requireExact(t, map[string][2]float64{
		"data":       {threshold("--data rows.csv --target y --batch 8"), 0.0615822851262},
		"covariance": {threshold("--covariance covariance.txt"), 0.304805898399},
		"spectrum":   {threshold("--spectrum spectrum.txt"), 0.304805898399},
	})
}

func TestTheoryExtremes(t *testing.T) {
	huge := askTheory(t, "--spectrum 1 --alpha 10 --steps 1e4").Rates[0]
	if huge.LastSqError != nil {
		t.Errorf("a mean past float64 is %v, want null", *huge.LastSqError)
	}
	requireExact(t, map[string][2]float64{
		"log of the mean": {huge.LogLast, 1e4 * math.Log(281)},
		"scaled up":       {askTheory(t, "--spectrum 1e100,2e100").Theory.A, 0.304805898399e-100},
		"scaled down":     {askTheory(t, "--spectrum 1e-100,2e-100").Theory.A, 0.304805898399e100},
		"with zeros":      {askTheory(t, "--spectrum 0,1,0,2").Theory.A, 0.304805898399},
	})
}

func TestTheoryTables(t *testing.T) {
	got := runTheory(t, t.TempDir(), "--spectrum 1,2 --alpha 0.32,10 --operator")
	for _, phrase := range []string{"0.285714", "0.304806", "0.29173", "batch 3", "diverges", "54507.6", "e+615", "Kraus factor V3"} {
		if got.status != 0 || !strings.Contains(got.stdout, phrase) {
			t.Fatalf("the tables lack %q:\n%s%s", phrase, got.stdout, got.stderr)
		}
	}
}

// theoryColumn returns the values of a float column in the rows of one table.
func theoryColumn(t *testing.T, file *ipc.FileReader, table, name string) (values []float64) {
	t.Helper()
	for i := range file.NumRecords() {
		record, err := file.RecordAt(i)
		if err != nil {
			t.Fatal(err)
		}
		column := record.Column(file.Schema().FieldIndices(name)[0]).(*array.Float64)
		for row := range column.Len() {
			if record.Column(0).ValueStr(row) == table && column.IsValid(row) {
				values = append(values, column.Value(row))
			}
		}
	}
	return values
}

func TestTheoryArrowFileHoldsWhatJSONDoes(t *testing.T) {
	dir := t.TempDir()
	want := runJSON[theoryAnswer](t, dir, "theory", "--dim", "40", "--out", "theory.arrow")
	data, _ := os.ReadFile(filepath.Join(dir, "theory.arrow"))
	file, err := ipc.NewFileReader(bytes.NewReader(data))
	if err != nil {
		t.Fatal(err)
	}
	below, above := want.Rates[0], want.Rates[1]
	var thresholds []float64
	for _, b := range want.Batches {
		thresholds = append(thresholds, b.A)
	}
	for place, values := range map[[2]string][]float64{
		{"curve", "theory_sq_error"}: slices.Concat(below.Curve.SqError, above.Curve.SqError),
		{"shape", "share"}:           slices.Concat(below.Shape, above.Shape),
		{"batch", "alpha_a"}:         thresholds,
	} {
		if got := theoryColumn(t, file, place[0], place[1]); len(values) < 5 || !slices.Equal(got, values) {
			t.Errorf("%v is %v, want %v", place, got, values)
		}
	}
	metadata := file.Schema().Metadata().ToMap()
	var summary theoryAnswer
	if err := json.Unmarshal([]byte(metadata["mcsgd.summary"]), &summary); err != nil || summary.Theory != want.Theory ||
		metadata["mcsgd.format"] != "1" || metadata["mcsgd.kind"] != "theory" {
		t.Errorf("the metadata is %v", metadata)
	}
	if below.Verdict != "converges" || above.Verdict != "diverges" {
		t.Errorf("the default rates %v and %v do not flank α_a", below.Alpha, above.Alpha)
	}
}

func TestTheoryReplacesOnlyItsOwnFile(t *testing.T) {
	dir := t.TempDir()
	content := func(name string) string {
		data, _ := os.ReadFile(filepath.Join(dir, name))
		return string(data)
	}
	const own = "--spectrum 1,2 --alpha-grid 0.1:0.4 --out a.arrow"
	runTheory(t, dir, own)
	first := content("a.arrow")
	if got := runTheory(t, dir, own); got.status != 0 || first == "" || content("a.arrow") != first {
		t.Errorf("the same command again gave another file, or failed: %s", got.stderr)
	}
	if err := os.WriteFile(filepath.Join(dir, "notes"), []byte("mine"), 0o600); err != nil {
		t.Fatal(err)
	}
	requireRefusal(t, runTheory(t, dir, own+" --batch 2"), "a.arrow", "--force")
	requireRefusal(t, runTheory(t, dir, own+" --steps 20"), "a.arrow", "--force")
	requireRefusal(t, runTheory(t, dir, "--out notes"), "notes", "--force")
	if content("a.arrow") != first || content("notes") != "mine" {
		t.Error("a refused run changed a file")
	}
	if got := runTheory(t, dir, "--out notes --force"); got.status != 0 || !strings.HasPrefix(content("notes"), "ARROW1") {
		t.Errorf("--force did not replace the file: %s", got.stderr)
	}
}

func TestTheoryRefusesBadInput(t *testing.T) {
	for args, flag := range map[string]string{
		"--batches 0":                           "--batches",
		"--batches 1,two":                       "--batches",
		"--batches 2e6":                         "--batches",
		"--batches=":                            "--batches",
		"--bounds 1e9":                          "--bounds",
		"--steps 1e12":                          "--steps",
		"--operator":                            "--operator",
		"--spectrum 1 --operator --alpha 1e200": "--operator",
		"--dim 1e6 --alpha-grid 0.1:0.2:100":    "--alpha-grid",
		"--alpha -1":                            "--alpha",
		"--out missing/a.arrow":                 "--out",
		"--out .":                               "--out",
		"--out=":                                "--out",
		"extra":                                 "--help",
	} {
		t.Run(args, func(t *testing.T) {
			dir := t.TempDir()
			requireRefusal(t, runTheory(t, dir, "--out a.arrow "+args), flag)
			if entries, _ := os.ReadDir(dir); len(entries) > 0 {
				t.Errorf("it left %v", entries)
			}
		})
	}
}

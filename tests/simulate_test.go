package tests

import (
	"bytes"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/mcsgd/mcsgd/kernel"
	"github.com/mcsgd/mcsgd/output"
)

// simulation is the JSON that scripts rely on, spelled out apart from the program's own types.
type simulation struct {
	Theory struct {
		GD         float64 `json:"alpha_gd"`
		Monotone   float64 `json:"alpha_m"`
		Asymptotic float64 `json:"alpha_a"`
	}
	Measured struct {
		Alpha         *float64 `json:"alpha_a"`
		Low           float64  `json:"alpha_a_low"`
		High          float64  `json:"alpha_a_high"`
		SuggestedGrid string   `json:"suggested_grid"`
	}
	Rates []struct {
		Alpha, Growth float64
		GrowthSE      float64 `json:"growth_se"`
		GrowthTheory  float64 `json:"growth_theory"`
		GrowthLimit   float64 `json:"growth_limit"`
		Verdict       string
	}
	Run struct {
		Kernel, File        string
		Trials, Steps, Seed int
		Seconds             float64
		UpdatesPerSecond    float64 `json:"updates_per_s"`
	}
}

func simulateLine(t *testing.T, dir, line string) simulation {
	t.Helper()
	return runJSON[simulation](t, dir, strings.Fields(line)...)
}

func needsFullSpeed(t *testing.T) {
	t.Helper()
	if name, _ := kernel.Resolve(kernel.Auto); testing.Short() || name == kernel.Generic {
		t.Skip("needs the assembly, and not -short")
	}
}

func TestDefaultRunFindsTheThresholdAndTheRareMean(t *testing.T) {
	needsFullSpeed(t)
	dir := t.TempDir()
	got := simulateLine(t, dir, "--spectrum 1,2 --alpha-grid 0.28:0.32 --check")
	if m := got.Measured; m.Alpha == nil || m.High-m.Low > 0.002**m.Alpha || m.Low > 0.304806 || m.High < 0.304806 {
		t.Errorf("measured %+v", m)
	}
	if got.Theory.GD != 1 || math.Abs(got.Theory.Monotone-2.0/7) > 1e-15 || math.Abs(got.Theory.Asymptotic-4/(9+math.Sqrt(17))) > 1e-15 {
		t.Errorf("theory %+v", got.Theory)
	}
	if r := got.Run; r.Trials < 1_000_000 || r.Kernel != string(kernel.Available()[0]) || r.Steps != 200 || r.Seed != 1 || !(r.Seconds > 0 && r.UpdatesPerSecond > 0) {
		t.Errorf("run %+v", r)
	}
	if r := got.Rates; len(r) != 9 || r[0].Verdict != "converges" || r[8].Verdict != "diverges" ||
		math.Abs(r[8].Growth-r[8].GrowthTheory) > 4*r[8].GrowthSE || math.Abs(r[8].GrowthLimit-r[8].GrowthTheory) > 1e-9 {
		t.Fatalf("rates %+v", r)
	}
	result, err := output.ReadResultFile(filepath.Join(dir, got.Run.File))
	if err != nil {
		t.Fatal(err)
	}
	if mean := math.Exp(result.Curves[8].LogMean[200]); math.Abs(mean/54508-1) > 0.15 {
		t.Errorf("the mean at step 200 is %g", mean)
	}
}

func TestGridThatMissesNamesOneThatDoesNot(t *testing.T) {
	dir := t.TempDir()
	got := simulateLine(t, dir, "--spectrum 1 --alpha 1 --trials 1e5 --steps 50")
	if r := got.Rates[0]; r.Verdict != "diverges" || math.Abs(r.Growth/math.Ln2-1) > 0.02 || got.Measured.Alpha != nil {
		t.Errorf("got %+v", got)
	}
	if again := simulateLine(t, dir, "--spectrum 1 --trials 1e5 --steps 50 --alpha-grid "+got.Measured.SuggestedGrid); again.Measured.Alpha == nil {
		t.Errorf("the grid %s misses too", got.Measured.SuggestedGrid)
	}
	if text := run(t, dir, strings.Fields("--spectrum 1 --alpha 1 --trials 1000 --check")...); text.status != 4 || !strings.Contains(text.stdout, "--alpha-grid") {
		t.Errorf("got %+v", text)
	}
}

func TestOverflowGivesValidJSON(t *testing.T) {
	got := simulateLine(t, t.TempDir(), "--spectrum 1,2 --alpha 10 --steps 10000 --trials 2048")
	if r := got.Rates[0]; r.Verdict != "diverges" || math.Abs(r.Growth/r.GrowthLimit-1) > 0.01 {
		t.Errorf("got %+v", r)
	}
}

func TestFileIsTheSameForAnyWorkers(t *testing.T) {
	for _, line := range []string{
		"--spectrum 1,2 --trials 3e4 --steps 40 --typical 500",
		"--spectrum power --dim 400 --alpha 0.1,0.15 --trials 300 --steps 21 --batch 3 --noise 1 --precision f32",
	} {
		var files [][]byte
		for _, workers := range []string{"1", "2", "7"} {
			dir := t.TempDir()
			file, err := os.ReadFile(filepath.Join(dir, simulateLine(t, dir, line+" --workers "+workers).Run.File))
			if err != nil {
				t.Fatal(err)
			}
			if files = append(files, file); !bytes.Equal(file, files[0]) {
				t.Errorf("%s: %s workers give another file", line, workers)
			}
		}
	}
}

func TestAnotherRunsFileIsKept(t *testing.T) {
	const line = "--spectrum 1,2 --alpha 0.1 --trials 256 --steps 5 --out r.arrow"
	dir := t.TempDir()
	read := func() []byte {
		file, _ := os.ReadFile(filepath.Join(dir, "r.arrow"))
		return file
	}
	simulateLine(t, dir, line)
	first := read()
	simulateLine(t, dir, line)
	requireRefusal(t, run(t, dir, strings.Fields(line+" --seed 2")...), "--out", "--force")
	if !bytes.Equal(read(), first) {
		t.Error("the refused run changed the file")
	}
	if simulateLine(t, dir, line+" --seed 2 --force"); bytes.Equal(read(), first) {
		t.Error("--force did not replace the file")
	}
}

func TestBadRunIsRefusedAndLeavesNoFile(t *testing.T) {
	for line, phrases := range map[string][]string{
		"--spectrum 1,-2":                          {"--spectrum"},
		"--spectrum 1,NaN":                         {"--spectrum"},
		"--spectrum 0,0":                           {"--spectrum"},
		"--spectrum 1,2 --dim 3":                   {"--dim"},
		"--dim 1000001":                            {"--dim"},
		"--alpha-grid 0.32:0.28":                   {"--alpha-grid", "0.28:0.32"},
		"--alpha-grid 0.28:0.01:0.32":              {"--alpha-grid", "0.28:0.32:5"},
		"--alpha 1e30":                             {"--alpha", "below"},
		"--alpha 1e5 --precision f32":              {"--alpha", "f64"},
		"--plot picture.gif":                       {"--plot"},
		"--plot a.png --out a.png":                 {"--plot"},
		"--plot a.png --shard 0/2":                 {"--plot", "merge"},
		"--trials 0":                               {"--trials"},
		"--trials 1e13":                            {"--trials", "limit"},
		"--steps 1e6":                              {"--steps", "limit"},
		"--workers 1e6":                            {"--workers", "limit"},
		"--tolerance 5":                            {"--tolerance", "0.1%"},
		"--tolerance NaN":                          {"--tolerance"},
		"--estimator best":                         {"--estimator", "plain"},
		"--precision f16":                          {"--precision", "f32"},
		"--kernel neon":                            {"--kernel", "generic"},
		"--memory lots":                            {"--memory", "8GB"},
		"--dim 1e6 --memory 10MB":                  {"memory", "--dim"},
		"--trials 1e12 --out no/such/folder.arrow": {"--out"},
		"0.3": {"0.3", "--help"},
	} {
		dir := t.TempDir()
		requireRefusal(t, run(t, dir, strings.Fields(line)...), phrases...)
		if left, _ := os.ReadDir(dir); len(left) > 0 {
			t.Errorf("%s left %v", line, left)
		}
	}
}

func TestSummaryReadsInAFewLines(t *testing.T) {
	got := run(t, t.TempDir(), strings.Fields("--spectrum 1,2 --trials 5e4 --steps 50 --out r.arrow")...)
	lines := strings.Split(got.stdout, "\n")
	for _, phrase := range []string{"α_m = 0.285714", "verdict", "converges", "diverges", "Measured α_a", "Exact    α_a = 0.304806", "r.arrow"} {
		if !slices.ContainsFunc(lines, func(line string) bool { return strings.Contains(line, phrase) }) {
			t.Errorf("no line has %q:\n%s", phrase, got.stdout)
		}
	}
	if len(lines) > 24 || strings.ContainsAny(got.stderr, "\r\x1b") {
		t.Errorf("got %+v", got)
	}
}

func TestPlotFlagDrawsWhatPlotWould(t *testing.T) {
	dir := t.TempDir()
	simulateLine(t, dir, "--spectrum 1,2 --trials 2000 --steps 20 --out r.arrow --plot run.svg")
	run(t, dir, "plot", "r.arrow", "--out", "plot.svg")
	direct, err := os.ReadFile(filepath.Join(dir, "run.svg"))
	if later, _ := os.ReadFile(filepath.Join(dir, "plot.svg")); err != nil || !bytes.Contains(direct, []byte("<svg")) || !bytes.Equal(direct, later) {
		t.Errorf("--plot drew %d bytes (%v), and plot %d", len(direct), err, len(later))
	}
}

package tests

import (
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/mcsgd/mcsgd/internal/shared"
)

// inputAnswer is the part of the theory's answer that shows what was read.
type inputAnswer struct {
	Problem struct {
		Dim, Rows, Rank int
		Digest          string
	}
	Theory struct {
		AlphaA float64 `json:"alpha_a"`
	}
}

// inputDir returns a new folder with these files in it.
func inputDir(t *testing.T, files map[string]string) string {
	t.Helper()
	dir := t.TempDir()
	for name, text := range files {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

func requireInputThreshold(t *testing.T, dir string, want float64, args ...string) inputAnswer {
	t.Helper()
	got := runJSON[inputAnswer](t, dir, append([]string{"theory"}, args...)...)
	if !(math.Abs(got.Theory.AlphaA/want-1) < 1e-9) {
		t.Errorf("%v: α_a = %.12g, want %.12g", args, got.Theory.AlphaA, want)
	}
	return got
}

func TestEveryWayToGiveASpectrum(t *testing.T) {
	dir := inputDir(t, map[string]string{"s.txt": "2\n1\n", "c.csv": "1.5,0.5\n0.5,1.5\n"})
	want := 4 / (9 + math.Sqrt(17))
	for _, args := range []string{"--spectrum 1,2", "--spectrum [2,0,1] --dim 3", "--spectrum s.txt", "--covariance c.csv"} {
		requireInputThreshold(t, dir, want, strings.Fields(args)...)
	}
	requireInputThreshold(t, dir, 2*want, "--ratio", "0.5", "--dim", "2")
	requireInputThreshold(t, dir, 2*want, "--spectrum", "Power", "--dim", "2e0")
	requireInputThreshold(t, dir, 1e-100*want, "--spectrum", "1e100,2e100")
	requireInputThreshold(t, dir, 1e100*want, "--spectrum", "1e-100,2e-100")
}

func TestEveryWayToSaveRows(t *testing.T) {
	dir := inputDir(t, map[string]string{
		"plain":  "1,2\n3,4\n5,6\n",
		"excel":  "\ufeffSurvey;;\r\n\r\nA;B;Remark\r\n1,0;2;x\r\n3;4,0;y\r\n7;;z\r\n5;6;\r\n",
		"pandas": ",a,b,y\n0,1,2,9\n1,3,4,9\n2,5,6,9\n",
		"libsvm": "+1 0:1 1:2\n-1 0:3 1:4 # note\n+1 0:5 1:6\n",
	})
	const want = 0.041528123851
	plain := requireInputThreshold(t, dir, want, "--data", "plain")
	for _, args := range []string{"--data excel --columns a,b --drop-missing", "--data pandas --target Y", "--data libsvm"} {
		if got := requireInputThreshold(t, dir, want, strings.Fields(args)...); got != plain {
			t.Errorf("%s: got %+v, want %+v", args, got, plain)
		}
	}
	got := run(t, dir, "theory", "--data", "excel", "--columns", "a,b", "--drop-missing")
	for _, phrase := range []string{"3 rows", "2 columns: A, B", "1 row with a missing value", "Survey"} {
		if !strings.Contains(got.stderr, phrase) {
			t.Errorf("standard error lacks %q:\n%s", phrase, got.stderr)
		}
	}
}

func TestPublicDataSetsAreRead(t *testing.T) {
	dir := shared.Path(t, "data")
	requireInputThreshold(t, dir, 0.241030656982, "--data", "heart_scale")
	requireInputThreshold(t, dir, 9.62170532677e-12, "--data", "longley.csv", "--columns", "gnpdefl-year")
	requireInputThreshold(t, dir, 4.58065871667e-05, "--data", "penguins.csv", "--columns", "3-5", "--drop-missing")
	requireRefusal(t, run(t, dir, "theory", "--data", "penguins.csv"), "penguins.csv", "line 2", "species", "--columns")
}

func TestBadInputGetsOneLine(t *testing.T) {
	dir := inputDir(t, map[string]string{
		"ok.csv": "a,b\n1,2\n3,4\n", "gap.csv": "a,b\n1,2\n3,\n", "zero.csv": "0,0\n0,0\n",
		"huge.svm": "1 2000000000:1\n", "c.csv": "1,2\n2,1\n",
	})
	for args, phrases := range map[string][]string{
		"--spectrum 1,-2":                  {"--spectrum", "negative"},
		"--spectrum 1,nan":                 {"--spectrum", "NaN"},
		"--spectrum 0,0":                   {"--spectrum", "zero"},
		"--spectrum 1e200":                 {"--spectrum", "rescale"},
		"--spectrum geometirc":             {"--spectrum", "geometric"},
		"--spectrum 1,2 --dim 3":           {"--dim", "leave"},
		"--spectrum flat --ratio 0.5":      {"--ratio", "geometric"},
		"--decay 2":                        {"--decay", "power"},
		"--spectrum power --decay -1":      {"--decay", "0 or more"},
		"--ratio 1.5":                      {"--ratio", "at most 1"},
		"--dim 0":                          {"--dim", "1 to 1000000"},
		"--dim 2e9":                        {"--dim", "1 to 1000000"},
		"--dim 2.5":                        {"--dim", "whole number"},
		"--batch 0":                        {"--batch", "1 to"},
		"--noise -1":                       {"--noise", "from 0"},
		"--init random":                    {"--init", "isotropic"},
		"--alpha-grid 0.32:0.28":           {"--alpha-grid", "0.28:0.32"},
		"--alpha-grid 0.32:0.28:9":         {"--alpha-grid", "0.28:0.32:9"},
		"--alpha-grid 0.28:0.01:0.32":      {"--alpha-grid", "0.28:0.32:5"},
		"--alpha-grid 1:0.5:3":             {"--alpha-grid", "1:3:5"},
		"--alpha-grid 0.1:0.2:1000":        {"--alpha-grid", "2 to 256"},
		"--alpha-grid 0.3:0.3":             {"--alpha-grid", "--alpha"},
		"--alpha 0,3":                      {"--alpha", "above 0"},
		"--alpha 0.1:0.2":                  {"--alpha-grid"},
		"--alpha 0.1 --alpha-grid 0.1:0.2": {"--alpha and --alpha-grid"},
		"--standardize":                    {"--standardize", "--data"},
		"--data=":                          {"--data", "empty"},
		"--data ok.csv --spectrum flat":    {"--spectrum and --data"},
		"--data ok.csv --dim 3":            {"--dim"},
		"--data ok.csv --target c":         {"ok.csv", "--target", "a, b"},
		"--data absent.csv":                {"--data", "absent.csv"},
		"--data gap.csv":                   {"gap.csv", "line 3, column 2", "--drop-missing"},
		"--data zero.csv":                  {"zero.csv", "zero"},
		"--data huge.svm":                  {"huge.svm", "line 1", "limit"},
		"--covariance c.csv":               {"c.csv", "line 2, column 1", "semidefinite"},
	} {
		t.Run(args, func(t *testing.T) {
			requireRefusal(t, run(t, dir, append([]string{"theory"}, strings.Fields(args)...)...), phrases...)
		})
	}
}

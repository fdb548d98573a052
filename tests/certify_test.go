package tests

import (
	"encoding/json"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

type certified struct {
	Feasible         bool
	Alpha, Rho2, Gap *float64
	LMI              string
	Published        *struct{ Gap float64 }
	BestAlpha        *float64 `json:"best_alpha"`
	LargestAlpha     *float64 `json:"largest_alpha"`
	Certificate      map[string]any
}

func certifyArgs(flags string) []string { return strings.Fields("certify " + flags) }

func requireCertified(t *testing.T, name string, got *float64, want float64) {
	t.Helper()
	if got == nil {
		t.Fatalf("%s is null, want %g", name, want)
	}
	if math.Abs(*got/want-1) > 1e-4 {
		t.Errorf("%s is %g, want %g", name, *got, want)
	}
}

func TestCertifyRates(t *testing.T) {
	for flags, want := range map[string]float64{
		"--method SAGA --n 1e6 --m 1 --L 1e4 --alpha 2.4752475e-09 --assume smooth --lmi static": 2.49669e-9,
		"--method miso --n 1000 --m 1 --L 100 --alpha 0.00125 --lmi static":                      8.11502e-4,
		"--method sag --n 100 --m 1 --L 100 --alpha 0.000625":                                    1.12944e-3,
		"--method sgd --m 1 --L 10 --alpha 0.05":                                                 0.075,
		"--method nesterov --m 1 --L 10 --alpha 0.1":                                             0.434765,
		"--method heavy_ball --m 1 --L 10 --alpha 0.1 --momentum 0":                              0.19,
	} {
		got := runJSON[certified](t, t.TempDir(), certifyArgs(flags)...)
		requireCertified(t, flags, got.Gap, want)
		if !got.Feasible || *got.Rho2 != 1-*got.Gap || got.Certificate["lmi"] != got.LMI {
			t.Errorf("%s: %+v", flags, got)
		}
	}
}

func TestCertifyFindsSteps(t *testing.T) {
	for flags, alpha := range map[string]float64{"": 2.0 / 11, "--alpha 0.1 --tune": 0.1} {
		got := runJSON[certified](t, t.TempDir(), certifyArgs("--method gd --m 1 --L 10 "+flags)...)
		requireCertified(t, "alpha", got.Alpha, alpha)
		requireCertified(t, "best_alpha", got.BestAlpha, 2.0/11)
		requireCertified(t, "largest_alpha", got.LargestAlpha, 0.2)
		requireCertified(t, "gap", got.Gap, got.Published.Gap)
	}
}

func TestCertifySDCAWithARegulariserAboveL(t *testing.T) {
	got := runJSON[certified](t, t.TempDir(), certifyArgs("--method sdca --n 10 --m 5 --L 1 --alpha 0.01")...)
	if !got.Feasible || *got.Gap < 0.05 {
		t.Errorf("want at least the published gap mα, got %+v", got)
	}
}

func TestCertifyPrintsEveryDigitOfASlowRate(t *testing.T) {
	got := run(t, t.TempDir(), certifyArgs("--method gd --m 1.5e-17 --L 1 --alpha 0.7")...)
	if !strings.Contains(got.stdout, "ρ² = 0.999999999999999979") {
		t.Errorf("%+v", got)
	}
}

func TestNoCertificateIsNotCalledDivergence(t *testing.T) {
	dir := t.TempDir()
	const flags = "--method sag --n 100 --m 1 --L 100 --alpha 0.000625 --lmi static"
	table := run(t, dir, certifyArgs(flags)...)
	if table.status != 0 || !strings.Contains(table.stdout, "no certificate") || strings.Contains(table.stdout+table.stderr, "diverg") {
		t.Errorf("%+v", table)
	}
	if got := runJSON[certified](t, dir, certifyArgs(flags)...); got.Feasible || got.Rho2 != nil || got.Gap != nil || got.Certificate != nil {
		t.Errorf("%+v", got)
	}
	saving := run(t, dir, certifyArgs(flags+" --out proof.json")...)
	if files, _ := os.ReadDir(dir); saving.status != 1 || len(files) != 0 {
		t.Errorf("%+v left %v", saving, files)
	}
}

func TestCertifySavesAndVerifies(t *testing.T) {
	example, err := filepath.Abs("../examples/delayed-gradient.json")
	if err != nil {
		t.Fatal(err)
	}
	for _, args := range [][]string{certifyArgs("--method finito --n 100 --m 1 --L 10"), {"certify", "--system", example}} {
		dir, verify := t.TempDir(), certifyArgs("--verify proof.json")
		saved := runJSON[certified](t, dir, append(args, "--out", "proof.json")...)
		other := "--method gd --m 1 --L 2 --out proof.json"
		requireRefusal(t, run(t, dir, certifyArgs(other)...), "proof.json", "--force")
		requireCertified(t, "the verified gap", runJSON[certified](t, dir, verify...).Gap, *saved.Gap)

		saved.Certificate["gap"] = *saved.Gap * 1.001
		tampered, _ := json.Marshal(saved.Certificate)
		if err := os.WriteFile(filepath.Join(dir, "proof.json"), tampered, 0o600); err != nil {
			t.Fatal(err)
		}
		if got := run(t, dir, verify...); got.status != 1 || got.stdout != "" || !strings.Contains(got.stderr, "does not prove") {
			t.Errorf("tampered: %+v", got)
		}

		runJSON[certified](t, dir, certifyArgs(other+" --force")...)
		requireCertified(t, "the replaced gap", runJSON[certified](t, dir, verify...).Gap, 8.0/9)
	}
}

func TestCertifyRefusesBadInput(t *testing.T) {
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "unlike.json"), []byte(`{"A": [[[1]], [[1, 0], [0, 1]]]}`), 0o600); err != nil {
		t.Fatal(err)
	}
	const saga = "--method saga --n 10 --m 1 --L 10 "
	for flags, phrase := range map[string]string{
		"":                                       "--method is missing",
		"--method saga --m 1 --L 10":             "--n is missing",
		"--method gd --m 1":                      "--L is missing",
		"--method adam":                          "heavy-ball",
		"--method svrg":                          "do not cover",
		saga + "--m 11":                          "--m 11 exceeds --L 10",
		saga + "--m 0":                           "--m",
		saga + "--L inf":                         "--L",
		saga + "--alpha 0":                       "--alpha",
		saga + "--alpha -1":                      "--alpha",
		saga + "--alpha nan":                     "--alpha",
		saga + "--n 1":                           "--n",
		saga + "--n 2.5":                         "--n",
		saga + "--n 1e30":                        "--n",
		saga + "--method sgd --n 0":              "--n",
		saga + "--assume concave":                "strongly-convex",
		saga + "--lmi dense":                     "off-by-one",
		saga + "--lmi function-value":            "only to sag",
		saga + "--momentum 0.5":                  "--momentum",
		saga + "--method nesterov --momentum 1":  "--momentum",
		saga + "--method heavy-ball --m -1":      "--m must",
		saga + "--out=":                          "--out",
		saga + "--out missing/proof.json":        "--out",
		saga + "stray":                           "stray",
		"--system unlike.json":                   "unlike.json: matrix 2 of A is 2×2",
		"--system missing.json":                  "missing.json",
		"--system unlike.json --alpha 1":         "--alpha",
		"--verify unlike.json":                   "not a certificate",
		"--verify unlike.json --system any.json": "--system",
	} {
		requireRefusal(t, run(t, dir, certifyArgs(flags)...), phrase)
	}
}

package tests

import (
	"bytes"
	"fmt"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/mcsgd/mcsgd/internal/shared"
	"github.com/mcsgd/mcsgd/output"
)

// finiteSumAnswer is the JSON of a finite-sum run.
type finiteSumAnswer struct {
	FiniteSum *struct {
		Method    string
		N         int
		M, L      float64
		Usual     float64 `json:"usual_alpha"`
		Minimiser []float64
	} `json:"finite_sum"`
	Rates []struct {
		Alpha, Growth, Rho2 float64
		Last                float64 `json:"last_log_sq_error"`
		Verdict, Doubt      string
		Certified           *struct {
			Rho2, Gap, M float64
			Assumption   string
		}
		Floor struct{ Measured float64 } `json:"noise_floor"`
	}
	Check string
	Notes []string
	Run   struct {
		Steps, Stride int
		File          string
	}
}

func askFiniteSum(t *testing.T, dir, flags string, more ...string) finiteSumAnswer {
	t.Helper()
	return runJSON[finiteSumAnswer](t, dir, append(strings.Fields(flags), more...)...)
}

func TestFiniteSumMethodsReachScikitLearnsMinimiser(t *testing.T) {
	heart, dir := shared.Path(t, "data/heart_scale"), t.TempDir()
	// From scikit-learn 1.9.1 without an intercept: Ridge(alpha=2.7, solver="cholesky") and
	// LogisticRegression(C=1/2.7, solver="newton-cholesky", tol=1e-15).
	for loss, want := range map[string][]float64{
		"squared": {
			0.06857196560116, 0.1670984621419, 0.34401266622, 0.1636715702631, -0.03349941067879, -0.1276704023393, 0.09541175091709,
			-0.2385617261172, 0.1168201567954, 0.0672359169017, 0.1292605139402, 0.3572167804991, 0.2529551795535,
		},
		"logistic": {
			0.3240525425949, 0.5930891898186, 1.009397593313, 0.4544678786027, 0.0454556621702, -0.3936246368998, 0.3297584584005,
			-0.529382770462, 0.3846999484036, 0.259313969407, 0.4503745389583, 1.026576422338, 0.6862247433387,
		},
	} {
		for _, method := range []string{"sag", "saga", "saga --table scalars", "svrg", "finito", "miso", "sdca"} {
			alpha := "0.12"
			if loss == "squared" && method != "sdca" {
				alpha = "0.03"
			}
			got := askFiniteSum(t, dir, fmt.Sprintf("--method %s --loss %s --l2 0.01 --alpha %s --trials 128 --steps 54000", method, loss, alpha), "--data", heart)
			rate, distance := got.Rates[0], floats.Distance(got.FiniteSum.Minimiser, want, 2)
			if t.Logf("%s, %s: %.1g from scikit-learn, last E‖η‖² %.1g", method, loss, distance, math.Exp(rate.Last)); distance > 2e-12 {
				t.Errorf("%s: the minimiser is %g from scikit-learn's", loss, distance)
			}
			// This is far past the error of 1e-32 at which the iterates themselves would stop moving.
			if rate.Last > math.Log(1e-35) || rate.Verdict != "converges" || rate.Growth > -1e-3 || got.Check == "disagrees" {
				t.Errorf("%s, %s: %+v, and the check %s", method, loss, rate, got.Check)
			}
		}
	}
}

func TestFiniteSumPrintsWhatCertifyProves(t *testing.T) {
	for _, method := range []string{"gd", "sgd", "sag", "saga", "finito", "miso", "sdca"} {
		dir, flags := t.TempDir(), "--rows 30 --dim 4 --l2 0.1 --steps 1200 --check --method "+method
		if method != "gd" {
			flags += " --trials 256"
		}
		got := askFiniteSum(t, dir, flags)
		f, rate := got.FiniteSum, got.Rates[2]
		if f.Method != method || f.N != 30 || math.Abs(rate.Alpha/f.Usual-1) > 0.005 || rate.Certified == nil || rate.Verdict != "converges" {
			t.Fatalf("%s at its usual step: %+v, %+v", method, f, rate)
		}
		ask := fmt.Sprintf("certify --method %s --m %v --L %v --alpha %v", method, rate.Certified.M, f.L, rate.Alpha)
		if method != "gd" {
			ask += " --n 30 --assume " + rate.Certified.Assumption
		}
		if proved := runJSON[struct{ Gap float64 }](t, dir, strings.Fields(ask)...); proved.Gap != rate.Certified.Gap {
			t.Errorf("%s: the run gives the gap %g, and %q gives %g", method, rate.Certified.Gap, ask, proved.Gap)
		}
		if rate.Rho2 > rate.Certified.Rho2 || math.Abs(math.Log(rate.Rho2)-rate.Growth) > 1e-12 {
			t.Errorf("%s: ρ² is measured as %g and certified as %g", method, rate.Rho2, rate.Certified.Rho2)
		}
		if stored := askFiniteSum(t, dir, "report", got.Run.File); *stored.Rates[2].Certified != *rate.Certified {
			t.Errorf("%s: the file holds %+v", method, stored.Rates[2].Certified)
		}
		if table := run(t, dir, "report", got.Run.File).stdout; !strings.Contains(table, "measured ρ²  certified ρ²") || !strings.Contains(table, method+", squared loss") {
			t.Errorf("%s: the table is\n%s", method, table)
		}
	}
}

func TestFiniteSumNoiseFloorAndOverflow(t *testing.T) {
	dir := t.TempDir()
	got := askFiniteSum(t, dir, "--l2 0.1 --noise 30 --rows 30 --dim 4 --alpha 0.05,50 --trials 512 --steps 2003")
	if r := got.Rates[0]; r.Verdict != "converges" || r.Floor.Measured < 10 || math.Abs(r.Last-math.Log(r.Floor.Measured)) > 0.3 {
		t.Errorf("SGD at its noise floor: %+v", r)
	}
	result, err := output.ReadResultFile(filepath.Join(dir, got.Run.File))
	if err != nil {
		t.Fatal(err)
	}
	total := floats.Sum(slices.Concat(result.Curves[1].LogMean, result.Curves[1].LogLoss))
	if r := got.Rates[1]; r.Verdict != "diverges" || r.Last < 1e4 || math.IsNaN(total) || math.IsInf(total, 0) {
		t.Errorf("SGD far past float64: %+v, with logs that sum to %g", r, total)
	}
	if got.Run.Steps != (len(result.Curves[0].LogMean)-1)*got.Run.Stride || !strings.Contains(strings.Join(got.Notes, ""), "--steps 2003 was rounded up") {
		t.Errorf("a prime number of steps gave %+v and the notes %q", got.Run, got.Notes)
	}
	for _, steps := range []string{"1", "3", "100"} {
		if r := askFiniteSum(t, dir, "--method saga --l2 0.1 --alpha 0.02 --trials 64 --steps "+steps).Rates[0]; r.Verdict != "undecided" || r.Doubt != "short-run" {
			t.Errorf("%s steps of SAGA on 200 rows: %+v", steps, r)
		}
	}
}

// labelled is a small table whose two classes are written as given.
func labelled(no, yes string) string {
	return strings.NewReplacer("N", no, "Y", yes).Replace("a,b,y\n0.5,1,Y\n1,-1,N\n-1,0.5,Y\n2,0.3,Y\n-0.4,-1,N\n0.7,1.1,N\n")
}

func TestFiniteSumLabelsMayBeWrittenAnyWay(t *testing.T) {
	var first finiteSumAnswer
	for i, file := range []string{
		labelled("-1", "+1"), labelled("0", "1"), labelled("1", "2"), labelled("no", "yes"),
		"1 1:0.5 2:1\n0 1:1 2:-1\n1 1:-1 2:0.5\n1 1:2 2:0.3\n0 1:-0.4 2:-1\n0 1:0.7 2:1.1\n",
	} {
		flags := "--method saga --loss logistic --alpha 0.3 --trials 128 --data rows"
		if strings.Contains(file, ",") {
			flags += " --target y"
		}
		got := askFiniteSum(t, inputDir(t, map[string]string{"rows": file}), flags)
		if i == 0 {
			first = got
		}
		if !slices.Equal(got.FiniteSum.Minimiser, first.FiniteSum.Minimiser) || got.Rates[0].Growth != first.Rates[0].Growth || got.FiniteSum.Minimiser[1] <= 0 {
			t.Errorf("%q gives %+v, not %+v", file, got.FiniteSum, first.FiniteSum)
		}
	}
}

func TestFiniteSumRefusals(t *testing.T) {
	files := map[string]string{
		"two": labelled("0", "1"), "same": labelled("1", "1"), "three": labelled("0", "1") + "1,1,2\n", "words": labelled("no", "yes") + "1,1,maybe\n",
		"zeros": labelled("0", "0"), "one": "a,y\n3,1\n", "apart": "a,y\n1,1\n2,1\n-1,0\n", "twins": "a,b,y\n1,2,1\n2,4,0\n3,6,2\n", "huge": "a,y\n1e30,1\n3e30,0\n",
	}
	dir := inputDir(t, files)
	for flags, phrase := range map[string]string{
		"--method adam":                           "saga",
		"--method saga --loss hinge":              "logistic",
		"--method sdca":                           "--l2",
		"--l2 -1":                                 "--l2",
		"--l2 NaN":                                "--l2",
		"--method saga --alpha 0":                 "above 0",
		"--method saga --alpha -0.1":              "above 0",
		"--method saga --alpha 1e9":               "below",
		"--method saga --alpha 1e-30":             "above",
		"--method saga --rows 1":                  "give 2",
		"--method saga --rows 1e9":                "--rows",
		"--method saga --steps 1e11":              "--steps",
		"--method saga --rows 10":                 "--l2",
		"--method saga --batch 2":                 "--batch",
		"--method saga --init top":                "--init",
		"--method saga --typical 0":               "--typical",
		"--method saga --tolerance 1%":            "--tolerance",
		"--method saga --precision f32":           "--precision",
		"--method saga --estimator best":          "--estimator",
		"--method saga --table scalars":           "--table",
		"--method saga --l2 1 --table=":           "--table",
		"--method sdca --l2 1 --table scalars":    "--table",
		"--method saga --l2 1 --memory 100kB":     "--table scalars",
		"--method gd --trials 1":                  "--trials",
		"--method gd --seed 2":                    "--seed",
		"--method saga --target y":                "--data",
		"--loss logistic --noise 1":               "--noise",
		"--rows 50":                               "finite sum",
		"--data-seed 2":                           "finite sum",
		"--l2 1 --data two":                       "--target",
		"--l2 1 --data two --target y --rows 5":   "--rows",
		"--l2 1 --data two --target y --noise 1":  "--noise",
		"--l2 1 --data one --target y":            "at least 2",
		"--l2 1 --data zeros --target y":          "minimiser is 0",
		"--l2 1 --data huge --target y":           "--standardize",
		"--l2 1 --data words --target y":          "two classes",
		"--loss logistic --data same --target y":  "two classes",
		"--loss logistic --data three --target y": "two classes",
		"--loss logistic --data apart --target y": "add --l2",
		"--method sag --data twins --target y":    "add --l2",
	} {
		t.Run(flags, func(t *testing.T) { requireRefusal(t, run(t, dir, strings.Fields(flags+" --quiet")...), phrase) })
	}
	if left, _ := os.ReadDir(dir); len(left) > len(files) {
		t.Errorf("left behind: %v", left)
	}
}

func TestPlainSGDStaysTheLinearJob(t *testing.T) {
	args := batchRun("1e4")
	if !bytes.Equal(uninterrupted(t, args), uninterrupted(t, append(args, "--method", "sgd", "--loss", "squared", "--l2", "0"))) {
		t.Error("naming the defaults changes the result")
	}
}

func TestFiniteSumResumesAndMergesToTheSameFile(t *testing.T) {
	for _, method := range []string{"saga", "sgd"} {
		args := strings.Fields("--loss logistic --l2 0.05 --rows 40 --dim 6 --alpha 0.1,60 --trials 1024 --steps 2000 --method " + method)
		want, dir := uninterrupted(t, append(args, "--workers", "3")), t.TempDir()

		files, _ := runShards(t, dir, "part", 5, args)
		slices.Reverse(files)
		merged := runJSON[batchSummary](t, dir, append([]string{"merge"}, files...)...)
		if !bytes.Equal(bytesOf(t, dir, merged.Run.File), want) {
			t.Errorf("%s: the shards merge to another file", method)
		}

		args = append(args, "--out", "run.arrow", "--workers", "1")
		victim := startRun(t, dir, args...)
		awaitJournal(t, filepath.Join(dir, "run.arrow.journal"), 60_000)
		victim.kill()
		if part := runJSON[batchSummary](t, dir, "report", "run.arrow"); !part.Partial || part.Progress.Done <= 0 {
			t.Errorf("%s: the killed run reports %+v", method, part)
		}
		if got := requireFinish(t, dir, args, want); !strings.Contains(got.stderr, "resuming") {
			t.Errorf("%s: the run began again: %q", method, got.stderr)
		}
	}
}

func TestFiniteSumSimulatorKnowsNoTheory(t *testing.T) {
	text, err := exec.Command("go", "list", "-deps", "../finitesum").Output()
	if deps := string(text); err != nil || !strings.Contains(deps, "mcsgd/kernel\n") || strings.Contains(deps, "mcsgd/theory\n") || strings.Contains(deps, "mcsgd/certify\n") {
		t.Errorf("%v; finitesum depends on\n%s", err, deps)
	}
}

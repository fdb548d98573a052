package main

import (
	"encoding/json"
	"fmt"
	"log"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/mcsgd/mcsgd/bench/internal/harness"
	"github.com/mcsgd/mcsgd/output"
)

// job is the peers' problem: spectrum 1/i, a start of equal entries, and rates
// evenly spaced from 0.5 to 0.9 of 2/(2 + trace).
type job struct {
	dim, rates, steps int
	precision         string
	trials, threads   int
}

func (j job) updates(trials int) float64 {
	return float64(trials) * float64(j.steps) * float64(j.rates) * float64(j.dim)
}

// sized gives the job the trials for about so many updates.
func (j job) sized(updates float64) job {
	const unit = 32
	j.trials = max(int(updates/j.updates(unit)), 1) * unit
	return j
}

// flags are those of mcsgd for the same work as the peers do.
func (j job) flags() []string {
	trace := 0.0
	for i := range j.dim {
		trace += 1 / float64(i+1)
	}
	alphas := make([]string, j.rates)
	for i := range alphas {
		fraction := 0.9
		if j.rates > 1 {
			fraction = 0.5 + 0.4*float64(i)/float64(j.rates-1)
		}
		alphas[i] = fmt.Sprint(fraction * 2 / (2 + trace))
	}
	return words("--estimator plain --spectrum power --init ones --dim", j.dim, "--alpha", strings.Join(alphas, ","),
		"--steps", j.steps, "--trials", j.trials, "--precision", j.precision, "--workers", j.threads)
}

func words(parts ...any) []string { return strings.Fields(fmt.Sprintln(parts...)) }

func run(name string, args ...string) []byte {
	cmd := exec.Command(name, args...)
	cmd.Env = append(os.Environ(), "PYTHONDONTWRITEBYTECODE=1", "OPENBLAS_NUM_THREADS=1")
	var complaints strings.Builder
	cmd.Stderr = &complaints
	out, err := cmd.Output()
	if err != nil {
		log.Fatalf("%s %s: %v\n%s", name, strings.Join(args, " "), err, &complaints)
	}
	return out
}

func decode[T any](text []byte) (value T) {
	if err := json.Unmarshal(text, &value); err != nil {
		log.Fatal(err)
	}
	return value
}

func (b *bench) program() string    { return filepath.Join(b.dir, "mcsgd") }
func (b *bench) resultFile() string { return filepath.Join(b.dir, "result.arrow") }

func (b *bench) build() { run("go", "build", "-o", b.program(), "./cmd/mcsgd") }

// mcsgd times the whole process, from its start to its exit.
func (b *bench) mcsgd(flags ...string) (summary output.Summary, seconds float64) {
	began := time.Now()
	text := run(b.program(), append(words("--json --quiet --force --out", b.resultFile()), flags...)...)
	seconds = time.Since(began).Seconds()
	return decode[output.Summary](text), seconds
}

// speed counts the job's own updates only, and none of mcsgd's other stages.
func (b *bench) speed(j job, flags ...string) func() float64 {
	return func() float64 {
		summary, seconds := b.mcsgd(append(j.flags(), flags...)...)
		return j.updates(summary.Run.Trials) / seconds / 1e9
	}
}

// peerResult is what a peer prints. Its time leaves out start-up and compilation.
type peerResult struct {
	UpdatesPerSecond float64   `json:"updates_per_s"`
	Trials           int       `json:"trials"`
	MeanNorm2        []float64 `json:"mean_norm2"`
}

type peer func(job) peerResult

func (p peer) speed(j job) func() float64 {
	return func() float64 { return p(j).UpdatesPerSecond / 1e9 }
}

// cPoly is the C peer, compiled for each job's shape and this CPU, and with any further options.
func (b *bench) cPoly(options ...string) peer {
	return func(j job) peerResult {
		binary := filepath.Join(b.dir, fmt.Sprintf("c-%d-%d-%s%s", j.dim, j.rates, j.precision, strings.Join(options, "")))
		if _, err := os.Stat(binary); err != nil {
			run("gcc", slices.Concat(words("-O3 -march=native -ffast-math -fopenmp bench/peers/sgd.c -lm", "-D"+strings.ToUpper(j.precision),
				fmt.Sprintf("-DDIM=%d -DRATES=%d", j.dim, j.rates)), options, []string{"-o", binary})...)
		}
		return decode[peerResult](run(binary, words(j.trials, j.steps, j.threads, 1)...))
	}
}

func numPy(j job) peerResult {
	return decode[peerResult](run(harness.Python(), words("bench/peers/sgd_numpy.py --dim", j.dim, "--rates", j.rates,
		"--trials", j.trials, "--steps", j.steps, "--precision", j.precision, "--threads", j.threads, "--seed 1")...))
}

// disagreement returns the largest gap between mcsgd's final means and a peer's, in
// standard errors, and stops the benchmark if it is too large. It takes few steps,
// as later on rare trials carry the mean and standard errors mean little.
func (b *bench) disagreement(p peer, j job, flags ...string) float64 {
	const limit = 5
	j.steps = min(2+j.dim/4, 20)
	j = j.sized(2e7 * float64(j.rates))
	j.trials = max(j.trials, 128)
	b.mcsgd(append(j.flags(), flags...)...)
	theirs, worst := p(j), 0.0
	for rate, curve := range harness.Must(output.ReadResultFile(b.resultFile())).Curves {
		ours, mean := math.Exp(curve.LogMean[j.steps]), theirs.MeanNorm2[rate]
		// In float32 the peer's two moments leave no digits for a small variance, so take ours for both.
		worst = max(worst, math.Abs(ours-mean)/(math.Sqrt2*ours*curve.RelativeSE[j.steps]))
	}
	if !(worst < limit) {
		log.Fatalf("the means disagree by %.1f standard errors on %+v", worst, j)
	}
	return worst
}

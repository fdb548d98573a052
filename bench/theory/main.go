// Command theory times the exact thresholds: Gaussian inputs in a million
// dimensions, and a data set against Lanczos in NumPy and SciPy. It runs the
// interpreter in $PYTHON, or python3.
package main

import (
	"cmp"
	_ "embed"
	"encoding/binary"
	"errors"
	"flag"
	"fmt"
	"log"
	"math"
	"math/rand/v2"
	"os"
	"runtime"
	"slices"
	"strconv"
	"time"

	"github.com/mcsgd/mcsgd/bench/internal/harness"
	"github.com/mcsgd/mcsgd/problem"
	"github.com/mcsgd/mcsgd/theory"
)

//go:embed lanczos.py
var script string

// timing is one computation of α_a.
type timing struct{ seconds, megabytes, alpha float64 }

func main() {
	rows := flag.Int("rows", 50_000, "rows of the data set")
	cols := flag.Int("cols", 500, "columns of the data set")
	tails := flag.Float64("tails", 0, "standard deviation of the log of a random factor on each row")
	repeats := flag.Int("repeats", 3, "runs of each program")
	flag.Parse()
	if err := compare(dataSet(*rows, *cols, *tails), *cols, *repeats); err != nil {
		log.Fatal(err)
	}
}

// dataSet has correlated columns with falling variances.
func dataSet(rows, cols int, tails float64) []float64 {
	random := rand.New(rand.NewPCG(1, 1))
	values := make([]float64, 0, rows*cols)
	for range rows {
		length, v := math.Exp(tails*random.NormFloat64()), 0.0
		for j := range cols {
			v = v/2 + random.NormFloat64()
			values = append(values, length*v/math.Sqrt(float64(j+1)))
		}
	}
	return values
}

func compare(values []float64, cols, repeats int) error {
	file, err := os.CreateTemp("", "rows")
	if err != nil {
		return err
	}
	defer os.Remove(file.Name())
	if err := errors.Join(binary.Write(file, binary.LittleEndian, values), file.Close()); err != nil {
		return err
	}
	rows := len(values) / cols
	jobs := []struct {
		name string
		run  func() (timing, error)
	}{
		{"mcsgd, Gaussian, d = 10^6", native(func() (*problem.Problem, error) { return problem.Power(1_000_000, 1) })},
		{"mcsgd, a tenth of the rows", native(func() (*problem.Problem, error) { return problem.FromRows(values[:rows/10*cols], cols) })},
		{fmt.Sprintf("mcsgd, %d × %d", rows, cols), native(func() (*problem.Problem, error) { return problem.FromRows(values, cols) })},
		{"NumPy, Lanczos", python(file.Name(), cols, "lanczos")},
		{"SciPy, eigsh", python(file.Name(), cols, "eigsh")},
	}
	const ours = 2
	runs := make([][]timing, len(jobs))
	for range repeats {
		for i, job := range jobs {
			t, err := job.run()
			if err != nil {
				return fmt.Errorf("%s: %w", job.name, err)
			}
			runs[i] = append(runs[i], t)
		}
	}
	fmt.Printf("Medians of %d runs on %d cores, from numbers in memory to α_a\n", repeats, runtime.GOMAXPROCS(0))
	for i, job := range jobs {
		t, base := middleRun(runs[i]), middleRun(runs[ours])
		fmt.Printf("%-28s α_a %.12f %7.3f s  ", job.name, t.alpha, t.seconds)
		switch {
		case i <= ours:
			fmt.Printf("%.0f MB allocated\n", t.megabytes)
		case !(math.Abs(t.alpha/base.alpha-1) < 1e-9):
			return fmt.Errorf("%s disagrees with mcsgd", job.name)
		default:
			fmt.Printf("%.1f times mcsgd's time\n", t.seconds/base.seconds)
		}
	}
	return nil
}

// middleRun is the run of median time, with its own memory and answer.
func middleRun(runs []timing) timing {
	slices.SortFunc(runs, func(a, b timing) int { return cmp.Compare(a.seconds, b.seconds) })
	return runs[len(runs)/2]
}

// native times all three thresholds, with the building of the problem.
func native(build func() (*problem.Problem, error)) func() (timing, error) {
	return func() (timing, error) {
		var before, after runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&before)
		began := time.Now()
		p, err := build()
		if err != nil {
			return timing{}, err
		}
		model, err := theory.New(p)
		if err != nil {
			return timing{}, err
		}
		t := timing{alpha: model.Thresholds().Asymptotic}
		t.seconds = time.Since(began).Seconds()
		runtime.ReadMemStats(&after)
		t.megabytes = float64(after.TotalAlloc-before.TotalAlloc) / 1e6
		return t, nil
	}
}

func python(path string, cols int, method string) func() (timing, error) {
	return func() (t timing, err error) {
		cmd := harness.Script(script, path, strconv.Itoa(cols), method)
		out, err := cmd.Output()
		if err == nil {
			_, err = fmt.Sscan(string(out), &t.seconds, &t.alpha)
		}
		return t, err
	}
}

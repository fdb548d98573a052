// Command read times reading CSV against pandas, and shows how reading and
// rotating a data set scale with its rows. It takes the interpreter from $PYTHON
// (default python3).
package main

import (
	_ "embed"
	"errors"
	"flag"
	"fmt"
	"log"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"strconv"
	"text/tabwriter"
	"time"

	"gonum.org/v1/gonum/floats"

	"github.com/mcsgd/mcsgd/bench/internal/harness"
	"github.com/mcsgd/mcsgd/problem"
)

//go:embed peer.py
var peerScript string

const repeats = 3

// file describes a made-up CSV file. With −1 decimals, numbers have all their digits.
type file struct{ rows, cols, decimals int }

func (f file) String() string {
	digits := fmt.Sprintf("%d decimals", f.decimals)
	if f.decimals < 0 {
		digits = "17 digits"
	}
	return fmt.Sprintf("%d × %d, %s", f.rows, f.cols, digits)
}

func (f file) write(path string) error {
	random := rand.New(rand.NewPCG(1, 1))
	return harness.WriteCSV(path, f.rows, f.cols, f.decimals, func(int, int) float64 { return 30 * random.NormFloat64() })
}

// measure returns the median time of job, from a cold heap, and the megabytes
// that it allocates.
func measure(job func() error) (seconds, megabytes float64, err error) {
	var times []float64
	var before, after runtime.MemStats
	for range repeats {
		debug.FreeOSMemory()
		runtime.ReadMemStats(&before)
		start := time.Now()
		if err := job(); err != nil {
			return 0, 0, err
		}
		times = append(times, time.Since(start).Seconds())
		runtime.ReadMemStats(&after)
	}
	return harness.Median(times), float64(after.TotalAlloc-before.TotalAlloc) / 1e6, nil
}

// timePandas also checks that pandas read the same numbers.
func timePandas(path string, values []float64) (seconds float64, err error) {
	cmd := harness.Script(peerScript, path, strconv.Itoa(repeats))
	out, err := cmd.Output()
	if err != nil {
		return 0, fmt.Errorf("running pandas: %w", err)
	}
	var count int
	var total float64
	if _, err := fmt.Sscan(string(out), &seconds, &count, &total); err != nil {
		return 0, err
	}
	if count != len(values) || math.Abs(floats.Norm(values, 1)/total-1) > 1e-9 {
		return 0, errors.New("pandas read other numbers")
	}
	return seconds, nil
}

func compare(f file, path string) (row string, err error) {
	if err := f.write(path); err != nil {
		return "", err
	}
	var d *problem.Dataset
	read, readMemory, err := measure(func() (err error) {
		d, err = problem.ReadDataset(path, problem.DataOptions{})
		return err
	})
	if err != nil {
		return "", err
	}
	rotate, rotateMemory, err := measure(func() error {
		_, err := d.Problem()
		return err
	})
	if err != nil {
		return "", err
	}
	pandas, err := timePandas(path, d.Values)
	return fmt.Sprintf("%v\t%.3f\t%.3f\t%.1f×\t%.3f\t%.0f", f, read, pandas, pandas/read, rotate, readMemory+rotateMemory), err
}

func run(only int) error {
	dir, err := os.MkdirTemp("", "mcsgd-read")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	w := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	fmt.Fprintln(w, "file\tread (s)\tpandas (s)\tspeed-up\trotate (s)\tallocated (MB)")
	for _, f := range []file{{5000, 500, -1}, {50_000, 500, -1}, {100_000, 10, 4}, {1_000_000, 10, 4}, {10_000, 784, 0}} {
		if only != 0 && f.cols != only {
			continue
		}
		row, err := compare(f, filepath.Join(dir, "data.csv"))
		if err != nil {
			return err
		}
		fmt.Fprintln(w, row)
	}
	return w.Flush()
}

func main() {
	only := flag.Int("columns", 0, "run only the files with this many columns")
	flag.Parse()
	if err := run(*only); err != nil {
		log.Fatal(err)
	}
}

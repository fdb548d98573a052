// Command finitesum times SAG and SAGA against scikit-learn's, on one thread and the
// same rows. It takes the interpreter from $PYTHON (default python3).
package main

import (
	"cmp"
	"context"
	_ "embed"
	"encoding/json"
	"flag"
	"fmt"
	"io"
	"log"
	"os"
	"runtime"
	"text/tabwriter"
	"time"

	"github.com/mcsgd/mcsgd/bench/internal/harness"
	"github.com/mcsgd/mcsgd/experiment"
	"github.com/mcsgd/mcsgd/finitesum"
	"github.com/mcsgd/mcsgd/kernel"
	"github.com/mcsgd/mcsgd/problem"
	"github.com/mcsgd/mcsgd/runner"
)

//go:embed peer.py
var peerScript string

const l2 = 0.01

// size is a problem's shape, and the passes of scikit-learn's fit.
type size struct{ rows, dim, passes int }

// task is what the peer is sent.
type task struct {
	Values, Targets []float64
	Method          finitesum.Method
	Loss            finitesum.Loss
	L2              float64
	Passes          int
}

// peer is a running scikit-learn.
type peer struct {
	tasks  io.WriteCloser
	speeds io.Reader
}

func (p peer) stepsPerSecond(t task) (speed float64, err error) {
	if err = json.NewEncoder(p.tasks).Encode(t); err == nil {
		_, err = fmt.Fscan(p.speeds, &speed)
	}
	if err != nil {
		return 0, fmt.Errorf("running the peer, which needs scikit-learn in $PYTHON: %w", err)
	}
	return speed, nil
}

// stepsPerSecond runs one block of the default run: all its rates, the divergent ones
// too, with their resampling and their statistics.
func stepsPerSecond(o *finitesum.Objective, algorithm finitesum.Algorithm) (float64, error) {
	config, err := experiment.Config{Seed: 1, FiniteSum: &experiment.FiniteSum{Algorithm: algorithm, Loss: o.Loss, L2: o.L2}}.ForFiniteSum(o)
	name, kernelErr := kernel.Resolve(kernel.Auto)
	if err = cmp.Or(err, kernelErr); err != nil {
		return 0, err
	}
	plan, err := experiment.NewFiniteSumPlan(o, config, experiment.Machine{Memory: 1 << 32})
	if err != nil {
		return 0, err
	}
	stage := &plan.Stages[0]
	stage.Blocks, stage.Groups = 1, 1
	stages, start := plan.FiniteSumRunnable(o, config, name), time.Now()
	err = runner.Run(context.Background(), stages, runner.AllGroups(stages), runner.Options{Workers: 1})
	return float64(stage.Trials()*stage.Steps*len(stage.Rates)) / time.Since(start).Seconds(), err
}

// compare prints a row for each method. The programs take turns, so that a change in the machine's pace meets both.
func compare(w io.Writer, p peer, s size, loss finitesum.Loss, repeats int) error {
	inputs, err := problem.Power(s.dim, 1)
	if err != nil {
		return err
	}
	inputs.Noise = 0.5
	data, err := finitesum.Synthetic(inputs, s.rows, loss, 1)
	if err != nil {
		return err
	}
	o, err := finitesum.NewObjective(context.Background(), data, loss, l2)
	if err != nil {
		return err
	}
	for _, method := range []finitesum.Method{finitesum.SAG, finitesum.SAGA} {
		var theirs, gradients, scalars []float64
		for range repeats {
			a, errA := p.stepsPerSecond(task{data.Values, data.Targets, method, loss, l2, s.passes})
			b, errB := stepsPerSecond(o, finitesum.Algorithm{Method: method})
			c, errC := stepsPerSecond(o, finitesum.Algorithm{Method: method, Table: finitesum.Scalars})
			if err := cmp.Or(errA, errB, errC); err != nil {
				return err
			}
			theirs, gradients, scalars = append(theirs, a/1e6), append(gradients, b/1e6), append(scalars, c/1e6)
		}
		a, b, c := harness.Median(theirs), harness.Median(gradients), harness.Median(scalars)
		fmt.Fprintf(w, "%s\t%s\t%d\t%d\t%.3g\t%.3g\t%.1f\t%.3g\t%.1f\n", method, loss, s.rows, s.dim, a, b, b/a, c, c/a)
	}
	return nil
}

func run(dim, repeats int) error {
	cmd := harness.Script(peerScript)
	cmd.Env = append(os.Environ(), "OMP_NUM_THREADS=1", "OPENBLAS_NUM_THREADS=1")
	tasks, errIn := cmd.StdinPipe()
	speeds, errOut := cmd.StdoutPipe()
	if err := cmp.Or(errIn, errOut, cmd.Start()); err != nil {
		return err
	}
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	fmt.Println("Millions of steps per second on one thread, with mcsgd's two kinds of table")
	fmt.Fprintln(table, "method\tloss\trows\tfeatures\tscikit-learn\tgradients\tratio\tscalars\tratio")
	for _, s := range []size{{270, 13, 2000}, {1000, 500, 30}} {
		for _, loss := range []finitesum.Loss{finitesum.Squared, finitesum.Logistic} {
			if dim != 0 && dim != s.dim {
				continue
			}
			if err := compare(table, peer{tasks, speeds}, s, loss, repeats); err != nil {
				return err
			}
		}
	}
	return cmp.Or(table.Flush(), tasks.Close(), cmd.Wait())
}

func main() {
	dim := flag.Int("features", 0, "time only this many features, 13 or 500")
	repeats := flag.Int("repeats", 5, "timings behind each median")
	flag.Parse()
	runtime.GOMAXPROCS(1)
	if err := run(*dim, max(*repeats, 1)); err != nil {
		log.Fatal(err)
	}
}

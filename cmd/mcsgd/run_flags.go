package main

import (
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/mcsgd/mcsgd/experiment"
	"github.com/mcsgd/mcsgd/kernel"
	"github.com/mcsgd/mcsgd/linear"
	"github.com/mcsgd/mcsgd/study"
	"github.com/mcsgd/mcsgd/usage"
)

const maxWorkers = 4096

// runFlags are the flags of a simulation.
type runFlags struct {
	problem problemFlags
	method  methodFlags
	rates   rateFlags
	init    initFlag

	trials, steps, seed, typical, workers count
	tolerance                             fraction
	estimator, precision, kernel          string
	memory, out                           string
	force                                 bool
	showFlags
}

func (f *runFlags) register(flags *pflag.FlagSet) {
	flags.SortFlags = false
	f.problem.register(flags)
	f.method.register(flags)
	f.rates.register(flags)
	f.init.register(flags)
	f.seed = 1
	flags.Var(&f.trials, "trials", "trials at each rate, such as 1e6 (default: chosen by a short pilot)")
	flags.Var(&f.steps, "steps", "steps of each trial (default 200, or more for slow data; 30 or more passes over a finite sum)")
	flags.Var(&f.seed, "seed", "seed of the random streams")
	flags.Var(&f.tolerance, "tolerance", "relative half-width wanted of α_a's interval, such as 0.0002 or 0.02%")
	flags.StringVar(&f.estimator, "estimator", string(experiment.Population), "`name`: population, or plain for independent trials, which miss the rare runs that carry the mean")
	flags.Var(&f.typical, "typical", "independent trials that show the typical run; 0 for none (default: a few percent of the work)")
	flags.StringVar(&f.precision, "precision", string(linear.F64), "`name`: f64 or f32")
	flags.StringVar(&f.kernel, "kernel", string(kernel.Auto), "`name`: auto, avx512, avx2 or generic")
	flags.Var(&f.workers, "workers", "threads; the result is the same for any number (default: the CPUs granted)")
	flags.StringVar(&f.memory, "memory", "", "`SIZE` that the run may use, such as 8GB (default: three quarters of what is granted)")
	flags.StringVar(&f.out, "out", "", "the result `FILE` (default: named after the configuration)")
	flags.BoolVar(&f.force, "force", false, "replace the file of a different run")
	f.showFlags.register(flags)
}

// notifier returns what prints a message, unless the command is to be quiet.
func (f *runFlags) notifier(cmd *cobra.Command) func(message string) {
	return func(message string) {
		if !f.quiet {
			fmt.Fprintln(cmd.ErrOrStderr(), "mcsgd:", message)
		}
	}
}

// request checks what it can before a large file is read.
func (f *runFlags) request(cmd *cobra.Command) (request study.Request, err error) {
	changed := cmd.Flags().Changed
	for _, name := range []string{"trials", "steps", "workers", "tolerance", "out", "estimator", "precision", "kernel"} {
		if value := cmd.Flag(name).Value.String(); changed(name) && (value == "0" || value == "") {
			return request, usage.Errorf("--%s cannot be %q: give another value, or leave it out for the default", name, value)
		}
	}
	if err := f.preparePlot(cmd, f.out, f.force); err != nil {
		return request, err
	}
	if f.workers > maxWorkers {
		return request, usage.Errorf("--workers %d is past the limit: give 1 to %d", f.workers, maxWorkers)
	}
	request = study.Request{
		Config: experiment.Config{
			Trials: int(f.trials), Steps: int(f.steps), Seed: uint64(f.seed), Tolerance: float64(f.tolerance), Typical: int(f.typical),
			Estimator: experiment.Estimator(strings.ToLower(f.estimator)), Precision: linear.Precision(strings.ToLower(f.precision)),
		},
		Machine: experiment.Machine{Kernel: kernel.Name(strings.ToLower(f.kernel)), Workers: int(f.workers)},
		Out:     f.out, Force: f.force, Notice: f.notifier(cmd),
	}
	if changed("typical") && f.typical == 0 {
		request.Config.Typical = -1
	}
	if changed("memory") {
		bytes, err := humanize.ParseBytes(f.memory)
		if err != nil || bytes == 0 || bytes > math.MaxInt64 {
			return request, usage.Errorf("--memory %q is not a size: give one such as 8GB", f.memory)
		}
		request.Machine.Memory = int64(bytes)
	}
	if request.Config.Rates, err = f.rates.values(); err != nil {
		return request, err
	}
	if request.Config.FiniteSum, err = f.method.choice(cmd.Flags()); err != nil {
		return request, err
	}
	if request.Config.FiniteSum != nil {
		err = f.loadFiniteSum(cmd, &request)
		return request, err
	}
	if request.Problem, err = f.problem.load(cmd); err != nil {
		return request, err
	}
	request.Config.Init, err = f.init.value(request.Problem)
	return request, err
}

// fraction is a flag's number, which may be written as a percentage.
type fraction float64

func (f *fraction) String() string { return strconv.FormatFloat(float64(*f), 'g', -1, 64) }
func (f *fraction) Type() string   { return "fraction" }

func (f *fraction) Set(text string) error {
	text, isPercent := strings.CutSuffix(strings.TrimSpace(text), "%")
	value, err := strconv.ParseFloat(strings.TrimSpace(text), 64)
	if err != nil {
		return errors.New("give a fraction such as 0.001, or a percentage such as 0.1%")
	}
	if isPercent {
		value = defuzz(value / 100)
	}
	*f = fraction(value)
	return nil
}

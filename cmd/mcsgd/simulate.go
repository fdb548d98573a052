package main

import (
	"errors"
	"fmt"
	"os"
	"runtime"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/mcsgd/mcsgd/runner"
	"github.com/mcsgd/mcsgd/slurm"
	"github.com/mcsgd/mcsgd/study"
	"github.com/mcsgd/mcsgd/usage"
)

func simulateCommand() *cobra.Command {
	var f simulateFlags
	cmd := &cobra.Command{
		Use:   "mcsgd",
		Short: "Measure the learning rate at which SGD diverges",
		Long: `Measure the learning rate α_a at which SGD on the loss ½(x·w − y)² diverges, compare it
with the exact value, and write the mean error of every step to an Arrow file. A run that
is stopped or killed resumes when the same command is given again.

With another --method, --loss logistic or --l2, it runs that method on a finite sum, and
prints its measured rate of convergence beside the one that 'mcsgd certify' proves.

A rate for a loss without the ½, such as PyTorch's MSELoss, is half of the rate here.`,
		Example: `  mcsgd --dim 1000 --spectrum geometric --alpha-grid 0.28:0.32
  mcsgd --spectrum 1,2 --tolerance 0.01% --check --plot run.png
  mcsgd --spectrum power --decay 2 --dim 100 --batch 8 --noise 0.5 --json
  mcsgd --data train.csv --target y --standardize --out train.arrow
  mcsgd --method saga --loss logistic --l2 0.01 --data train.csv --target y`,
		Args: asUsage(cobra.NoArgs),
		RunE: f.simulate,
	}
	f.register(cmd.Flags())
	cmd.Flags().StringVar(&f.shard, "shard", "", "run only part `I/N`, counted from 0, into --out; 'mcsgd merge' joins the parts")
	cmd.Flags().StringVar(&f.requeue, "requeue", "", "the Slurm `JOB` to requeue after saving on SIGUSR1, as 'mcsgd submit' arranges")
	return cmd
}

// simulateFlags add to a run's flags those that submit sets for itself.
type simulateFlags struct {
	runFlags
	shard, requeue string
}

func (f *simulateFlags) simulate(cmd *cobra.Command, _ []string) error {
	ctx, settle := stopOnSignal(cmd.Context())
	shard, err := f.parseShard(cmd)
	if err != nil {
		return err
	}
	request, err := f.request(cmd)
	if err != nil {
		return err
	}
	request.Shard = shard
	if request.Machine.Workers > 0 {
		runtime.GOMAXPROCS(min(request.Machine.Workers, runtime.NumCPU()))
	}
	progress, reports := newProgress(cmd.ErrOrStderr()), 0
	request.Progress = func(share float64) {
		if reports++; !f.quiet {
			progress.show(share)
		}
	}
	result, err := study.Run(ctx, request)
	progress.clear()
	if f.requeue != "" && errors.Is(err, signalError{warningSignal}) {
		settle()
		return fmt.Errorf("%w; %s", err, requeue(f.requeue, reports > 1))
	}
	if err != nil {
		return err
	}
	return f.show(cmd, result)
}

func (f *simulateFlags) parseShard(cmd *cobra.Command) (shard runner.Shard, err error) {
	if !cmd.Flags().Changed("shard") {
		return shard, nil
	}
	if shard, err = runner.ParseShard(f.shard); err != nil {
		return shard, usage.Errorf("--shard %q: %w", f.shard, err)
	}
	for _, name := range []string{"check", "plot"} {
		if cmd.Flags().Changed(name) {
			return shard, usage.Errorf("--%s is for a whole run, not a --shard: give it to 'mcsgd merge'", name)
		}
	}
	return shard, nil
}

// requeue gives a task more time, and says how that went. One that finishes no block
// in its time would come back for ever.
func requeue(job string, advanced bool) string {
	const idleRestarts = 2
	if restarts, _ := strconv.Atoi(os.Getenv("SLURM_RESTART_COUNT")); !advanced && restarts >= idleRestarts {
		return "no block was finished in the time, so submit again with a longer --time"
	}
	if err := slurm.Requeue(job); err != nil {
		return err.Error() + "; submit again to go on"
	}
	return "requeued as " + job
}

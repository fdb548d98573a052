package main

import (
	"runtime"

	"github.com/spf13/cobra"

	"github.com/mcsgd/mcsgd/output"
	"github.com/mcsgd/mcsgd/study"
)

func simulateCommand() *cobra.Command {
	var f runFlags
	cmd := &cobra.Command{
		Use:   "mcsgd",
		Short: "Measure the learning rate at which SGD diverges",
		Long: `Measure the learning rate α_a at which SGD on the loss ½(x·w − y)² diverges, compare it
with the exact value, and write the mean error of every step to an Arrow file.

A rate for a loss without the ½, such as PyTorch's MSELoss, is half of the rate here.`,
		Example: `  mcsgd --dim 1000 --spectrum geometric --alpha-grid 0.28:0.32
  mcsgd --spectrum 1,2 --tolerance 0.01% --check
  mcsgd --spectrum power --decay 2 --dim 100 --batch 8 --noise 0.5 --json
  mcsgd --data train.csv --target y --standardize --out train.arrow`,
		Args: asUsage(cobra.NoArgs),
		RunE: func(cmd *cobra.Command, _ []string) error {
			request, err := f.request(cmd)
			if err != nil {
				return err
			}
			return f.simulate(cmd, request)
		},
	}
	f.register(cmd.Flags())
	return cmd
}

func (f *runFlags) simulate(cmd *cobra.Command, request study.Request) error {
	if request.Machine.Workers > 0 {
		runtime.GOMAXPROCS(min(request.Machine.Workers, runtime.NumCPU()))
	}
	progress := newProgress(cmd.ErrOrStderr())
	if !f.quiet {
		request.Progress = progress.show
	}
	result, err := study.Run(cmd.Context(), request)
	progress.clear()
	if err != nil {
		return err
	}
	if f.json {
		err = output.WriteJSON(cmd.OutOrStdout(), result.Summary)
	} else {
		err = output.WriteSummary(cmd.OutOrStdout(), &result.Summary)
	}
	if err != nil || !f.check {
		return err
	}
	return checkStatus(result.Summary.Check)
}

func checkStatus(check output.Check) error {
	switch check {
	case output.Disagrees:
		return statusError{3, "--check: the measurement disagrees with the theory"}
	case output.Inconclusive:
		return statusError{4, "--check: inconclusive, as the run gave no interval for α_a"}
	default:
		return nil
	}
}

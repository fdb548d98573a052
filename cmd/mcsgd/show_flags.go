package main

import (
	"path/filepath"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/mcsgd/mcsgd/output"
	"github.com/mcsgd/mcsgd/output/plot"
	"github.com/mcsgd/mcsgd/usage"
)

// showFlags are the flags of every command that ends with a run's summary.
type showFlags struct {
	json, check, quiet bool
	plot               string
	// replace is the command's --force, which preparePlot is told.
	replace bool
}

// preparePlot refuses a --plot that could not be written, before any work on the result file out.
func (f *showFlags) preparePlot(cmd *cobra.Command, out string, force bool) error {
	f.replace = force
	switch {
	case !cmd.Flags().Changed("plot"):
		return nil
	case f.plot != "" && filepath.Clean(f.plot) == filepath.Clean(out):
		return usage.Errorf("--plot %s is also the result's file: name another", f.plot)
	default:
		return blame("--plot", plot.CheckPath(f.plot, force))
	}
}

func (f *showFlags) register(flags *pflag.FlagSet) {
	flags.StringVar(&f.plot, "plot", "", "also draw the result in this PNG, SVG or PDF `FILE`")
	flags.BoolVar(&f.json, "json", false, "print one JSON object instead of the table")
	flags.BoolVar(&f.check, "check", false, "exit with status 3 if measurement and theory disagree, and 4 if the run cannot tell")
	flags.BoolVar(&f.quiet, "quiet", false, "print no progress or messages, only the result and errors")
}

func (f *showFlags) show(cmd *cobra.Command, result *output.Result) (err error) {
	summary := &result.Summary
	if f.json {
		err = output.WriteJSON(cmd.OutOrStdout(), summary)
	} else {
		err = output.WriteSummary(cmd.OutOrStdout(), summary)
	}
	if err == nil && f.plot != "" {
		err = plot.DrawResult(f.plot, result, f.replace)
	}
	switch {
	case err != nil || !f.check:
		return err
	case summary.Partial:
		return statusError{4, "--check: inconclusive, as this is only a part of the run"}
	case summary.Check == output.Disagrees:
		return statusError{3, "--check: the measurement disagrees with the theory"}
	case summary.Check == output.Inconclusive && summary.FiniteSum != nil:
		return statusError{4, "--check: inconclusive, as no rate has both a certificate and a verdict"}
	case summary.Check == output.Inconclusive:
		return statusError{4, "--check: inconclusive, as the run gave no interval for α_a"}
	default:
		return nil
	}
}

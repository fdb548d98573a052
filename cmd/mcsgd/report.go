package main

import (
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/mcsgd/mcsgd/output"
	"github.com/mcsgd/mcsgd/study"
)

func init() { subcommands = append(subcommands, reportCommand) }

func reportCommand() *cobra.Command {
	var f showFlags
	cmd := &cobra.Command{
		Use:   "report FILE",
		Short: "Print the summary of a result, a shard or a run still going",
		Long: `Print the summary of a result, a shard or a journal. If FILE does not exist yet, the
journal of the run that is writing it is read. All but a result is marked as partial.`,
		Example: `  mcsgd report run.arrow
  mcsgd report run.arrow.journal --json`,
		Args: asUsage(cobra.ExactArgs(1)),
		RunE: func(cmd *cobra.Command, args []string) error {
			result, err := study.Report(args[0])
			if err != nil {
				return err
			}
			return f.show(cmd, result)
		},
	}
	f.register(cmd.Flags())
	return cmd
}

// showFlags are the flags of every command that ends with a run's summary.
type showFlags struct{ json, check, quiet bool }

func (f *showFlags) register(flags *pflag.FlagSet) {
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

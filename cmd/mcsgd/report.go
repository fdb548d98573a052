package main

import (
	"github.com/spf13/cobra"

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
			if err := f.preparePlot(cmd, args[0], false); err != nil {
				return err
			}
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

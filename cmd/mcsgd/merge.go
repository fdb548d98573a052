package main

import (
	"github.com/spf13/cobra"

	"github.com/mcsgd/mcsgd/study"
)

func init() { subcommands = append(subcommands, mergeCommand) }

func mergeCommand() *cobra.Command {
	var f showFlags
	var out string
	var force bool
	cmd := &cobra.Command{
		Use:   "merge --out FILE SHARD...",
		Short: "Join the shards of a run into its result",
		Long: `Join the shards that --shard I/N wrote, given in any order, into the file that the run
would have written in one piece. Every shard must be there, once. The shards are kept.`,
		Example: `  for i in 0 1 2; do mcsgd --spectrum 1,2 --shard $i/3 --out part-$i.arrow; done
  mcsgd merge --out run.arrow part-*.arrow`,
		Args: asUsage(cobra.MinimumNArgs(1)),
		RunE: func(cmd *cobra.Command, shards []string) error {
			if err := f.preparePlot(cmd, out, force); err != nil {
				return err
			}
			result, err := study.Merge(shards, out, force)
			if err != nil {
				return err
			}
			return f.show(cmd, result)
		},
	}
	cmd.Flags().SortFlags = false
	cmd.Flags().StringVar(&out, "out", "", "the result `FILE` (default: named after the configuration)")
	cmd.Flags().BoolVar(&force, "force", false, "replace the file of a different run")
	f.register(cmd.Flags())
	return cmd
}

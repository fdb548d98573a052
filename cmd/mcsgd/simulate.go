package main

import "github.com/spf13/cobra"

func simulateCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "mcsgd",
		Short: "Measure the learning rate at which SGD diverges",
		Args:  asUsage(cobra.NoArgs),
	}
}

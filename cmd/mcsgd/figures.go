package main

import (
	"github.com/spf13/cobra"

	"github.com/mcsgd/mcsgd/output/plot"
	"github.com/mcsgd/mcsgd/study"
)

func init() { subcommands = append(subcommands, figuresCommand) }

func figuresCommand() *cobra.Command {
	var f pictureFlags
	cmd := &cobra.Command{
		Use:   "figures --out PICTURE",
		Short: "Redraw the figures of Bulatov and Grossman's paper",
		Long: `Redraw the figures of Bulatov and Grossman, "Convergent Learning Rates for Linear SGD"
(2020), on one sheet: the error that rises before it falls at α = 0.3 on eigenvalues (1, 2),
the flip of the stationary shape at α_a, and the stationary shape of the 1/k spectrum.`,
		Example: "  mcsgd figures --out figures.pdf",
		Args:    asUsage(cobra.NoArgs),
		RunE: func(cmd *cobra.Command, _ []string) error {
			options, err := f.options(cmd, nil)
			if err != nil {
				return err
			}
			exhibits, err := study.PaperFigures(cmd.Context())
			if err != nil {
				return err
			}
			return plot.DrawSheet(f.out, exhibits, options)
		},
	}
	f.register(cmd.Flags())
	return cmd
}

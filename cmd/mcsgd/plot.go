package main

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/mcsgd/mcsgd/output/plot"
	"github.com/mcsgd/mcsgd/usage"
)

func init() { subcommands = append(subcommands, plotCommand) }

// pictureFlags say where a picture goes, and how it looks.
type pictureFlags struct {
	out, title string
	width      float64
	dpi        count
	force      bool
}

func (f *pictureFlags) register(flags *pflag.FlagSet) {
	f.dpi = plot.DefaultDPI
	flags.SortFlags = false
	flags.StringVar(&f.out, "out", "", "the picture's `FILE`, ending in .png, .svg or .pdf")
	flags.StringVar(&f.title, "title", "", "`TEXT` above the picture, in place of the problem's description; '' for none")
	flags.Float64Var(&f.width, "width", 0, "width in `INCHES`; the text keeps its size (default 5 for one panel, 7 for more)")
	flags.Var(&f.dpi, "dpi", "pixels per inch of a PNG")
	flags.BoolVar(&f.force, "force", false, "replace a file that is not a picture")
}

// options checks what it can before any work.
func (f *pictureFlags) options(cmd *cobra.Command, kinds []plot.Kind) (plot.Options, error) {
	options := plot.Options{Kinds: kinds, Width: f.width, DPI: int(f.dpi), Force: f.force}
	switch changed := cmd.Flags().Changed; {
	case f.out == "":
		return options, usage.Errorf("--out is missing: name the picture, such as --out picture.png")
	case f.dpi == 0 || changed("width") && f.width == 0:
		return options, usage.Errorf("--width and --dpi cannot be 0: give another value, or leave it out for the default")
	case changed("title"):
		options.Title = &f.title
	}
	return options, options.Check(f.out)
}

type plotFlags struct {
	picture      pictureFlags
	kinds, rates []string
}

func plotCommand() *cobra.Command {
	var f plotFlags
	var kinds strings.Builder
	for _, d := range plot.Kinds() {
		fmt.Fprintf(&kinds, "\n  %-10s %s", d.Kind, d.Shows)
	}
	cmd := &cobra.Command{
		Use:   "plot FILE... --out PICTURE",
		Short: "Draw results and exact answers as PNG, SVG or PDF",
		Long: `Draw the files of runs and of 'mcsgd theory --out'. Without --kind, the picture is the one
that suits the files. The kinds are:
` + kinds.String(),
		Example: `  mcsgd plot run.arrow --out run.png
  mcsgd plot run.arrow --kind typical --alpha 0.3 --out typical.pdf
  mcsgd plot run.arrow --kind growth --width 3.3 --title '' --out column.pdf
  mcsgd plot theory.arrow batch-1.arrow batch-8.arrow --out batches.svg
  mcsgd plot sag.arrow saga.arrow --out methods.png`,
		RunE: f.run,
	}
	f.picture.register(cmd.Flags())
	cmd.Flags().StringArrayVar(&f.kinds, "kind", nil, "`LIST` of the pictures to draw side by side, such as error,growth")
	cmd.Flags().StringArrayVar(&f.rates, "alpha", nil, "draw only this `LIST` of the files' rates")
	return cmd
}

func (f *plotFlags) run(cmd *cobra.Command, paths []string) error {
	if len(paths) == 0 || len(paths) > plot.MaxInputs {
		return usage.Errorf("plot draws 1 to %d files, not %d: name the Arrow files of runs or of 'mcsgd theory --out'", plot.MaxInputs, len(paths))
	}
	var kinds []plot.Kind
	for _, word := range splitList(strings.ToLower(strings.Join(f.kinds, ","))) {
		kinds = append(kinds, plot.Kind(word))
	}
	options, err := f.picture.options(cmd, kinds)
	if err != nil {
		return err
	}
	if f.rates != nil {
		if options.Rates, err = (&rateFlags{lists: f.rates}).values(); err != nil {
			return err
		}
	}
	inputs := make([]plot.Input, len(paths))
	for i, path := range paths {
		if inputs[i], err = plot.Read(path); err != nil {
			return err
		}
	}
	return plot.Draw(f.picture.out, inputs, options)
}

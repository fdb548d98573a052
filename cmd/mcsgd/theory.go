package main

import (
	"math"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/mcsgd/mcsgd/output"
	"github.com/mcsgd/mcsgd/problem"
	"github.com/mcsgd/mcsgd/theory"
	"github.com/mcsgd/mcsgd/usage"
)

func init() { subcommands = append(subcommands, theoryCommand) }

type theoryFlags struct {
	problem                           problemFlags
	rates                             rateFlags
	init                              initFlag
	steps, bounds                     count
	batches                           []string
	out                               string
	operator, exhaustive, json, force bool
}

func theoryCommand() *cobra.Command {
	f := theoryFlags{steps: 200, bounds: 16}
	cmd := &cobra.Command{
		Use:   "theory",
		Short: "Give exact thresholds, curves and noise floors, with no simulation",
		Long: `Give the exact answers about linear SGD on the loss ½(x·w − y)², with no simulation:
the rates at which it stops converging, the best rates, and what larger batches gain.

Each rate of --alpha or --alpha-grid also gets its growth per step, its curve, its noise
floor and its stationary shape. Without rates, --out, --operator, --steps and --init use
0.99 α_a and 1.01 α_a.`,
		Example: `  mcsgd theory --spectrum 1,2
  mcsgd theory --spectrum 1,2 --alpha 0.1,0.3,0.32 --noise 0.5
  mcsgd theory --spectrum 1,2 --alpha 1 --operator
  mcsgd theory --spectrum power --dim 1e6 --batches 1,8,64 --json
  mcsgd theory --data train.csv --target y --batch 32 --out theory.arrow`,
		Args: asUsage(cobra.NoArgs),
		RunE: func(cmd *cobra.Command, _ []string) error { return f.run(cmd) },
	}
	flags := cmd.Flags()
	flags.SortFlags = false
	f.problem.register(flags)
	f.rates.register(flags)
	f.init.register(flags)
	flags.Var(&f.steps, "steps", "length of the curves")
	flags.Var(&f.bounds, "bounds", "give the k-step bounds on α_a up to this k")
	flags.StringArrayVar(&f.batches, "batches", nil, "give thresholds for this `LIST` of batch sizes, such as 1,8,64 (default powers of two)")
	flags.BoolVar(&f.operator, "operator", false, "write out each rate's step operator and its Kraus factors, in up to 16 dimensions")
	flags.BoolVar(&f.exhaustive, "exhaustive", false, "leave out no answer, however long it takes on a large data set")
	flags.BoolVar(&f.json, "json", false, "print one JSON object instead of tables")
	flags.StringVar(&f.out, "out", "", "also write curves, shapes and thresholds by batch size to the Arrow `FILE`")
	flags.BoolVar(&f.force, "force", false, "let --out replace a file that holds something else")
	return cmd
}

func (f *theoryFlags) run(cmd *cobra.Command) error {
	request, err := f.request(cmd)
	if err != nil {
		return err
	}
	p, err := f.problem.load(cmd)
	if err != nil {
		return err
	}
	if request.Init, err = f.init.value(p); err != nil {
		return err
	}
	if f.out != "" {
		if err := output.CheckTheoryFile(f.out, p, request, f.force); err != nil {
			return err
		}
	}
	model, err := theory.New(p)
	if err != nil {
		return err
	}
	if f.exhaustive {
		model.Budget = math.Inf(1)
	}
	report, err := model.Report(request)
	if err != nil {
		return err
	}
	if f.out != "" {
		if err := output.WriteTheoryFile(f.out, report, f.force); err != nil {
			return err
		}
	}
	if f.json {
		return output.WriteTheoryJSON(cmd.OutOrStdout(), report, f.out)
	}
	return output.WriteTheoryTables(cmd.OutOrStdout(), report, f.out)
}

// request checks what it can before a large file is read.
func (f *theoryFlags) request(cmd *cobra.Command) (request theory.Request, err error) {
	changed := cmd.Flags().Changed
	if changed("out") && f.out == "" {
		return request, usage.Errorf("--out is empty: name a file, or leave it out")
	}
	request = theory.Request{Steps: int(f.steps), Bounds: int(f.bounds), Operator: f.operator}
	if request.Rates, err = f.rates.values(); err != nil {
		return request, err
	}
	request.Flank = request.Rates == nil && (f.operator || slices.ContainsFunc([]string{"out", "steps", "init"}, changed))
	if changed("batches") {
		if request.Batches, err = parseBatches(strings.Join(f.batches, ",")); err != nil {
			return request, err
		}
	}
	if f.out != "" {
		err = blame("--out", output.CheckWritable(f.out))
	}
	return request, err
}

func parseBatches(text string) ([]int, error) {
	var batches []int
	for _, word := range splitList(text) {
		var batch count
		if batch.Set(word) != nil || batch < 1 || batch > problem.MaxBatch {
			return nil, usage.Errorf("--batches: %q is not a batch size: list whole numbers from 1 to %d, such as 1,8,64", word, problem.MaxBatch)
		}
		batches = append(batches, int(batch))
	}
	if batches == nil {
		return nil, usage.Errorf("--batches is empty: list sizes such as 1,8,64, or leave it out")
	}
	slices.Sort(batches)
	return slices.Compact(batches), nil
}

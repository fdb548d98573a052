package main

import (
	"cmp"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/mcsgd/mcsgd/experiment"
	"github.com/mcsgd/mcsgd/finitesum"
	"github.com/mcsgd/mcsgd/study"
	"github.com/mcsgd/mcsgd/usage"
)

// The size of a synthetic finite sum.
const syntheticRows, syntheticDim = 200, 20

// methodFlags are the flags that choose a finite-sum method and its objective.
type methodFlags struct {
	method, loss, table string
	l2                  float64
	rows, dataSeed      count
}

func (f *methodFlags) register(flags *pflag.FlagSet) {
	f.rows, f.dataSeed = syntheticRows, 1
	flags.StringVar(&f.method, "method", string(finitesum.SGD), "`name`: sgd, or gd, sag, saga, svrg, finito, miso or sdca on a finite sum")
	flags.StringVar(&f.loss, "loss", string(finitesum.Squared), "`name`: squared, or logistic on a finite sum")
	flags.Float64Var(&f.l2, "l2", 0, "add (λ/2)‖w‖² to a finite sum, with this `weight` as λ")
	flags.StringVar(&f.table, "table", string(finitesum.Gradients), "`name` of what sag and saga store with --l2: gradients, or scalars, which are smaller but have no certified rate")
	flags.Var(&f.rows, "rows", "rows of the synthetic finite sum that stands in for --data, whose default --dim is 20")
	flags.Var(&f.dataSeed, "data-seed", "seed of that synthetic finite sum")
}

// choice returns nil for SGD on least squares.
func (f *methodFlags) choice(flags *pflag.FlagSet) (*experiment.FiniteSum, error) {
	choice := &experiment.FiniteSum{
		Algorithm: finitesum.Algorithm{Method: finitesum.Method(strings.ToLower(f.method))},
		Loss:      finitesum.Loss(strings.ToLower(f.loss)), L2: f.l2,
	}
	if flags.Changed("table") {
		choice.Table = finitesum.Table(cmp.Or(strings.ToLower(f.table), " "))
	}
	if choice.Method != finitesum.SGD || choice.Loss != finitesum.Squared || choice.L2 != 0 {
		return choice, nil
	}
	return nil, refuse(flags, "applies only to a finite sum, which another --method, --loss logistic or --l2 chooses", "table", "rows", "data-seed")
}

// refuse returns an error for the first of the named flags that was given.
func refuse(flags *pflag.FlagSet, why string, names ...string) error {
	for _, name := range names {
		if flags.Changed(name) {
			return usage.Errorf("--%s %s: leave it out", name, why)
		}
	}
	return nil
}

// loadFiniteSum gives a request its objective.
func (f *runFlags) loadFiniteSum(cmd *cobra.Command, request *study.Request) error {
	choice := request.Config.FiniteSum
	if err := cmp.Or(f.refuseUnused(cmd.Flags(), choice), request.Config.CheckFiniteSum()); err != nil {
		return err
	}
	data, err := f.finiteSumData(cmd, choice)
	if err != nil {
		return err
	}
	request.Objective, err = finitesum.NewObjective(cmd.Context(), data, choice.Loss, choice.L2)
	return err
}

func (f *runFlags) refuseUnused(flags *pflag.FlagSet, choice *experiment.FiniteSum) error {
	err := cmp.Or(
		refuse(flags, "applies only to --method sgd on the squared loss without --l2", "batch", "tolerance", "typical"),
		refuse(flags, "does not apply to a finite sum, whose runs start at w = 0", "init"),
	)
	if choice.Method == finitesum.GD {
		err = cmp.Or(err, refuse(flags, "does not apply to --method gd, which draws nothing", "trials", "seed", "estimator"))
	}
	if flags.Changed("data") {
		return cmp.Or(err, refuse(flags, "shapes a synthetic finite sum, not that of --data", "rows", "data-seed", "noise"))
	}
	if choice.Loss == finitesum.Logistic {
		return cmp.Or(err, refuse(flags, "does not apply to --loss logistic, whose labels are random already", "noise"))
	}
	return err
}

func (f *runFlags) finiteSumData(cmd *cobra.Command, choice *experiment.FiniteSum) (finitesum.Data, error) {
	if cmd.Flags().Changed("data") {
		d, err := f.problem.dataset(cmd)
		if err != nil {
			return finitesum.Data{}, err
		}
		if len(d.Classes) > 2 {
			return finitesum.Data{}, usage.Errorf("--target %.40q holds %d kinds of text: choose a column of numbers, or one with two classes", d.Target, len(d.Classes))
		}
		return finitesum.FromDataset(d), nil
	}
	if !cmd.Flags().Changed("dim") {
		f.problem.dim = syntheticDim
	}
	p, err := f.problem.load(cmd)
	if err != nil {
		return finitesum.Data{}, err
	}
	choice.Synthetic = &experiment.Synthetic{Seed: uint64(f.method.dataSeed), Noise: p.Noise}
	return finitesum.Synthetic(p, int(f.method.rows), choice.Loss, choice.Synthetic.Seed)
}

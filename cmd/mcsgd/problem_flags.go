package main

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"strconv"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/mcsgd/mcsgd/problem"
	"github.com/mcsgd/mcsgd/problem/table"
	"github.com/mcsgd/mcsgd/usage"
)

// problemFlags are the flags that say what SGD is run on.
type problemFlags struct {
	spectrum, covariance, data string
	dim, batch                 count
	ratio, decay, noise        float64
	columns                    []string
	target                     string
	intercept, standardize     bool
	dropMissing                bool
}

func (f *problemFlags) register(flags *pflag.FlagSet) {
	f.dim, f.batch = 1000, 1
	flags.StringVar(&f.spectrum, "spectrum", "geometric", "eigenvalues of Gaussian inputs: geometric, power, flat, a list such as 1,2, or a file")
	flags.Var(&f.dim, "dim", "length of x for a geometric, power or flat spectrum")
	flags.Float64Var(&f.ratio, "ratio", 0.82, "geometric spectrum: eigenvalue i is ratio^(i-1)")
	flags.Float64Var(&f.decay, "decay", 1, "power spectrum: eigenvalue i is i^-decay")
	flags.StringVar(&f.covariance, "covariance", "", "Gaussian inputs with the covariance matrix in `FILE`")
	flags.StringVar(&f.data, "data", "", "draw x from the rows of `FILE` (CSV, TSV, whitespace, LIBSVM, .npy, Arrow)")
	flags.StringArrayVar(&f.columns, "columns", nil, "`LIST` of the columns of --data that make x: names, numbers from 1, ranges such as 2-5 (default all)")
	flags.StringVar(&f.target, "target", "", "the `COLUMN` of --data that holds the labels, and so is no part of x")
	flags.BoolVar(&f.intercept, "intercept", false, "add a column of ones to --data")
	flags.BoolVar(&f.standardize, "standardize", false, "give each column of --data mean 0 and variance 1")
	flags.BoolVar(&f.dropMissing, "drop-missing", false, "leave out the rows of --data that have a missing value")
	flags.Var(&f.batch, "batch", "inputs averaged in each step")
	flags.Float64Var(&f.noise, "noise", 0, "standard deviation of the label noise")
}

// load builds the problem that the flags describe.
func (f *problemFlags) load(cmd *cobra.Command) (*problem.Problem, error) {
	if err := f.check(cmd.Flags()); err != nil {
		return nil, err
	}
	p, read, err := f.inputs()
	if err != nil {
		return nil, err
	}
	if err := f.checkDim(cmd.Flags(), p.Source.Dim); err != nil {
		return nil, err
	}
	p.Batch, p.Noise = int(f.batch), f.noise
	f.describe(cmd, read)
	return p, nil
}

// dataset returns the rows and targets of --data, not rotated. The caller sees
// to --batch and --noise.
func (f *problemFlags) dataset(cmd *cobra.Command) (*problem.Dataset, error) {
	if err := f.check(cmd.Flags()); err != nil {
		return nil, err
	}
	if f.data == "" {
		return nil, usage.Errorf("this run needs the rows of a data set: give --data FILE")
	}
	d, err := f.readDataset()
	if err != nil {
		return nil, err
	}
	if err := f.checkDim(cmd.Flags(), d.Cols); err != nil {
		return nil, err
	}
	f.describe(cmd, &d.Table)
	return d, nil
}

// check refuses flags that contradict each other or would have no effect.
func (f *problemFlags) check(flags *pflag.FlagSet) error {
	source := ""
	for _, name := range []string{"spectrum", "covariance", "data"} {
		switch {
		case !flags.Changed(name):
		case source != "":
			return usage.Errorf("--%s and --%s both choose the inputs: give one of them", source, name)
		case flags.Lookup(name).Value.String() == "":
			return usage.Errorf("--%s is empty: give it a value, or leave it out", name)
		default:
			source = name
		}
	}
	gaussian := source == "" || source == "spectrum"
	for _, shape := range [][2]string{{"ratio", "geometric"}, {"decay", "power"}} {
		if flags.Changed(shape[0]) && (!gaussian || !strings.EqualFold(f.spectrum, shape[1])) {
			return usage.Errorf("--%s applies only to --spectrum %s: choose that, or leave it out", shape[0], shape[1])
		}
	}
	for _, name := range []string{"columns", "target", "intercept", "standardize", "drop-missing"} {
		if flags.Changed(name) && source != "data" {
			return usage.Errorf("--%s applies only to --data: give --data FILE, or leave it out", name)
		}
	}
	if flags.Changed("target") && f.target == "" {
		return usage.Errorf("--target is empty: name a column, or leave it out")
	}
	// These two are checked before a large file is read.
	return (&problem.Problem{Spectrum: []float64{1}, Batch: int(f.batch), Noise: f.noise}).Validate()
}

func (f *problemFlags) checkDim(flags *pflag.FlagSet, dim int) error {
	if flags.Changed("dim") && int(f.dim) != dim {
		return usage.Errorf("--dim %d contradicts the inputs given, whose dimension is %d: leave --dim out", f.dim, dim)
	}
	return nil
}

// inputs also returns the table that it read, if any.
func (f *problemFlags) inputs() (p *problem.Problem, read *table.Table, err error) {
	if f.data != "" {
		d, err := f.readDataset()
		if err != nil {
			return nil, nil, err
		}
		p, err := d.Problem()
		return p, &d.Table, blame("--data "+f.data, err)
	}
	if f.covariance != "" {
		p, t, err := problem.ReadCovariance(f.covariance)
		return p, t, blame("--covariance", err)
	}
	switch strings.ToLower(f.spectrum) {
	case "geometric":
		p, err = problem.Geometric(int(f.dim), f.ratio)
	case "power":
		p, err = problem.Power(int(f.dim), f.decay)
	case "flat":
		p, err = problem.Flat(int(f.dim))
	default:
		if values, ok := parseNumbers(f.spectrum); ok {
			p, err = problem.FromEigenvalues(values)
		} else if _, err = os.Stat(f.spectrum); err == nil {
			p, read, err = problem.ReadSpectrum(f.spectrum)
		} else {
			err = usage.Errorf("%.80q is not geometric, power, flat, a list of numbers such as 1,2, or a file that exists: give one of these", f.spectrum)
		}
		err = blame("--spectrum", err)
	}
	return p, read, err
}

func (f *problemFlags) readDataset() (*problem.Dataset, error) {
	d, err := problem.ReadDataset(f.data, problem.DataOptions{
		Options:     table.Options{Columns: f.columns, Target: f.target, DropMissing: f.dropMissing},
		Standardize: f.standardize,
		Intercept:   f.intercept,
	})
	return d, blame("--data", err)
}

// describe tells the user what was read, unless the command is to be quiet.
func (f *problemFlags) describe(cmd *cobra.Command, read *table.Table) {
	if quiet, _ := cmd.Flags().GetBool("quiet"); quiet || read == nil {
		return
	}
	fmt.Fprintf(cmd.ErrOrStderr(), "%s: %s\n", cmp.Or(f.data, f.covariance, f.spectrum), read)
	for _, note := range read.Notes {
		fmt.Fprintf(cmd.ErrOrStderr(), "  %s\n", note)
	}
}

func parseNumbers(text string) (values []float64, ok bool) {
	for _, word := range splitList(text) {
		v, err := strconv.ParseFloat(word, 64)
		if errors.Is(err, strconv.ErrSyntax) {
			return nil, false
		}
		values = append(values, v)
	}
	return values, true
}

// blame puts the flag before the message of err, if there is an error.
func blame(flag string, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s: %w", flag, err)
}

package main

import (
	"errors"
	"fmt"
	"os"
	"strconv"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/mcsgd/mcsgd/problem"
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
	p, err := f.inputs(cmd)
	if err != nil {
		return nil, err
	}
	if err := f.checkDim(cmd.Flags(), p.Source.Dim); err != nil {
		return nil, err
	}
	p.Batch, p.Noise = int(f.batch), f.noise
	if err := p.Validate(); err != nil {
		return nil, err
	}
	return p, nil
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
	return nil
}

func (f *problemFlags) checkDim(flags *pflag.FlagSet, dim int) error {
	if flags.Changed("dim") && int(f.dim) != dim {
		return usage.Errorf("--dim %d contradicts the inputs given, whose dimension is %d: leave --dim out", f.dim, dim)
	}
	return nil
}

func (f *problemFlags) inputs(cmd *cobra.Command) (*problem.Problem, error) {
	if f.data != "" || f.covariance != "" {
		return nil, usage.Errorf("%s does not read files yet: use --spectrum", cmd.Name())
	}
	switch strings.ToLower(f.spectrum) {
	case "geometric":
		return problem.Geometric(int(f.dim), f.ratio)
	case "power":
		return problem.Power(int(f.dim), f.decay)
	case "flat":
		return problem.Flat(int(f.dim))
	}
	if values, ok := parseNumbers(f.spectrum); ok {
		p, err := problem.FromEigenvalues(values)
		return p, blame("--spectrum", err)
	}
	if _, err := os.Stat(f.spectrum); err != nil {
		return nil, usage.Errorf("--spectrum %q is not geometric, power, flat, a list of numbers such as 1,2, or a file that exists: give one of these", f.spectrum)
	}
	return nil, usage.Errorf("%s does not read files yet: give a list", cmd.Name())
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

package main

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/spf13/pflag"

	"github.com/mcsgd/mcsgd/experiment"
	"github.com/mcsgd/mcsgd/internal/numeric"
	"github.com/mcsgd/mcsgd/problem"
	"github.com/mcsgd/mcsgd/usage"
)

const defaultGridCount = 9

// rateFlags are the flags that choose learning rates.
type rateFlags struct {
	grids, lists []string
}

func (f *rateFlags) register(flags *pflag.FlagSet) {
	flags.StringArrayVar(&f.grids, "alpha-grid", nil, "evenly spaced learning rates `LO:HI[:COUNT]`, ends included (COUNT is 9 if left out)")
	flags.StringArrayVar(&f.lists, "alpha", nil, "learning rates as a `LIST`, such as 0.1,0.2")
}

// values returns the rates, positive, distinct and ascending, or nil when
// neither flag was given.
func (f *rateFlags) values() ([]float64, error) {
	switch {
	case len(f.grids) > 0 && len(f.lists) > 0:
		return nil, usage.Errorf("--alpha and --alpha-grid both choose the rates: give one of them")
	case len(f.grids) > 1:
		return nil, usage.Errorf("--alpha-grid is given twice: give one grid, or list the rates with --alpha")
	case len(f.grids) == 1:
		rates, err := parseGrid(f.grids[0])
		if err != nil {
			return nil, usage.Errorf("--alpha-grid %q: %w", f.grids[0], err)
		}
		return rates, nil
	case len(f.lists) > 0:
		rates, err := parseRateList(strings.Join(f.lists, ","))
		if err != nil {
			return nil, usage.Errorf("--alpha: %w", err)
		}
		return rates, nil
	}
	return nil, nil
}

// splitList cuts a list typed as 1,2 or "1 2", or pasted as [1, 2].
func splitList(text string) []string {
	return strings.FieldsFunc(text, func(r rune) bool { return strings.ContainsRune(",[]()", r) || unicode.IsSpace(r) })
}

func parseRate(text string) (float64, error) {
	rate, err := strconv.ParseFloat(strings.TrimSpace(text), 64)
	if err != nil || !(rate > 0) || math.IsInf(rate, 0) {
		return 0, fmt.Errorf("%q is not a learning rate: give a finite number above 0, such as 0.3", text)
	}
	return rate, nil
}

func parseRateList(text string) ([]float64, error) {
	if strings.Contains(text, ":") {
		return nil, fmt.Errorf("%q is a range: give it to --alpha-grid", text)
	}
	var rates []float64
	for _, word := range splitList(text) {
		rate, err := parseRate(word)
		if err != nil {
			return nil, err
		}
		rates = append(rates, rate)
	}
	slices.Sort(rates)
	rates = slices.Compact(rates)
	if len(rates) < 1 || len(rates) > experiment.MaxRates {
		return nil, fmt.Errorf("the list has %d rates: give 1 to %d", len(rates), experiment.MaxRates)
	}
	return rates, nil
}

func parseGrid(text string) ([]float64, error) {
	parts := strings.Split(text, ":")
	if len(parts) < 2 || len(parts) > 3 {
		return nil, errors.New("write LO:HI or LO:HI:COUNT, such as 0.28:0.32:9, or list rates with --alpha")
	}
	lo, errLo := parseRate(parts[0])
	hi, errHi := parseRate(parts[1])
	if errLo != nil {
		return nil, errLo
	} else if errHi != nil {
		return nil, errHi
	}
	n := count(defaultGridCount)
	if len(parts) == 3 {
		counted := n.Set(parts[2]) == nil && n >= 2 && n <= experiment.MaxRates
		grid, stepped := fromStepNotation(lo, hi, parts[2])
		switch {
		case stepped && counted && hi < lo:
			return nil, fmt.Errorf("the form is LO:HI:COUNT: write %g:%g:%d, or %s if you meant LO:STEP:HI", hi, lo, n, grid)
		case stepped && (!counted || hi == lo):
			return nil, fmt.Errorf("the form is LO:HI:COUNT, not LO:STEP:HI: write %s", grid)
		case !counted:
			return nil, fmt.Errorf("the form is LO:HI:COUNT: give a whole COUNT from 2 to %d", experiment.MaxRates)
		}
	}
	if lo > hi {
		parts[0], parts[1] = parts[1], parts[0]
		return nil, fmt.Errorf("the grid is reversed: write %s", strings.Join(parts, ":"))
	}
	rates := make([]float64, n)
	for i := range rates {
		rates[i] = defuzz(lo + (hi-lo)*(float64(i)/float64(n-1)))
	}
	rates[0], rates[n-1] = lo, hi
	for i := range rates[1:] {
		if rates[i] >= rates[i+1] {
			return nil, errors.New("the ends are too close for distinct rates: widen the grid, or give one rate with --alpha")
		}
	}
	return rates, nil
}

// fromStepNotation rewrites MATLAB's LO:STEP:HI as a grid, if it makes sense as one.
func fromStepNotation(lo, step float64, last string) (grid string, ok bool) {
	hi, err := parseRate(last)
	steps := math.Floor((hi-lo)/step + 1e-9)
	if err != nil || steps < 1 || steps >= experiment.MaxRates {
		return "", false
	}
	// A whole number that the steps do not land on is a count.
	if hi == math.Trunc(hi) && hi >= 2 && math.Abs(lo+steps*step-hi) > 1e-9*hi {
		return "", false
	}
	return fmt.Sprintf("%g:%g:%g", lo, defuzz(lo+steps*step), steps+1), true
}

// defuzz turns 0.30000000000000004 into 0.3.
func defuzz(v float64) float64 { return numeric.Round(v, 14) }

// initFlag is the value of --init. Its zero value is problem.Isotropic.
type initFlag struct{ given problem.Init }

func (f *initFlag) register(flags *pflag.FlagSet) {
	flags.Var(f, "init", "first error: isotropic (a random direction for each trial), top (H's top eigenvector) or ones")
}

// value returns the choice, which must leave p an error to measure.
func (f *initFlag) value(p *problem.Problem) (problem.Init, error) {
	if f.given == problem.Ones && p.Ones != nil && !slices.ContainsFunc(p.Ones, func(v float64) bool { return v != 0 }) {
		return "", usage.Errorf("--init ones is orthogonal to every input, so that error never changes: use isotropic or top")
	}
	return problem.Init(f.String()), nil
}

func (f *initFlag) Type() string { return "name" }

func (f *initFlag) String() string {
	if f.given == "" {
		return string(problem.Isotropic)
	}
	return string(f.given)
}

func (f *initFlag) Set(text string) error {
	choice := problem.Init(strings.ToLower(text))
	if choice != problem.Isotropic && choice != problem.Top && choice != problem.Ones {
		return errors.New("give isotropic, top or ones")
	}
	f.given = choice
	return nil
}

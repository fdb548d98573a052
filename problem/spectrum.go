package problem

import (
	"math"
	"slices"

	"github.com/mcsgd/mcsgd/usage"
)

// shortList is the longest list of eigenvalues that a Source repeats.
const shortList = 16

// Geometric returns Gaussian inputs with eigenvalues ratio^i, i = 0, …, dim − 1.
func Geometric(dim int, ratio float64) (*Problem, error) {
	if !(ratio > 0 && ratio <= 1) {
		return nil, usage.Errorf("--ratio %g is out of range: give a number above 0 and at most 1", ratio)
	}
	return generate(Source{Kind: "geometric", Dim: dim, Ratio: ratio},
		func(i float64) float64 { return math.Pow(ratio, i) })
}

// Power returns Gaussian inputs with eigenvalues i^−decay, i = 1, …, dim.
func Power(dim int, decay float64) (*Problem, error) {
	if !(decay >= 0) || math.IsInf(decay, 0) {
		return nil, usage.Errorf("--decay %g is out of range: give a finite number, 0 or more (eigenvalue i is i^-decay)", decay)
	}
	return generate(Source{Kind: "power", Dim: dim, Decay: decay},
		func(i float64) float64 { return math.Pow(i+1, -decay) })
}

// Flat returns standard normal inputs of length dim.
func Flat(dim int) (*Problem, error) {
	return generate(Source{Kind: "flat", Dim: dim}, func(float64) float64 { return 1 })
}

// generate tabulates a falling sequence of eigenvalues that starts at 1.
func generate(source Source, eigenvalue func(i float64) float64) (*Problem, error) {
	if err := checkDim(source.Dim); err != nil {
		return nil, err
	}
	spectrum := make([]float64, source.Dim)
	s := 1.0
	for i := range spectrum {
		if s > MinEigenvalue {
			// min keeps the order where rounding would upset a very slow decay.
			s = max(min(s, eigenvalue(float64(i))), MinEigenvalue)
		}
		spectrum[i] = s
	}
	return &Problem{Source: source, Spectrum: spectrum, Batch: 1}, nil
}

// FromEigenvalues returns Gaussian inputs whose covariance has these
// eigenvalues, in any order. Zeros count towards Source.Dim only.
func FromEigenvalues(values []float64) (*Problem, error) {
	if len(values) < 1 || len(values) > MaxDim {
		return nil, usage.Errorf("there are %d eigenvalues: give 1 to %d", len(values), MaxDim)
	}
	spectrum := make([]float64, 0, len(values))
	for i, s := range values {
		if !(s >= 0) || math.IsInf(s, 0) {
			return nil, usage.Errorf("eigenvalue %d is %g: give finite numbers, none negative", i+1, s)
		}
		if s > 0 {
			spectrum = append(spectrum, s)
		}
	}
	if len(spectrum) == 0 {
		return nil, usage.Errorf("every eigenvalue is zero: give at least one that is positive")
	}
	slices.Sort(spectrum)
	slices.Reverse(spectrum)
	source := Source{Kind: "list", Dim: len(values)}
	if len(values) <= shortList {
		source.Values = slices.Clone(values)
	} else {
		source.Digest = digest(values)
	}
	return newProblem(source, spectrum)
}

// newProblem takes over a falling spectrum, checks its scale and floors it.
func newProblem(source Source, spectrum []float64) (*Problem, error) {
	if err := checkScale(spectrum[0]); err != nil {
		return nil, err
	}
	for i, s := range spectrum {
		spectrum[i] = max(s, MinEigenvalue)
	}
	return &Problem{Source: source, Spectrum: spectrum, Batch: 1}, nil
}

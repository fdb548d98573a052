package problem

import (
	"math"

	"github.com/mcsgd/mcsgd/usage"
)

// The limits of a problem.
const (
	// MaxDim bounds the length of x.
	MaxDim = 1_000_000
	// MaxRank bounds the side of a covariance and the shorter side of a data
	// set. Finding the eigenbasis takes time in proportion to its cube.
	MaxRank = 5000
	// MaxBatch bounds the batch size.
	MaxBatch = 1_000_000
	// MinScale and MaxScale bound the largest eigenvalue of H, so that its
	// square and a learning rate's are far from overflow.
	MinScale = 1e-120
	MaxScale = 1e120
	// MaxNoise bounds the label noise.
	MaxNoise = 1e60
	// MinEigenvalue replaces any smaller positive eigenvalue. Such a coordinate
	// never moves, but it holds its share of the error.
	MinEigenvalue = 1e-300
)

// Validate reports whether the problem is well formed and within the limits.
// Call it after setting Batch or Noise.
func (p *Problem) Validate() error {
	if p.Batch < 1 || p.Batch > MaxBatch {
		return usage.Errorf("--batch %d is out of range: give 1 to %d", p.Batch, MaxBatch)
	}
	if !(p.Noise >= 0 && p.Noise <= MaxNoise) {
		return usage.Errorf("--noise %g is out of range: give a standard deviation from 0 to %g", p.Noise, MaxNoise)
	}
	if err := checkDim(p.Rank()); err != nil {
		return err
	}
	previous := math.Inf(1)
	for i, s := range p.Spectrum {
		if !(s > 0 && s <= previous) {
			return usage.Errorf("Spectrum[%d] is %g: eigenvalues must be positive, largest first", i, s)
		}
		previous = s
	}
	if p.Rows != nil && (len(p.Rows) == 0 || len(p.Rows)%p.Rank() != 0) {
		return usage.Errorf("Rows has %d numbers: it must hold whole rows of length %d", len(p.Rows), p.Rank())
	}
	if p.Ones != nil && len(p.Ones) != p.Rank() {
		return usage.Errorf("Ones has %d entries: it must have %d, or be nil", len(p.Ones), p.Rank())
	}
	return checkScale(p.Spectrum[0])
}

func checkDim(dim int) error {
	if dim < 1 || dim > MaxDim {
		return usage.Errorf("--dim %d is out of range: give 1 to %d", dim, MaxDim)
	}
	return nil
}

func checkScale(top float64) error {
	if !(top >= MinScale && top <= MaxScale) {
		return usage.Errorf("the largest eigenvalue, %.3g, is outside %g to %g: rescale the inputs", top, MinScale, MaxScale)
	}
	return nil
}

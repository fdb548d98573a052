// Package resample copies and drops the trials of a population in proportion to
// their weights.
package resample

import "github.com/mcsgd/mcsgd/kernel"

// MaxPopulation is the most trials that can be resampled together.
const MaxPopulation = kernel.MaxCull

// Resampler does systematic resampling.
type Resampler[T kernel.Real] struct {
	kernels                *kernel.Set[T]
	dead, parents, scratch []uint32
}

// New returns a resampler for a population.
func New[T kernel.Real](kernels *kernel.Set[T], population int) Resampler[T] {
	list := func() []uint32 { return kernel.Aligned[uint32](padded(population) + kernel.CullTrials) }
	return Resampler[T]{kernels, list(), list(), list()}
}

// NewWeights returns the weights of a population, with the zeros behind them that Choose needs.
func NewWeights[T kernel.Real](population int) []T {
	return kernel.Aligned[T](padded(population))[:population]
}

func padded(population int) int {
	return (population + kernel.CullTrials - 1) / kernel.CullTrials * kernel.CullTrials
}

// Choose resamples from the random offset, and in place: a trial that gets any
// copies stays where it is, and its further copies take the places of the dead.
func (r Resampler[T]) Choose(weights []T, total float64, offset uint32) (dead, parents []uint32) {
	// Rounding in total must not leave a place unfilled, so a rare surplus copy is dropped instead.
	generous := 1 + 1e-6
	if kernel.Width[T]() == kernel.Width[float64]() {
		generous = 1 + 1e-9
	}
	population := len(weights)
	scale := generous * (1 << 32) * float64(population) / total
	deaths, births := r.kernels.Cull(r.dead, r.parents, r.scratch, weights[:padded(population)], scale, uint64(offset))
	births = min(births, deaths-(padded(population)-population)) // the last of the dead are padding
	return r.dead[:births], r.parents[:births]
}

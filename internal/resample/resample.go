// Package resample copies and drops the trials of a population in proportion to
// their weights.
package resample

import "github.com/mcsgd/mcsgd/kernel"

// Resampler holds the buffers of systematic resampling.
type Resampler struct{ dead, parents []int32 }

// New returns the buffers for a population.
func New(population int) Resampler {
	return Resampler{make([]int32, population+1), make([]int32, population+2)}
}

// Choose resamples systematically from the random offset, and in place: a trial
// that gets any copies stays where it is, and its further copies take the places
// of the dead. Which trials die is random, so the loops have no branches.
func Choose[T kernel.Real](r *Resampler, weights []T, total float64, offset uint32) (dead, parents []int32) {
	// Rounding in total must not leave a place unfilled, so a rare surplus copy is dropped instead.
	generous := 1 + 1e-6
	if kernel.Width[T]() == kernel.Width[float64]() {
		generous = 1 + 1e-9
	}
	const one = 1 << 32
	scale := generous * one * float64(len(weights)) / total
	dead, parents = r.dead, r.parents
	clear(parents)
	position, deaths, births := int64(offset), 0, 0
	for trial, weight := range weights {
		position += int64(float64(weight) * scale)
		extra := int(position>>32) - 1
		position &= one - 1
		died := extra >> 63
		dead[deaths], parents[births] = int32(trial), int32(trial)
		deaths -= died
		births += extra - died
	}
	parent := int32(0)
	for i, first := range parents[:deaths] { // each parent is noted at its first copy only
		parent = max(parent, first)
		parents[i] = parent
	}
	return dead[:deaths], parents[:deaths]
}

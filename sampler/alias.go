package sampler

import (
	"math"

	"gonum.org/v1/gonum/floats"
)

// Alias is Walker's table for choosing among weighted indices in constant time.
type Alias []aliasEntry

// aliasEntry keeps its own index with probability keep/2⁶⁴, and else gives other.
// It holds the likelihood weights of other and of itself, so that a draw is one fetch.
type aliasEntry struct {
	keep   uint64
	other  int
	ratios [2]float64
}

// NewAlias returns the table for positive weights.
func NewAlias(weights []float64) Alias {
	table := make(Alias, len(weights))
	mean := floats.Sum(weights) / float64(len(weights))
	shares := floats.ScaleTo(make([]float64, len(weights)), 1/mean, weights)
	entry := func(i int, keep uint64, other int) aliasEntry {
		return aliasEntry{keep, other, [2]float64{mean / weights[other], mean / weights[i]}}
	}
	var light, heavy []int
	place := func(i int) {
		table[i] = entry(i, math.MaxUint64, i)
		if shares[i] < 1 {
			light = append(light, i)
		} else {
			heavy = append(heavy, i)
		}
	}
	for i := range shares {
		place(i)
	}
	for len(light) > 0 && len(heavy) > 0 {
		low, high := light[len(light)-1], heavy[len(heavy)-1]
		light, heavy = light[:len(light)-1], heavy[:len(heavy)-1]
		table[low] = entry(low, uint64(shares[low]*(1<<64)), high)
		shares[high] = shares[high] - 1 + shares[low]
		place(high)
	}
	return table
}

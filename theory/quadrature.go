package theory

import (
	"iter"
	"math"
	"sort"
)

// node stands for weight coordinates with one eigenvalue. A sum of a smooth
// function over a long spectrum equals, to rounding, its sum over a few nodes.
type node struct{ eigenvalue, weight float64 }

const (
	// nodesPerBin is the number of nodes that replace a bin of close eigenvalues.
	nodesPerBin = 12
	// maxBin bounds the rounding error of a bin's weights, which grows with its size.
	maxBin = 2048
)

// bins cuts a spectrum into runs, each no wider than width allows from its
// largest eigenvalue. The first holds the top eigenvalue alone.
func bins(spectrum []float64, width func(largest float64) float64) iter.Seq[[]float64] {
	return func(yield func([]float64) bool) {
		for size := 1; yield(spectrum[:size]) && size < len(spectrum); {
			spectrum = spectrum[size:]
			lowest := spectrum[0] - width(spectrum[0])
			size = max(1, sort.Search(min(len(spectrum), maxBin), func(i int) bool { return spectrum[i] < lowest }))
		}
	}
}

func compress(bins iter.Seq[[]float64]) []node {
	var nodes []node
	for bin := range bins {
		nodes = appendBin(nodes, bin)
	}
	return nodes
}

// appendBin appends nodes that sum every polynomial of degree below nodesPerBin as bin does.
func appendBin(nodes []node, bin []float64) []node {
	low, width := bin[len(bin)-1], bin[0]-bin[len(bin)-1]
	if width == 0 {
		return append(nodes, node{low, float64(len(bin))})
	}
	if len(bin) <= nodesPerBin {
		for _, eigenvalue := range bin {
			nodes = append(nodes, node{eigenvalue, 1})
		}
		return nodes
	}
	var moments [nodesPerBin]float64
	for _, eigenvalue := range bin {
		addChebyshev(&moments, 2*(eigenvalue-low)/width-1)
	}
	for j := range nodesPerBin {
		x := math.Cos(math.Pi * (float64(j) + 0.5) / nodesPerBin)
		var values [nodesPerBin]float64
		addChebyshev(&values, x)
		weight := -moments[0]
		for p, moment := range moments {
			weight += 2 * moment * values[p]
		}
		nodes = append(nodes, node{low + width*(x+1)/2, weight / nodesPerBin})
	}
	return nodes
}

// addChebyshev adds the Chebyshev polynomials at x to sums.
func addChebyshev(sums *[nodesPerBin]float64, x float64) {
	even, odd := 1.0, x
	for p := 0; p < nodesPerBin; p += 2 {
		sums[p] += even
		sums[p+1] += odd
		even = 2*x*odd - even
		odd = 2*x*even - odd
	}
}

package theory

import "math"

// gaussian is x ~ N(0, diag(s)). With u = αs and c = 1 + 1/b, the diagonal a of
// A obeys a_i⁺ = (1 − 2u_i + c u_i²) a_i + u_i (u·a)/b.
type gaussian struct {
	spectrum []float64
	trace    float64
}

func newGaussian(spectrum []float64) *gaussian { return &gaussian{spectrum, total(spectrum)} }

func (g *gaussian) curveCost(step, int) float64 { return 0 }
func (g *gaussian) solveCost() float64          { return 0 }

func (g *gaussian) monotone(batch float64) float64 { return 2 / (1 + (1+g.trace)/batch) }

// asymptotic solves Σ (s_i/b)/(2/α − c s_i) = 1 for t = 2/α − c.
func (g *gaussian) asymptotic(batch float64) float64 {
	c := 1 + 1/batch
	t := secularRoot(max(1/batch, g.trace/batch-c), 1e-15, func(t float64) (float64, float64) {
		var gain sum
		var slope float64
		for _, s := range g.spectrum {
			if s < negligible {
				break
			}
			inverse := 1 / (t + c*(1-s))
			gain.add(s * inverse)
			slope += s * inverse * inverse
		}
		return gain.value / batch, slope / gain.value
	})
	return 2 / (c + t)
}

// negligible is a size, next to 1, whose square is still a normal number.
const negligible = 1e-150

// dominant solves Σ (u_i²/b)/(λ − 1 − δ_i) = 1, with δ_i = c u_i² − 2u_i, for
// the distance t of λ − 1 from the largest δ_i.
func (g *gaussian) dominant(s step) (float64, []float64) {
	c := 1 + 1/s.batch
	// δ is convex in u, so it is largest at one end of the spectrum.
	pole := s.rate * g.spectrum[len(g.spectrum)-1]
	if c*(s.rate+pole) > 2*s.one {
		pole = s.rate
	}
	gap := func(u float64) float64 { return max(0, (pole-u)*(c*(pole+u)-2*s.one)) }
	shape := make([]float64, len(g.spectrum))
	from := max(pole*pole/s.batch, s.rate*s.rate/s.batch-gap(s.rate))
	t := secularRoot(aboveUnderflow(from, pole), 1e-15, func(t float64) (float64, float64) {
		var gain sum
		var slope float64
		for i, eigenvalue := range g.spectrum {
			u := s.rate * eigenvalue
			v := u / (t + gap(u))
			shape[i] = v
			gain.add(u * v)
			if v > negligible {
				slope += v * v
			}
		}
		return gain.value / s.batch, slope / gain.value
	})
	return pole*(c*pole-2*s.one) + t, shape
}

func (g *gaussian) floor(s step) []float64 {
	c := 1 + 1/s.batch
	diagonal := make([]float64, len(g.spectrum))
	var q sum
	for i, eigenvalue := range g.spectrum {
		diagonal[i] = s.rate / s.batch / (2 - c*s.rate*eigenvalue)
		q.add(eigenvalue * diagonal[i])
	}
	for i := range diagonal {
		diagonal[i] /= max(0, 1-q.value)
	}
	return diagonal
}

func (g *gaussian) evolve(s step, from start, steps int) Path {
	nodes := g.nodes(s, from, steps)
	c := 1 + 1/s.batch
	type coordinate struct{ mass, keep, feed, eigenvalue, change float64 }
	state := make([]coordinate, len(nodes))
	var now reading
	for i, n := range nodes {
		u := s.rate * n.eigenvalue
		x := coordinate{
			mass:       n.weight * g.firstMass(from, i, n.eigenvalue),
			keep:       (s.one-u)*(s.one-u) + u*u/s.batch,
			feed:       n.weight * u * s.rate / s.batch,
			eigenvalue: n.eigenvalue,
			change:     u * (c*u - 2*s.one + s.rate*g.trace/s.batch),
		}
		state[i] = x
		now.trace += x.mass
		now.energy += x.mass * x.eigenvalue
		now.change += x.mass * x.change
	}
	path := newRecorder(s, steps)
	for {
		var next reading
		shrink := 1 / now.trace
		energy := now.energy * shrink
		for i := range state {
			x := &state[i]
			mass := x.keep*shrink*x.mass + x.feed*energy
			x.mass = mass
			next.trace += mass
			next.energy += mass * x.eigenvalue
			next.change += mass * x.change
		}
		now.next = next.trace * now.trace
		if !path.record(now) {
			return path.Path
		}
		now = next
	}
}

// firstMass is the first E[η_i²] at node i.
func (g *gaussian) firstMass(from start, i int, eigenvalue float64) float64 {
	switch {
	case from.kind == alongVector:
		return from.vector[i] * from.vector[i]
	case from.kind == likeH:
		return eigenvalue / g.trace
	case from.kind != alongTop:
		return 1 / float64(len(g.spectrum))
	case i == 0:
		return 1
	}
	return 0
}

// node stands for weight coordinates with one eigenvalue.
type node struct{ eigenvalue, weight float64 }

const (
	// nodesPerBin is the number of nodes that replace a bin of close eigenvalues.
	nodesPerBin = 12
	// maxBin bounds the rounding error of a bin's weights, which grows with its size.
	maxBin = 2048
)

// nodes returns a short spectrum with the same curve, to rounding.
//
// The curve depends on the spectrum only through sums of u^p m(u)^k, with p ≤ 2,
// k ≤ steps and m(u) = 1 − 2u + cu². Over a bin in which m^steps changes by at
// most a factor e, the Chebyshev interpolant of each is exact to 1e-14.
func (g *gaussian) nodes(s step, from start, steps int) []node {
	nodes := []node{{1, 1}} // alone, for the start along the top eigenvector
	for rest := g.spectrum[1:]; len(rest) > 0; {
		u := s.rate * rest[0]
		toRoots := math.Sqrt(((s.one-u)*(s.one-u) + u*u/s.batch) / (1 + 1/s.batch))
		lowest := rest[0] - toRoots/(2*float64(steps+2)*s.rate)
		size := 1
		for from.kind != alongVector && size < min(len(rest), maxBin) && rest[size] >= lowest {
			size++
		}
		nodes, rest = appendBin(nodes, rest[:size]), rest[size:]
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

package theory

import (
	"iter"
	"math"
	"slices"
)

// gaussian is x ~ N(0, diag(s)). With u = αs and c = 1 + 1/b, the diagonal a of
// A obeys a_i⁺ = (1 − 2u_i + c u_i²) a_i + u_i (u·a)/b.
type gaussian struct {
	spectrum []float64
	trace    float64
	// nodes stand for the spectrum in every function whose poles lie beyond its
	// two ends: each bin is four times as far from them as it is wide.
	nodes []node
}

func newGaussian(spectrum []float64) *gaussian {
	least := spectrum[len(spectrum)-1]
	nodes := compress(bins(spectrum, func(s float64) float64 { return min((1-s)/4, (s-least)/5) }))
	return &gaussian{spectrum, total(spectrum), nodes}
}

// negligible is a size, next to 1, whose square is still a normal number.
const negligible = 1e-150

func (g *gaussian) passCost() float64 { return 0 }

func (g *gaussian) fourthNorm() float64 { return 2*dot(g.spectrum, g.spectrum) + g.trace*g.trace }

func (g *gaussian) spread() []float64 {
	variances := packing(len(g.spectrum)).entries(func(i, j int) float64 { return 2 * g.spectrum[i] * g.spectrum[j] })
	spread := make([]float64, len(variances)*len(variances))
	for p, variance := range variances {
		spread[p*len(variances)+p] = variance
	}
	return spread
}

func (g *gaussian) monotone(batch float64) float64 { return 2 / (1 + (1+g.trace)/batch) }

// root returns the t ≥ from with Σ residue(s)/(t + gap(s)) = 1 over the spectrum.
func (g *gaussian) root(from float64, term func(s float64) (residue, gap float64)) float64 {
	return secularRoot(from, func(t float64) (float64, float64) {
		var gain sum
		var slope float64
		for _, n := range g.nodes {
			residue, gap := term(n.eigenvalue)
			part := n.weight * residue / (t + gap)
			gain.add(part)
			slope += part / (t + gap)
		}
		return gain.value, slope / gain.value
	})
}

// asymptotic solves Σ (s_i/b)/(2/α − c s_i) = 1 for t = 2/α − c.
func (g *gaussian) asymptotic(batch float64) float64 {
	c := 1 + 1/batch
	return 2 / (c + g.root(1/batch, func(s float64) (float64, float64) { return s / batch, c * (1 - s) }))
}

// halfwayBatch solves the same equation at α = 1, Σ s_i/(b(2 − s_i) − s_i) = 1, for t = b − 1.
func (g *gaussian) halfwayBatch() float64 {
	return 1 + g.root(1, func(s float64) (float64, float64) { return s / (2 - s), 2 * (1 - s) / (2 - s) })
}

// normRatios iterates the diagonal of P^k(I), which is largest at the top eigenvalue.
func (g *gaussian) normRatios(batch float64, count int) []float64 {
	ratios, diagonal := make([]float64, count), make([]float64, len(g.nodes))
	for i := range diagonal {
		diagonal[i] = 1
	}
	for k := range ratios {
		var energy sum
		for i, n := range g.nodes {
			energy.add(n.weight * n.eigenvalue * diagonal[i])
		}
		ratios[k] = (1 + (1+energy.value)/batch) / 2
		for i, n := range g.nodes {
			diagonal[i] = ((1+1/batch)*n.eigenvalue*diagonal[i] + energy.value/batch) / 2 / ratios[k]
		}
	}
	return ratios
}

// dominant solves Σ (α s_i²/b)/(θ − δ_i) = 1, with θ = (λ − 1)/α and
// δ_i = cα s_i² − 2s_i, for the distance t of θ from the largest δ_i.
func (g *gaussian) dominant(s step) eigenpair {
	curvature, feed := (1+1/s.batch)*s.rate, s.rate/s.batch
	// δ is convex in s, so it is largest at one end of the spectrum.
	pole := g.spectrum[len(g.spectrum)-1]
	if curvature*(1+pole) > 2*s.one {
		pole = 1
	}
	gap := func(e float64) float64 { return max(0, (pole-e)*(curvature*(pole+e)-2*s.one)) }
	from := max(feed*pole*pole, feed-gap(1), leastOffset(pole))
	t := g.root(from, func(e float64) (float64, float64) { return feed * e * e, gap(e) })
	entry := func(e float64) float64 { return e / (t + gap(e)) }
	if t == leastOffset(pole) {
		t, entry = 0, func(e float64) float64 { return onPole(gap(e)) }
	}
	var length, pull float64
	for _, n := range g.nodes {
		v := entry(n.eigenvalue)
		length += n.weight * v * v
		pull += n.weight * v * v * 2 * n.eigenvalue
	}
	return eigenpair{value: pole*(curvature*pole-2*s.one) + t, pull: pull / length, diagonal: func() []float64 {
		diagonal := make([]float64, len(g.spectrum))
		for i, e := range g.spectrum {
			diagonal[i] = entry(e)
		}
		return diagonal
	}}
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

// curveBins cuts the spectrum for a curve. That depends on it only through sums
// of u^p m(u)^k, with p ≤ 2, k ≤ steps and m(u) = 1 − 2u + cu². Over a bin in
// which m^steps changes by at most a factor e, each is a polynomial to 1e-14.
func (g *gaussian) curveBins(s step, steps int) iter.Seq[[]float64] {
	return bins(g.spectrum, func(largest float64) float64 {
		u := s.rate * largest
		toRoots := math.Sqrt(((s.one-u)*(s.one-u) + u*u/s.batch) / (1 + 1/s.batch))
		return toRoots / (2 * float64(steps+2) * s.rate)
	})
}

func (g *gaussian) curveCost(s step, steps int) float64 {
	nodes := 0
	for bin := range g.curveBins(s, steps) {
		nodes += min(len(bin), nodesPerBin)
	}
	return 5 * float64(nodes) * float64(steps)
}

func (g *gaussian) evolve(s step, from start, steps int) Path {
	runs := g.curveBins(s, steps)
	if from.kind == alongVector {
		runs = slices.Chunk(g.spectrum, 1) // each coordinate has a start of its own
	}
	nodes := compress(runs)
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

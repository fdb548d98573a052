package linear

import (
	"context"
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/mcsgd/mcsgd/kernel"
	"github.com/mcsgd/mcsgd/sampler"
)

// chunkVectors is the length of the pieces in which a long vector is visited, so
// that a piece of the inputs and of every rate's error stay in the nearer caches.
const chunkVectors = 128

// trial is what the along layout knows of one error besides its vector. The error
// stands for the vector times √weight, so most rescaling never touches memory.
type trial struct {
	weight float64
	// norm follows the vector's squared length by summing its changes, and
	// traffic is the size of all that went into the sum.
	norm, traffic float64
	amplitude     float64 // of the label noise
}

// along is the layout with neighbouring coordinates in the lanes. It takes one
// slot, which is one trial of each rate, through a whole interval at a time.
type along[T kernel.Real] struct {
	*block[T]
	padded, stride int // entries that the kernels visit; between two vectors
	eta            []T
	trials         []trial // at trial·rates + rate, like the vectors
	turn           int

	// The current slot: its trials, their offsets in eta, and its likelihood weight.
	members, offsets []int
	omega            float64
	exposures        []float64

	// The current tile of inputs lies at inputs in x.
	x                  []T
	inputs, lastInputs [kernel.TileRows]int
	ratios             [kernel.TileRows]float64
	gram               [kernel.GramEntries]float64
	dots               [][kernel.TileRows]float64
	gains              [][kernel.TileRows]T

	gradients                   []T
	gradientOffsets             []int
	batchSquares                []float64
	noises, unitScale, laneSums []T
}

func alongTables[T kernel.Real](s *setup[T]) tables[T] {
	padded := func(values []float64) []T {
		return table[T](sampler.Padded(len(values)), func(i int) float64 { return entry(values, i, 0) })
	}
	ones := make([]float64, s.dim)
	fill(ones, 1)
	t := tables[T]{roots: padded(s.roots), ones: padded(ones), spectrum: padded(s.spectrum)}
	if s.form != nil {
		// Any positive form is valid, so this one leaves out a tail that holds next to none of the loss.
		n, tail, negligible := s.dim, 0.0, 1e-4*floats.Sum(s.spectrum)
		for tail+s.spectrum[n-1] < negligible && s.rows == nil {
			n--
			tail += s.spectrum[n]
		}
		t.form = padded(s.form[:min(sampler.Padded(n), s.dim)])
	}
	if s.frozen != nil {
		t.frozen = padded(s.frozen)
	}
	return t
}

func newAlong[T kernel.Real](b *block[T]) *along[T] {
	rates := len(b.Rates)
	a := &along[T]{
		block: b, padded: roundUp(b.dim, kernel.Width[T]()), stride: staggered[T](sampler.Padded(b.dim)), x: b.rows,
		trials: kernel.Aligned[trial](b.Population * rates), members: kernel.Aligned[int](rates), offsets: kernel.Aligned[int](rates),
		exposures: kernel.Aligned[float64](rates), dots: kernel.Aligned[[kernel.TileRows]float64](rates), gains: kernel.Aligned[[kernel.TileRows]T](rates),
		noises: kernel.Aligned[T](kernel.Unit), laneSums: kernel.Aligned[T](kernel.Width[T]()),
	}
	fill(a.ratios[:], 1)
	a.eta = kernel.Aligned[T](len(a.trials) * a.stride)
	if b.rows == nil {
		a.x = kernel.Aligned[T](kernel.TileRows * a.stride)
		for row := range a.inputs {
			a.inputs[row] = row * a.stride
		}
	}
	if b.isBatched() {
		a.batchSquares, a.unitScale = kernel.Aligned[float64](rates), unitScale[T](kernel.TileRows)
		a.gradients = kernel.Aligned[T](rates * a.stride)
		for rate := range rates {
			a.gradientOffsets = append(a.gradientOffsets, rate*a.stride)
		}
	}
	return a
}

func (a *along[T]) vector(member int) []T { return a.eta[member*a.stride:][:a.padded] }

// formOf returns Σ w_i v_i², or ‖v‖² for nil weights. Short runs keep float32 sums accurate.
func (a *along[T]) formOf(v, weights []T) (total float64) {
	const run = 1 << 12
	if weights != nil {
		v = v[:min(len(v), len(weights))]
	}
	for at := 0; at < len(v); at += run {
		if vectors := min(run, len(v)-at) / len(a.laneSums); weights == nil {
			a.kernels.Squares(a.laneSums, v[at:], vectors)
		} else {
			a.kernels.Forms(a.laneSums, v[at:], weights[at:], vectors)
		}
		total += sumLanes(a.laneSums)
	}
	return total
}

func (a *along[T]) begin() {
	rates := len(a.Rates)
	a.turn = 0
	for first := 0; first < len(a.trials); first += rates {
		v := a.vector(first)
		switch {
		case a.start == nil:
			a.stream.Gaussians(a.eta[first*a.stride:], a.tables.ones, a.dim, 1, 0)
		case first == 0:
			for i, value := range a.start {
				v[i] = T(value)
			}
		default:
			copy(v, a.vector(0))
		}
		norm := a.formOf(v, nil)
		fill(a.trials[first:first+rates], trial{weight: 1 / norm, norm: norm, amplitude: a.noise * math.Sqrt(norm)})
		for rate := 1; rate < rates; rate++ {
			copy(a.vector(first+rate), v)
		}
	}
}

func (a *along[T]) advance(ctx context.Context, steps int, last bool) error {
	clear(a.change)
	clear(a.residuals)
	if a.resamples() {
		// The rates meet in new pairings, so that they share the inputs but not their luck.
		a.turn = a.stream.Index(a.Population)
	}
	for slot := range a.Population {
		a.openSlot(slot)
		take := a.takeSingles
		if a.isBatched() {
			take = a.takeBatches
		}
		if err := take(ctx, steps); err != nil {
			return err
		}
		for rate := range a.Rates {
			a.measure(rate, last)
		}
	}
	return nil
}

func (a *along[T]) openSlot(slot int) {
	a.omega = 1
	for rate := range a.Rates {
		member := slot*len(a.Rates) + rate
		a.members[rate], a.offsets[rate] = member, member*a.stride
		a.exposures[rate] = float64(a.exposure[rate])
		if slot += a.turn; slot >= a.Population {
			slot -= a.Population
		}
	}
}

// sweep passes over the coordinates once. If target is not nil, it first takes the
// gains times the last inputs off the vectors at offsets there. It then draws rows
// new inputs, and takes their products with the errors and with one another.
func (a *along[T]) sweep(target []T, offsets []int, rows int) {
	k := a.kernels
	a.lastInputs = a.inputs
	if a.rows != nil && rows > 0 {
		a.pickRows(a.stream, a.inputs[:], a.ratios[:])
	}
	clear(a.dots)
	clear(a.gram[:])
	needsGram := !a.isBatched() || a.tiltSlope > 0
	chunk := chunkVectors * kernel.Width[T]()
	for at := 0; at < a.padded; at += chunk {
		n := min(chunk, a.padded-at)
		if target != nil {
			k.Update(a.gains, target[at:], offsets, a.x[at:], &a.lastInputs, n)
		}
		if rows == 0 {
			continue
		}
		if a.rows == nil {
			a.stream.Gaussians(a.x[at:], a.tables.roots[at:], n, rows, a.stride)
		}
		if needsGram {
			k.Gram(&a.gram, a.x[at:], &a.inputs, n)
		}
		k.Dots(a.dots, a.eta[at:], a.offsets, a.x[at:], &a.inputs, n)
	}
	if a.tiltSlope > 0 {
		for row := range rows {
			a.ratios[row] = math.Exp2(a.tiltOffset - a.tiltSlope*a.gram[row])
		}
	}
}

// takeSingles takes steps of one input each, a tile at a time.
func (a *along[T]) takeSingles(ctx context.Context, steps int) error {
	var target []T
	for step := 0; step < steps; step += kernel.TileRows {
		if err := ctx.Err(); err != nil {
			return err
		}
		rows := min(kernel.TileRows, steps-step)
		a.sweep(target, a.offsets, rows)
		target = a.eta
		a.solve(step, rows)
	}
	a.sweep(target, a.offsets, 0)
	return nil
}

// solve corrects each residual of a tile for the steps before it, through the
// products of the inputs, and sets the gains. It counts the steps as count does, but
// unrolled: at a few hundred coordinates this is a fair part of all the work.
func (a *along[T]) solve(step, rows int) {
	g := &a.gram
	// Rows past the last step get no gain and no rise of the weight.
	var live, omega, rise [kernel.TileRows]float64
	for row := range rows {
		live[row], omega[row] = 1, a.omega*a.ratios[row]
		rise[row], a.omega = omega[row]-a.omega, omega[row]
	}
	tilted := a.isTilted()
	for rate, alpha := range a.alphas {
		dots, t := &a.dots[rate], &a.trials[a.members[rate]]
		r0 := dots[0]
		g0 := alpha * r0
		r1 := live[1] * (dots[1] - g0*g[4])
		g1 := alpha * r1
		r2 := live[2] * (dots[2] - g0*g[5] - g1*g[6])
		g2 := alpha * r2
		r3 := live[3] * (dots[3] - g0*g[7] - g1*g[8] - g2*g[9])
		g3 := alpha * r3
		gains := &a.gains[rate]
		gains[0], gains[1], gains[2], gains[3] = T(g0), T(g1), T(g2), T(g3)

		c0, c1, c2, c3 := g0*(g0*g[0]-r0-r0), g1*(g1*g[1]-r1-r1), g2*(g2*g[2]-r2-r2), g3*(g3*g[3]-r3-r3)
		t.traffic += kernel.TileRows * t.norm
		t.norm += c0 + c1 + (c2 + c3)
		w0, w1, w2, w3 := t.weight*omega[0], t.weight*omega[1], t.weight*omega[2], t.weight*omega[3]
		change := (*[kernel.TileRows]float64)(a.change[rate*a.span+step:])
		residuals := (*[kernel.TileRows]float64)(a.residuals[rate*a.span+step:])
		change[0], change[1], change[2], change[3] = change[0]+w0*c0, change[1]+w1*c1, change[2]+w2*c2, change[3]+w3*c3
		residuals[0], residuals[1] = residuals[0]+w0*r0*r0, residuals[1]+w1*r1*r1
		residuals[2], residuals[3] = residuals[2]+w2*r2*r2, residuals[3]+w3*r3*r3
		if tilted {
			share, e0 := float64(a.exposure[rate])*t.weight, a.exposures[rate]
			e1 := e0 + share*c0
			e2 := e1 + share*c1
			e3 := e2 + share*c2
			change[0], change[1], change[2], change[3] = change[0]+rise[0]*e0, change[1]+rise[1]*e1, change[2]+rise[2]*e2, change[3]+rise[3]*e3
			a.exposures[rate] = e3 + share*c3
		}
	}
}

// takeBatches takes steps that gather a gradient, a tile of inputs at a time, and then apply it.
func (a *along[T]) takeBatches(ctx context.Context, steps int) error {
	for step := range steps {
		var target []T
		before := a.omega
		squares := a.batchSquares
		clear(squares)
		for left := a.Problem.Batch; left > 0; left -= kernel.TileRows {
			if err := ctx.Err(); err != nil {
				return err
			}
			rows := min(kernel.TileRows, left)
			a.sweep(target, a.gradientOffsets, rows)
			target = a.gradients
			if a.noise > 0 {
				a.stream.Gaussians(a.noises, a.unitScale, rows, 1, 0)
			}
			for _, ratio := range a.ratios[:rows] {
				a.omega *= ratio
			}
			for rate, member := range a.members {
				a.gains[rate] = [kernel.TileRows]T{}
				for row, residual := range a.dots[rate][:rows] {
					squares[rate] += residual * residual
					a.gains[rate][row] = -T(residual + a.trials[member].amplitude*float64(a.noises[row]))
				}
			}
		}
		a.sweep(target, a.gradientOffsets, 0)
		for rate, member := range a.members {
			change := a.kernels.Apply(a.vector(member), a.gradients[a.gradientOffsets[rate]:], T(a.alphas[rate]))
			a.count(step, rate, change, squares[rate], before, a.omega)
		}
	}
	return nil
}

// count reports one step of one trial, as kernel.StepsFunc does for packs.
func (a *along[T]) count(step, rate int, change, squares, before, after float64) {
	t, at := &a.trials[a.members[rate]], rate*a.span+step
	t.traffic += t.norm
	t.norm += change
	change *= t.weight
	a.change[at] += after*change + (after-before)*a.exposures[rate]
	a.residuals[at] += after * squares * t.weight
	a.exposures[rate] += float64(a.exposure[rate]) * change
}

// measure adds the slot's trial of one rate to the interval's report.
func (a *along[T]) measure(rate int, last bool) {
	member := a.members[rate]
	t, v := &a.trials[member], a.vector(member)
	if t.traffic > a.cancellation*t.norm {
		t.norm, t.traffic = a.formOf(v, nil), 0
	}
	a.level[rate] += a.omega * t.weight * t.norm
	if last {
		a.lastLoss[rate] += a.omega * t.weight * a.formOf(v, a.tables.spectrum)
	}
	if a.weighs() {
		form := t.norm
		if a.tables.form != nil {
			form = a.formOf(v, a.tables.form) + a.noiseWeight*t.amplitude*t.amplitude
			a.totalActive[rate] += a.omega * t.weight * form
			frozen := t.norm
			if a.tables.frozen != nil {
				frozen = a.formOf(v, a.tables.frozen)
			}
			a.totalFrozen[rate] += a.omega * t.weight * frozen
			form += a.frozenShare[rate] * frozen
		}
		weight := T(a.omega * t.weight * form)
		a.weights[rate][member/len(a.Rates)] = weight
		a.totalWeight[rate] += float64(weight)
		if form > 0 {
			t.weight = 1 / form
		}
	}
	if a.hasStrayed(t.norm) {
		_, exponent := math.Frexp(t.norm)
		factor := math.Ldexp(1, -exponent/2)
		for i := range v {
			v[i] *= T(factor)
		}
		square := factor * factor
		*t = trial{t.weight / square, t.norm * square, t.traffic * square, t.amplitude * factor}
	}
}

func (a *along[T]) shrink(rate int, divisor float64) {
	for member := rate; member < len(a.trials); member += len(a.Rates) {
		a.trials[member].weight /= divisor
	}
}

func (a *along[T]) replace(rate int, dead, parents []uint32) {
	for i, index := range dead {
		to, from := int(index)*len(a.Rates)+rate, int(parents[i])*len(a.Rates)+rate
		a.trials[to] = a.trials[from]
		copy(a.vector(to), a.vector(from))
	}
}

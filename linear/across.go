package linear

import (
	"context"

	"github.com/mcsgd/mcsgd/kernel"
	"github.com/mcsgd/mcsgd/sampler"
)

// slabVectors is how many vectors of inputs one step of a slab should have. It
// spreads the cost of a call, and keeps four steps in the first cache.
const slabVectors = 112

// across is the layout with one trial in each lane. It takes a slab of packs
// through a whole interval before it turns to the next.
type across[T kernel.Real] struct {
	*block[T]
	lanes       int // of a vector
	dim, width  int // coordinates of a trial, without the noise's and with it
	slab, piece int // trials; rows of a batch that are drawn at once
	stride      int // between the rates of eta
	eta         []T
	steps       kernel.StepsFunc[T]
	rowAlphas   []T
	// inPlane says that this interval runs on kernel.Set.PlaneSteps.
	inPlane bool
	// isFresh says that the trials have yet to get their first errors.
	isFresh bool
	// reusesSlab says that independent trials end within one interval, so that
	// each slab can take the place of the last, in the caches.
	reusesSlab bool

	x, products, omega, exposures, gradient, perTrial []T
	// For a data set: the rows drawn, their likelihood weights, and their noise.
	offsets           []int
	ratios            []float64
	noises, unitScale []T
	// sums holds the kernels' vectors for each tile of steps.
	sums []T
}

// acrossDims returns the coordinates of a trial, without the noise's and with it. From
// leastPadded on, one that stays zero starts every pack on a cache line, for AVX-512.
func acrossDims[T kernel.Real](s *setup[T]) (dim, width int) {
	const leastPadded = 16
	switch {
	case s.noise > 0:
		return s.dim, s.dim + 1
	case s.dim >= leastPadded:
		return roundUp(s.dim, 2), roundUp(s.dim, 2)
	}
	return s.dim, s.dim
}

// acrossShape returns the trials of a slab, and the rows in a piece of a batch. A
// batch of several pieces has slabs of one pack.
func acrossShape[T kernel.Real](s *setup[T], width int) (slab, piece int) {
	const leastPiece = 2 * kernel.TileRows
	packs := max(slabVectors/(width*s.Problem.Batch)&^1, 1) // AVX-512 takes them in pairs
	slab = min(packs*kernel.Width[T](), s.Population)
	return slab, min(max(slabVectors/width*kernel.TileRows, leastPiece), s.Problem.Batch)
}

func acrossTables[T kernel.Real](s *setup[T]) tables[T] {
	dim, width := acrossDims(s)
	slab, piece := acrossShape(s, width)
	// Each table repeats over one step of a slab, with its own value for the noise.
	repeating := func(values []float64, noise float64) []T {
		return table[T](sampler.Padded(slab*width*piece), func(i int) float64 {
			return entry(values, i/kernel.Width[T]()%width, noise)
		})
	}
	ones := make([]float64, s.dim)
	fill(ones, 1)
	t := tables[T]{roots: repeating(s.roots, float64(width-dim)), ones: repeating(ones, 0), spectrum: repeating(s.spectrum, 0), start: repeating(s.start, s.noise)}
	if s.form != nil {
		t.form = repeating(s.form, s.noiseWeight)
	}
	if s.frozen != nil {
		t.frozen = repeating(s.frozen, 0)
	}
	return t
}

func newAcross[T kernel.Real](b *block[T]) *across[T] {
	a := &across[T]{block: b, lanes: kernel.Width[T](), steps: b.kernels.Steps}
	a.dim, a.width = acrossDims(b.setup)
	a.slab, a.piece = acrossShape(b.setup, a.width)
	if b.resamples() {
		a.steps = b.kernels.WeightedSteps
	}
	rates := len(b.Rates)
	a.stride = staggered[T](b.Population * a.width)
	if a.reusesSlab = b.Mode == Independent && b.Steps <= b.span; a.reusesSlab {
		a.stride = staggered[T](a.slab * a.width)
	}
	a.eta = kernel.Aligned[T](rates * a.stride)
	a.rowAlphas = table[T](rates, func(i int) float64 { return b.alphas[i] })
	a.x = kernel.Aligned[T](max(kernel.TileRows, a.piece)*a.slab*a.width + kernel.Unit)
	if draws := max(kernel.TileRows, a.piece) * a.slab; b.rows != nil {
		a.offsets, a.ratios = kernel.Aligned[int](draws), kernel.Aligned[float64](draws)
		a.noises, a.unitScale = kernel.Aligned[T](sampler.Padded(draws)), unitScale[T](draws)
	}
	a.products = kernel.Aligned[T](kernel.GramEntries * a.slab)
	a.omega = kernel.Aligned[T]((kernel.TileRows + 1) * a.slab)
	fill(a.omega, 1)
	a.exposures = kernel.Aligned[T](rates * a.slab)
	a.gradient = kernel.Aligned[T]((rates/kernel.TileRates + 1) * kernel.GradientSize[T](a.dim))
	a.perTrial = kernel.Aligned[T](a.slab)
	a.sums = kernel.Aligned[T](roundUp(b.span, kernel.TileRows) * rates * 2 * a.lanes)
	return a
}

func (a *across[T]) begin() { a.isFresh = true }

// beginSlab gives a slab its first errors just before its first steps, which then find them in the cache.
func (a *across[T]) beginSlab(first, trials int) {
	errors, from := a.errors(0, first)[:trials*a.width], 0
	if a.start == nil {
		a.stream.Gaussians(a.x, a.tables.ones, len(errors), 1, 0)
		a.kernels.Squares(a.perTrial[:trials], a.x, a.width)
		a.kernels.Normalize(a.x, a.perTrial[:trials], a.width)
		copy(errors, a.x)
		from = a.dim * a.lanes // a random start lacks only the noise's amplitude
	}
	for pack, size := 0, a.width*a.lanes; pack < len(errors) && from < size; pack += size {
		copy(errors[pack+from:], a.tables.start[from:size])
	}
	for rate := 1; rate < len(a.Rates); rate++ {
		copy(a.errors(rate, first), errors)
	}
}

func (a *across[T]) advance(ctx context.Context, steps int, last bool) error {
	a.inPlane = steps%kernel.TileRows == 0 && a.suitsPlane()
	clear(a.sums)
	for first := 0; first < a.Population; first += a.slab {
		if err := ctx.Err(); err != nil {
			return err
		}
		trials := min(a.slab, a.Population-first)
		if a.isFresh {
			a.beginSlab(first, trials)
		}
		if a.resamples() {
			a.openSlab(trials)
		}
		if !a.isBatched() {
			a.takeSingles(first, trials, steps)
		} else if err := a.takeBatches(ctx, first, trials, steps); err != nil {
			return err
		}
		for rate := range a.Rates {
			a.measure(rate, first, trials, last)
		}
	}
	a.isFresh = false
	a.collect(steps)
	return nil
}

// suitsPlane reports whether changes may be taken as differences of levels, which
// is faster in two dimensions. Every change must then stand well above rounding.
func (a *across[T]) suitsPlane() bool {
	return a.dim == 2 && a.Mode == Independent && !a.isBatched() && a.alphas[0]*a.spectrum[1]*a.cancellation >= 1
}

func (a *across[T]) errors(rate, first int) []T {
	if a.reusesSlab {
		first = 0
	}
	return a.eta[rate*a.stride+first*a.width:]
}

// openSlab starts the likelihood weights and exposures of an interval.
func (a *across[T]) openSlab(trials int) {
	fill(a.omega[:trials], 1)
	for rate, exposure := range a.exposure {
		fill(a.exposures[rate*trials:][:trials], exposure)
	}
}

func (a *across[T]) sumsOf(rate, step int) []T {
	tile, within := step/kernel.TileRows, step%kernel.TileRows
	return a.sums[((tile*len(a.Rates)+rate)*kernel.TileRows+within)*2*a.lanes:]
}

// measure adds a slab's errors at one rate to the interval's report.
func (a *across[T]) measure(rate, first, trials int, last bool) {
	k, errors, omega, values := a.kernels, a.errors(rate, first), a.omega[:trials], a.perTrial[:trials]
	if last {
		k.Forms(values, errors, a.tables.spectrum, a.width)
		a.lastLoss[rate] += k.Weigh(values, values, omega)
	}
	if !a.weighs() && a.noise == 0 {
		k.Squares(values[:a.lanes], errors, trials/a.lanes*a.dim)
		a.level[rate] += sumLanes(values)
		return
	}
	weights := a.weights[rate][first : first+trials]
	if a.noise > 0 {
		k.Forms(values, errors, a.tables.ones, a.width)
	} else {
		k.Squares(values, errors, a.dim)
	}
	total := k.Weigh(weights, values, omega)
	a.level[rate] += total
	if a.tables.form != nil {
		if a.tables.frozen != nil {
			k.Forms(values, errors, a.tables.frozen, a.width)
			total = k.Weigh(weights, values, omega)
		}
		a.totalFrozen[rate] += total
		k.Forms(weights, errors, a.tables.form, a.width)
		share := T(a.frozenShare[rate])
		for i, active := range weights {
			values[i] = active + share*values[i]
		}
		a.totalActive[rate] += k.Weigh(weights, weights, omega)
		total = k.Weigh(weights, values, omega)
	}
	if a.weighs() {
		a.totalWeight[rate] += total
		k.Normalize(errors, values, a.width)
	}
}

func (a *across[T]) shrink(rate int, divisor float64) {
	fill(a.perTrial, T(divisor))
	for first := 0; first < a.Population; first += a.slab {
		a.kernels.Normalize(a.errors(rate, first), a.perTrial[:min(a.slab, a.Population-first)], a.width)
	}
}

// collect adds up the lanes of the kernels' sums.
func (a *across[T]) collect(steps int) {
	holdsChange := a.isBatched() || a.resamples()
	for rate, rounded := range a.rowAlphas {
		alpha, after := float64(rounded), a.level[rate]
		for step := steps - 1; step >= 0; step-- {
			sums := a.sumsOf(rate, step)
			change, residuals := sumLanes(sums), sumLanes(sums[a.lanes:])
			switch {
			case a.inPlane:
				level, loss := change+residuals, a.spectrum[0]*change+a.spectrum[1]*residuals
				change, residuals, after = after-level, loss, level
			case !holdsChange:
				change = alpha * (alpha*change - 2*residuals)
			}
			a.change[rate*a.span+step], a.residuals[rate*a.span+step] = change, residuals
		}
	}
}

func (a *across[T]) replace(rate int, dead, parents []uint32) {
	a.kernels.Replace(a.errors(rate, 0), dead, parents, a.width)
}

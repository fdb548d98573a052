package linear

import (
	"context"
	"math"

	"github.com/mcsgd/mcsgd/internal/resample"
	"github.com/mcsgd/mcsgd/kernel"
	"github.com/mcsgd/mcsgd/sampler"
	"github.com/mcsgd/mcsgd/tally"
)

// layout keeps the errors of a block's trials and runs SGD on them.
type layout interface {
	// begin gives every trial its first error.
	begin()
	// advance takes steps and reports on them in the block's interval. Unless the
	// trials are independent, it then scales each to a form of 1.
	advance(ctx context.Context, steps int, last bool) error
	// shrink divides every squared error of a rate by a power of four.
	shrink(rate int, divisor float64)
	// replace overwrites each dead trial of a rate with its parent.
	replace(rate int, dead, parents []uint32)
}

// interval is what a layout reports, summed over trials in their stored size.
type interval[T kernel.Real] struct {
	// change and residuals hold, at [rate·span + step], the rise of ‖η‖² and
	// the sum of r² over the batch. They have room for a whole last tile.
	change, residuals []float64
	// level is ‖η‖² afterwards. lastLoss is η'Hη, after the last interval only.
	level, lastLoss []float64
	// weights[rate] holds each trial's form times its likelihood weight, and
	// totalWeight their sum. Independent trials have none.
	weights     [][]T
	totalWeight []float64

	// A trial's form is its active error plus frozenShare[rate] times its frozen
	// error. The totals are those of the two parts.
	totalActive, totalFrozen, frozenShare []float64

	// exposure is the share of the control variate, which needs forms of 1.
	exposure []T
}

// scale turns stored sums of one rate into true ones: factor·2^exponent.
type scale struct {
	factor   float64
	exponent int
}

// block is the Simulator.
type block[T kernel.Real] struct {
	*setup[T]
	interval[T]
	stream *sampler.Stream[T]
	layout layout

	scales      []scale
	startLevels []float64
	levels      []float64
	fell        []bool // over the last interval
	resampler   resample.Resampler[T]
	typical     typicalRuns
}

func (s *setup[T]) newSimulator() tally.Simulator {
	rates := len(s.Rates)
	perRate := func() []float64 { return kernel.Aligned[float64](rates) }
	b := &block[T]{
		setup: s, stream: sampler.New(s.kernels, s.Portable),
		scales: kernel.Aligned[scale](rates), startLevels: perRate(), fell: kernel.Aligned[bool](rates), levels: kernel.Aligned[float64](s.span),
		interval: interval[T]{
			change: kernel.Aligned[float64](s.span*rates + kernel.TileRows), residuals: kernel.Aligned[float64](s.span*rates + kernel.TileRows),
			level: perRate(), lastLoss: perRate(), totalWeight: perRate(), totalActive: perRate(), totalFrozen: perRate(), frozenShare: perRate(),
			exposure: kernel.Aligned[T](rates),
		},
	}
	for range rates {
		b.weights = append(b.weights, resample.NewWeights[T](s.Population))
	}
	switch {
	case s.resamples():
		b.resampler = resample.New(s.kernels, s.Population)
	case s.Mode == Typical:
		b.typical = newTypicalRuns(rates, s.Population)
	}
	if IsAcross(s.Problem) {
		b.layout = newAcross(b)
	} else {
		b.layout = newAlong(b)
	}
	return b
}

func (b *block[T]) Simulate(ctx context.Context, index int, out *tally.Tally) error {
	b.stream.Reset(sampler.Key{Seed: b.Seed, Stage: b.Stage, Block: uint64(index)})
	b.layout.begin()
	clear(b.exposure)
	clear(b.frozenShare)
	fill(b.scales, scale{1, 0})
	fill(b.startLevels, float64(b.Population))
	out.Blocks = 1
	clear(b.fell)
	for step, steps := 0, 0; step < b.Steps; step += steps {
		if steps = min(b.span, b.Steps-step); step == 0 && b.isTilted() && b.Stride == 1 {
			steps = 1 // which tells findLevels the way that each rate is going
		}
		last := step+steps == b.Steps
		for _, sums := range [...][]float64{b.level, b.lastLoss, b.totalWeight, b.totalActive, b.totalFrozen} {
			clear(sums)
		}
		if err := b.layout.advance(ctx, steps, last); err != nil {
			return err
		}
		for rate := range b.Rates {
			if math.IsNaN(b.level[rate]) || math.IsInf(b.level[rate], 0) {
				return overflowError(b.Rates[rate], b.Precision)
			}
			switch b.Mode {
			case Typical:
				b.recordTypical(out, rate, step)
			case Roughness:
				out.Add(0, rate, []float64{variation(b.weights[rate]) * float64(steps) / float64(b.Steps)}, 0)
				b.resample(rate)
			case Resampled:
				b.record(out, rate, step, steps, last)
				b.resample(rate)
			case Independent:
				b.record(out, rate, step, steps, last)
				b.keepInRange(rate)
			}
		}
	}
	return nil
}

// record tallies one rate's interval, which began at step first.
func (b *block[T]) record(out *tally.Tally, rate, first, steps int, last bool) {
	scale := b.scales[rate]
	if scale.factor == 0 {
		return
	}
	b.findLevels(rate, steps)
	record, within := first/b.Stride, first%b.Stride
	for step, level := range b.levels[:steps] {
		values := [tally.MeanChannels]float64{
			tally.Change:  scale.factor * b.change[rate*b.span+step],
			tally.Descent: scale.factor * b.residuals[rate*b.span+step] * b.alphas[rate],
		}
		if within == 0 {
			values[tally.Level] = scale.factor * level
		}
		out.Add(record, rate, values[:], scale.exponent)
		if within++; within == b.Stride {
			record, within = record+1, 0
		}
	}
	if last {
		values := [tally.MeanChannels]float64{
			tally.Level:   scale.factor * b.level[rate],
			tally.Descent: scale.factor * b.lastLoss[rate] * b.alphas[rate] * float64(b.Problem.Batch),
		}
		out.Add(record, rate, values[:], scale.exponent)
	}
}

// findLevels fills levels with ‖η‖² before each step of the interval. Only its
// ends are taken from the vectors, and the rest by summing changes: from the
// start or, where the level falls and that would cancel, from the end.
//
// Under a tilt the two sums differ by noise, and choosing by the interval's own
// numbers would bias them. The interval before it chooses then.
func (b *block[T]) findLevels(rate, steps int) {
	const collapse = 100
	step, tilted := 0, b.isTilted()
	for level, peak := b.startLevels[rate], 0.0; step < steps; step++ {
		if step > 0 && (tilted && b.fell[rate] || !tilted && level*collapse < peak) {
			break
		}
		b.levels[step], peak = level, max(peak, level)
		level += b.change[rate*b.span+step]
	}
	b.fell[rate] = b.level[rate] < b.startLevels[rate]
	for level, later := b.level[rate], steps-1; later >= step; later-- {
		level -= b.change[rate*b.span+later]
		b.levels[later] = level
	}
}

// divide notes that the stored sums of a rate have been divided by divisor.
func (b *block[T]) divide(rate int, divisor float64) {
	fraction, exponent := math.Frexp(b.scales[rate].factor * divisor)
	b.scales[rate] = scale{fraction, b.scales[rate].exponent + exponent}
	b.startLevels[rate] = b.level[rate] / divisor
}

// keepInRange rescales independent trials, by a power of two so that nothing is rounded.
func (b *block[T]) keepInRange(rate int) {
	b.startLevels[rate] = b.level[rate]
	if mean := b.level[rate] / float64(b.Population); b.hasStrayed(mean) {
		_, exponent := math.Frexp(mean)
		divisor := math.Ldexp(1, exponent&^1)
		b.layout.shrink(rate, divisor)
		b.divide(rate, divisor)
	}
}

// resample copies and drops trials in proportion to their weights. All have a
// form of 1 by now, and the mean weight joins the block's scale.
func (b *block[T]) resample(rate int) {
	total := b.totalWeight[rate]
	if total == 0 { // every error is exactly zero, for good
		b.scales[rate].factor = 0
		return
	}
	dead, parents := b.resampler.Choose(b.weights[rate], total, b.stream.Uint32())
	b.layout.replace(rate, dead, parents)
	// Where the level collapses, the control variate's noise would outlast it.
	if b.exposure[rate] = T(b.shares[rate]); b.level[rate] < b.startLevels[rate]/2 {
		b.exposure[rate] = 0
	}
	b.divide(rate, total/float64(b.Population))
	// The frozen error lies with ordinary trials, which weighing the active error
	// alone would let die out.
	if b.totalFrozen[rate] > 0 {
		const ordinary = 0.1
		b.frozenShare[rate] = ordinary * b.totalActive[rate] / b.totalFrozen[rate]
	}
}

// variation is the squared coefficient of variation of the weights.
func variation[T kernel.Real](weights []T) float64 {
	var mean, variation float64
	for _, weight := range weights {
		mean += float64(weight) / float64(len(weights))
	}
	if mean == 0 {
		return 0
	}
	for _, weight := range weights {
		deviation := float64(weight)/mean - 1
		variation += deviation * deviation
	}
	return variation / float64(max(len(weights)-1, 1))
}

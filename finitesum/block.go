package finitesum

import (
	"context"

	"github.com/mcsgd/mcsgd/internal/resample"
	"github.com/mcsgd/mcsgd/kernel"
	"github.com/mcsgd/mcsgd/sampler"
	"github.com/mcsgd/mcsgd/tally"
)

// Spec describes a family of blocks.
type Spec struct {
	*Objective
	Algorithm
	// NoiseFree takes each ∇f_i(x*) out of SGD's gradients, so that x* is a fixed point.
	NoiseFree bool

	Rates []float64
	// Stride is the number of steps between records. It divides Steps.
	Steps, Stride int
	// Population is the number of trials in a block. Interval is the most steps between
	// two chances to resample them, and 0 for independent trials.
	Population, Interval int

	// Kernel is a name that kernel.Resolve gave.
	Kernel kernel.Name
	// Seed and Stage key the random streams, together with the block. Every rate
	// gets the same draws, so its curve does not depend on the other rates.
	Seed, Stage uint64
}

// Shape is the shape of a block's tally.
func (s Spec) Shape() tally.Shape {
	return tally.Shape{Records: s.Steps/s.Stride + 1, Rates: len(s.Rates), Channels: tally.LevelChannels}
}

// TrialBytes is the memory that one trial takes. The rates run one after another.
func (a Algorithm) TrialBytes(o *Objective) int64 {
	const bookkeeping = 128
	return 8*int64(newLayout(o, a.rule(o, 1).memory).stride) + bookkeeping
}

// StoresVectors reports whether the method keeps a vector for each row, and not just a scalar.
func (a Algorithm) StoresVectors(o *Objective) bool { return a.rule(o, 1).memory == vectors }

// Memory is the bytes that one simulator takes.
func (s Spec) Memory() int64 {
	return int64(s.Population)*s.TrialBytes(s.Objective) + 8*squadSize*int64(s.width)
}

// block is the Simulator.
type block struct {
	Spec
	layout
	kernels *kernel.RowSet
	// stream draws the steps, and side all else, so that looking changes no run.
	stream, side *sampler.Stream[float64]

	state  []float64
	trials []trial
	squad  int

	// These belong to the rate under way.
	rule
	// unit is the first size of a trial, and floor the part of each size that stands for SGD's noise.
	unit, floor float64

	stepping, sweeping lists
	rowsAt             [2][squadSize]int
	held               [squadSize]float64
	anchors            []float64
	moved              []int

	// masses and weights are each trial's mass, and that times its size, in units of 2^exponent.
	masses, weights []float64
	exponent        int
	resampler       resample.Resampler[float64]
}

// NewSimulator returns a simulator for one goroutine.
func (s Spec) NewSimulator() tally.Simulator {
	shared := kernel.New[float64](s.Kernel)
	b := &block{
		Spec: s, layout: newLayout(s.Objective, s.Algorithm.rule(s.Objective, 1).memory), kernels: kernel.NewRowSet(s.Kernel),
		stream: sampler.New(shared, true), side: sampler.New(shared, true),
		trials: make([]trial, s.Population), anchors: make([]float64, squadSize*s.width), moved: make([]int, 0, squadSize),
		masses: make([]float64, s.Population), weights: resample.NewWeights[float64](s.Population),
		resampler: resample.New(shared, s.Population),
	}
	const firstCacheFloats, vectorsInUse = 4096, 4
	b.squad = min(max(firstCacheFloats/(vectorsInUse*s.width), 1), squadSize)
	b.state = kernel.Aligned[float64](s.Population * b.stride)
	for t := range b.trials {
		b.trials[t].at = t * b.stride
	}
	return b
}

func (b *block) Simulate(ctx context.Context, index int, out *tally.Tally) error {
	out.Blocks = 1
	for rate, alpha := range b.Rates {
		b.begin(index, alpha)
		b.record(out, 0, rate)
		for step := 0; step < b.Steps; {
			steps := b.Stride - step%b.Stride
			if b.Interval > 0 {
				steps = min(steps, b.Interval-step%b.Interval)
			}
			if err := b.run(ctx, steps); err != nil {
				return err
			}
			total := b.weigh()
			if step += steps; step%b.Stride == 0 {
				b.record(out, step/b.Stride, rate)
			}
			if b.Interval > 0 && step%b.Interval == 0 {
				b.resample(total)
			}
		}
	}
	return nil
}

func (b *block) begin(index int, alpha float64) {
	const sideStream = 1 << 62
	b.stream.Reset(sampler.Key{Seed: b.Seed, Stage: b.Stage, Block: uint64(index)})
	b.side.Reset(sampler.Key{Seed: b.Seed, Stage: b.Stage + sideStream, Block: uint64(index)})
	b.rule, b.floor = b.Algorithm.rule(b.Objective, alpha), 0
	if b.Method == SGD && !b.NoiseFree {
		b.floor = b.noiseFloor(alpha)
	}
	b.start()
	b.weigh()
}

// run takes steps with every trial, a squad at a time.
func (b *block) run(ctx context.Context, steps int) error {
	safe := max(int(strideBits/b.bits), 1)
	if b.memory == sweeps { // its steps are long, and can cancel nearly all of the error
		safe = 1
	}
	for first := 0; first < len(b.trials); first += b.squad {
		squad := b.trials[first:min(first+b.squad, len(b.trials))]
		for left := steps; left > 0; left -= safe {
			if ctx.Err() != nil {
				return context.Cause(ctx)
			}
			b.advanceListing(squad, min(left, safe))
			for t := range squad {
				b.tend(&squad[t])
			}
		}
	}
	return nil
}

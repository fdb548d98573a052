// Package linear simulates blocks of trials of SGD on a linear least-squares
// problem: η⁺ = η − (α/b) Σ x (x·η − σε), with one draw shared by all rates.
//
// Inside the package H is divided by its largest eigenvalue and α multiplied by
// it, so the scale of a problem never reaches the kernels.
package linear

import (
	"sync"

	"github.com/mcsgd/mcsgd/kernel"
	"github.com/mcsgd/mcsgd/problem"
	"github.com/mcsgd/mcsgd/tally"
)

// Mode is what a block does with its trials.
type Mode string

const (
	// Independent trials are plain runs of SGD. The block tallies their means.
	Independent Mode = "independent"
	// Resampled trials form a population: long inputs are drawn more often,
	// under likelihood weights, and trials are copied and dropped by weight. The
	// block tallies unbiased estimates of the same means.
	Resampled Mode = "resampled"
	// Roughness runs a population and tallies one number a rate: the mean
	// squared coefficient of variation of the weights that it resamples by.
	Roughness Mode = "roughness"
	// Typical trials are plain runs. The block tallies the TypicalChannels of ln ‖η‖².
	Typical Mode = "typical"
)

// Precision is the float type of the errors and inputs.
type Precision string

// The precisions.
const (
	F64 Precision = "f64"
	F32 Precision = "f32"
)

// Design is the part of a Spec that a plan chooses.
type Design struct {
	Mode  Mode      `json:"mode"`
	Rates []float64 `json:"rates"`
	Steps int       `json:"steps"`
	// Stride is the number of steps in a record of the tally. It divides Steps.
	Stride int `json:"stride"`
	// Population is the number of trials in a block, a multiple of Granule.
	Population int `json:"population"`
	// Interval is the number of steps between resamplings.
	Interval int `json:"interval,omitempty"`
}

// Shape is the shape of a block's tally.
func (d Design) Shape() tally.Shape {
	switch d.Mode {
	case Roughness:
		return tally.Shape{Records: 1, Rates: len(d.Rates), Channels: 1}
	case Typical:
		return tally.Shape{Records: d.Steps/d.Stride + 1, Rates: len(d.Rates), Channels: tally.TypicalChannels}
	default:
		return tally.Shape{Records: d.Steps/d.Stride + 1, Rates: len(d.Rates), Channels: tally.MeanChannels}
	}
}

// Spec describes a family of blocks.
type Spec struct {
	Design
	Problem   *problem.Problem
	Init      problem.Init
	Precision Precision
	// Kernel is a name that kernel.Resolve gave.
	Kernel kernel.Name
	// Portable asks for draws whose bits are the same on every kernel.
	Portable bool
	// RowCache, if not nil, lets Specs on the same rows share the kernels' copy of them.
	RowCache *RowCache
	// Seed and Stage key the random streams, together with the block.
	Seed, Stage uint64
}

// Prepare returns a function that makes a simulator for one goroutine, which takes
// about Memory bytes. Its first call does the work that all of them share.
func Prepare(spec Spec) func() tally.Simulator {
	if spec.Precision == F32 {
		return simulators[float32](spec)
	}
	return simulators[float64](spec)
}

func simulators[T kernel.Real](spec Spec) func() tally.Simulator {
	shared := sync.OnceValue(func() *setup[T] { return prepare[T](spec) })
	return func() tally.Simulator { return shared().newSimulator() }
}

// Memory is the bytes that one simulator takes.
func (s Spec) Memory() int64 {
	size, rates, dim := int64(8), int64(len(s.Rates)), int64(s.Problem.Rank())
	if s.Precision == F32 {
		size = 4
	}
	const perTrial, buffers = 64, 4 << 20
	return (int64(s.Population)+1)*rates*((dim+1)*size+perTrial) + 2*kernel.TileRows*dim*size + buffers
}

// SharedMemory is the bytes of a RowCache, in both precisions, and of the tables on its rows.
func (s Spec) SharedMemory() int64 {
	const perEntry, perRow = 8 + 4, 96
	return int64(s.Problem.RowCount()) * int64(perEntry*roundUp(s.Problem.Rank(), 8)+perRow)
}

// RowCache holds the rows of one data set as the kernels read them. Its zero value is ready.
type RowCache struct {
	lock    sync.Mutex
	byWidth map[int]any
}

// The across layout is the faster until a pack outgrows the nearer caches. From about
// alongDim on the two are close, and a long batch then wants the smaller blocks.
const (
	acrossDimLimit   = 320
	alongDim         = 160
	acrossBatchLimit = 1 << 14 // of dim × batch
)

// IsAcross reports whether p is simulated with one trial in each lane of a vector.
func IsAcross(p *problem.Problem) bool {
	return p.Rank() < alongDim || p.Rank() <= acrossDimLimit && p.Rank()*p.Batch <= acrossBatchLimit
}

// Granule divides the population of every block of p.
func Granule(p *problem.Problem) int {
	if IsAcross(p) {
		return kernel.Width[float32]()
	}
	return 1
}

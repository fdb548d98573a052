// Package tally holds the per-step sums that blocks of trials produce. Each sum
// carries its own power of two, so a mean of 10^10000 is as ordinary as 1.
package tally

import (
	"context"
	"math"
)

// Simulator runs blocks of trials, one at a time.
type Simulator interface {
	// Simulate fills an empty tally with the statistics of a block. It fails
	// when ctx ends.
	Simulate(ctx context.Context, block int, out *Tally) error
}

// The channels of a tally of means. Each is a sum over the trials.
const (
	// Level is ‖η‖² at the record's first step.
	Level = iota
	// Change is the rise of ‖η‖² from there to the next record. It is summed
	// step by step, so it stays accurate where it is a tiny part of Level.
	Change
	// Descent is 2α times the excess loss, summed over the record's steps. For
	// least squares, a step lowers ‖η‖² by twice this to first order in α.
	Descent
	// MeanChannels counts the channels above.
	MeanChannels
)

// The channels of a tally of typical runs. Each is a statistic of ln ‖η‖² within
// a block, summed over the blocks, with exponent 0.
const (
	MeanLog = iota
	Quantile10
	Quantile50
	Quantile90
	// TypicalChannels counts the channels above.
	TypicalChannels
)

// Empty is the exponent of a cell to which nothing has been added.
const Empty = math.MinInt32 / 2

// Shape is the size of a Tally.
type Shape struct {
	Records  int `json:"records"`
	Rates    int `json:"rates"`
	Channels int `json:"channels"`
}

// Bytes is the memory that a tally of this shape takes.
func (s Shape) Bytes() int64 { return int64(s.Records) * int64(s.Rates) * int64(4+8*s.Channels) }

// Tally is the sum of some blocks' statistics. Cell rate·Records + record stands
// for its Channels entries of Values, times 2^Exponents[cell].
type Tally struct {
	Shape
	Blocks    int
	Exponents []int32
	Values    []float64
	// OutOfRange says that Add was given an exponent that no cell can hold.
	OutOfRange bool
}

// New returns an empty tally.
func New(shape Shape) *Tally {
	cells := shape.Records * shape.Rates
	t := &Tally{Shape: shape, Exponents: make([]int32, cells), Values: make([]float64, cells*shape.Channels)}
	t.markEmpty()
	return t
}

// Reset empties the tally.
func (t *Tally) Reset() {
	t.Blocks, t.OutOfRange = 0, false
	clear(t.Values)
	t.markEmpty()
}

func (t *Tally) markEmpty() {
	for i := range t.Exponents {
		t.Exponents[i] = Empty
	}
}

// At returns a cell's values, which it shares with the tally, and their exponent.
func (t *Tally) At(record, rate int) (values []float64, exponent int) {
	cell := rate*t.Records + record
	return t.Values[cell*t.Channels:][:t.Channels], int(t.Exponents[cell])
}

// Add adds values·2^exponent to a cell.
func (t *Tally) Add(record, rate int, values []float64, exponent int) {
	if exponent < Empty || exponent > -Empty {
		t.OutOfRange = true
		return
	}
	cell := rate*t.Records + record
	t.Exponents[cell] = int32(Accumulate(t.Values[cell*t.Channels:], int(t.Exponents[cell]), values, exponent))
}

// Merge adds another tally of the same shape. Rounding makes the order matter.
func (t *Tally) Merge(other *Tally) {
	if t.Blocks == 0 {
		t.Blocks = other.Blocks
		copy(t.Exponents, other.Exponents)
		copy(t.Values, other.Values)
		return
	}
	t.Blocks += other.Blocks
	for cell, exponent := range other.Exponents {
		at := cell * t.Channels
		t.Exponents[cell] = int32(Accumulate(t.Values[at:], int(t.Exponents[cell]), other.Values[at:at+t.Channels], int(exponent)))
	}
}

// Accumulate adds values·2^exponent to sums·2^sumsExponent, and returns the
// sums' new exponent.
func Accumulate(sums []float64, sumsExponent int, values []float64, exponent int) int {
	top := max(sumsExponent, exponent)
	old, added := Shrink(sumsExponent-top), Shrink(exponent-top)
	sums = sums[:len(values)]
	for i, value := range values {
		sums[i] = sums[i]*old + value*added
	}
	return top
}

// Shrink is 2^power for a power of at most 0, and 0 below the normal numbers.
func Shrink(power int) float64 { return math.Float64frombits(uint64(max(power+1023, 0)) << 52) }

// Package sampler provides seeded random streams: Gaussian vectors and row indices.
//
// A stream depends on its Key alone, never on the worker or the machine. The key
// seeds ChaCha8, whose first 16 outputs are the state of the four SFC64
// generators behind the Gaussians, and whose next two seed the PCG behind
// single choices.
//
// Gaussians are made by Box-Muller in float32, in either precision. A radius
// comes from 31 random bits and an angle from 16, so no variate exceeds Cap.
package sampler

import (
	"encoding/binary"
	"math/bits"
	"math/rand/v2"

	"github.com/mcsgd/mcsgd/kernel"
)

// Cap bounds the size of a standard normal variate: it is just above √(64 ln 2).
const Cap = 6.6605

// Key names a stream. Streams with different keys are independent.
type Key struct {
	Seed  uint64
	Stage uint64
	Block uint64
}

// Stream is a source of randomness for one goroutine.
type Stream[T kernel.Real] struct {
	bits      *kernel.Bits
	gaussians func(bits *kernel.Bits, dst, scale []T, rows, stride int)
	choices   rand.PCG
	seeder    rand.ChaCha8
}

// New returns a stream that draws with the given Gaussian kernel. Reset it before use.
func New[T kernel.Real](gaussians func(bits *kernel.Bits, dst, scale []T, rows, stride int)) *Stream[T] {
	return &Stream[T]{bits: (*kernel.Bits)(kernel.Aligned[[4]uint64](len(kernel.Bits{}))), gaussians: gaussians}
}

// Reset moves to the start of the stream that key names.
func (s *Stream[T]) Reset(key Key) {
	var seed [32]byte
	for i, word := range [...]uint64{key.Seed, key.Stage, key.Block} {
		binary.LittleEndian.PutUint64(seed[8*i:], word)
	}
	s.seeder.Seed(seed)
	var words [4][4]uint64
	for i := range 16 {
		words[i/4][i%4] = s.seeder.Uint64()
	}
	kernel.SeedBits(s.bits, words)
	s.choices.Seed(s.seeder.Uint64(), s.seeder.Uint64())
}

// Padded rounds a count of variates up to the whole units that Gaussians draws.
func Padded(n int) int { return (n + kernel.Unit - 1) / kernel.Unit * kernel.Unit }

// Gaussians sets dst[row·stride + i] to scale[i] times a standard normal, for each
// row and each i below n. It also overwrites entries up to Padded(n) in each
// row, and scale must be that long.
func (s *Stream[T]) Gaussians(dst, scale []T, n, rows, stride int) {
	n = Padded(n)
	s.gaussians(s.bits, dst[:(rows-1)*stride+n], scale[:n], rows, stride)
}

// Uint32 returns 32 random bits.
func (s *Stream[T]) Uint32() uint32 { return uint32(s.choices.Uint64() >> 32) }

// Index returns a number below n, uniformly to within n/2⁶⁴.
func (s *Stream[T]) Index(n int) int {
	index, _ := bits.Mul64(s.choices.Uint64(), uint64(n))
	return int(index)
}

// Indices fills dst with what Index would give, from a faster generator: the
// Gaussians' own, which it steps on.
func (s *Stream[T]) Indices(dst []int, n int) {
	kernel.FillWords(s.bits, dst)
	for i, word := range dst {
		index, _ := bits.Mul64(uint64(word), uint64(n))
		dst[i] = int(index)
	}
}

// Choose fills dst with indices that have the table's probabilities.
func (s *Stream[T]) Choose(dst []int, table Alias) {
	kernel.FillWords(s.bits, dst)
	for i, word := range dst {
		index, rest := bits.Mul64(uint64(word), uint64(len(table)))
		entry := &table[index]
		_, kept := bits.Sub64(rest, entry.keep, 0) // with no branch, which would be taken at random
		dst[i] = entry.other + int(kept)*(int(index)-entry.other)
	}
}

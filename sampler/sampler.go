// Package sampler provides seeded random streams: Gaussian vectors and row indices.
//
// A stream depends on its Key alone, never on the worker or the machine. The key
// seeds ChaCha8, whose first 32 outputs are the state of the eight SFC64
// generators behind the Gaussians and lists of rows, and whose next two seed the PCG behind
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
	kernels   *kernel.Set[T]
	gaussians func(bits *kernel.Bits, dst, scale []T, rows, stride int)
	rests     [256]uint64
	choices   rand.PCG
	seeder    rand.ChaCha8
}

// New returns a stream that draws with the kernels, and if portable gives the same
// bits with any of them. Reset it before use.
func New[T kernel.Real](kernels *kernel.Set[T], portable bool) *Stream[T] {
	s := &Stream[T]{bits: (*kernel.Bits)(kernel.Aligned[[kernel.Generators]uint64](len(kernel.Bits{}))), kernels: kernels, gaussians: kernels.Gaussians}
	if portable {
		s.gaussians = kernels.PortableGaussians
	}
	return s
}

// Reset moves to the start of the stream that key names.
func (s *Stream[T]) Reset(key Key) {
	var seed [32]byte
	for i, word := range [...]uint64{key.Seed, key.Stage, key.Block} {
		binary.LittleEndian.PutUint64(seed[8*i:], word)
	}
	s.seeder.Seed(seed)
	var words [4][kernel.Generators]uint64
	for i := range 4 * kernel.Generators {
		words[i%4][i/4] = s.seeder.Uint64()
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

// Rows fills offsets with stride times what Index would give, from the faster generators
// of the Gaussians, which it steps on. The offsets come in fours, and n is below 2³².
func (s *Stream[T]) Rows(offsets []int, n, stride int) {
	s.kernels.Pick(s.bits, offsets, nil, n, stride)
}

// TiltedRows is Rows with the table's probabilities. It sets ratios to the rows'
// likelihood weights: their uniform probabilities over those.
func (s *Stream[T]) TiltedRows(offsets []int, ratios []float64, table Alias, stride int) {
	for first := 0; first < len(offsets); first += len(s.rests) {
		some := offsets[first:min(first+len(s.rests), len(offsets))]
		rests, ratios := s.rests[:len(some)], ratios[first:][:len(some)]
		s.kernels.Pick(s.bits, some, rests, len(table), 1)
		for i, index := range some {
			entry := &table[index]
			_, kept := bits.Sub64(rests[i], entry.keep, 0) // with no branch, which would be taken at random
			some[i], ratios[i] = (entry.other+int(kept)*(index-entry.other))*stride, entry.ratios[kept&1]
		}
	}
}

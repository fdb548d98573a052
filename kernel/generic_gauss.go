package kernel

import (
	"math"
	"math/bits"
	"sync"
	"unsafe"
)

// Bits is the state of a stream of Gaussians. Lines 0 to 3 are the words a, b, c
// and the counter of an SFC64 generator (Doty-Humphrey) in each lane. The rest is
// work in progress: the rough logs that will become radii, the next unit's angles,
// its radii as float32, and scratch space.
type Bits = [11][Generators]uint64

const logsAt, anglesAt, radiiAt = 4, 6, 7

const (
	// Generators is the number of lanes of Bits.
	Generators = 8
	// Unit is the number of Gaussian variates that three outputs of each make.
	Unit = 8 * Generators
)

// SeedBits sets the words of the generators.
func SeedBits(b *Bits, words [4][Generators]uint64) {
	copy(b[:], words[:])
	for range 2 {
		portableRadii(b)
		drawUnit(b)
	}
}

// sfc64 is one step of a generator.
func sfc64(a, b, c, counter uint64) (out, nextA, nextB, nextC uint64) {
	out = a + b + counter
	return out, b ^ b>>11, c + c<<3, bits.RotateLeft64(c, 24) + out
}

// pick draws a number below n for each offset, uniformly to within n/2⁶⁴, and multiplies
// it by stride. Unless rests is empty, it gets 64 bits that are all but independent of
// that number. The offsets come in fours, from the first four generators, and n and
// stride are below 2³².
func pick(state *Bits, offsets []int, rests []uint64, n, stride int) {
	for lane := range 4 {
		a, b, c, counter := state[0][lane], state[1][lane], state[2][lane], state[3][lane]
		for i := lane; i < len(offsets); i, counter = i+4, counter+1 {
			var word uint64
			word, a, b, c = sfc64(a, b, c, counter)
			index, rest := bits.Mul64(word, uint64(n))
			if offsets[i] = int(index) * stride; len(rests) > 0 {
				rests[i] = rest
			}
		}
		state[0][lane], state[1][lane], state[2][lane], state[3][lane] = a, b, c, counter
	}
}

// portableRadii turns the waiting logs into radii.
func portableRadii(b *Bits) {
	// Each pass is a short chain, so that the processor overlaps its turns.
	logs, radii := halves[uint32](b, logsAt), halves[float32](b, radiiAt)
	var fractions [Unit / 2]float32
	for i, rough := range logs {
		g := fraction(rough)
		fractions[i], radii[i] = g, then(then(log6, g, log5), g, log4)
	}
	for i, g := range &fractions {
		radii[i] = then(then(then(radii[i], g, log3), g, log2), g, log1)
	}
	for i, g := range &fractions {
		radii[i] = float32(math.Sqrt(float64(then(then(radii[i], g, log0), g, linear(logs[i])))))
	}
}

// quickRadii is portableRadii with a chord in the place of the polynomial.
func quickRadii(b *Bits) {
	table, radii := logChords(), halves[float32](b, radiiAt)
	for i, rough := range halves[uint32](b, logsAt) {
		chord, g := &table[rough>>(23-chordBits)%(1<<chordBits)], float32(int32(rough&(1<<23-1)))
		radii[i] = float32(math.Sqrt(float64((chord[0]+chord[1]*g)*g + linear(rough))))
	}
}

const chordBits = 10

// logChords holds the intercepts and slopes of the log's polynomial over equal parts
// of [0, 1], for a fraction that is not yet scaled by 2⁻²³.
var logChords = sync.OnceValue(func() *[1 << chordBits][2]float32 {
	value := func(g float64) (sum float64) {
		for _, term := range []float32{log6, log5, log4, log3, log2, log1, log0} {
			sum = sum*g + float64(term)
		}
		return sum
	}
	const width = 1.0 / (1 << chordBits)
	table := new([1 << chordBits][2]float32)
	for i := range table {
		g := float64(i) * width
		slope := (value(g+width) - value(g)) / width
		table[i] = [2]float32{float32((value(g) - slope*g) * 0x1p-23), float32(slope * 0x1p-46)}
	}
	return table
})

// drawUnit draws new angles and logs.
func drawUnit(b *Bits) {
	logs := halves[uint32](b, logsAt)
	for lane := range Generators {
		counter := b[3][lane]
		angles, x, y, z := sfc64(b[0][lane], b[1][lane], b[2][lane], counter)
		low, x, y, z := sfc64(x, y, z, counter+1)
		high, x, y, z := sfc64(x, y, z, counter+2)
		b[0][lane], b[1][lane], b[2][lane], b[3][lane], b[anglesAt][lane] = x, y, z, counter+3, angles
		logs[2*lane], logs[2*lane+1] = roughLog(uint32(low)), roughLog(uint32(low>>32))
		logs[Unit/4+2*lane], logs[Unit/4+2*lane+1] = roughLog(uint32(high)), roughLog(uint32(high>>32))
	}
}

// halves views two lines of the state as 32-bit entries.
func halves[T uint32 | float32](b *Bits, line int) *[Unit / 2]T {
	return (*[Unit / 2]T)(unsafe.Pointer(&b[line]))
}

// roughLog is about −2²³ log₂ u for u = (⌊word/2⌋ + ½)/2³¹ and a 32-bit word, as the
// bits of a float are nearly its logarithm. It is never 0, so no radius is. Then
// −2 ln u is its linear part plus a polynomial in its fraction.
func roughLog(word uint32) uint32 {
	const top = (127+31)<<23 + 1
	return top - math.Float32bits(float32(int32(word>>1))+0.5)
}

func fraction(rough uint32) float32 { return float32(int32(rough&(1<<23-1))) * 0x1p-23 }
func linear(rough uint32) float32   { return float32(float32(int32(rough)) * (2 * math.Ln2 / (1 << 23))) }

// then is one step of Horner's rule. The conversion stops the compiler from
// fusing it, so that every CPU rounds alike.
func then(sum, x, term float32) float32 { return float32(sum*x) + term }

// gaussians sets dst[row·stride + i] to scale[i] times a standard normal, for a
// scale whose length is a multiple of Unit. Rows may overlap, and later ones win.
//
// This is Box-Muller in float32, on 32-bit words for the radii and 16-bit words
// for the angles, taken in the order that the assembly unpacks them.
func gaussians[T Real](b *Bits, dst, scale []T, rows, stride int) {
	boxMuller(quickRadii, b, dst, scale, rows, stride)
}

// portableGaussians is gaussians with the roundings that every CPU can repeat.
func portableGaussians[T Real](b *Bits, dst, scale []T, rows, stride int) {
	boxMuller(portableRadii, b, dst, scale, rows, stride)
}

func boxMuller[T Real](makeRadii func(*Bits), b *Bits, dst, scale []T, rows, stride int) {
	table, radii := halfAngles(), halves[float32](b, radiiAt)
	for row := range rows {
		for at := 0; at < len(scale); at += Unit {
			out, by := (*[Unit]T)(dst[row*stride+at:]), (*[Unit]T)(scale[at:])
			for lane := range uint(Generators) {
				half, first := lane%2, lane/2*4
				to := (32*half + first) & 44 // the masks spare the compiler its bounds checks
				place(table, b[anglesAt][lane], (*[4]float32)(radii[(16*half+first)&28:]), (*[20]T)(out[to:]), (*[20]T)(by[to:]))
			}
			makeRadii(b)
			drawUnit(b)
		}
	}
}

// place writes the eight variates of one word of angles.
func place[T Real](table *[1 << 16][2]float32, word uint64, radii *[4]float32, out, by *[20]T) {
	x, y := point(table, uint16(word), radii[0])
	out[0], out[16] = T(x)*by[0], T(y)*by[16]
	x, y = point(table, uint16(word>>16), radii[1])
	out[1], out[17] = T(x)*by[1], T(y)*by[17]
	x, y = point(table, uint16(word>>32), radii[2])
	out[2], out[18] = T(x)*by[2], T(y)*by[18]
	x, y = point(table, uint16(word>>48), radii[3])
	out[3], out[19] = T(x)*by[3], T(y)*by[19]
}

// point is at the angle 2πa, which for s, c = √2 sin πa, √2 cos πa is (1 − s², sc).
func point(table *[1 << 16][2]float32, angle uint16, r float32) (x, y float32) {
	entry := &table[angle]
	rs := r * entry[0]
	return r - float32(rs*entry[0]), rs * entry[1]
}

// halfAngles holds √2 sin πa and √2 cos πa, from the assembly's polynomials, for the
// middles a of 65536 parts of [−½, ½]. No a is 0, so no variate is.
var halfAngles = sync.OnceValue(func() *[1 << 16][2]float32 {
	table := new([1 << 16][2]float32)
	for word := range table {
		a := (float32(word-1<<15) + 0.5) / (1 << 16)
		square := float32(a * a)
		table[word][0] = a * then(then(then(then(sin4, square, sin3), square, sin2), square, sin1), square, sin0)
		table[word][1] = then(then(then(then(cos4, square, cos3), square, cos2), square, cos1), square, cos0)
	}
	return table
})

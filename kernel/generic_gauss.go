package kernel

import (
	"math"
	"math/bits"
	"sync"
)

// Bits is the state of a stream of Gaussians. Vectors 0 to 3 are the words a, b, c
// and the counter of four SFC64 generators (Doty-Humphrey), one in each lane. The
// rest is work in progress: the rough logs that will become radii, the next unit's
// angles, its sixteen radii as float32, and scratch space.
type Bits = [11][4]uint64

const logsAt, anglesAt, radiiAt = 4, 6, 7

// Unit is the number of Gaussian variates that three outputs make.
const Unit = 32

// SeedBits sets the words of the generators.
func SeedBits(b *Bits, words [4][4]uint64) {
	copy(b[:], words[:])
	prepareUnit(b)
	prepareUnit(b)
}

// sfc64 is one step of a generator.
func sfc64(a, b, c, counter uint64) (out, nextA, nextB, nextC uint64) {
	out = a + b + counter
	return out, b ^ b>>11, c + c<<3, bits.RotateLeft64(c, 24) + out
}

// FillWords fills dst with the next outputs of the first generator.
func FillWords(state *Bits, dst []int) {
	a, b, c, counter := state[0][0], state[1][0], state[2][0], state[3][0]
	for i := range dst {
		var out uint64
		out, a, b, c = sfc64(a, b, c, counter+uint64(i))
		dst[i] = int(out)
	}
	state[0][0], state[1][0], state[2][0], state[3][0] = a, b, c, counter+uint64(len(dst))
}

// threeWords returns the next three outputs of one of the generators.
func threeWords(state *Bits, lane int) (first, second, third uint64) {
	counter := state[3][lane]
	first, a, b, c := sfc64(state[0][lane], state[1][lane], state[2][lane], counter)
	second, a, b, c = sfc64(a, b, c, counter+1)
	third, a, b, c = sfc64(a, b, c, counter+2)
	state[0][lane], state[1][lane], state[2][lane], state[3][lane] = a, b, c, counter+3
	return first, second, third
}

// prepareUnit turns the waiting logs into radii, and draws new angles and logs.
func prepareUnit(b *Bits) {
	for lane := range 4 {
		// Four chains side by side hide one another's latency.
		low, high := b[logsAt][lane], b[logsAt+1][lane]
		w, x, y, z := fraction(low), fraction(low>>32), fraction(high), fraction(high>>32)
		p, q, r, s := then(log6, w, log5), then(log6, x, log5), then(log6, y, log5), then(log6, z, log5)
		p, q, r, s = then(p, w, log4), then(q, x, log4), then(r, y, log4), then(s, z, log4)
		p, q, r, s = then(p, w, log3), then(q, x, log3), then(r, y, log3), then(s, z, log3)
		p, q, r, s = then(p, w, log2), then(q, x, log2), then(r, y, log2), then(s, z, log2)
		p, q, r, s = then(p, w, log1), then(q, x, log1), then(r, y, log1), then(s, z, log1)
		p, q, r, s = then(p, w, log0), then(q, x, log0), then(r, y, log0), then(s, z, log0)
		b[radiiAt][lane] = rootBits(then(p, w, linear(low))) | rootBits(then(q, x, linear(low>>32)))<<32
		b[radiiAt+1][lane] = rootBits(then(r, y, linear(high))) | rootBits(then(s, z, linear(high>>32)))<<32

		b[anglesAt][lane], low, high = threeWords(b, lane)
		b[logsAt][lane], b[logsAt+1][lane] = roughLog(low)|roughLog(low>>32)<<32, roughLog(high)|roughLog(high>>32)<<32
	}
}

// roughLog is about −2²³ log₂ u for u = (⌊word/2⌋ + ½)/2³¹ and a 32-bit word, as the
// bits of a float are nearly its logarithm. It is never 0, so no radius is. Then
// −2 ln u is its linear part plus a polynomial in its fraction.
func roughLog(word uint64) uint64 {
	const top = (127+31)<<23 + 1
	return uint64(top - math.Float32bits(float32(int32(uint32(word)>>1))+0.5))
}

func fraction(rough uint64) float32 { return math.Float32frombits(uint32(rough)&(1<<23-1)|127<<23) - 1 }
func linear(rough uint64) float32   { return float32(float32(int32(rough)) * (2 * math.Ln2 / (1 << 23))) }

func rootBits(square float32) uint64 {
	return uint64(math.Float32bits(float32(math.Sqrt(float64(square)))))
}

// then is one step of Horner's rule. The conversion stops the compiler from
// fusing it, so that every CPU rounds alike.
func then(sum, x, term float32) float32 { return float32(sum*x) + term }

// gaussians sets dst[row·stride + i] to scale[i] times a standard normal, for a
// scale whose length is a multiple of Unit. Rows may overlap, and later ones win.
//
// This is Box-Muller in float32, on 32-bit words for the radii and 16-bit words
// for the angles, taken in the order that AVX2 unpacks them.
func gaussians[T Real](b *Bits, dst, scale []T, rows, stride int) {
	table := halfAngles()
	for row := range rows {
		for at := 0; at < len(scale); at += Unit {
			for quarter, word := range &b[anglesAt] {
				half, first := quarter%2, quarter/2*4
				radii := (*[2]uint64)(b[radiiAt+half][first/2:])
				out, by := (*[12]T)(dst[row*stride+at+16*half+first:]), (*[12]T)(scale[at+16*half+first:])
				x0, y0 := point(table, uint16(word), uint32(radii[0]))
				x1, y1 := point(table, uint16(word>>16), uint32(radii[0]>>32))
				out[0], out[1], out[8], out[9] = T(x0)*by[0], T(x1)*by[1], T(y0)*by[8], T(y1)*by[9]
				x2, y2 := point(table, uint16(word>>32), uint32(radii[1]))
				x3, y3 := point(table, uint16(word>>48), uint32(radii[1]>>32))
				out[2], out[3], out[10], out[11] = T(x2)*by[2], T(x3)*by[3], T(y2)*by[10], T(y3)*by[11]
			}
			prepareUnit(b)
		}
	}
}

// point is at the angle 2πa, which for s, c = √2 sin πa, √2 cos πa is (1 − s², sc).
func point(table *[1 << 16][2]float32, angle uint16, radius uint32) (x, y float32) {
	r, entry := math.Float32frombits(radius), &table[angle]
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

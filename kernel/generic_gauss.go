package kernel

import (
	"math"
	"math/bits"
)

// Bits is the state of a stream of Gaussians. Vectors 0 to 3 are the words of
// four xoshiro256++ generators (Blackman and Vigna), one in each lane. The rest
// is work in progress: two outputs that will become radii, one that is the next
// unit's angles, and that unit's sixteen radii as float32.
type Bits = [9][4]uint64

const wordsAt, anglesAt, radiiAt = 4, 6, 7

// Unit is the number of Gaussian variates that three outputs make.
const Unit = 32

// SeedBits sets the words of the generators, of which no lane may be all zero.
func SeedBits(b *Bits, words [4][4]uint64) {
	copy(b[:], words[:])
	prepareUnit(b)
	prepareUnit(b)
}

// NextBits steps the generators once for each vector of out.
func NextBits(b *Bits, out [][4]uint64) {
	for lane := range 4 {
		s0, s1, s2, s3 := b[0][lane], b[1][lane], b[2][lane], b[3][lane]
		for i := range out {
			out[i][lane] = bits.RotateLeft64(s0+s3, 23) + s0
			shifted := s1 << 17
			s2 ^= s0
			s3 ^= s1
			s1 ^= s2
			s0 ^= s3
			s2 ^= shifted
			s3 = bits.RotateLeft64(s3, 45)
		}
		b[0][lane], b[1][lane], b[2][lane], b[3][lane] = s0, s1, s2, s3
	}
}

// prepareUnit turns the waiting words into radii, and draws new words and angles.
func prepareUnit(b *Bits) {
	for half := range 2 {
		for lane, word := range &b[wordsAt+half] {
			g, linear := splitLog(uint32(word))
			h, other := splitLog(uint32(word >> 32))
			p, q := then(log6, g, log5), then(log6, h, log5)
			p, q = then(then(p, g, log4), g, log3), then(then(q, h, log4), h, log3)
			p, q = then(then(p, g, log2), g, log1), then(then(q, h, log2), h, log1)
			p, q = then(then(p, g, log0), g, linear), then(then(q, h, log0), h, other)
			b[radiiAt+half][lane] = rootBits(p) | rootBits(q)<<32
		}
	}
	NextBits(b, b[wordsAt:anglesAt+1])
}

// splitLog prepares −2 ln u for u = (⌊word/2⌋ + ½)/2³¹. The bits of a float are
// nearly its logarithm, linear, and a polynomial in their fraction adds the rest.
func splitLog(word uint32) (fraction, linear float32) {
	const one, top = 127 << 23, (127 + 31) << 23
	t := top - math.Float32bits(float32(int32(word>>1))+0.5)
	return math.Float32frombits(t&(1<<23-1)|one) - 1, float32(float32(int32(t)) * (2 * math.Ln2 / (1 << 23)))
}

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
	for row := range rows {
		for at := 0; at < len(scale); at += Unit {
			for quarter, word := range b[anglesAt] {
				half, first := quarter%2, quarter/2*4
				radii := (*[2]uint64)(b[radiiAt+half][first/2:])
				out, by := (*[12]T)(dst[row*stride+at+16*half+first:]), (*[12]T)(scale[at+16*half+first:])
				for i := range 4 {
					a := math.Float32frombits(0x4300<<16|uint32(uint16(word))) - 128.5
					word >>= 16
					// With s, c = √2 sin πa, √2 cos πa, the point at angle 2πa is (1 − s², sc).
					square := a * a
					s := a * then(then(then(then(sin4, square, sin3), square, sin2), square, sin1), square, sin0)
					c := then(then(then(then(cos4, square, cos3), square, cos2), square, cos1), square, cos0)
					r := math.Float32frombits(uint32(radii[i/2] >> (i % 2 * 32)))
					rs := r * s
					out[i], out[i+8] = T(r-float32(rs*s))*by[i], T(rs*c)*by[i+8]
				}
			}
			prepareUnit(b)
		}
	}
}

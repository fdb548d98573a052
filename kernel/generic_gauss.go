package kernel

import (
	"math"
	"math/bits"
)

// Bits is the state of a stream of random bits: four xoshiro256++ generators
// (Blackman and Vigna), one in each lane. Vectors 0 to 3 are their words, 4 to 9
// the next six outputs, and the rest is scratch space for the assembly.
type Bits = [12][4]uint64

// Unit is the number of Gaussian variates that three outputs of Bits make.
const Unit = 32

const (
	queueAt     = 4
	queueLength = 6
)

// SeedBits sets the words of the generators, of which no lane may be all zero.
func SeedBits(b *Bits, words [4][4]uint64) {
	copy(b[:], words[:])
	for range queueLength / 3 {
		NextBits(b)
	}
}

// NextBits returns the next three outputs of each generator.
func NextBits(b *Bits) [3][4]uint64 {
	out := [3][4]uint64(b[queueAt:])
	*(*[3][4]uint64)(b[queueAt:]) = [3][4]uint64(b[queueAt+3:])
	for lane := range 4 {
		s0, s1, s2, s3 := b[0][lane], b[1][lane], b[2][lane], b[3][lane]
		for i := range 3 {
			b[queueAt+3+i][lane] = bits.RotateLeft64(s0+s3, 23) + s0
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
	return out
}

// gaussians sets dst[row·stride + i] to scale[i] times a standard normal, for a
// scale whose length is a multiple of Unit. Rows may overlap, and later ones win.
//
// This is Box-Muller in float32. In a unit, the first two outputs are sixteen
// 32-bit words for the radii, and the third is sixteen 16-bit words for the
// angles, in the order that AVX2 unpacks them.
func gaussians[T Real](b *Bits, dst, scale []T, rows, stride int) {
	for row := range rows {
		for at := 0; at < len(scale); at += Unit {
			words := NextBits(b)
			var radii, angles [Unit / 2]float32
			for i := range 8 {
				word := words[i/4][i%4]
				radii[2*i], radii[2*i+1] = radius(uint32(word)), radius(uint32(word>>32))
			}
			for i, word := range words[2] {
				first := i%2*8 + i/2*4
				for j := range 4 {
					angles[(first+j)%16] = float32(int32(uint16(word>>(16*j)))-1<<15) * (1.0 / (1 << 16))
				}
			}
			out, by := (*[Unit]T)(dst[row*stride+at:]), (*[Unit]T)(scale[at:])
			for i, a := range angles {
				// With s, c = √2 sin πa, √2 cos πa, the point at angle 2πa is (1 − s², sc).
				square := a * a
				s := a * then(then(then(then(sin4, square, sin3), square, sin2), square, sin1), square, sin0)
				c := then(then(then(then(cos4, square, cos3), square, cos2), square, cos1), square, cos0)
				r, j := radii[i], i+i&8
				rs := r * s
				out[j], out[j+8] = T(r-float32(rs*s))*by[j], T(rs*c)*by[j+8]
			}
		}
	}
}

// radius is √(−2 ln u) for u = (word/2 + ½)/2³¹. The bits of a float are nearly
// its logarithm, and a polynomial in their fraction corrects the rest.
func radius(word uint32) float32 {
	t := int32(math.Float32bits(1<<31) - math.Float32bits(float32(int32(word>>1))+0.5))
	g := float32(t&(1<<23-1)) * (1.0 / (1 << 23))
	sum := then(then(then(then(then(then(log6, g, log5), g, log4), g, log3), g, log2), g, log1), g, log0)
	return float32(math.Sqrt(float64(then(sum, g, float32(float32(t)*(2*math.Ln2/(1<<23)))))))
}

// then is one step of Horner's rule. The conversion stops the compiler from
// fusing it, so that every CPU rounds alike.
func then(sum, x, term float32) float32 { return float32(sum*x) + term }

package main

import (
	"fmt"
	"math"
	"math/bits"
	"strings"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	. "github.com/mmcloughlin/avo/reg"
)

// vectorBytes is the size of a YMM register.
const vectorBytes = 32

// precision holds the instructions that differ between float32 and float64.
// Operands are in Go's order, with the destination last.
type precision struct {
	bits                           int
	wide                           bool // the routines are for AVX-512
	add, sub, mul, div, max, sqrt  func(...Op)
	broadcast, estimateInverseRoot func(...Op)
	addProduct, subProduct         func(...Op) // dst ± a·b
	productLess                    func(...Op) // a·b − dst
	horner                         func(...Op) // dst·b + a
}

var (
	single = precision{32, false, VADDPS, VSUBPS, VMULPS, VDIVPS, VMAXPS, VSQRTPS, VBROADCASTSS, VRSQRT14PS, VFMADD231PS, VFNMADD231PS, VFMSUB231PS, VFMADD213PS}
	double = precision{64, false, VADDPD, VSUBPD, VMULPD, VDIVPD, VMAXPD, VSQRTPD, VBROADCASTSD, VRSQRT14PD, VFMADD231PD, VFNMADD231PD, VFMSUB231PD, VFMADD213PD}
)

func (p precision) size() int { return p.bits / 8 }

// text opens a routine. In its signature, T stands for the float type.
func (p precision) text(name, signature string) {
	if p.wide {
		name += "Wide"
	}
	TEXT(fmt.Sprint(name, p.bits), NOSPLIT, strings.ReplaceAll(signature, "T", fmt.Sprint("float", p.bits)))
	Pragma("noescape")
}

// bytes loads a count of elements as a count of bytes.
func (p precision) bytes(count Register) Register {
	IMUL3Q(U32(p.size()), count, count)
	return count
}

// vectorsIn turns a count of elements into a count of vectors.
func (p precision) vectorsIn(count Register) Register {
	SHRQ(Imm(uint64(bits.TrailingZeros(uint(vectorBytes/p.size())))), count)
	return count
}

// times returns a new register that holds a·b.
func (p precision) times(a Op, b VecVirtual) VecVirtual {
	product := register()
	p.mul(a, b, product)
	return product
}

// constant is a vector with value in every lane.
func (p precision) constant(value float64) Mem {
	if p.bits == 32 {
		return repeat32(math.Float32bits(float32(value)))
	}
	return repeat64(math.Float64bits(value))
}

// scalar broadcasts the parameter name.
func (p precision) scalar(name string) VecVirtual {
	v := register()
	p.broadcast(parameter(name), v)
	return v
}

// sum4 returns four float64: the sums of the lanes of a, b, c and d. It
// overwrites its arguments.
func (p precision) sum4(a, b, c, d VecVirtual) VecVirtual {
	high := YMM()
	if p.bits == 32 {
		VHADDPS(b, a, a)
		VHADDPS(d, c, c)
		VHADDPS(c, a, a)
		VEXTRACTF128(Imm(1), a, high.AsX())
		VADDPS(high.AsX(), a.AsX(), a.AsX())
		VCVTPS2PD(a.AsX(), a)
		return a
	}
	for _, pair := range [][2]VecVirtual{{a, b}, {c, d}} {
		VUNPCKHPD(pair[1], pair[0], high)
		VUNPCKLPD(pair[1], pair[0], pair[0])
		VADDPD(high, pair[0], pair[0])
	}
	VPERM2F128(Imm(0x21), c, a, high)
	VBLENDPD(Imm(0b1100), c, a, a)
	VADDPD(high, a, a)
	return a
}

// sum2 is sum4 for two vectors. Its result is an XMM register.
func (p precision) sum2(a, b VecVirtual) Register {
	high := XMM()
	if p.bits == 32 {
		VHADDPS(b, a, a)
		VEXTRACTF128(Imm(1), a, high)
		VADDPS(high, a.AsX(), a.AsX())
		VHADDPS(a.AsX(), a.AsX(), a.AsX())
		VCVTPS2PD(a.AsX(), a.AsX())
		return a.AsX()
	}
	VHADDPD(b, a, a)
	VEXTRACTF128(Imm(1), a, high)
	VADDPD(high, a.AsX(), a.AsX())
	return a.AsX()
}

// addTo adds float64 lanes to memory.
func addTo(total Mem, v Register) {
	VADDPD(total, v, v)
	VMOVUPD(v, total)
}

package main

import (
	"sync"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	. "github.com/mmcloughlin/avo/reg"
)

// generators are the words a, b, c and the counter of an SFC64 generator in each lane.
type generators [4]VecVirtual

// line is a line of kernel.Bits. Narrow registers hold the half that bits points to.
func line(bits Register, n int) Mem { return at(bits, 2*n) }

func loadGenerators(bits Register) (g generators) {
	for i := range g {
		g[i] = load(line(bits, stateAt+i))
	}
	return g
}

func (g generators) store(bits Register) {
	for i, word := range g {
		VMOVUPS(word, line(bits, stateAt+i))
	}
}

// next steps the generators, and leaves their outputs in out.
func (g generators) next(out VecVirtual) chain {
	a, b, c, counter := g[0], g[1], g[2], g[3]
	return chain{
		func() { VPADDQ(b, a, out); VPADDQ(counter, out, out); VPADDQ(operand(repeat64(1)), counter, counter) },
		func() { VPSRLQ(Imm(11), b, a); xor(b, a, a) },
		func() { VPSLLQ(Imm(3), c, b); VPADDQ(c, b, b) },
		func() {
			if span == 1 {
				VPSHUFB(rotateBy24(), c, c)
			} else {
				VPROLQ(Imm(24), c, c)
			}
			VPADDQ(out, c, c)
		},
	}
}

// rotateBy24 is the byte shuffle that rotates each 64-bit word to the left.
var rotateBy24 = sync.OnceValue(func() Mem {
	shuffle := GLOBL("rotateBy24", RODATA|NOPTR)
	for i := range 4 {
		DATA(8*i, U64(0x0403020100070605+uint64(i%2)*0x0808080808080808))
	}
	return shuffle
})

// pick multiplies each word by n in two halves of 32 bits.
func pick() {
	double.text("pick", "func(bits *[11][8]uint64, offsets []int, rests []uint64, n, stride int)")
	bits, offsets, rests, end := integer("bits"), base("offsets"), base("rests"), double.bytes(length("offsets"))
	state, n, stride, index := loadGenerators(bits), double.scalar("n"), double.scalar("stride"), zeroIndex()
	choose(length("rests"), []int{0}, 1, func(keepsRests int) {
		until(index, end, func() {
			high, low, carry := YMM(), YMM(), YMM()
			interleave(state.next(high))
			VPMULUDQ(n, high, low)
			VPSRLQ(Imm(32), high, high)
			VPMULUDQ(n, high, high)
			VPSRLQ(Imm(32), low, carry)
			VPADDQ(carry, high, high)
			if keepsRests == 1 {
				VPSLLQ(Imm(32), high, carry)
				VPBLENDD(Imm(0b01010101), low, carry, carry)
				VMOVUPS(carry, indexed(rests, index, 0))
			}
			VPSRLQ(Imm(32), high, high)
			VPMULUDQ(stride, high, high)
			VMOVUPS(high, indexed(offsets, index, 0))
			advance(1, index)
		})
	})
	state.store(bits)
	finish()
}

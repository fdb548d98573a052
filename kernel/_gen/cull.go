package main

import (
	"math"
	"math/bits"
	"sync"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	. "github.com/mmcloughlin/avo/reg"
)

// cullTrials is the number of trials whose copies fill a vector of 32-bit counts.
const cullTrials = 8

// setBits lists, in eight bytes for each mask of lanes, the lanes that are set.
var setBits = sync.OnceValue(func() Mem {
	table := GLOBL("setBits", RODATA|NOPTR)
	for mask := range 1 << cullTrials {
		var lanes uint64
		for lane := cullTrials - 1; lane >= 0; lane-- {
			if mask>>lane&1 == 1 {
				lanes = lanes<<8 | uint64(lane)
			}
		}
		DATA(8*mask, U64(lanes))
	}
	return table
})

// cull works in three passes, since one would be a chain too long to overlap.
func (p precision) cull() {
	p.text("cull", "func(dead, parents, scratch []uint32, weights []T, scale float64, offset uint64) (deaths, births int)")
	p.countCopies()
	deaths, fertile := packDeadAndFertile()
	Store(deaths, ReturnIndex(0))
	Store(listParents(deaths, fertile), ReturnIndex(1))
	finish()
}

// countCopies fills scratch with each trial's copies, from a prefix sum of the weights.
func (p precision) countCopies() {
	counts, weights := base("scratch"), base("weights")
	scale, position, zero := double.scalar("scale"), double.scalar("offset"), zeros(1)[0]
	// span returns the positions before and after each of four trials.
	span := func(half int) (before, after VecVirtual) {
		before, after = YMM(), YMM()
		if from := (Mem{Base: weights, Disp: 4 * half * p.size()}); p.bits == 32 {
			VCVTPS2PD(from, before)
			VMULPD(scale, before, before)
		} else {
			VMULPD(from, scale, before)
		}
		const truncate = 3 | 8
		VROUNDPD(Imm(truncate), before, before)
		VADDPD(double.constant(0x1p52), before, before) // which leaves the integer in the low bits
		VPSUBQ(repeat64(math.Float64bits(0x1p52)), before, before)
		carry := YMM()
		VPSLLDQ(Imm(8), before, after)
		VPADDQ(before, after, after)
		VPSHUFD(Imm(0b11101110), after, carry)
		VPADDQ(position, after, after)
		VPADDQ(carry, position, position)
		VPERM2I128(Imm(1), carry, carry, carry)
		VPADDQ(carry, position, position)
		VPBLENDD(Imm(0b1111), zero, carry, carry)
		VPADDQ(carry, after, after)
		VPSUBQ(before, after, before)
		return before, after
	}
	inTurns(length("weights"), []int{cullTrials}, func(int) {
		before, copies := span(0)
		laterBefore, later := span(1)
		const wholeParts, inOrder = 0b11011101, 0b11011000
		VSHUFPS(Imm(wholeParts), laterBefore, before, before)
		VSHUFPS(Imm(wholeParts), later, copies, copies)
		VPSUBD(before, copies, copies)
		VPERMQ(Imm(inOrder), copies, copies)
		VMOVUPS(copies, at(counts, 0))
		advance(1, counts)
		ADDQ(U32(cullTrials*p.size()), weights)
	})
}

// packDeadAndFertile lists the dead, and in scratch the trials with two copies or
// more. The upper 16 bits of such an entry count the copies past the second.
func packDeadAndFertile() (deaths, fertile Register) {
	dead, scratch, table := base("dead"), base("scratch"), GP64()
	LEAQ(setBits(), table)
	deaths, fertile = zeroIndex(), zeroIndex()
	counts, first, lanes := copyOf(scratch), zeros(1)[0], YMM()
	VPMOVZXBD(Mem{Base: table, Disp: 8 * (1<<cullTrials - 1)}, lanes)
	// keep appends an entry to a list for each lane that chosen marks.
	keep := func(list, count Register, chosen VecVirtual, toEntries func()) {
		mask := GP64()
		VMOVMSKPS(chosen, mask.As32())
		VPMOVZXBD(Mem{Base: table, Index: mask, Scale: 8}, chosen)
		toEntries()
		VPADDD(first, chosen, chosen)
		VMOVUPS(chosen, Mem{Base: list, Index: count, Scale: 4})
		POPCNTQ(mask, mask)
		ADDQ(mask, count)
	}
	inTurns(length("weights"), []int{cullTrials}, func(int) {
		copies, chosen := load(at(counts, 0)), YMM()
		VPCMPEQD(repeat32(0), copies, chosen)
		keep(dead, deaths, chosen, func() {})
		VPCMPGTD(repeat32(1), copies, chosen)
		VPSUBD(repeat32(2), copies, copies)
		VPSLLD(Imm(16), copies, copies)
		VPOR(lanes, copies, copies)
		keep(scratch, fertile, chosen, func() { VPERMD(copies, chosen, chosen) })
		VPADDD(repeat32(cullTrials), first, first)
		advance(1, counts)
	})
	return deaths, fertile
}

// listParents writes whole vectors of each fertile trial, and keeps as many as it has further copies.
func listParents(deaths, fertile Register) (births Register) {
	parents, scratch, index, full := base("parents"), base("scratch"), zeroIndex(), newLabel("full")
	births = zeroIndex()
	while(index, fertile, func() {
		entry, trial, next, further := Mem{Base: scratch, Index: index, Scale: 4}, YMM(), copyOf(births), GP64()
		VPBROADCASTD(entry, trial)
		VPAND(repeat32(1<<16-1), trial, trial)
		MOVWQZX(entry.Offset(2), further)
		LEAQ(Mem{Base: births, Index: further, Scale: 1, Disp: 1}, births)
		until(next, births, func() {
			CMPQ(next, deaths)
			JGE(LabelRef(full))
			VMOVUPS(trial, Mem{Base: parents, Index: next, Scale: 4})
			ADDQ(U32(cullTrials), next)
		})
		INCQ(index)
	})
	Label(full)
	CMPQ(births, deaths)
	CMOVQGT(deaths, births)
	return births
}

func (p precision) replace() {
	p.text("replace", "func(v []T, dead, parents []uint32, dim int)")
	v, dead, parents, end, dimBytes := base("v"), base("dead"), base("parents"), length("dead"), vectors("dim")
	lanes := vectorBytes / p.size()
	byDim(tinyDims, func(dim int) {
		index := zeroIndex()
		place := func(list Register) Register {
			lane, pack := GP64(), GP64()
			MOVL(Mem{Base: list, Index: index, Scale: 4}, lane.As32())
			MOVQ(lane, pack)
			ANDQ(U32(lanes-1), lane)
			SHRQ(Imm(uint64(bits.TrailingZeros(uint(lanes)))), pack)
			IMULQ(dimBytes, pack)
			LEAQ(Mem{Base: pack, Index: lane, Scale: uint8(p.size())}, pack)
			return pack
		}
		while(index, end, func() {
			to, from := place(dead), place(parents)
			overDim(from, dim, dimBytes, 1, func(k int) {
				value, move := Register(GP64()), MOVQ
				if p.bits == 32 {
					value, move = GP32(), MOVL
				}
				move(indexed(v, from, k), value)
				move(value, indexed(v, to, k))
				if dim == anyDim {
					advance(1, to)
				}
			})
			INCQ(index)
		})
	})
	RET()
}

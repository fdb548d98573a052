package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	. "github.com/mmcloughlin/avo/reg"
)

// The AVX-512 routines keep the layouts of the others, and hold two vectors in a register.

// span is the number of vectors in a register of the code being emitted.
var span = 1

// inWide emits body with two vectors in a register.
func inWide(body func()) {
	span = 2
	body()
	span = 1
}

// register returns a new register of the current span.
func register() VecVirtual {
	if span == 2 {
		return ZMM()
	}
	return YMM()
}

// widest emits body with the routine's widest registers.
func (p precision) widest(body func()) {
	if p.wide {
		inWide(body)
	} else {
		body()
	}
}

// loadConstant fills a register with a constant whose words are all alike.
func loadConstant(constant Mem) VecVirtual {
	if span == 1 {
		return load(constant)
	}
	v := ZMM()
	VBROADCASTSD(constant, v)
	return v
}

// operand is such a constant as the first operand of an instruction.
func operand(constant Mem) Op {
	if span == 1 {
		return constant
	}
	return loadConstant(constant)
}

// logical emits a bitwise instruction, which AVX-512 spells in its own way.
func logical(avx2 func(a, b, to Op), avx512 func(...Op)) func(a, b, to Op) {
	return func(a, b, to Op) {
		if span == 1 {
			avx2(a, b, to)
		} else {
			avx512(a, b, to)
		}
	}
}

var and, or, xor = logical(VPAND, VPANDD), logical(VPOR, VPORD), logical(VPXOR, VPXORD)

// narrow replaces wide registers with their lower vectors.
func narrow(vs []VecVirtual) {
	for i, v := range vs {
		vs[i] = v.AsY().(VecVirtual)
	}
}

// split returns the vectors of a register.
func split(v VecVirtual) []VecVirtual {
	if v.Size() == vectorBytes {
		return []VecVirtual{v}
	}
	high := YMM()
	VEXTRACTF64X4(Imm(1), v, high)
	return []VecVirtual{v.AsY().(VecVirtual), high}
}

// fold replaces wide registers with the sums of their two vectors.
func (p precision) fold(vs []VecVirtual) {
	for _, v := range vs {
		halves := split(v)
		p.add(halves[1], halves[0], halves[0])
	}
	narrow(vs)
}

// widen replaces registers that were narrowed with wide ones that hold their vector twice.
func widen(vs []VecVirtual) {
	for i, v := range vs {
		vs[i] = v.AsZ().(VecVirtual)
		VINSERTF64X4(Imm(1), v, vs[i], vs[i])
	}
}

// regroup returns registers of which the k-th holds the vectors from(k, 0) and from(k, 1) of the given ones.
func regroup(registers []VecVirtual, from func(k, half int) int) []VecVirtual {
	if span == 1 || len(registers) == 1 {
		return registers
	}
	regrouped := make([]VecVirtual, len(registers))
	for k := range regrouped {
		low, high := from(k, 0), from(k, 1)
		regrouped[k] = ZMM()
		VSHUFF64X2(Imm(uint64(0x44+low%2*0x0a+high%2*0xa0)), registers[high/2], registers[low/2], regrouped[k])
	}
	return regrouped
}

// byCoordinate turns two packs, one after the other, into a register for each coordinate of both.
func byCoordinate(packs []VecVirtual) []VecVirtual {
	return regroup(packs, func(coordinate, pack int) int { return pack*len(packs) + coordinate })
}

// byPack undoes byCoordinate.
func byPack(coordinates []VecVirtual) []VecVirtual {
	dim := len(coordinates)
	return regroup(coordinates, func(k, half int) int { return (2*k+half)%dim*2 + (2*k+half)/dim })
}

func loadAll(first Mem, n int) []VecVirtual {
	registers := make([]VecVirtual, n)
	for i := range registers {
		registers[i] = load(first.Offset(i * span * vectorBytes))
	}
	return registers
}

func storeAll(registers []VecVirtual, first Mem) {
	for i, v := range registers {
		VMOVUPS(v, first.Offset(i*span*vectorBytes))
	}
}

// inPairs emits step for each of so many vectors, which is at least 1. A wide routine takes
// them in pairs, emits turn, and takes one that is left over in narrow registers.
func (p precision) inPairs(count Register, step, turn func()) {
	if !p.wide {
		repeat(count, step)
		return
	}
	done := newLabel("even")
	inWide(func() { inTurns(count, []int{2}, func(int) { step() }) })
	turn()
	TESTQ(count, count)
	JEQ(LabelRef(done))
	step()
	Label(done)
}

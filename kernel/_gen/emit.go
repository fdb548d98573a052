package main

import (
	"cmp"
	"fmt"
	"slices"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	. "github.com/mmcloughlin/avo/reg"
)

var (
	labels    int
	constants = map[uint64]Mem{}
)

func newLabel(purpose string) string {
	labels++
	return fmt.Sprint(purpose, labels)
}

func repeat32(word uint32) Mem { return repeat64(uint64(word)<<32 | uint64(word)) }

func repeat64(word uint64) Mem {
	if _, ok := constants[word]; !ok {
		constants[word] = GLOBL(fmt.Sprintf("x%016x", word), RODATA|NOPTR)
		for offset := 0; offset < vectorBytes; offset += 8 {
			DATA(offset, U64(word))
		}
	}
	return constants[word]
}

// parameter is where the argument name lies in the frame.
func parameter(name string) Mem {
	basic, err := Param(name).Resolve()
	if err != nil {
		panic(err)
	}
	return basic.Addr
}

func integer(name string) Register { return Load(Param(name), GP64()) }
func base(name string) Register    { return Load(Param(name).Base(), GP64()) }
func length(name string) Register  { return Load(Param(name).Len(), GP64()) }

// vectors loads a parameter that counts vectors as a count of bytes.
func vectors(name string) Register {
	count := integer(name)
	SHLQ(Imm(5), count)
	return count
}

func copyOf(r Op) Register {
	c := GP64()
	MOVQ(r, c)
	return c
}

func zeroIndex() Register {
	index := GP64()
	XORQ(index, index)
	return index
}

// spill moves a value that is seldom read out of its register.
func spill(r Register) Mem {
	slot := AllocLocal(8)
	MOVQ(r, slot)
	return slot
}

func at(pointer Register, vector int) Mem { return Mem{Base: pointer, Disp: vector * vectorBytes} }

func indexed(pointer, index Register, vector int) Mem {
	return Mem{Base: pointer, Index: index, Scale: 1, Disp: vector * vectorBytes}
}

func advance(vectors int, pointers ...Register) {
	for _, pointer := range pointers {
		ADDQ(U32(vectors*vectorBytes), pointer)
	}
}

func load(from Op) VecVirtual {
	v := register()
	VMOVUPS(from, v)
	return v
}

func zeros(n int) []VecVirtual {
	vs := make([]VecVirtual, n)
	for i := range vs {
		vs[i] = register()
		VXORPS(vs[i], vs[i], vs[i])
	}
	return vs
}

// repeat emits body for as long as a count lasts. The count is at least 1.
func repeat(count Op, body func()) {
	top := newLabel("repeat")
	Label(top)
	body()
	DECQ(count)
	JNZ(LabelRef(top))
}

// until emits body at least once, and then while index is below end.
func until(index Register, end Op, body func()) {
	top := newLabel("until")
	Label(top)
	body()
	CMPQ(index, end)
	JLT(LabelRef(top))
}

// while emits body while index is below end.
func while(index Register, end Op, body func()) {
	done := newLabel("done")
	CMPQ(index, end)
	JGE(LabelRef(done))
	until(index, end, body)
	Label(done)
}

// inTurns uses up a count: it emits body(n) for each size n, in a loop that runs
// while that much is left.
func inTurns(left Op, sizes []int, body func(n int)) {
	for _, n := range sizes {
		top, done := newLabel("turn"), newLabel("done")
		SUBQ(U32(n), left)
		JLT(LabelRef(done))
		Label(top)
		body(n)
		SUBQ(U32(n), left)
		JGE(LabelRef(top))
		Label(done)
		ADDQ(U32(n), left)
	}
}

// choose emits body(n) for each n in cases, taken when value equals n, and
// body(otherwise) for every other value.
func choose(value Op, cases []int, otherwise int, body func(n int)) {
	done := newLabel("chosen")
	for _, n := range cases {
		next := newLabel("other")
		CMPQ(value, U32(n))
		JNE(LabelRef(next))
		body(n)
		JMP(LabelRef(done))
		Label(next)
	}
	body(otherwise)
	Label(done)
}

// anyDim stands for a dimension that is known only at run time.
const anyDim = 0

// tinyDims are the dimensions at which a loop would cost more than its work.
var tinyDims = []int{1, 2, 3, 4}

// byDim specialises body for each of dims, and emits it for anyDim too.
func byDim(dims []int, body func(dim int)) { choose(parameter("dim"), dims, anyDim, body) }

// overDim moves index over one pack: dim vectors, or dimBytes for anyDim. It
// emits body(k) for the vector k places past index, with k below unroll in a
// loop.
func overDim(index Register, dim int, dimBytes Op, unroll int, body func(k int)) {
	run := func(n int) {
		for k := range n {
			body(k)
		}
		advance(n, index)
	}
	if dim != anyDim {
		run(dim)
		return
	}
	end := GP64()
	LEAQ(at(index, 1-unroll), end)
	ADDQ(dimBytes, end)
	while(index, end, func() { run(unroll) })
	if unroll > 1 {
		advance(unroll-1, end)
		while(index, end, func() { run(1) })
	}
}

// flushingSubnormals emits body with subnormals read and written as zero.
// Independent trials drift hundreds of orders of magnitude apart, and
// arithmetic on the smallest would otherwise take a slow path.
func flushingSubnormals(body func()) {
	const flushToZero, denormalsAreZero = 1 << 15, 1 << 6
	saved := AllocLocal(8)
	mode := GP32()
	VSTMXCSR(saved)
	MOVL(saved, mode)
	ORL(U32(flushToZero|denormalsAreZero), mode)
	MOVL(mode, saved.Offset(4))
	VLDMXCSR(saved.Offset(4))
	body()
	VLDMXCSR(saved)
}

func finish() {
	VZEROUPPER()
	RET()
}

// chain is a run of instructions that mostly wait on one another.
type chain []func()

func (c *chain) then(emit func()) { *c = append(*c, emit) }

// interleave emits the chains side by side, each spread over the whole length,
// so that the processor always finds an instruction that is ready.
func interleave(chains ...chain) {
	type slot struct {
		time float64
		emit func()
	}
	var slots []slot
	for _, c := range chains {
		for i, emit := range c {
			slots = append(slots, slot{float64(i) / float64(len(c)), emit})
		}
	}
	slices.SortStableFunc(slots, func(a, b slot) int { return cmp.Compare(a.time, b.time) })
	for _, s := range slots {
		s.emit()
	}
}

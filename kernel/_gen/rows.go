package main

import (
	"math"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	. "github.com/mmcloughlin/avo/reg"
)

// rowKernels emits the kernels of the finite-sum methods, which are float64 only.
func (p precision) rowKernels() {
	p.rowDots()
	p.push()
	p.move()
	p.exchange()
	p.logistic()
}

const rowListSignature = "func(values, state []T, at []int, rows []T, rowAt []int, n int"

// rowList walks the items of a list.
type rowList struct {
	item, bytes Register
	// x and a point to the item's vector and row, and value to its number.
	x, a  Register
	value Mem
}

// pointer points into the parameter from, at the item's entry of the parameter offsets.
func (l rowList) pointer(from, offsets string) Register {
	pointer := copyOf(Mem{Base: base(offsets), Index: l.item, Scale: 8})
	LEAQ(Mem{Base: base(from), Index: pointer, Scale: 8}, pointer)
	return pointer
}

// second points to the vector u that follows x.
func (l rowList) second() Register {
	u := GP64()
	LEAQ(indexed(l.x, l.bytes, 0), u)
	return u
}

// overVectors emits body for the vector k places past index, along a row.
func (l rowList) overVectors(body func(index Register, k int)) {
	index := zeroIndex()
	overDim(index, anyDim, l.bytes, 4, func(k int) { body(index, k) })
}

func (p precision) overRowList(body func(l rowList)) {
	l := rowList{item: zeroIndex(), bytes: p.bytes(integer("n"))}
	l.value = Mem{Base: base("values"), Index: l.item, Scale: 8}
	until(l.item, spill(length("rowAt")), func() {
		l.x, l.a = l.pointer("state", "at"), l.pointer("rows", "rowAt")
		body(l)
		INCQ(l.item)
	})
	finish()
}

// storeTotal stores the sum of all the lanes of four vectors.
func (p precision) storeTotal(sums []VecVirtual, to Mem) {
	p.add(sums[1], sums[0], sums[0])
	p.add(sums[3], sums[2], sums[2])
	p.add(sums[2], sums[0], sums[0])
	low, high := sums[0].AsX(), XMM()
	VEXTRACTF128(Imm(1), sums[0], high)
	VADDPD(high, low, low)
	VUNPCKHPD(low, low, high)
	VADDSD(high, low, low)
	VMOVSD(low, to)
}

func (p precision) gain(l rowList) VecVirtual {
	gain := YMM()
	p.broadcast(l.value, gain)
	return gain
}

func (p precision) rowDots() {
	p.text("rowDots", rowListSignature+")")
	p.overRowList(func(l rowList) {
		sums := zeros(4)
		l.overVectors(func(i Register, k int) { p.addProduct(indexed(l.a, i, k), load(indexed(l.x, i, k)), sums[k]) })
		p.storeTotal(sums, l.value)
	})
}

func (p precision) push() {
	p.text("push", rowListSignature+", keep, kick T)")
	keep, kick := p.scalar("keep"), p.scalar("kick")
	p.overRowList(func(l rowList) {
		gain := p.times(kick, p.gain(l))
		l.overVectors(func(i Register, k int) {
			x := p.times(indexed(l.a, i, k), gain)
			p.addProduct(indexed(l.x, i, k), keep, x)
			VMOVUPD(x, indexed(l.x, i, k))
		})
	})
}

func (p precision) move() {
	p.text("move", rowListSignature+", keep, kick, pull, share T)")
	keep, kick, pull, share := p.scalar("keep"), p.scalar("kick"), p.scalar("pull"), p.scalar("share")
	p.overRowList(func(l rowList) {
		gain, second := p.gain(l), l.second()
		toX, toU := p.times(kick, gain), p.times(share, gain)
		l.overVectors(func(i Register, k int) {
			a, u := load(indexed(l.a, i, k)), load(indexed(second, i, k))
			x := p.times(indexed(l.x, i, k), keep)
			p.addProduct(u, pull, x)
			p.addProduct(a, toX, x)
			p.addProduct(a, toU, u)
			VMOVUPD(x, indexed(l.x, i, k))
			VMOVUPD(u, indexed(second, i, k))
		})
	})
}

func (p precision) exchange() {
	p.text("exchange", rowListSignature+", take, keep, kick, pull, share T, table int, nextAt []int, held []T)")
	take, keep, kick, pull, share := p.scalar("take"), p.scalar("keep"), p.scalar("kick"), p.scalar("pull"), p.scalar("share")
	p.overRowList(func(l rowList) {
		slotOf := func(rowAt string) Register {
			slot := copyOf(Mem{Base: base(rowAt), Index: l.item, Scale: 8})
			ADDQ(parameter("table"), slot)
			LEAQ(Mem{Base: l.x, Index: slot, Scale: 8}, slot)
			return slot
		}
		gain, second, sums := p.times(take, p.gain(l)), l.second(), zeros(2)
		slot, nextSlot, nextRow := slotOf("rowAt"), slotOf("nextAt"), l.pointer("rows", "nextAt")
		l.overVectors(func(i Register, k int) {
			if k%2 == 0 {
				PREFETCHT0(indexed(nextSlot, i, k))
			}
			x, u, old := load(indexed(l.x, i, k)), load(indexed(second, i, k)), load(indexed(slot, i, k))
			fresh, change := p.times(indexed(l.a, i, k), gain), YMM()
			p.addProduct(x, keep, fresh)
			p.sub(old, fresh, change)
			p.add(fresh, old, old)
			p.addProduct(u, pull, x)
			p.addProduct(change, kick, x)
			p.addProduct(change, share, u)
			VMOVUPD(fresh, indexed(slot, i, k))
			VMOVUPD(x, indexed(l.x, i, k))
			VMOVUPD(u, indexed(second, i, k))
			p.addProduct(old, change, sums[0])
			p.addProduct(indexed(nextRow, i, k), x, sums[1])
		})
		both, held := p.sum2(sums[0], sums[1]), Mem{Base: base("held"), Index: l.item, Scale: 8}
		VMOVHPD(both, l.value)
		VADDSD(held, both, both)
		VMOVSD(both, held)
	})
}

// logistic writes −|r| as k·ln 2 + f, and sums Taylor's series of e^f − 1.
func (p precision) logistic() {
	const (
		reach, degree = 700, 13
		rounder       = 3<<51 + 1023 // adding it leaves k + 1023 in the low bits
		ln2High       = 0x1.62e42feep-1
	)
	p.text("logistic", "func(shifts, p, q []T)")
	shifts, ps, qs, end, i := base("shifts"), base("p"), base("q"), p.bytes(length("shifts")), zeroIndex()
	signBit := load(repeat64(1 << 63))
	until(i, end, func() {
		r, f, k := load(indexed(shifts, i, 0)), YMM(), YMM()
		VORPD(signBit, r, f)
		p.max(p.constant(-reach), f, f)
		power := load(p.constant(rounder))
		p.addProduct(p.constant(math.Log2E), f, power)
		p.sub(p.constant(rounder), power, k)
		VPSLLQ(Imm(52), power, power)
		p.subProduct(p.constant(ln2High), k, f)
		p.subProduct(p.constant(math.Ln2-ln2High), k, f)

		// The odd and even powers are two chains, which halves the wait.
		term := func(power int) Mem { return p.constant(1 / math.Round(math.Gamma(float64(power+1)))) }
		square, odd, even := p.times(f, f), load(term(degree)), load(term(degree-1))
		for j := degree - 2; j >= 3; j -= 2 {
			p.horner(term(j), square, odd)
			p.horner(term(j-1), square, even)
		}
		p.addProduct(odd, f, even)
		p.addProduct(even, square, f)

		fall, left := YMM(), f
		p.sub(p.constant(1), power, fall)
		p.addProduct(f, power, fall)
		p.horner(power, power, left)

		up, down, near, far := load(indexed(ps, i, 0)), load(indexed(qs, i, 0)), YMM(), YMM()
		VBLENDVPD(r, down, up, near)
		VBLENDVPD(r, up, down, far)
		p.addProduct(far, left, near)
		p.mul(down, up, up)
		p.div(near, up, up)
		p.mul(up, fall, fall)
		VANDNPD(fall, signBit, fall)
		VANDPD(signBit, r, r)
		VORPD(r, fall, fall)
		VMOVUPD(fall, indexed(shifts, i, 0))
		advance(1, i)
	})
	finish()
}

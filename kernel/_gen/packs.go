package main

import (
	"math"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	. "github.com/mmcloughlin/avo/reg"
)

// squares emits Squares or, when weighted, Forms.
func (p precision) squares(weighted bool) {
	if weighted {
		p.text("forms", "func(out, v, weights []T, dim int)")
	} else {
		p.text("squares", "func(out, v []T, dim int)")
	}
	out, v := base("out"), base("v")
	packs := p.vectorsIn(length("out"))
	var weights Register
	if weighted {
		weights = base("weights")
	}
	// term returns the two factors of one term.
	term := func(value Mem, weight func() Mem) (VecVirtual, VecVirtual) {
		plain := load(value)
		if !weighted {
			return plain, plain
		}
		return plain, p.times(weight(), plain)
	}
	flushingSubnormals(func() {
		byDim(p.smallDims(), func(dim int) {
			if dim != anyDim {
				inTurns(packs, []int{4, 1}, func(n int) {
					for pack := range n {
						sum := YMM()
						for i := range dim {
							left, right := term(at(v, pack*dim+i), func() Mem { return at(weights, i) })
							[]func(...Op){p.mul, p.addProduct}[min(i, 1)](left, right, sum)
						}
						VMOVUPS(sum, at(out, pack))
					}
					advance(n*dim, v)
					advance(n, out)
				})
				return
			}
			repeat(packs, func() {
				var sums []VecVirtual
				count, index := integer("dim"), zeroIndex()
				add := func(vectors int) {
					for k := 0; k < vectors; k += span {
						left, right := term(indexed(v, index, k), func() Mem { return indexed(weights, index, k) })
						p.addProduct(left, right, sums[k/span])
					}
					advance(vectors, index)
				}
				p.widest(func() {
					sums = zeros(4)
					inTurns(count, []int{4 * span}, add)
					sums = []VecVirtual{p.total(sums)}
				})
				if p.wide {
					p.fold(sums)
				}
				inTurns(count, []int{1}, add)
				VMOVUPS(sums[0], at(out, 0))
				ADDQ(index, v)
				advance(1, out)
			})
		})
	})
	finish()
}

// total adds vectors as a tree, overwriting them.
func (p precision) total(vs []VecVirtual) VecVirtual {
	if len(vs) == 1 {
		return vs[0]
	}
	left, right := p.total(vs[:len(vs)/2]), p.total(vs[len(vs)/2:])
	p.add(right, left, left)
	return left
}

func (p precision) normalize() {
	p.text("normalize", "func(v, forms []T, dim int)")
	v, forms, dimBytes, index := base("v"), base("forms"), vectors("dim"), zeroIndex()
	flushingSubnormals(func() {
		byDim(tinyDims, func(dim int) {
			p.inPairs(p.vectorsIn(length("forms")), func() {
				form := loadConstant(p.constant(map[int]float64{32: 0x1p-126, 64: 0x1p-1022}[p.bits]))
				p.max(at(forms, 0), form, form)
				for _, factor := range split(p.inverseRoot(form)) {
					overDim(index, dim, dimBytes, 2, func(k int) {
						value := YMM()
						p.mul(indexed(v, index, k), factor, value)
						VMOVUPS(value, indexed(v, index, k))
					})
				}
				advance(span, forms)
			}, func() {})
		})
	})
	finish()
}

// inverseRoot returns 1/√x. AVX-512 estimates it to 14 bits, which each Newton step doubles.
func (p precision) inverseRoot(x VecVirtual) VecVirtual {
	if !p.wide {
		p.sqrt(x, x)
		p.div(x, load(p.constant(1)), x)
		return x
	}
	root, half := register(), loadConstant(p.constant(0.5))
	p.estimateInverseRoot(x, root)
	for range p.bits / 32 {
		shortfall := loadConstant(p.constant(1))
		p.subProduct(p.times(x, root), root, shortfall)
		p.addProduct(p.times(half, root), shortfall, root)
	}
	return root
}

func (p precision) weigh() {
	p.text("weigh", "func(out, values, weights []T) float64")
	out, values, weights, end := base("out"), base("values"), base("weights"), p.bytes(length("out"))
	sums, index := zeros(4), zeroIndex()
	overDim(index, anyDim, end, len(sums), func(k int) {
		product := load(indexed(values, index, k))
		p.mul(indexed(weights, index, k), product, product)
		VMOVUPS(product, indexed(out, index, k))
		p.add(product, sums[k], sums[k])
	})
	total := p.total(sums)
	Store(p.sum2(total, total), ReturnIndex(0))
	finish()
}

// tilt computes 2^y as 2^round(y) times a Taylor series in the rest.
func (p precision) tilt() {
	p.text("tilt", "func(next, previous, lengths []T, offset, slope T)")
	mantissaBits, degree, shift, addInteger := 52, 11, VPSLLQ, VPADDQ
	if p.bits == 32 {
		mantissaBits, degree, shift, addInteger = 23, 7, VPSLLD, VPADDD
	}
	next, previous, lengths := base("next"), base("previous"), base("lengths")
	var held []VecVirtual // the offset, the slope, and a number whose addition leaves round(y) in the low bits
	p.widest(func() {
		held = []VecVirtual{p.scalar("offset"), p.scalar("slope"), loadConstant(p.constant(math.Ldexp(1.5, mantissaBits)))}
	})
	term := func(power int) Mem {
		value := 1.0
		for i := range power {
			value = float64(value*math.Ln2) / float64(i+1)
		}
		return p.constant(value)
	}
	index := zeroIndex()
	flushingSubnormals(func() {
		p.inPairs(p.vectorsIn(length("lengths")), func() {
			y, slope, rounder, rounded, whole := load(held[0]), held[1], held[2], register(), register()
			p.subProduct(indexed(lengths, index, 0), slope, y)
			p.max(operand(p.constant(-120)), y, y)
			p.add(rounder, y, rounded)
			p.sub(rounder, rounded, whole)
			p.sub(whole, y, y)
			// The even and odd terms form two short chains.
			square, even, odd := p.times(y, y), loadConstant(term(degree-1)), loadConstant(term(degree))
			for power := degree - 3; power >= 0; power -= 2 {
				p.horner(operand(term(power)), square, even)
				p.horner(operand(term(power+1)), square, odd)
			}
			p.addProduct(y, odd, even)
			shift(Imm(uint64(mantissaBits)), rounded, rounded)
			addInteger(rounded, even, even)
			for _, power := range split(even) { // one at a time, as each may be the next one's previous
				p.mul(indexed(previous, index, 0), power, power)
				VMOVUPS(power, indexed(next, index, 0))
				advance(1, index)
			}
		}, func() { narrow(held) })
	})
	finish()
}

// gather transposes half a vector of a pack's rows at a time. Each register
// takes its lower half from one row and its upper half from another.
func (p precision) gather() {
	p.text("gather", "func(x, rows []T, offsets []int, dim, width int)")
	lanes, halfBytes := vectorBytes/p.size(), vectorBytes/2
	x, offsets, left, end := base("x"), base("offsets"), spill(length("offsets")), spill(p.bytes(integer("dim")))
	packBytes := spill(vectors("width"))
	inTurns(left, []int{lanes}, func(int) {
		rows, index, out := p.pointers("rows", offsets, lanes), zeroIndex(), copyOf(x)
		pair := func(row int) VecVirtual {
			v := YMM()
			VMOVUPS(indexed(rows[row], index, 0), v.AsX())
			VINSERTF128(Imm(1), indexed(rows[row+lanes/2], index, 0), v, v)
			return v
		}
		storeUnpacked := func(a, b VecVirtual, coordinate int) {
			for i, unpack := range []func(...Op){VUNPCKLPD, VUNPCKHPD} {
				v := YMM()
				unpack(b, a, v)
				VMOVUPS(v, at(out, coordinate+i))
			}
		}
		until(index, end, func() {
			if p.bits == 64 {
				storeUnpacked(pair(0), pair(1), 0)
			} else {
				a, b, c, d := pair(0), pair(1), pair(2), pair(3)
				for i, unpack := range []func(...Op){VUNPCKLPS, VUNPCKHPS} {
					ab, cd := YMM(), YMM()
					unpack(b, a, ab)
					unpack(d, c, cd)
					storeUnpacked(ab, cd, 2*i)
				}
			}
			ADDQ(U32(halfBytes), index)
			advance(lanes/2, out)
		})
		ADDQ(packBytes, x)
		ADDQ(U32(8*lanes), offsets)
	})
	finish()
}

package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	. "github.com/mmcloughlin/avo/reg"
)

// steps emits the across kernel for a batch of one. A store costs as much as
// four FMAs, so both of its forms take several steps between two stores of η.
func (p precision) steps(weighted bool) {
	name := "steps"
	if weighted {
		name = "weightedSteps"
	}
	a := p.openAcross(name, weighted)
	xStride := vectors("dim")
	IMULQ(parameter("packs"), xStride)
	flushingSubnormals(func() {
		choose(parameter("rows"), []int{1}, tileRows, func(steps int) {
			if steps == 1 {
				a.overRates(true, func() { a.blockedSteps(1, xStride) })
				return
			}
			byDim(p.smallDims(), func(dim int) {
				if dim == anyDim {
					a.overRates(true, func() { a.blockedSteps(steps, xStride) })
					return
				}
				a.smallSteps(dim, xStride)
			})
		})
	})
	finish()
}

// blockedSteps takes every residual against the same η, corrects each for the
// steps before it through the inputs' products, and applies all steps at once.
func (a *acrossEmitter) blockedSteps(steps int, xStride Register) {
	a.overPacks(func() {
		t := a.newProducts(a.rates, steps, a.inPack(copyOf(a.eta), copyOf(a.x), xStride))
		sums := copyOf(a.sums)
		for step := range steps {
			for rate, cells := range t.cells {
				a.count(sumsInMemory(sums, rate, step), cells[step], a.inMemory(rate, step))
			}
			for later := step + 1; later < steps; later++ {
				product := load(far(a.ofPack(base("products")), a.packBytes, gramIndex(later, step)))
				for _, cells := range t.cells {
					a.subProduct(product, cells[step], cells[later])
				}
			}
		}
		t.widened().accumulate(a.inPack(a.eta, a.x, xStride), a.subProduct)
	})
}

// gramIndex is where Products puts x_j·x_k, for k ≤ j.
func gramIndex(j, k int) int {
	if j == k {
		return j
	}
	return tileRows + j*(j-1)/2 + k
}

func (p precision) products() {
	p.text("products", "func(out, x []T, dim, packs int)")
	out, x, packBytes, xStride := base("out"), base("x"), vectors("packs"), vectors("dim")
	IMULQ(parameter("packs"), xStride)
	repeat(integer("packs"), func() {
		sums := p.newGram(func(step func(eta, x func(int) Mem), turn func()) {
			p.inPairs(integer("dim"), func() {
				step(nil, rowsAt(x, xStride))
				advance(span, x)
			}, turn)
		})
		entry := copyOf(out)
		for _, sum := range sums {
			VMOVUPS(sum, at(entry, 0))
			ADDQ(packBytes, entry)
		}
		advance(1, out)
	})
	finish()
}

const gramEntries = tileRows * (tileRows + 1) / 2

// newGram returns the products of the rows, summed over a walk.
func (p precision) newGram(over walk) (sums []VecVirtual) {
	p.widest(func() { sums = zeros(gramEntries) })
	over(func(_, x func(int) Mem) {
		var inputs []VecVirtual
		for j := range tileRows {
			inputs = append(inputs, load(x(j)))
			for k, earlier := range inputs {
				p.addProduct(earlier, inputs[j], sums[gramIndex(j, k)])
			}
		}
	}, func() { p.fold(sums) })
	return sums
}

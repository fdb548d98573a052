package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	. "github.com/mmcloughlin/avo/reg"
)

// batchStep emits the across kernel for batches and label noise. It gathers a
// pack's gradient, up to four rows at a time, and then applies it if asked to.
func (p precision) batchStep(applies bool) {
	name := "batchRows"
	if applies {
		name = "batchStep"
	}
	a := p.openAcross(name, true)
	xStride := vectors("width")
	flushingSubnormals(func() {
		a.overRates(true, func() {
			a.overPacks(func() {
				inTurns(spill(integer("rows")), []int{tileRows, 2, 1}, func(rows int) { a.addRows(rows, xStride) })
				if applies {
					a.applyGradient()
				}
				ADDQ(xStride, a.eta)
			})
		})
	})
	finish()
}

// addRows adds Σ r·x over the next rows to the gradient.
func (a *acrossEmitter) addRows(rows int, xStride Register) {
	t := a.newTile(a.rates, rows)
	multiply := func(eta, x Register) { t.multiply(rowsAt(eta, a.etaStride), rowsAt(x, xStride)) }
	eta, x := a.overCoordinates(multiply)
	gradient := base("gradient")
	for rate, residuals := range t.cells {
		accumulator{at(gradient, rate)}.update(func(sum VecVirtual) {
			for _, r := range residuals {
				a.addProduct(r, r, sum)
			}
		})
	}
	clean := newLabel("clean")
	CMPQ(integer("width"), parameter("dim"))
	JEQ(LabelRef(clean))
	multiply(eta, x) // the noise enters the residual but not the loss
	Label(clean)
	a.overCoordinates(func(_, x Register) {
		advance(tileRates, gradient)
		t.accumulate(func(rate int) Mem { return at(gradient, rate) }, rowsAt(x, xStride), a.addProduct)
	})
	LEAQ(far(a.x, xStride, rows), a.x)
}

func (a *acrossEmitter) applyGradient() {
	changes, alphas, gradient := zeros(a.rates), make([]VecVirtual, a.rates), base("gradient")
	for rate := range alphas {
		alphas[rate] = a.ofRate(a.alphas, rate)
	}
	a.overCoordinates(func(eta, _ Register) {
		advance(tileRates, gradient)
		for rate, change := range changes {
			a.descend(far(eta, a.etaStride, rate), at(gradient, rate), alphas[rate], change)
		}
	})
	for rate, change := range changes {
		summed := at(base("gradient"), rate)
		loss := load(summed)
		VMOVUPS(zeros(1)[0], summed)
		a.countWeighted(sumsInMemory(copyOf(a.sums), rate, 0), change, loss, a.inMemory(rate, 0))
	}
}

// descend moves one vector of η against the gradient, clears that, and adds the
// rise of η² to change, as a product that does not cancel.
func (p precision) descend(eta, gradient Mem, alpha, change VecVirtual) {
	move, old, moved := load(gradient), load(eta), YMM()
	VMOVUPS(zeros(1)[0], gradient)
	p.mul(alpha, move, move)
	p.sub(move, old, moved)
	VMOVUPS(moved, eta)
	p.add(moved, old, old)
	p.subProduct(move, old, change)
}

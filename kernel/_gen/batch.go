package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	. "github.com/mmcloughlin/avo/reg"
)

// batchStep emits the across kernel for batches and label noise. It gathers a
// pack's gradient, up to four rows at a time, and then applies it.
func (p precision) batchStep() {
	a := p.openAcross("batchStep", true)
	xStride := vectors("width")
	flushingSubnormals(func() {
		a.overRates(true, func() {
			a.overPacks(func() {
				losses := make([]accumulator, a.rates)
				for rate, zero := range zeros(a.rates) {
					losses[rate] = accumulator{AllocLocal(vectorBytes)}
					VMOVUPS(zero, losses[rate].place)
				}
				inTurns(spill(integer("rows")), []int{tileRows, 2, 1}, func(rows int) { a.addRows(rows, xStride, losses) })
				a.applyGradient(losses)
				ADDQ(xStride, a.eta)
			})
		})
	})
	finish()
}

// addRows adds Σ r·x over the next rows to the gradient.
func (a *acrossEmitter) addRows(rows int, xStride Register, losses []accumulator) {
	t := a.newTile(a.rates, rows)
	multiply := func(eta, x Register) { t.multiply(rowsAt(eta, a.etaStride), rowsAt(x, xStride)) }
	eta, x := a.overCoordinates(multiply)
	for rate, loss := range losses {
		loss.update(func(sum VecVirtual) {
			for _, r := range t.cells[rate] {
				a.addProduct(r, r, sum)
			}
		})
	}
	clean := newLabel("clean")
	CMPQ(integer("width"), parameter("dim"))
	JEQ(LabelRef(clean))
	multiply(eta, x) // the noise enters the residual but not the loss
	Label(clean)
	gradient := base("gradient")
	a.overCoordinates(func(_, x Register) {
		t.accumulate(func(rate int) Mem { return at(gradient, rate) }, rowsAt(x, xStride), a.addProduct)
		advance(tileRates, gradient)
	})
	LEAQ(far(a.x, xStride, rows), a.x)
}

func (a *acrossEmitter) applyGradient(losses []accumulator) {
	changes, alphas, gradient := zeros(a.rates), make([]VecVirtual, a.rates), base("gradient")
	for rate := range alphas {
		alphas[rate] = a.ofRate(a.alphas, rate)
	}
	a.overCoordinates(func(eta, _ Register) {
		for rate, change := range changes {
			a.descend(far(eta, a.etaStride, rate), at(gradient, rate), alphas[rate], change)
		}
		advance(tileRates, gradient)
	})
	for rate, change := range changes {
		a.countWeighted(sumsInMemory(copyOf(a.sums), rate, 0), change, load(losses[rate].place), a.inMemory(rate, 0))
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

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
	eta, x := copyOf(a.eta), copyOf(a.x)
	t := a.newProducts(a.rates, rows, a.inPack(eta, x, xStride))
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
	t.multiply(rowsAt(eta, a.etaStride), rowsAt(x, xStride)) // the noise enters the residual but not the loss
	Label(clean)
	t.widened().accumulate(a.inGradient(copyOf(a.x), xStride), a.addProduct)
	LEAQ(far(a.x, xStride, rows), a.x)
}

// inGradient is the walk over a gradient, in the place of η, and the rows at x. The gradient
// starts with the rates' Σr², in two cache lines. Then comes a register of each rate in turn.
func (a *acrossEmitter) inGradient(x, xStride Register) walk {
	return func(step func(gradient, x func(int) Mem), turn func()) {
		gradient := base("gradient")
		a.inPairs(integer("dim"), func() {
			step(func(rate int) Mem { return at(gradient, 4+rate*span) }, rowsAt(x, xStride))
			advance(span*tileRates, gradient)
			advance(span, x)
		}, turn)
	}
}

func (a *acrossEmitter) applyGradient() {
	var changes, alphas []VecVirtual
	a.widest(func() {
		changes = zeros(a.rates)
		for rate := range a.rates {
			alphas = append(alphas, a.ofRate(a.alphas, rate))
		}
	})
	a.inGradient(copyOf(a.eta), a.etaStride)(func(gradient, eta func(int) Mem) {
		for rate, change := range changes {
			a.descend(eta(rate), gradient(rate), alphas[rate], change)
		}
	}, func() {
		a.fold(changes)
		narrow(alphas)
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
	move, old, moved := load(gradient), load(eta), register()
	VMOVUPS(zeros(1)[0], gradient)
	p.mul(alpha, move, move)
	p.sub(move, old, moved)
	VMOVUPS(moved, eta)
	p.add(moved, old, old)
	p.subProduct(move, old, change)
}

package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	. "github.com/mmcloughlin/avo/reg"
)

// batchEmitter emits the across kernel for batches and label noise. It gathers
// a pack's gradient in scratch space, up to four rows at a time, then applies it.
type batchEmitter struct {
	*acrossEmitter
	eta, gradient     Mem // where the pack's errors and the gradient start
	x                 Register
	etaStride, xWidth Register
	losses            []accumulator
}

func (p precision) batchSteps() {
	p.text("batchSteps", stepsSignature)
	p.openAcross(true, func(a *acrossEmitter) {
		b := batchEmitter{acrossEmitter: a, x: base("x"), etaStride: p.bytes(integer("stride")), xWidth: vectors("width")}
		a.firstPack()
		repeat(integer("packs"), func() {
			a.startExposures()
			a.nextPack()
		})
		b.gradient = spill(a.record)
		b.overCoordinates(func(_, _, gradient Register) {
			zero := zeros(1)[0]
			for rate := range a.rates {
				VMOVUPS(zero, at(gradient, rate))
			}
		}, false)
		repeat(spill(integer("steps")), func() {
			sums := a.newSums(false)
			b.eta = spill(base("eta"))
			a.firstPack()
			repeat(spill(integer("packs")), func() { b.pack(sums) })
			a.flush(sums)
		})
	})
}

func (b *batchEmitter) pack(sums []stepSums) {
	b.losses = nil
	for rate, zero := range zeros(b.rates) {
		b.losses = append(b.losses, accumulator{b.ofPack(rate, residualAt)})
		VMOVUPS(zero, b.losses[rate].place)
	}
	left := spill(integer("batch"))
	for _, rows := range []int{tileRows, 2, 1} {
		top, done := newLabel("rows"), newLabel("done")
		Label(top)
		CMPQ(left, U32(rows))
		JLT(LabelRef(done))
		b.addRows(rows)
		SUBQ(U32(rows), left)
		JMP(LabelRef(top))
		Label(done)
	}
	changes := zeros(b.rates)
	b.overCoordinates(func(eta, _, gradient Register) {
		for rate, change := range changes {
			b.descend(strided(eta, b.etaStride, rate), at(gradient, rate), b.fixed(rate, alphaAt), change)
		}
	}, true)
	omega, rise := b.nextWeights()
	for rate, change := range changes {
		b.addWeighted(sums[rate], rate, change, load(b.losses[rate].place), omega, rise)
	}
	ADDQ(b.xWidth, b.eta)
	b.nextPack()
}

// addRows adds Σ r·x over the next rows to the gradient.
func (b *batchEmitter) addRows(rows int) {
	t := b.newTile(b.rates, rows)
	inputs := func(x Register) func(int) Mem {
		return func(row int) Mem {
			if row < 3 {
				return strided(x, b.xWidth, row)
			}
			second := GP64()
			LEAQ(strided(x, b.xWidth, 1), second)
			return strided(second, b.xWidth, 2)
		}
	}
	multiply := func(eta, x, _ Register) {
		t.multiply(func(rate int) Mem { return strided(eta, b.etaStride, rate) }, inputs(x))
	}
	eta, x := b.overCoordinates(multiply, true)
	for rate, loss := range b.losses {
		loss.update(func(sum VecVirtual) {
			for _, r := range t.cells[rate] {
				b.addProduct(r, r, sum)
			}
		})
	}
	clean := newLabel("clean")
	CMPQ(b.xWidth, b.dimBytes)
	JEQ(LabelRef(clean))
	multiply(eta, x, nil) // the noise enters the residual but not the loss
	Label(clean)
	b.overCoordinates(func(_, x, gradient Register) {
		t.accumulate(func(rate int) Mem { return at(gradient, rate) }, inputs(x), b.addProduct)
	}, true)
	for range rows {
		ADDQ(b.xWidth, b.x)
	}
}

// overCoordinates emits body for each coordinate of the pack, and returns where
// its errors and inputs end. Before the first pack only the gradient is valid.
func (b *batchEmitter) overCoordinates(body func(eta, x, gradient Register), inPack bool) (eta, x Register) {
	x, gradient := copyOf(b.x), copyOf(b.gradient)
	eta = x
	if inPack {
		eta = copyOf(b.eta)
	}
	repeat(integer("dim"), func() {
		body(eta, x, gradient)
		advance(1, eta, x)
		advance(tileRates, gradient)
	})
	return eta, x
}

// strided is element n, at most 2, of an array with the given stride in bytes.
func strided(pointer, stride Register, n int) Mem {
	if n == 0 {
		return at(pointer, 0)
	}
	return Mem{Base: pointer, Index: stride, Scale: uint8(n)}
}

// descend moves one vector of η against the gradient, clears that, and adds the
// rise of η² to change, as a product that does not cancel.
func (p precision) descend(eta, gradient Mem, alpha Op, change VecVirtual) {
	move, old, moved := load(gradient), load(eta), YMM()
	VMOVUPS(zeros(1)[0], gradient)
	p.mul(alpha, move, move)
	p.sub(move, old, moved)
	VMOVUPS(moved, eta)
	p.add(moved, old, old)
	p.subProduct(move, old, change)
}

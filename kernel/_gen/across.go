package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	. "github.com/mmcloughlin/avo/reg"
)

const stepsSignature = "func(eta []T, stride int, alphas, shares, exposures, x, products, omega, sums, gradient []T, dim, width, packs, rows int)"

// acrossEmitter emits the kernels that keep one trial in each lane. Pointers
// that change once a tile of rates live on the stack.
type acrossEmitter struct {
	precision
	weighted, sumsSquares bool
	rates                 int // in the current tile

	etaStride, packBytes Register // between rates of η; between steps of the per-trial arrays
	pack                 Register // the current pack's offset in the per-trial arrays
	eta, x               Register // the current pack

	firstEta, alphas, shares, exposures, sums, left Mem
}

func (p precision) openAcross(name string, weighted bool) *acrossEmitter {
	p.text(name, stepsSignature)
	return &acrossEmitter{
		precision: p, weighted: weighted,
		etaStride: p.bytes(integer("stride")), packBytes: vectors("packs"),
		firstEta: spill(base("eta")), alphas: spill(base("alphas")), shares: spill(base("shares")),
		exposures: spill(base("exposures")), sums: spill(base("sums")), left: spill(length("alphas")),
	}
}

// overRates emits body for tiles of rates, or for each rate by itself.
func (a *acrossEmitter) overRates(tiled bool, body func()) {
	turn := func(rates int) {
		a.rates = rates
		body()
		for range rates {
			ADDQ(a.etaStride, a.firstEta)
			ADDQ(a.packBytes, a.exposures)
		}
		ADDQ(U32(rates*a.size()), a.alphas)
		ADDQ(U32(rates*a.size()), a.shares)
		ADDQ(U32(rates*2*tileRows*vectorBytes), a.sums)
	}
	if tiled {
		inTiles(a.left, turn)
	} else {
		repeat(a.left, func() { turn(1) })
	}
}

// overPacks emits body for each pack. The body moves eta and x on.
func (a *acrossEmitter) overPacks(body func()) {
	a.pack, a.eta, a.x = zeroIndex(), copyOf(a.firstEta), base("x")
	until(a.pack, a.packBytes, func() {
		body()
		advance(1, a.pack)
	})
}

func (a *acrossEmitter) ofRate(values Mem, rate int) VecVirtual {
	v := register()
	a.broadcast(Mem{Base: copyOf(values), Disp: rate * a.size()}, v)
	return v
}

// ofPack is the current pack's entry in an array that starts at start.
func (a *acrossEmitter) ofPack(start Register) Register {
	ADDQ(a.pack, start)
	return start
}

// sum is one of the running sums of a rate and step: 0 for the change, 1 for the loss.
func sum(sums Register, rate, step, which int) Mem { return at(sums, (rate*tileRows+step)*2+which) }

// accumulator is a running sum, in a register or, where they run out, in memory.
type accumulator struct{ place Op }

func (s accumulator) update(emit func(sum VecVirtual)) {
	if sum, ok := s.place.(VecVirtual); ok {
		emit(sum)
		return
	}
	sum := load(s.place)
	emit(sum)
	VMOVUPS(sum, s.place)
}

// stepSums are the sums of one rate and step.
type stepSums struct{ change, loss accumulator }

func sumsInMemory(sums Register, rate, step int) stepSums {
	return stepSums{accumulator{sum(sums, rate, step, 0)}, accumulator{sum(sums, rate, step, 1)}}
}

// trialState says where one step's per-trial values are.
type trialState struct {
	length, before, after func() Mem
	exposure              func() accumulator
	alpha, share          func() VecVirtual
}

// count adds the statistics of the residual r to s, and turns r into the gain αr.
func (a *acrossEmitter) count(s stepSums, r VecVirtual, t trialState) {
	loss := register()
	a.mul(r, r, loss)
	if !a.weighted {
		a.mul(t.alpha(), r, r)
		s.loss.update(func(sum VecVirtual) { a.add(loss, sum, sum) })
		s.change.update(func(sum VecVirtual) { a.addProduct(t.length(), loss, sum) })
		return
	}
	change := register() // αr(αr‖x‖² − 2r)
	a.add(r, r, change)
	a.mul(t.alpha(), r, r)
	a.productLess(t.length(), r, change)
	a.mul(r, change, change)
	a.countWeighted(s, change, loss, t)
}

// countWeighted adds a change of ‖η‖² and a loss under the likelihood weights.
func (a *acrossEmitter) countWeighted(s stepSums, change, loss VecVirtual, t trialState) {
	weight, term := load(t.after()), register()
	s.loss.update(func(sum VecVirtual) { a.addProduct(weight, loss, sum) })
	a.mul(weight, change, term)
	a.sub(t.before(), weight, weight)
	t.exposure().update(func(exposure VecVirtual) {
		a.addProduct(exposure, weight, term)
		a.addProduct(t.share(), change, exposure)
	})
	s.change.update(func(sum VecVirtual) { a.add(term, sum, sum) })
}

// inMemory finds a rate's and step's values afresh at each use, which needs few registers.
func (a *acrossEmitter) inMemory(rate, step int) trialState {
	nth := func(start func() Register, n int) func() Mem {
		return func() Mem { return far(a.ofPack(start()), a.packBytes, n) }
	}
	omega := func() Register { return base("omega") }
	return trialState{
		length: nth(func() Register { return base("products") }, step),
		before: nth(omega, step), after: nth(omega, step+1),
		exposure: func() accumulator { return accumulator{nth(func() Register { return copyOf(a.exposures) }, rate)()} },
		alpha:    func() VecVirtual { return a.ofRate(a.alphas, rate) },
		share:    func() VecVirtual { return a.ofRate(a.shares, rate) },
	}
}

// far is element n of an array with the given stride in bytes.
func far(pointer, stride Register, n int) Mem {
	switch n {
	case 0:
		return at(pointer, 0)
	case 1, 2, 4:
		return Mem{Base: pointer, Index: stride, Scale: uint8(n)}
	}
	nearer := GP64()
	LEAQ(far(pointer, stride, 2), nearer)
	return far(nearer, stride, n-2)
}

// inPack is the walk over the coordinates of a pack. It leaves eta and x at their ends.
func (a *acrossEmitter) inPack(eta, x, xStride Register) walk {
	return func(step func(eta, x func(int) Mem), turn func()) {
		a.inPairs(integer("dim"), func() {
			step(rowsAt(eta, a.etaStride), rowsAt(x, xStride))
			advance(span, eta, x)
		}, turn)
	}
}

func rowsAt(pointer, stride Register) func(int) Mem {
	return func(n int) Mem { return far(pointer, stride, n) }
}

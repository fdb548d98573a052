package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	. "github.com/mmcloughlin/avo/reg"
)

const stepsSignature = "func(eta []T, stride int, alphas, shares, x, lengths, omega []T, sums []float64, scratch []T, dim, width, packs, batch, steps int)"

// tileRates is how many rates share one pass over the inputs.
const tileRates = 3

// The scratch space opens with these vectors for each rate of the tile.
const (
	alphaAt = iota
	squareAt
	minusTwiceAt
	shareAt
	changeAt
	lossAt
	headVectors
)

// Then come these for each pack and rate.
const (
	residualAt = iota
	exposureAt
	recordVectors
)

// acrossEmitter emits the kernels that keep one trial in each lane.
type acrossEmitter struct {
	precision
	rates          int
	head, record   Register
	before, after  Register // likelihood weights around the step; nil without them
	sums, dimBytes Mem
}

// openAcross fills the head of the scratch space and emits body for each size of tile.
func (p precision) openAcross(weighted bool, body func(a *acrossEmitter)) {
	a := &acrossEmitter{precision: p, head: base("scratch"), sums: spill(base("sums")), dimBytes: spill(vectors("dim"))}
	if weighted {
		a.before, a.after = base("omega"), vectors("packs")
		ADDQ(a.before, a.after)
	}
	flushingSubnormals(func() {
		choose(length("alphas"), []int{1, 2}, tileRates, func(rates int) {
			a.rates = rates
			alphas, shares := base("alphas"), base("shares")
			for rate := range rates {
				alpha, v := YMM(), YMM()
				p.broadcast(Mem{Base: alphas, Disp: rate * p.size()}, alpha)
				VMOVUPS(alpha, a.fixed(rate, alphaAt))
				p.mul(alpha, alpha, v)
				VMOVUPS(v, a.fixed(rate, squareAt))
				p.mul(p.constant(-2), alpha, v)
				VMOVUPS(v, a.fixed(rate, minusTwiceAt))
				p.broadcast(Mem{Base: shares, Disp: rate * p.size()}, v)
				VMOVUPS(v, a.fixed(rate, shareAt))
			}
			body(a)
		})
	})
	finish()
}

func (a *acrossEmitter) fixed(rate, field int) Mem  { return at(a.head, rate*headVectors+field) }
func (a *acrossEmitter) ofPack(rate, field int) Mem { return at(a.record, rate*recordVectors+field) }

func (a *acrossEmitter) firstPack() {
	a.record = GP64()
	LEAQ(at(a.head, tileRates*headVectors), a.record)
}

func (a *acrossEmitter) nextPack() { advance(tileRates*recordVectors, a.record) }

func (a *acrossEmitter) startExposures() {
	for rate := range a.rates {
		VMOVUPS(load(a.fixed(rate, shareAt)), a.ofPack(rate, exposureAt))
	}
}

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

// stepSums are one rate's sums over the packs.
type stepSums struct{ change, loss accumulator }

func (a *acrossEmitter) newSums(inRegisters bool) []stepSums {
	sums := make([]stepSums, a.rates)
	for rate := range sums {
		zero := zeros(2)
		sums[rate] = stepSums{accumulator{zero[0]}, accumulator{zero[1]}}
		if !inRegisters {
			sums[rate] = stepSums{accumulator{a.fixed(rate, changeAt)}, accumulator{a.fixed(rate, lossAt)}}
			VMOVUPS(zero[0], sums[rate].change.place)
			VMOVUPS(zero[1], sums[rate].loss.place)
		}
	}
	return sums
}

// addWeighted counts one pack's change of ‖η‖² and squared residual under its
// likelihood weights.
func (a *acrossEmitter) addWeighted(sums stepSums, rate int, change, loss VecVirtual, omega, rise VecVirtual) {
	sums.loss.update(func(sum VecVirtual) { a.addProduct(omega, loss, sum) })
	exposure := load(a.ofPack(rate, exposureAt))
	sums.change.update(func(sum VecVirtual) {
		a.addProduct(omega, change, sum)
		a.addProduct(rise, exposure, sum)
	})
	a.addProduct(a.fixed(rate, shareAt), change, exposure)
	VMOVUPS(exposure, a.ofPack(rate, exposureAt))
}

// nextWeights loads a pack's likelihood weights, and their rise over the step.
func (a *acrossEmitter) nextWeights() (omega, rise VecVirtual) {
	omega, rise = load(at(a.after, 0)), YMM()
	a.sub(at(a.before, 0), omega, rise)
	advance(1, a.before, a.after)
	return omega, rise
}

// flush adds a step's sums to the result. Without weights they hold Σr²‖x‖² and Σr².
func (a *acrossEmitter) flush(sums []stepSums) {
	out := copyOf(a.sums)
	for rate, s := range sums {
		change, loss := load(s.change.place), load(s.loss.place)
		if a.after == nil {
			a.mul(a.fixed(rate, squareAt), change, change)
			a.addProduct(a.fixed(rate, minusTwiceAt), loss, change)
		}
		addTo(Mem{Base: out, Disp: 16 * rate}, a.sum2(change, loss))
	}
	ADDQ(U32(16*tileRates), a.sums)
}

// steps emits the kernel for a batch of one. A pass over η applies one step and
// takes the next step's residuals, so each vector is loaded and stored once.
func (p precision) steps(weighted bool) {
	name := "steps"
	if weighted {
		name = "weightedSteps"
	}
	p.text(name, stepsSignature)
	p.openAcross(weighted, func(a *acrossEmitter) {
		eta := []Register{base("eta")}
		stride := p.bytes(integer("stride"))
		for range a.rates - 1 {
			next := copyOf(eta[len(eta)-1])
			ADDQ(stride, next)
			eta = append(eta, next)
		}
		bytes := vectors("dim")
		IMULQ(parameter("packs"), bytes)
		slabBytes, x, lengths := spill(bytes), base("x"), base("lengths")
		byDim(func(dim int) {
			// pass emits body for every vector of every pack, and keeps its dot products.
			pass := func(open func(), body func(index Register, k int, dot func(rate int, a, b Op))) {
				index := zeroIndex()
				a.firstPack()
				until(index, slabBytes, func() {
					open()
					dots := a.newDots(dim)
					overDim(index, dim, a.dimBytes, len(dots.sums[0]), func(k int) {
						body(index, k, func(rate int, left, right Op) { dots.add(rate, k, left, right) })
					})
					for rate, sums := range dots.sums {
						VMOVUPS(p.total(sums), a.ofPack(rate, residualAt))
					}
					a.nextPack()
				})
			}
			pass(func() {
				if weighted {
					a.startExposures()
				}
			}, func(index Register, k int, dot func(int, Op, Op)) {
				input := load(indexed(x, index, k))
				for rate := range a.rates {
					dot(rate, indexed(eta[rate], index, k), input)
				}
			})
			repeat(spill(integer("steps")), func() {
				nextX := copyOf(x)
				ADDQ(slabBytes, nextX)
				sums := a.newSums(dim != anyDim)
				var gains []VecVirtual
				pass(func() { gains = a.countResiduals(sums, lengths) }, func(index Register, k int, dot func(int, Op, Op)) {
					input, nextInput := load(indexed(x, index, k)), load(indexed(nextX, index, k))
					for rate := range a.rates {
						value := load(indexed(eta[rate], index, k))
						p.subProduct(gains[rate], input, value)
						VMOVUPS(value, indexed(eta[rate], index, k))
						dot(rate, value, nextInput)
					}
				})
				a.flush(sums)
				MOVQ(nextX, x)
			})
		})
	})
}

// countResiduals adds one pack's statistics to sums and returns its gains αr.
func (a *acrossEmitter) countResiduals(sums []stepSums, lengths Register) []VecVirtual {
	gains := make([]VecVirtual, a.rates)
	squaredLength := load(at(lengths, 0))
	advance(1, lengths)
	var omega, rise VecVirtual
	if a.after != nil {
		omega, rise = a.nextWeights()
	}
	for rate := range gains {
		r, loss := load(a.ofPack(rate, residualAt)), YMM()
		a.mul(r, r, loss)
		a.mul(a.fixed(rate, alphaAt), r, r)
		gains[rate] = r
		if a.after == nil {
			sums[rate].loss.update(func(sum VecVirtual) { a.add(loss, sum, sum) })
			sums[rate].change.update(func(sum VecVirtual) { a.addProduct(squaredLength, loss, sum) })
			continue
		}
		change := load(a.fixed(rate, squareAt))
		a.horner(a.fixed(rate, minusTwiceAt), squaredLength, change)
		a.mul(loss, change, change)
		a.addWeighted(sums[rate], rate, change, loss, omega, rise)
	}
	return gains
}

// dotSums are the dot products of one pack. In a loop each has several partial
// sums, which hide the latency of FMA. Unrolled, it starts with a plain product.
type dotSums struct {
	precision
	unrolled bool
	sums     [][]VecVirtual
}

func (a *acrossEmitter) newDots(dim int) dotSums {
	dots := dotSums{precision: a.precision, unrolled: dim != anyDim}
	for range a.rates {
		switch {
		case dots.unrolled:
			dots.sums = append(dots.sums, []VecVirtual{YMM()})
		case a.rates == 1:
			dots.sums = append(dots.sums, zeros(4))
		default:
			dots.sums = append(dots.sums, zeros(2))
		}
	}
	return dots
}

func (d dotSums) add(rate, k int, left, right Op) {
	sum := d.sums[rate][k%len(d.sums[rate])]
	if d.unrolled && k == 0 {
		d.mul(left, right, sum)
	} else {
		d.addProduct(left, right, sum)
	}
}

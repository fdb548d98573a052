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
			byDim(func(dim int) {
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

// planeSteps emits the steps for two dimensions that sum each coordinate's square.
func (p precision) planeSteps() {
	a := p.openAcross("planeSteps", false)
	a.sumsSquares = true
	xStride := vectors("packs")
	SHLQ(Imm(1), xStride)
	flushingSubnormals(func() { a.smallSteps(2, xStride) })
	finish()
}

func (a *acrossEmitter) smallSteps(dim int, xStride Register) {
	a.overRates(false, func() {
		a.stepsInRegisters(dim, 0, xStride)
		a.stepsInRegisters(dim, 2, xStride)
	})
}

// blockedSteps takes every residual against the same η, corrects each for the
// steps before it through the inputs' products, and applies all steps at once.
func (a *acrossEmitter) blockedSteps(steps int, xStride Register) {
	a.overPacks(func() {
		t := a.newTile(a.rates, steps)
		a.overCoordinates(func(eta, x Register) { t.multiply(rowsAt(eta, a.etaStride), rowsAt(x, xStride)) })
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
		eta, x := a.overCoordinates(func(eta, x Register) {
			t.accumulate(rowsAt(eta, a.etaStride), rowsAt(x, xStride), a.subProduct)
		})
		MOVQ(eta, a.eta)
		MOVQ(x, a.x)
	})
}

// gramIndex is where Products puts x_j·x_k, for k ≤ j.
func gramIndex(j, k int) int {
	if j == k {
		return j
	}
	return tileRows + j*(j-1)/2 + k
}

// stepsInRegisters takes two steps, from step first on, for a small dimension.
// More would make chains too long for the processor to overlap.
func (a *acrossEmitter) stepsInRegisters(dim, first int, xStride Register) {
	const steps = 2
	stepAt := func(start Register, stride Register) Register {
		LEAQ(far(start, stride, first), start)
		return start
	}
	var sums [steps]stepSums
	for step := range sums {
		saved := sumsInMemory(copyOf(a.sums), 0, first+step)
		sums[step] = stepSums{accumulator{load(saved.change.place)}, accumulator{load(saved.loss.place)}}
	}
	alpha, eta, x := a.ofRate(a.alphas, 0), copyOf(a.firstEta), stepAt(base("x"), xStride)
	lengths := stepAt(base("products"), a.packBytes)
	moving := []Register{lengths}
	var share VecVirtual
	var omega, exposures Register
	if a.weighted {
		share, omega, exposures = a.ofRate(a.shares, 0), stepAt(base("omega"), a.packBytes), copyOf(a.exposures)
		moving = append(moving, omega, exposures)
	}
	// onePack returns the work on the pack that lies so many past the pointers.
	onePack := func(pack int) (c chain) {
		values := make([]VecVirtual, dim)
		var exposure VecVirtual
		c.then(func() {
			for i := range values {
				values[i] = load(at(eta, pack*dim+i))
			}
			if a.weighted {
				exposure = load(at(exposures, pack))
			}
		})
		for step := range steps {
			r := YMM()
			input := func(i int) Mem { return far(x, xStride, step).Offset((pack*dim + i) * vectorBytes) }
			perTrial := func(start Register, step int) func() Mem {
				return func() Mem { return far(start, a.packBytes, step).Offset(pack * vectorBytes) }
			}
			c.then(func() { a.mul(input(0), values[0], r) })
			for i := 1; i < dim; i++ {
				c.then(func() { a.addProduct(input(i), values[i], r) })
			}
			c.then(func() {
				if a.sumsSquares {
					a.mul(alpha, r, r)
					a.addProduct(values[0], values[0], sums[step].change.place)
					a.addProduct(values[1], values[1], sums[step].loss.place)
					return
				}
				a.count(sums[step], r, trialState{
					length: perTrial(lengths, step), before: perTrial(omega, step), after: perTrial(omega, step+1),
					exposure: func() accumulator { return accumulator{exposure} },
					alpha:    func() VecVirtual { return alpha },
					share:    func() VecVirtual { return share },
				})
			})
			c.then(func() {
				for i, value := range values {
					a.subProduct(input(i), r, value)
				}
			})
		}
		c.then(func() {
			for i, value := range values {
				VMOVUPS(value, at(eta, pack*dim+i))
			}
			if a.weighted {
				VMOVUPS(exposure, at(exposures, pack))
			}
		})
		return c
	}
	left, widths := integer("packs"), []int{2, 1}
	if a.weighted && dim > 1 { // the registers hold no second pack
		widths = widths[1:]
	}
	inTurns(left, widths, func(packs int) {
		var chains []chain
		for pack := range packs {
			chains = append(chains, onePack(pack))
		}
		interleave(chains...)
		advance(packs*dim, eta, x)
		advance(packs, moving...)
	})
	for step, s := range sums {
		saved := sumsInMemory(copyOf(a.sums), 0, first+step)
		VMOVUPS(s.change.place, saved.change.place)
		VMOVUPS(s.loss.place, saved.loss.place)
	}
}

func (p precision) products() {
	p.text("products", "func(out, x []T, dim, packs int)")
	out, x, packBytes, xStride := base("out"), base("x"), vectors("packs"), vectors("dim")
	IMULQ(parameter("packs"), xStride)
	repeat(integer("packs"), func() {
		sums := zeros(gramEntries)
		repeat(integer("dim"), func() {
			p.addGram(sums, rowsAt(x, xStride))
			advance(1, x)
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

// addGram adds the products of the rows' vectors to sums.
func (p precision) addGram(sums []VecVirtual, x func(int) Mem) {
	var inputs []VecVirtual
	for j := range tileRows {
		inputs = append(inputs, load(x(j)))
		for k, earlier := range inputs {
			p.addProduct(earlier, inputs[j], sums[gramIndex(j, k)])
		}
	}
}

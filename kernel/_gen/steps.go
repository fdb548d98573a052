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
				a.overRates(tileRates, func() { a.blockedSteps(1, xStride) })
				return
			}
			byDim(func(dim int) {
				if dim == anyDim {
					a.overRates(tileRates, func() { a.blockedSteps(steps, xStride) })
					return
				}
				a.overRates(1, func() {
					a.stepsInRegisters(dim, 0, xStride)
					a.stepsInRegisters(dim, 2, xStride)
				})
			})
		})
	})
	finish()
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
// More would make a chain too long for the processor to overlap with the next pack's.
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
	repeat(integer("packs"), func() {
		values := make([]VecVirtual, dim)
		for i := range values {
			values[i] = load(at(eta, i))
		}
		var exposure VecVirtual
		if a.weighted {
			exposure = load(at(exposures, 0))
		}
		for step := range steps {
			inputs, r := make([]Op, dim), YMM()
			for i, value := range values {
				inputs[i] = far(x, xStride, step).Offset(i * vectorBytes)
				if dim <= 2 || !a.weighted {
					inputs[i] = load(inputs[i])
				}
				if i == 0 {
					a.mul(inputs[i], value, r)
				} else {
					a.addProduct(inputs[i], value, r)
				}
			}
			a.count(sums[step], r, trialState{
				length:   func() Mem { return far(lengths, a.packBytes, step) },
				before:   func() Mem { return far(omega, a.packBytes, step) },
				after:    func() Mem { return far(omega, a.packBytes, step+1) },
				exposure: func() accumulator { return accumulator{exposure} },
				alpha:    func() VecVirtual { return alpha },
				share:    func() VecVirtual { return share },
			})
			for i, value := range values {
				a.subProduct(inputs[i], r, value)
			}
		}
		for i, value := range values {
			VMOVUPS(value, at(eta, i))
		}
		if a.weighted {
			VMOVUPS(exposure, at(exposures, 0))
		}
		advance(dim, eta, x)
		advance(1, moving...)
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

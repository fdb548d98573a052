package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	. "github.com/mmcloughlin/avo/reg"
)

// smallDims are the dimensions whose errors stay in registers from one step to the next.
// The last is kernel.Set.SmallDim.
func (p precision) smallDims() []int {
	if p.wide {
		return []int{1, 2, 3, 4, 5, 6, 7, 8}
	}
	return []int{1, 2, 3, 4}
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

// smallSteps emits a tile of steps for one of smallDims. A wide register holds one
// coordinate of two packs, so the inputs are first reordered, once for all rates.
func (a *acrossEmitter) smallSteps(dim int, xStride Register) {
	if a.wide && dim > 1 {
		x := base("x")
		inWide(func() {
			inTurns(integer("packs"), []int{2}, func(int) {
				for step := range tileRows {
					packs := far(x, xStride, step)
					storeAll(byCoordinate(loadAll(packs, dim)), packs)
				}
				advance(2*dim, x)
			})
		})
	}
	a.overRates(false, func() {
		for first := 0; first < tileRows; first += passSteps {
			a.newPass(dim, first, xStride).emit()
		}
	})
}

// passSteps is the steps of one pass. More would make chains too long for the processor to overlap.
const passSteps = 2

// pass takes one rate's packs through the steps from first on.
type pass struct {
	*acrossEmitter
	dim, first                int
	xStride                   Register
	lengths, omega, exposures Register
	sums                      []VecVirtual // each step's change and loss
	factors                   []VecVirtual // α and the share
}

func (a *acrossEmitter) newPass(dim, first int, xStride Register) *pass {
	stepAt := func(name string, stride Register) Register {
		start := base(name)
		LEAQ(far(start, stride, first), start)
		return start
	}
	a.eta, a.x = copyOf(a.firstEta), stepAt("x", xStride)
	p := &pass{acrossEmitter: a, dim: dim, first: first, xStride: xStride, lengths: stepAt("products", a.packBytes)}
	a.widest(func() {
		p.sums, p.factors = zeros(2*passSteps), []VecVirtual{a.ofRate(a.alphas, 0)}
		if a.weighted {
			p.omega, p.exposures = stepAt("omega", a.packBytes), copyOf(a.exposures)
			p.factors = append(p.factors, a.ofRate(a.shares, 0))
		}
	})
	return p
}

// chains is how many registers' worth of packs can be in flight at once.
func (p *pass) chains() int {
	if !p.wide {
		if p.weighted && p.dim > 1 {
			return 1
		}
		return 2
	}
	const free = 24
	each := p.dim + 2
	if p.weighted {
		each += 2
	}
	return min(free/each, 4)
}

func (p *pass) emit() {
	left := integer("packs")
	inChains := func(n int) {
		inTurns(left, []int{n * span}, func(packs int) {
			var chains []chain
			for pack := 0; pack < packs; pack += span {
				chains = append(chains, p.onePack(pack))
			}
			interleave(chains...)
			advance(packs*p.dim, p.eta, p.x)
			advance(packs, p.lengths)
			if p.weighted {
				advance(packs, p.omega, p.exposures)
			}
		})
	}
	if n := p.chains(); n > 1 {
		p.widest(func() { inChains(n) })
	}
	if p.wide {
		inWide(func() { inChains(1) })
		p.fold(p.sums)
		narrow(p.factors)
	}
	inChains(1)
	saved := copyOf(p.acrossEmitter.sums)
	for i, total := range p.sums {
		place := sum(saved, 0, p.first+i/2, i%2)
		p.add(place, total, total)
		VMOVUPS(total, place)
	}
}

// onePack returns the work on the pack that lies so many past the pointers, and if
// wide on the next. Between the passes of a tile, the errors stay ordered by coordinate.
func (p *pass) onePack(pack int) (c chain) {
	var (
		values   []VecVirtual
		exposure VecVirtual
	)
	c.then(func() {
		if values = loadAll(at(p.eta, pack*p.dim), p.dim); p.first == 0 {
			values = byCoordinate(values)
		}
		if p.weighted {
			exposure = load(at(p.exposures, pack))
		}
	})
	for step := range passSteps {
		r, change, loss := register(), p.sums[2*step], p.sums[2*step+1]
		input := func(i int) Mem { return far(p.x, p.xStride, step).Offset((pack*p.dim + i*span) * vectorBytes) }
		parts := []VecVirtual{r}
		if p.wide && p.dim >= 4 { // two partial sums halve the wait
			parts = append(parts, register())
		}
		for i := range p.dim {
			c.then(func() {
				[]func(...Op){p.mul, p.addProduct}[min(i/len(parts), 1)](input(i), values[i], parts[i%len(parts)])
			})
		}
		perTrial := func(start Register, step int) func() Mem {
			return func() Mem { return far(start, p.packBytes, step).Offset(pack * vectorBytes) }
		}
		c.then(func() {
			if p.total(parts); p.sumsSquares {
				p.mul(p.factors[0], r, r)
				p.addProduct(values[0], values[0], change)
				p.addProduct(values[1], values[1], loss)
				return
			}
			p.count(stepSums{accumulator{change}, accumulator{loss}}, r, trialState{
				length: perTrial(p.lengths, step), before: perTrial(p.omega, step), after: perTrial(p.omega, step+1),
				exposure: func() accumulator { return accumulator{exposure} },
				alpha:    func() VecVirtual { return p.factors[0] },
				share:    func() VecVirtual { return p.factors[1] },
			})
		})
		c.then(func() {
			for i, value := range values {
				p.subProduct(input(i), r, value)
			}
		})
	}
	c.then(func() {
		if p.first+passSteps == tileRows {
			values = byPack(values)
		}
		storeAll(values, at(p.eta, pack*p.dim))
		if p.weighted {
			VMOVUPS(exposure, at(p.exposures, pack))
		}
	})
	return c
}

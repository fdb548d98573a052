package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	. "github.com/mmcloughlin/avo/reg"
)

// A pass over the coordinates serves this many inputs and rates. They fill twelve
// registers, and do twelve FMAs for seven loads.
const tileRows, tileRates = 4, 3

// inTiles uses up a count of rates, tileRates at a time. The last four go as two pairs,
// since a tile of one rate waits on its own sums.
func inTiles(left Op, body func(rates int)) {
	top, pair, single, done := newLabel("tile"), newLabel("pair"), newLabel("single"), newLabel("done")
	Label(top)
	CMPQ(left, U32(2))
	JLT(LabelRef(single))
	JEQ(LabelRef(pair))
	CMPQ(left, U32(tileRates+1))
	JEQ(LabelRef(pair))
	for _, rates := range []int{tileRates, 2} {
		if rates == 2 {
			Label(pair)
		}
		body(rates)
		SUBQ(U32(rates), left)
		JGT(LabelRef(top))
		JMP(LabelRef(done))
	}
	Label(single)
	body(1)
	Label(done)
}

// tile holds one register for each rate and input row.
type tile struct {
	precision
	cells [][]VecVirtual
}

// A walk is a loop over coordinates, as inPairs emits it. Its step gets where each
// rate's vector and each row's input lie.
type walk func(step func(eta, x func(int) Mem), turn func())

// newProducts returns a tile of η·x, summed over a walk.
func (p precision) newProducts(rates, rows int, over walk) tile {
	t := tile{precision: p}
	p.widest(func() {
		for range rates {
			t.cells = append(t.cells, zeros(rows))
		}
	})
	over(t.multiply, func() { t.eachRate(p.fold) })
	return t
}

func (t tile) eachRate(change func(cells []VecVirtual)) {
	for _, cells := range t.cells {
		change(cells)
	}
}

// visit loads one register for each rate, and emits body for it and each row's input.
func (t tile) visit(eta, x func(int) Mem, body func(cell, value, input VecVirtual)) []VecVirtual {
	values := make([]VecVirtual, len(t.cells))
	for rate := range values {
		values[rate] = load(eta(rate))
	}
	for row := range t.cells[0] {
		input := load(x(row))
		for rate, value := range values {
			body(t.cells[rate][row], value, input)
		}
	}
	return values
}

// multiply adds η·x to each cell.
func (t tile) multiply(eta, x func(int) Mem) {
	t.visit(eta, x, func(cell, value, input VecVirtual) { t.addProduct(input, value, cell) })
}

// accumulate adds or subtracts cell·x to each η of a walk. The cells are as wide as the routine.
func (t tile) accumulate(over walk, fma func(...Op)) {
	over(func(eta, x func(int) Mem) {
		for rate, value := range t.visit(eta, x, func(cell, value, input VecVirtual) { fma(input, cell, value) }) {
			VMOVUPS(value, eta(rate))
		}
	}, func() { t.eachRate(narrow) })
}

// widened readies a tile of newProducts for accumulate.
func (t tile) widened() tile {
	if t.wide {
		t.eachRate(widen)
	}
	return t
}

// pointers turns n offsets into addresses within the slice parameter name.
func (p precision) pointers(name string, offsets Register, n int) []Register {
	start := base(name)
	pointers := make([]Register, n)
	for i := range pointers {
		pointers[i] = copyOf(Mem{Base: offsets, Disp: 8 * i})
		LEAQ(Mem{Base: start, Index: pointers[i], Scale: uint8(p.size())}, pointers[i])
	}
	return pointers
}

// alongRows is the walk over the n entries at each pointer.
func (p precision) alongRows(etas, xs []Register) walk {
	return func(step func(eta, x func(int) Mem), turn func()) {
		index := zeroIndex()
		p.inPairs(p.vectorsIn(integer("n")), func() {
			step(func(rate int) Mem { return indexed(etas[rate], index, 0) }, func(row int) Mem { return indexed(xs[row], index, 0) })
			advance(span, index)
		}, turn)
	}
}

// overTiles emits body for each tile of the errors.
func (p precision) overTiles(body func(rates int, over walk)) {
	xs, offsets, left := p.pointers("x", integer("rows"), tileRows), base("errors"), length("errors")
	inTiles(left, func(rates int) {
		body(rates, p.alongRows(p.pointers("eta", offsets, rates), xs))
		ADDQ(U32(8*rates), offsets)
	})
	finish()
}

func (p precision) dots() {
	p.text("dots", "func(out [][4]float64, eta []T, errors []int, x []T, rows *[4]int, n int)")
	out := base("out")
	p.overTiles(func(rates int, over walk) {
		for rate, c := range p.newProducts(rates, tileRows, over).cells {
			addTo(at(out, rate), p.sum4(c[0], c[1], c[2], c[3]))
		}
		advance(rates, out)
	})
}

func (p precision) update() {
	p.text("update", "func(gains [][4]T, eta []T, errors []int, x []T, rows *[4]int, n int)")
	gains := base("gains")
	p.overTiles(func(rates int, over walk) {
		t := tile{p, make([][]VecVirtual, rates)}
		p.widest(func() {
			for i := range rates * tileRows {
				gain := register()
				p.broadcast(Mem{Base: gains, Disp: i * p.size()}, gain)
				t.cells[i/tileRows] = append(t.cells[i/tileRows], gain)
			}
		})
		t.accumulate(over, p.subProduct)
		ADDQ(U32(rates*tileRows*p.size()), gains)
	})
}

func (p precision) gram() {
	p.text("gram", "func(out *[10]float64, x []T, rows *[4]int, n int)")
	out, sums := integer("out"), p.newGram(p.alongRows(nil, p.pointers("x", integer("rows"), tileRows)))
	addTo(at(out, 0), p.sum4(sums[0], sums[1], sums[2], sums[3]))
	addTo(at(out, 1), p.sum4(sums[4], sums[5], sums[6], sums[7]))
	addTo(at(out, 2), p.sum2(sums[8], sums[9]))
	finish()
}

func (p precision) apply() {
	p.text("apply", "func(eta, gradient []T, alpha T) float64")
	eta, gradient, end := base("eta"), base("gradient"), p.bytes(length("eta"))
	alpha, changes, index := p.scalar("alpha"), zeros(4), zeroIndex()
	overDim(index, anyDim, end, len(changes), func(k int) {
		p.descend(indexed(eta, index, k), indexed(gradient, index, k), alpha, changes[k])
	})
	total := p.total(changes)
	Store(p.sum2(total, total), ReturnIndex(0))
	finish()
}

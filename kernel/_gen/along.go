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

func (p precision) newTile(rates, rows int) tile {
	t := tile{precision: p}
	for range rates {
		t.cells = append(t.cells, zeros(rows))
	}
	return t
}

// visit loads one vector for each rate, and emits body for it and each row's input.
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

// accumulate adds or subtracts cell·x to each η.
func (t tile) accumulate(eta, x func(int) Mem, fma func(...Op)) {
	for rate, value := range t.visit(eta, x, func(cell, value, input VecVirtual) { fma(input, cell, value) }) {
		VMOVUPS(value, eta(rate))
	}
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

// overTiles emits body for each tile of the errors. Its
// argument sweep emits a loop over the coordinates.
func (p precision) overTiles(body func(rates int, sweep func(func(eta, x func(int) Mem)))) {
	xs, end := p.pointers("x", integer("rows"), tileRows), p.bytes(integer("n"))
	offsets, left := base("errors"), length("errors")
	inTiles(left, func(rates int) {
		etas := p.pointers("eta", offsets, rates)
		body(rates, func(step func(eta, x func(int) Mem)) {
			index := zeroIndex()
			until(index, end, func() {
				step(func(rate int) Mem { return indexed(etas[rate], index, 0) }, func(row int) Mem { return indexed(xs[row], index, 0) })
				advance(1, index)
			})
		})
		ADDQ(U32(8*rates), offsets)
	})
	finish()
}

func (p precision) dots() {
	p.text("dots", "func(out [][4]float64, eta []T, errors []int, x []T, rows *[4]int, n int)")
	out := base("out")
	p.overTiles(func(rates int, sweep func(func(eta, x func(int) Mem))) {
		t := p.newTile(rates, tileRows)
		sweep(t.multiply)
		for rate, c := range t.cells {
			addTo(at(out, rate), p.sum4(c[0], c[1], c[2], c[3]))
		}
		advance(rates, out)
	})
}

func (p precision) update() {
	p.text("update", "func(gains [][4]T, eta []T, errors []int, x []T, rows *[4]int, n int)")
	gains := base("gains")
	p.overTiles(func(rates int, sweep func(func(eta, x func(int) Mem))) {
		t := tile{p, make([][]VecVirtual, rates)}
		for rate := range rates {
			for row := range tileRows {
				gain := YMM()
				p.broadcast(Mem{Base: gains, Disp: (rate*tileRows + row) * p.size()}, gain)
				t.cells[rate] = append(t.cells[rate], gain)
			}
		}
		sweep(func(eta, x func(int) Mem) { t.accumulate(eta, x, p.subProduct) })
		ADDQ(U32(rates*tileRows*p.size()), gains)
	})
}

func (p precision) gram() {
	p.text("gram", "func(out *[10]float64, x []T, rows *[4]int, n int)")
	out, xs, end := integer("out"), p.pointers("x", integer("rows"), tileRows), p.bytes(integer("n"))
	sums, index := zeros(gramEntries), zeroIndex()
	until(index, end, func() {
		p.addGram(sums, func(row int) Mem { return indexed(xs[row], index, 0) })
		advance(1, index)
	})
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

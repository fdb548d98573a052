package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	. "github.com/mmcloughlin/avo/reg"
)

// product emits a 4 × 12 tile of a matrix product. Its twelve sums, a row of b
// and one entry of a fill the sixteen registers, and two FMAs start each cycle.
// A wide routine takes the first two vectors of a row together.
func (p precision) product() {
	const rows, rowVectors = 4, 3
	p.text("product", "func(c []T, cRow int, a []T, aRow, aStep int, b []T, depth int)")
	c, a, b := base("c"), base("a"), base("b")
	cRow, aRow, aStep := p.bytes(integer("cRow")), p.bytes(integer("aRow")), p.bytes(integer("aStep"))
	rowsOf := func(first, stride Register) [rows]Mem {
		triple := GP64()
		LEAQ(Mem{Base: stride, Index: stride, Scale: 2}, triple)
		return [rows]Mem{{Base: first}, indexed(first, stride, 0), {Base: first, Index: stride, Scale: 2}, indexed(first, triple, 0)}
	}
	cRows, aRows := rowsOf(c, cRow), rowsOf(a, aRow)
	for _, row := range cRows {
		PREFETCHT0(row)
		PREFETCHT0(row.Offset(rowVectors*vectorBytes - 1))
	}
	overRow := func(body func(vector int)) {
		p.widest(func() { body(0) })
		if !p.wide {
			body(1)
		}
		body(2)
	}
	var sums [rows][rowVectors]VecVirtual
	for i := range sums {
		overRow(func(j int) { sums[i][j] = zeros(1)[0] })
	}
	repeat(integer("depth"), func() {
		var right [rowVectors]VecVirtual
		overRow(func(j int) { right[j] = load(at(b, j)) })
		for i, row := range aRows {
			left := make([]VecVirtual, 1)
			p.widest(func() { left[0] = register() })
			p.broadcast(row, left[0])
			overRow(func(j int) {
				p.addProduct(right[j], left[0], sums[i][j])
				narrow(left)
			})
		}
		ADDQ(aStep, a)
		advance(rowVectors, b)
	})
	for i, row := range cRows {
		overRow(func(j int) { addTo(row.Offset(j*vectorBytes), sums[i][j]) })
	}
	finish()
}

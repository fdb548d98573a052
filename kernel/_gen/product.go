package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	. "github.com/mmcloughlin/avo/reg"
)

// product emits a 4 × 12 tile of a matrix product. Its twelve sums, a row of b
// and one entry of a fill the sixteen registers, and two FMAs start each cycle.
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
	sums := zeros(rows * rowVectors)
	repeat(integer("depth"), func() {
		var right [rowVectors]VecVirtual
		for j := range right {
			right[j] = load(at(b, j))
		}
		for i, row := range aRows {
			left := YMM()
			p.broadcast(row, left)
			for j := range right {
				p.addProduct(right[j], left, sums[i*rowVectors+j])
			}
		}
		ADDQ(aStep, a)
		advance(rowVectors, b)
	})
	for k, sum := range sums {
		addTo(cRows[k/rowVectors].Offset(k%rowVectors*vectorBytes), sum)
	}
	finish()
}

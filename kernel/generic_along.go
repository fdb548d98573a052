package kernel

// No loop here keeps more than five sums: the compiler does all of a turn's
// multiplications before its additions, and would spill them.

func fourRows[T Real](x []T, rows *[TileRows]int, n int) (a, b, c, d []T) {
	return x[rows[0]:][:n], x[rows[1]:][:n], x[rows[2]:][:n], x[rows[3]:][:n]
}

// dots adds to out[j][k] the product of the n entries at eta[errors[j]] and x[rows[k]].
func dots[T Real](out [][TileRows]float64, eta []T, errors []int, x []T, rows *[TileRows]int, n int) {
	x0, x1, x2, x3 := fourRows(x, rows, n)
	for j, at := range errors {
		e := eta[at:][:n]
		var a, b, c, d T
		for i := 1; i < len(e); i += 2 {
			u, v := e[i-1], e[i]
			a += x0[i-1]*u + x0[i]*v
			b += x1[i-1]*u + x1[i]*v
			c += x2[i-1]*u + x2[i]*v
			d += x3[i-1]*u + x3[i]*v
		}
		sums := &out[j]
		sums[0], sums[1], sums[2], sums[3] = sums[0]+float64(a), sums[1]+float64(b), sums[2]+float64(c), sums[3]+float64(d)
	}
}

// gram adds the products of the rows to out.
func gram[T Real](out *[GramEntries]float64, x []T, rows *[TileRows]int, n int) {
	x0, x1, x2, x3 := fourRows(x, rows, n)
	for i, sum := range stridedGram(x0, x1, x2, x3, 1) {
		out[i] += float64(sum)
	}
}

func stridedGram[T Real](x0, x1, x2, x3 []T, stride uint) [GramEntries]T {
	x1, x2, x3 = x1[:len(x0)], x2[:len(x0)], x3[:len(x0)]
	var aa, ba, bb, ca, cb, cc, da, db, dc, dd T
	for i := uint(0); i < uint(len(x0)); i += stride {
		a, b, c := x0[i], x1[i], x2[i]
		aa, ba, bb, ca, cb = aa+a*a, ba+b*a, bb+b*b, ca+c*a, cb+c*b
	}
	for i := uint(0); i < uint(len(x0)); i += stride {
		c, d := x2[i], x3[i]
		cc, da, db, dc, dd = cc+c*c, da+d*x0[i], db+d*x1[i], dc+d*c, dd+d*d
	}
	return [GramEntries]T{aa, bb, cc, dd, ba, ca, cb, da, db, dc}
}

// update subtracts gains[j][k] times each row k from the n entries at eta[errors[j]].
func update[T Real](gains [][TileRows]T, eta []T, errors []int, x []T, rows *[TileRows]int, n int) {
	x0, x1, x2, x3 := fourRows(x, rows, n)
	for j, at := range errors {
		e, a, b, c, d := eta[at:][:n], gains[j][0], gains[j][1], gains[j][2], gains[j][3]
		for i := 1; i < len(e); i += 2 {
			e[i-1] -= x0[i-1]*a + x1[i-1]*b + (x2[i-1]*c + x3[i-1]*d)
			e[i] -= x0[i]*a + x1[i]*b + (x2[i]*c + x3[i]*d)
		}
	}
}

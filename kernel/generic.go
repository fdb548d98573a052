package kernel

import "math"

// squares sets out[trial] to the squared length of each trial in the packs v.
func squares[T Real](out, v []T, dim int) {
	w := Width[T]()
	for first := 0; first < len(out); first += 4 {
		var a, b, c, d T
		pack := v[first/w*w*dim+first%w:]
		for i := range dim {
			q := (*[4]T)(pack[i*w:])
			a, b, c, d = a+q[0]*q[0], b+q[1]*q[1], c+q[2]*q[2], d+q[3]*q[3]
		}
		*(*[4]T)(out[first:]) = [4]T{a, b, c, d}
	}
}

// forms is squares with each term weighted. The weights are one pack.
func forms[T Real](out, v, weights []T, dim int) {
	w := Width[T]()
	clear(out)
	for first := 0; first < len(out); first += w {
		for i, value := range v[first*dim:][:dim*w] {
			out[first+i&(w-1)] += weights[i] * value * value
		}
	}
}

// normalize divides each trial in the packs v by the square root of its form. A
// trial of zeros stays so.
func normalize[T Real](v, forms []T, dim int) {
	w := Width[T]()
	for trial, form := range forms {
		if form == 0 {
			continue
		}
		factor := 1 / T(math.Sqrt(float64(form)))
		pack := v[trial/w*w*dim+trial%w:]
		for i := range dim {
			pack[i*w] *= factor
		}
	}
}

// gather makes packs of width coordinates from the rows at offsets. It copies dim
// rounded up to a multiple of 4, so each pack may spill into the next.
func gather[T Real](x, rows []T, offsets []int, dim, width int) {
	w, n := Width[T](), (dim+3)&^3
	for trial, offset := range offsets {
		pack := x[trial/w*w*width+trial%w:]
		for i, value := range rows[offset:][:n] {
			pack[i*w] = value
		}
	}
}

// weigh sets out to the products of values and weights, and returns their sum.
func weigh[T Real](out, values, weights []T) float64 {
	sum := 0.0
	for i := range out {
		out[i] = values[i] * weights[i]
		sum += float64(out[i])
	}
	return sum
}

// tilt sets next to previous·2^(offset − slope·length), in rising order of
// index. The power is at least −120 and must be below 120.
func tilt[T Real](next, previous, lengths []T, offset, slope T) {
	for i, length := range lengths {
		next[i] = previous[i] * T(math.Exp2(float64(max(offset-slope*length, -120))))
	}
}

// descend moves eta against the gradient, clears that, and returns the rise of eta².
func descend[T Real](eta, gradient *T, alpha T) T {
	old, move := *eta, alpha**gradient
	*eta, *gradient = old-move, 0
	return -move * (old + *eta)
}

// apply moves eta against the gradient, clears that, and returns the rise of ‖eta‖².
func apply[T Real](eta, gradient []T, alpha T) float64 {
	change := 0.0
	for i := range eta {
		change += float64(descend(&eta[i], &gradient[i], alpha))
	}
	return change
}

func fourRows[T Real](x []T, rows *[TileRows]int, n int) (a, b, c, d []T) {
	return x[rows[0]:][:n], x[rows[1]:][:n], x[rows[2]:][:n], x[rows[3]:][:n]
}

// dots adds to out[j][k] the product of the n entries at eta[errors[j]] and x[rows[k]].
func dots[T Real](out [][TileRows]float64, eta []T, errors []int, x []T, rows *[TileRows]int, n int) {
	x0, x1, x2, x3 := fourRows(x, rows, n)
	add := func(j int, a, b, c, d T) {
		sums := &out[j]
		sums[0], sums[1], sums[2], sums[3] = sums[0]+float64(a), sums[1]+float64(b), sums[2]+float64(c), sums[3]+float64(d)
	}
	// Two errors at a time share the loads, and give the adder enough chains.
	for j := 0; j+1 < len(errors); j += 2 {
		first, second := eta[errors[j]:][:n], eta[errors[j+1]:][:n]
		var a, b, c, d, p, q, r, s T
		for i, e := range first {
			f := second[i]
			a, p = a+e*x0[i], p+f*x0[i]
			b, q = b+e*x1[i], q+f*x1[i]
			c, r = c+e*x2[i], r+f*x2[i]
			d, s = d+e*x3[i], s+f*x3[i]
		}
		add(j, a, b, c, d)
		add(j+1, p, q, r, s)
	}
	if last := len(errors) - 1; last%2 == 0 {
		a, b, c, d := stridedDots(eta[errors[last]:][:n], x0, x1, x2, x3, 1)
		add(last, a, b, c, d)
	}
}

func stridedDots[T Real](e, x0, x1, x2, x3 []T, stride uint) (a, b, c, d T) {
	x0, x1, x2, x3 = x0[:len(e)], x1[:len(e)], x2[:len(e)], x3[:len(e)]
	for i := uint(0); i < uint(len(e)); i += stride {
		a, b, c, d = a+e[i]*x0[i], b+e[i]*x1[i], c+e[i]*x2[i], d+e[i]*x3[i]
	}
	return a, b, c, d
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
		a, b, c, d := x0[i], x1[i], x2[i], x3[i]
		aa, ba, bb, ca, cb = aa+a*a, ba+b*a, bb+b*b, ca+c*a, cb+c*b
		cc, da, db, dc, dd = cc+c*c, da+d*a, db+d*b, dc+d*c, dd+d*d
	}
	return [GramEntries]T{aa, bb, cc, dd, ba, ca, cb, da, db, dc}
}

// update subtracts gains[j][k] times each row k from the n entries at eta[errors[j]].
func update[T Real](gains [][TileRows]T, eta []T, errors []int, x []T, rows *[TileRows]int, n int) {
	x0, x1, x2, x3 := fourRows(x, rows, n)
	for j, at := range errors {
		stridedUpdate(eta[at:][:n], x0, x1, x2, x3, &gains[j], 1)
	}
}

func stridedUpdate[T Real](e, x0, x1, x2, x3 []T, gains *[TileRows]T, stride uint) {
	x0, x1, x2, x3 = x0[:len(e)], x1[:len(e)], x2[:len(e)], x3[:len(e)]
	a, b, c, d := gains[0], gains[1], gains[2], gains[3]
	for i := uint(0); i < uint(len(e)); i += stride {
		e[i] -= a*x0[i] + b*x1[i] + (c*x2[i] + d*x3[i])
	}
}

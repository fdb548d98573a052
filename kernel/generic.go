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

// normalize divides each trial in the packs v by the square root of its form.
func normalize[T Real](v, forms []T, dim int) {
	w := Width[T]()
	for trial, form := range forms {
		factor := 1 / T(math.Sqrt(float64(form)))
		pack := v[trial/w*w*dim+trial%w:]
		for i := range dim {
			pack[i*w] *= factor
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

// steps is the StepsFunc for a batch of one with no noise and no weights.
func steps[T Real](eta []T, stride int, alphas, _, x, lengths, _ []T, sums []float64, _ []T, dim, _, packs, _, steps int) {
	w := Width[T]()
	for step := range steps {
		for rate, alpha := range alphas {
			var loss, fourth T
			for first := 0; first < packs*w; first += 4 {
				at := first/w*w*dim + first%w
				e, in := eta[rate*stride+at:][:(dim-1)*w+4], x[step*packs*w*dim+at:][:(dim-1)*w+4]
				var a, b, c, d T
				for i := 0; i < len(e); i += w {
					p, q := (*[4]T)(e[i:]), (*[4]T)(in[i:])
					a, b, c, d = a+p[0]*q[0], b+p[1]*q[1], c+p[2]*q[2], d+p[3]*q[3]
				}
				l := (*[4]T)(lengths[step*packs*w+first:])
				loss += a*a + b*b + (c*c + d*d)
				fourth += a*a*l[0] + b*b*l[1] + (c*c*l[2] + d*d*l[3])
				a, b, c, d = alpha*a, alpha*b, alpha*c, alpha*d
				for i := 0; i < len(e); i += w {
					p, q := (*[4]T)(e[i:]), (*[4]T)(in[i:])
					p[0], p[1], p[2], p[3] = p[0]-a*q[0], p[1]-b*q[1], p[2]-c*q[2], p[3]-d*q[3]
				}
			}
			sum := sums[(step*TileRates+rate)*2:]
			sum[0] += float64(alpha*alpha*fourth - 2*alpha*loss)
			sum[1] += float64(loss)
		}
	}
}

// batchSteps is the StepsFunc for any batch and noise. The assembly's
// WeightedSteps is its special case for a batch of one with no noise.
func batchSteps[T Real](eta []T, stride int, alphas, shares, x, _, omega []T, sums []float64, scratch []T, dim, width, packs, batch, steps int) {
	w := Width[T]()
	gradient := scratch[:dim]
	clear(gradient)
	for rate, alpha := range alphas {
		for trial := range packs * w {
			pack, lane := trial/w, trial%w
			e := eta[rate*stride+pack*width*w+lane:]
			exposure := shares[rate]
			for step := range steps {
				var loss, change T
				for row := range batch {
					in := x[((step*packs+pack)*batch+row)*width*w+lane:]
					var r T
					for i := range gradient {
						r += e[i*w] * in[i*w]
					}
					loss += r * r
					if width > dim {
						r += e[dim*w] * in[dim*w]
					}
					for i := range gradient {
						gradient[i] += r * in[i*w]
					}
				}
				for i := range gradient {
					change += descend(&e[i*w], &gradient[i], alpha)
				}
				before, after := omega[step*packs*w+trial], omega[(step+1)*packs*w+trial]
				sum := sums[(step*TileRates+rate)*2:]
				sum[0] += float64(after*change + (after-before)*exposure)
				sum[1] += float64(after * loss)
				exposure += shares[rate] * change
			}
		}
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
	for j, at := range errors {
		var a, b, c, d T
		for i, e := range eta[at:][:n] {
			a, b, c, d = a+e*x0[i], b+e*x1[i], c+e*x2[i], d+e*x3[i]
		}
		for k, sum := range [TileRows]T{a, b, c, d} {
			out[j][k] += float64(sum)
		}
	}
}

// gram adds the product of rows j and k, for k ≤ j, to out[j(j+1)/2 + k].
func gram[T Real](out *[12]float64, x []T, rows *[TileRows]int, n int) {
	x0, x1, x2, x3 := fourRows(x, rows, n)
	var aa, ba, bb, ca, cb, cc, da, db, dc, dd T
	for i, a := range x0 {
		b, c, d := x1[i], x2[i], x3[i]
		aa, ba, bb, ca, cb = aa+a*a, ba+b*a, bb+b*b, ca+c*a, cb+c*b
		cc, da, db, dc, dd = cc+c*c, da+d*a, db+d*b, dc+d*c, dd+d*d
	}
	for i, sum := range [...]T{aa, ba, bb, ca, cb, cc, da, db, dc, dd} {
		out[i] += float64(sum)
	}
}

// update subtracts gains[j][k] times each row k from the n entries at eta[errors[j]].
func update[T Real](gains [][TileRows]T, eta []T, errors []int, x []T, rows *[TileRows]int, n int) {
	x0, x1, x2, x3 := fourRows(x, rows, n)
	for j, at := range errors {
		a, b, c, d := gains[j][0], gains[j][1], gains[j][2], gains[j][3]
		e := eta[at:][:n]
		for i := range e {
			e[i] = e[i] - a*x0[i] - b*x1[i] - c*x2[i] - d*x3[i]
		}
	}
}

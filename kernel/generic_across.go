package kernel

// products sets out[GramEntries][trial] to the products of the inputs x[step][pack]
// of TileRows steps.
func products[T Real](out, x []T, dim, packs int) {
	w := Width[T]()
	trials, span := packs*w, (dim-1)*w+1
	for trial := range trials {
		in := x[trial/w*w*dim+trial%w:]
		for i, sum := range stridedGram(in[:span], in[trials*dim:], in[2*trials*dim:], in[3*trials*dim:], uint(w)) {
			out[i*trials+trial] = sum
		}
	}
}

// steps returns Steps or WeightedSteps.
func steps[T Real](weighted bool) StepsFunc[T] {
	return func(eta []T, stride int, alphas, shares, exposures, x, products, omega, sums, _ []T, dim, _, packs, rows int) {
		w := Width[T]()
		trials := packs * w
		// The residuals of a pack, step by step.
		var residuals [TileRows][8]T
		for rate, alpha := range alphas {
			for first := 0; first < trials; first += w {
				e, in := eta[rate*stride+first*dim:][:dim*w], x[first*dim:]
				if rows == TileRows && dim > SmallDim {
					blockedSteps(&residuals, e, in, products[first:], alpha, trials*dim, trials)
				} else {
					for step := range rows {
						singleStep(&residuals[step], e, in[step*trials*dim:], alpha)
					}
				}
				for step := range rows {
					sum, lengths := sums[(rate*TileRows+step)*2*w:][:2*w], products[step*trials+first:][:w]
					for lane, length := range lengths {
						loss := residuals[step][lane] * residuals[step][lane]
						if weighted {
							change := loss * alpha * (alpha*length - 2)
							countWeighted(sum[lane:], omega[step*trials+first+lane:], trials, &exposures[rate*trials+first+lane], shares[rate], change, loss)
						} else {
							sum[lane] += loss * length
							sum[w+lane] += loss
						}
					}
				}
			}
		}
	}
}

// planeSteps is the StepsFunc for two dimensions.
func planeSteps[T Real](eta []T, stride int, alphas, _, _, x, _, _, sums, _ []T, _, _, packs, _ int) {
	w := Width[T]()
	n := 2 * packs * w
	for rate, alpha := range alphas {
		for lane := range w {
			first, second := eta[rate*stride+lane:][:n-w-lane], eta[rate*stride+lane+w:][:n-w-lane]
			for step := range TileRows {
				x0, x1 := x[step*n+lane:][:len(first)], x[step*n+lane+w:][:len(first)]
				sum := sums[(rate*TileRows+step)*2*w+lane:]
				a, b := sum[0], sum[w]
				for i := uint(0); i < uint(len(first)); i += uint(2 * w) {
					u, v := first[i], second[i]
					gain := alpha * (u*x0[i] + v*x1[i])
					a, b, first[i], second[i] = a+u*u, b+v*v, u-gain*x0[i], v-gain*x1[i]
				}
				sum[0], sum[w] = a, b
			}
		}
	}
}

// singleStep moves the pack e by the inputs x, and keeps the residuals.
func singleStep[T Real](residuals *[8]T, e, x []T, alpha T) {
	w := Width[T]()
	for lane := 0; lane < w; lane += 4 {
		var a, b, c, d T
		for i := lane; i < len(e); i += w {
			p, q := (*[4]T)(e[i:]), (*[4]T)(x[i:])
			a, b, c, d = a+p[0]*q[0], b+p[1]*q[1], c+p[2]*q[2], d+p[3]*q[3]
		}
		*(*[4]T)(residuals[lane:]) = [4]T{a, b, c, d}
		a, b, c, d = alpha*a, alpha*b, alpha*c, alpha*d
		for i := lane; i < len(e); i += w {
			p, q := (*[4]T)(e[i:]), (*[4]T)(x[i:])
			p[0], p[1], p[2], p[3] = p[0]-a*q[0], p[1]-b*q[1], p[2]-c*q[2], p[3]-d*q[3]
		}
	}
}

// blockedSteps is TileRows single steps in two passes over the pack e.
func blockedSteps[T Real](residuals *[TileRows][8]T, e, x, products []T, alpha T, xStride, trials int) {
	w := Width[T]()
	for lane := range w {
		trial, p := e[lane:], products[lane+TileRows*trials:]
		x0, x1, x2, x3 := x[lane:], x[lane+xStride:], x[lane+2*xStride:], x[lane+3*xStride:]
		a, b, c, d := stridedDots(trial, x0, x1, x2, x3, uint(w))
		b -= alpha * a * p[0]
		c -= alpha * (a*p[trials] + b*p[2*trials])
		d -= alpha * (a*p[3*trials] + b*p[4*trials] + c*p[5*trials])
		residuals[0][lane], residuals[1][lane], residuals[2][lane], residuals[3][lane] = a, b, c, d
		stridedUpdate(trial, x0, x1, x2, x3, &[TileRows]T{alpha * a, alpha * b, alpha * c, alpha * d}, uint(w))
	}
}

// countWeighted adds one trial's step to sum. Its weights are omega[0] before
// the step and omega[trials] after it.
func countWeighted[T Real](sum, omega []T, trials int, exposure *T, share, change, loss T) {
	before, after := omega[0], omega[trials]
	sum[0] += after*change + (after-before)**exposure
	sum[Width[T]()] += after * loss
	*exposure += share * change
}

// batchStep is the StepsFunc for any batch and noise.
func batchStep[T Real](eta []T, stride int, alphas, shares, exposures, x, _, omega, sums, gradient []T, dim, width, packs, rows int) {
	w := Width[T]()
	trials := packs * w
	gradient = gradient[:dim]
	for rate, alpha := range alphas {
		for trial := range trials {
			pack, lane := trial/w, trial%w
			e := eta[rate*stride+pack*width*w+lane:]
			var loss, change T
			for row := range rows {
				in := x[(pack*rows+row)*width*w+lane:]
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
			countWeighted(sums[rate*TileRows*2*w+lane:], omega[trial:], trials, &exposures[rate*trials+trial], shares[rate], change, loss)
		}
	}
}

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
		trials, span := packs*w, (dim-1)*w+1
		for trial := range trials {
			lane := trial & (w - 1)
			at := (trial-lane)*dim + lane
			var inputs [TileRows][]T
			var g [GramEntries]T
			blocked, known := rows == TileRows && dim > SmallDim, rows
			if blocked {
				known = GramEntries
			}
			for i := range known {
				g[i] = products[i*trials+trial]
			}
			for step := range rows {
				inputs[step] = x[step*trials*dim+at:][:span]
			}
			for rate, alpha := range alphas {
				var r [TileRows]T
				if e := eta[rate*stride+at:][:span]; blocked {
					// Every residual is taken against the same η, and corrected for the steps before it.
					a, b, c, d := stridedDots(e, inputs[0], inputs[1], inputs[2], inputs[3], uint(w))
					b -= alpha * a * g[4]
					c -= alpha * (a*g[5] + b*g[6])
					d -= alpha * (a*g[7] + b*g[8] + c*g[9])
					r[0], r[1], r[2], r[3] = a, b, c, d
					stridedUpdate(e, inputs[0], inputs[1], inputs[2], inputs[3], &[TileRows]T{alpha * a, alpha * b, alpha * c, alpha * d}, uint(w))
				} else {
					for step := range rows {
						r[step] = singleStep(e, inputs[step], alpha)
					}
				}
				sum := sums[rate*TileRows*2*w+lane:]
				for step, residual := range r[:rows] {
					if loss := residual * residual; weighted {
						change := loss * alpha * (alpha*g[step] - 2)
						countWeighted(sum[2*step*w:], omega[step*trials+trial:], trials, &exposures[rate*trials+trial], shares[rate], change, loss)
					} else {
						sum[2*step*w] += loss * g[step]
						sum[(2*step+1)*w] += loss
					}
				}
			}
		}
	}
}

// singleStep moves one trial of a pack by its input, and returns the residual.
func singleStep[T Real](e, x []T, alpha T) (r T) {
	x, w := x[:len(e)], uint(Width[T]())
	for i := uint(0); i < uint(len(e)); i += w {
		r += e[i] * x[i]
	}
	for i, gain := uint(0), alpha*r; i < uint(len(e)); i += w {
		e[i] -= gain * x[i]
	}
	return r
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

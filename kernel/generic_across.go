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
		var t trialSteps[T]
		blocked, known := rows == TileRows && dim > smallDim, rows
		if blocked {
			known = GramEntries
		}
		for trial := range trials {
			lane := trial & (w - 1)
			at := (trial-lane)*dim + lane
			for i := range t.gram[:known] {
				t.gram[i] = products[i*trials+trial]
			}
			for step := range t.inputs[:rows] {
				t.inputs[step] = x[step*trials*dim+at:][:span]
			}
			for first := 0; first < len(alphas); first += len(t.residuals) {
				some := alphas[first:min(first+len(t.residuals), len(alphas))]
				if blocked {
					t.together(eta[first*stride+at:], stride, some)
				} else {
					t.inTurn(eta[first*stride+at:], stride, some, rows)
				}
				for step, length := range t.gram[:rows] {
					sum := sums[(first*TileRows+step)*2*w+lane:]
					for j, alpha := range some {
						loss, at := t.residuals[j][step]*t.residuals[j][step], j*TileRows*2*w
						if weighted {
							countWeighted(sum[at:], omega[step*trials+trial:], trials, &exposures[(first+j)*trials+trial], shares[first+j],
								loss*alpha*(alpha*length-2), loss)
						} else {
							sum[at] += loss * length
							sum[at+w] += loss
						}
					}
				}
			}
		}
	}
}

// trialSteps moves one trial of a pack by its inputs, and keeps the residuals. It
// serves several rates in each pass, so that the processor overlaps their chains.
type trialSteps[T Real] struct {
	inputs           [TileRows][]T
	gram             [GramEntries]T
	residuals, gains [16][TileRows]T
}

// together takes every residual against the same η, and corrects it for the steps before it.
func (t *trialSteps[T]) together(eta []T, stride int, alphas []T) {
	w, n, g := uint(Width[T]()), len(t.inputs[0]), &t.gram
	x0, x1, x2, x3 := t.inputs[0], t.inputs[1][:n], t.inputs[2][:n], t.inputs[3][:n]
	for j := range alphas {
		var a, b, c, d T
		for i, e := uint(0), eta[j*stride:][:n]; i < uint(n); i += w {
			a, b, c, d = a+x0[i]*e[i], b+x1[i]*e[i], c+x2[i]*e[i], d+x3[i]*e[i]
		}
		r := &t.residuals[j]
		r[0], r[1], r[2], r[3] = a, b, c, d
	}
	for j, alpha := range alphas {
		r, gains := &t.residuals[j], &t.gains[j]
		a := alpha * r[0]
		r[1] -= a * g[4]
		b := alpha * r[1]
		r[2] = r[2] - a*g[5] - b*g[6]
		c := alpha * r[2]
		r[3] = r[3] - a*g[7] - b*g[8] - c*g[9]
		gains[0], gains[1], gains[2], gains[3] = a, b, c, alpha*r[3]
	}
	for j := range alphas {
		a, b, c, d := t.gains[j][0], t.gains[j][1], t.gains[j][2], t.gains[j][3]
		for i, e := uint(0), eta[j*stride:][:n]; i < uint(n); i += w {
			e[i] -= x0[i]*a + x1[i]*b + (x2[i]*c + x3[i]*d)
		}
	}
}

func (t *trialSteps[T]) inTurn(eta []T, stride int, alphas []T, rows int) {
	w := uint(Width[T]())
	for step, x := range t.inputs[:rows] {
		for j, alpha := range alphas {
			e, r := eta[j*stride:][:len(x)], T(0)
			for i := uint(0); i < uint(len(x)); i += w {
				r += x[i] * e[i]
			}
			for i, gain := uint(0), alpha*r; i < uint(len(x)); i += w {
				e[i] -= x[i] * gain
			}
			t.residuals[j][step] = r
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

// countWeighted adds one trial's step to sum. Its weights are omega[0] before
// the step and omega[trials] after it.
func countWeighted[T Real](sum, omega []T, trials int, exposure *T, share, change, loss T) {
	before, after := omega[0], omega[trials]
	sum[0] += after*change + (after-before)**exposure
	sum[Width[T]()] += after * loss
	*exposure += share * change
}

// batchStep returns BatchStep or BatchRows.
func batchStep[T Real](applies bool) StepsFunc[T] {
	return func(eta []T, stride int, alphas, shares, exposures, x, _, omega, sums, gradient []T, dim, width, packs, rows int) {
		w := Width[T]()
		trials := packs * w
		for rate, alpha := range alphas {
			for trial := range trials {
				pack, lane := trial/w, trial%w
				e, summed := eta[rate*stride+pack*width*w+lane:], gradient[rate%TileRates*w+lane:]
				for row := range rows {
					addRow(summed, e[:(dim-1)*w+1], x[(pack*rows+row)*width*w+lane:], width > dim)
				}
				if !applies {
					continue
				}
				var change T
				for i := range dim {
					change += descend(&e[i*w], &summed[(i+1)*TileRates*w], alpha)
				}
				countWeighted(sums[rate*TileRows*2*w+lane:], omega[trial:], trials, &exposures[rate*trials+trial], shares[rate], change, summed[0])
				summed[0] = 0
			}
		}
	}
}

// addRow adds one trial's r² and rx to its lane of a gradient. The noise lies past the end of e.
func addRow[T Real](summed, e, x []T, noisy bool) {
	w, inputs := uint(Width[T]()), x[:len(e)]
	var r T
	for i := uint(0); i < uint(len(e)); i += w {
		r += inputs[i] * e[i]
	}
	summed[0] += r * r
	if at := len(e) - 1 + int(w); noisy {
		r += e[:at+1][at] * x[at]
	}
	for i := uint(0); i < uint(len(e)); i += w {
		summed[(i+w)*TileRates] += inputs[i] * r
	}
}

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
// rounded up to a multiple of half the Width, so each pack may spill into the next.
func gather[T Real](x, rows []T, offsets []int, dim, width int) {
	w := Width[T]()
	n := (dim + w/2 - 1) &^ (w/2 - 1)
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

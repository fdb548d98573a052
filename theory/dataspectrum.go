package theory

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
)

// monotone is 2 over the top eigenvalue of H^−½ Q(I) H^−½.
func (d *data) monotone(batch float64) float64 {
	matrix := d.unpack(d.fourthOfIdentity())
	for i, s := range d.spectrum {
		for j, other := range d.spectrum {
			matrix[i*d.dim+j] /= batch * math.Sqrt(s) * math.Sqrt(other)
		}
		matrix[i*d.dim+i] += (1 - 1/batch) * s
	}
	return 2 / spectralNorm(matrix, d.dim)
}

// asymptotic is 1 over the top eigenvalue of the pencil (Q, L).
func (d *data) asymptotic(batch float64) float64 {
	fourth := d.fourth
	if batch == d.batch {
		fourth = d.fourthByRows // a few passes are cheaper than the table
	}
	return batch / d.pencil(fourth, func(s, t float64) (float64, float64) { return (batch - 1) * s * t, s + t })
}

// halfwayBatch is the top eigenvalue of the pencil (F − H·H, L − H·H), as
// Q ⪯ L at α = 1 says. That may be 0, so it is found with 1 added.
func (d *data) halfwayBatch() float64 {
	return d.pencil(d.fourth, func(s, t float64) (float64, float64) { return s + t - 2*s*t, s + t - s*t }) - 1
}

// pencil returns the top eigenvalue of (F + above, below), whose other two maps
// are entrywise in the eigenvalues s and t of a row and a column.
//
// The search starts at A = I. That overlaps every positive semidefinite matrix,
// is the answer in the limit of many columns, and monotone needs its image anyway.
func (d *data) pencil(fourth linearMap, entry func(s, t float64) (above, below float64)) float64 {
	whiten := d.entries(func(i, j int) float64 {
		_, below := entry(d.spectrum[i], d.spectrum[j])
		return 1 / math.Sqrt(below)
	})
	rest := d.entries(func(i, j int) float64 {
		above, below := entry(d.spectrum[i], d.spectrum[j])
		return above / below
	})
	// Gaussian inputs have F(A) = 2HAH + H tr HA. The search finds the second
	// term at once, and the first is the guess at the rest.
	guess := times(times(whiten, whiten), d.entries(func(i, j int) float64 { return 2 * d.spectrum[i] * d.spectrum[j] }))
	precondition := func(residual []float64, value float64) {
		for p := range residual {
			room := max(math.Abs(value-rest[p]), 1e-3*value)
			residual[p] /= max(room-guess[p], room/4)
		}
	}
	apply := func(multipleOfIdentity []float64) []float64 {
		return floats.ScaleTo(make([]float64, d.size), multipleOfIdentity[0], d.fourthOfIdentity())
	}
	value, _ := topEigen(func(y []float64) []float64 {
		image := apply(times(whiten, y))
		apply = fourth
		for p := range image {
			image[p] = whiten[p]*image[p] + rest[p]*y[p]
		}
		return image
	}, floats.DivTo(make([]float64, d.size), d.identity(), whiten), precondition, forValue)
	return value
}

func (d *data) normRatios(batch float64, count int) []float64 {
	s := d.spectrum
	mean := d.entries(func(i, j int) float64 { return (1 - 1/batch) * s[i] * s[j] })
	pull := d.entries(func(i, j int) float64 { return s[i] + s[j] })
	ratios, a, image := make([]float64, count), d.identity(), slices.Clone(d.fourthOfIdentity())
	for k := range ratios {
		if k > 0 {
			image = d.fourth(a)
		}
		for p := range a {
			a[p] = (image[p]/batch + mean[p]*a[p]) / pull[p]
		}
		ratios[k] = spectralNorm(d.unpack(a), d.dim)
		floats.Scale(1/ratios[k], a)
	}
	return ratios
}

// drift returns the entrywise part δ of (T − 1)/α = δ + (α/b) F.
func (d *data) drift(s step) []float64 {
	return d.entries(func(i, j int) float64 {
		u, v := d.spectrum[i], d.spectrum[j]
		return (1-1/s.batch)*s.rate*u*v - s.one*(u+v)
	})
}

// feedback returns the map y ↦ w∘F(w∘y).
func (d *data) feedback(w []float64) linearMap {
	return func(y []float64) []float64 { return times(w, d.fourth(times(w, y))) }
}

// dominant finds the t at which (α/b) F over t + max δ − δ has the top
// eigenvalue 1. Unlike T itself, that map is well conditioned whatever H is.
func (d *data) dominant(s step) eigenpair {
	gaps, feed := d.drift(s), s.rate/s.batch
	pole := floats.Max(gaps)
	for p, drift := range gaps {
		gaps[p] = pole - drift
	}
	// The diagonal of T bounds λ from below, and E[x_i⁴] ≥ s_i².
	from := leastOffset(math.Abs(pole))
	for i, e := range d.spectrum {
		from = max(from, feed*e*e-gaps[d.place(i, i)])
	}
	// Far from the root any Rayleigh quotient above 1 is a safe step towards it.
	enough := func(gain, residual, _ float64) bool { return residual <= max(1e-10, 0.02*(1-1/gain)) }
	y, w := make([]float64, d.size), make([]float64, d.size)
	t := secularRoot(from, func(t float64) (gain, decay float64) {
		for p, gap := range gaps {
			w[p] = math.Sqrt(feed) / math.Sqrt(t+gap)
		}
		// A little of I keeps in view the modes that the last answer lacks.
		floats.AddScaled(y, math.Copysign(1e-5, total(d.diagonalOf(y))), d.identity())
		gain, y = topEigen(d.feedback(w), y, nil, enough)
		for p, v := range y {
			decay += v * v / (t + gaps[p])
		}
		return gain, decay
	})
	a := times(w, y)
	if t == leastOffset(math.Abs(pole)) {
		t, a = 0, d.diagonalMatrix(func(i int) float64 { return onPole(gaps[d.place(i, i)]) })
	}
	normalize(a)
	pull := dot(a, times(a, d.entries(func(i, j int) float64 { return d.spectrum[i] + d.spectrum[j] })))
	return eigenpair{value: pole + t, pull: pull, diagonal: func() []float64 { return d.diagonalOf(a) }}
}

// floor solves (1 − w∘F∘w) y = w∘H with w² = −α/(bδ). Then A = w∘y.
func (d *data) floor(s step) []float64 {
	w := d.drift(s)
	for p, drift := range w {
		w[p] = math.Sqrt(s.rate/s.batch) / math.Sqrt(-drift)
	}
	feedback, rhs := d.feedback(w), times(w, d.hessian())
	length := normalize(rhs)
	y := solve(func(y []float64) []float64 {
		image := feedback(y)
		return floats.SubTo(image, y, image)
	}, rhs)
	floats.Scale(length, y)
	return d.diagonalOf(times(w, y))
}

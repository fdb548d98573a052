package finitesum

import (
	"gonum.org/v1/gonum/floats"
)

// StartError returns x_0 − x*.
func (o *Objective) StartError() []float64 {
	return floats.ScaleTo(make([]float64, o.dim), -1, o.Minimiser)
}

// StartGradient sets dst to a method's first y_i, which is 0, less its y_i at the fixed point.
func (o *Objective) StartGradient(method Method, i int, dst []float64) {
	if method == SDCA {
		floats.ScaleTo(dst, o.slopes[i], o.row(i))
		return
	}
	floats.ScaleTo(dst, -o.slopes[i], o.row(i))
	floats.AddScaled(dst, -o.L2, o.Minimiser)
}

// noiseFloor is about the ‖η‖² at which SGD settles.
func (o *Objective) noiseFloor(alpha float64) float64 {
	var noise, trace float64
	for i, length := range o.lengths {
		noise += o.slopes[i] * o.slopes[i] * length
		trace += o.bend(i)*length + o.L2*float64(o.dim)
	}
	return alpha * noise * float64(o.dim) / (2 * trace)
}

// start gives trial 0 the method's first state, and the other trials copies of it.
func (b *block) start() {
	first := &b.trials[0]
	*first = trial{at: first.at, mass: 1, live: first.live[:0]}
	clear(b.stateOf(first))
	copy(b.x(first), b.StartError())
	switch b.memory {
	case forgets:
		if !b.NoiseFree {
			floats.ScaleTo(b.mean(first)[:b.dim], b.L2, b.Minimiser)
		}
	case anchored:
		b.sweep(first, nil)
	case scalars:
		sign := -1.0
		if b.Method == SDCA {
			sign = 1
		}
		floats.ScaleTo(b.scalars(first), sign, b.slopes)
		b.recount(first)
	case vectors:
		for i := range b.n {
			entry := b.entry(first, i)[:b.dim]
			b.StartGradient(b.Method, i, entry)
			if b.spread != 0 {
				floats.Scale(b.take, entry)
				floats.Sub(entry, b.Minimiser)
			}
		}
		b.recount(first)
	}
	copy(b.x(first), b.StartError()) // exactly, whatever rounding made of the table's mean
	b.unit = b.size(first)
	first.peak, first.size = b.unit, b.unit
	for t := range b.trials[1:] {
		b.overwrite(&b.trials[t+1], first)
	}
	for t := range b.trials {
		b.trials[t].next = b.stream.Index(b.n)
	}
}

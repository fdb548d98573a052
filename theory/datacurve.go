package theory

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/mcsgd/mcsgd/internal/dense"
)

// probes are the packed matrices whose trace products with A give its reading.
type probes struct{ trace, energy, change []float64 }

func (p probes) read(a []float64) reading {
	return reading{trace: dot(p.trace, a), energy: dot(p.energy, a), change: dot(p.change, a)}
}

func (d *data) evolve(s step, from start, steps int) Path {
	drift, feed := d.drift(s), s.rate*s.rate/s.batch
	floats.Scale(s.rate, drift)
	// T is symmetric, so tr (T(A) − A) is the product of A with T(I) − I.
	meter := probes{trace: d.identity(), energy: d.hessian(), change: times(drift, d.identity())}
	floats.AddScaled(meter.change, feed, d.fourthOfIdentity())
	first := d.firstMoment(from)
	if d.dim > maxTableDim {
		return evolveProjected(s, steps, meter, newLanczos(func(a []float64) []float64 {
			image := times(drift, a)
			floats.AddScaled(image, feed, d.fourth(a))
			return image
		}, first))
	}
	operator := floats.ScaleTo(make([]float64, d.size*d.size), feed, d.table())
	for p, delta := range drift {
		operator[p*d.size+p] += s.one*s.one + delta
	}
	path := evolveInStrides(s, steps, strideFor(steps), meter, operator, first)
	if path.vanished {
		// Perhaps only by underflow, next to a mode that this start never reaches.
		path = evolveInStrides(s, steps, 1, meter, operator, first)
	}
	return path.Path
}

func (d *data) firstMoment(from start) []float64 {
	var first []float64
	switch from.kind {
	case isotropic:
		first = d.identity()
	case likeH:
		first = d.hessian()
	case alongTop:
		first = make([]float64, d.size)
		first[0] = 1
	case alongOnes:
		first = d.entries(packedWeight)
	case alongVector:
		first = d.entries(func(i, j int) float64 { return packedWeight(i, j) * from.vector[i] * from.vector[j] })
	}
	return first
}

// curveCost rests on the degree at which a polynomial matches (1 + θ)^steps for
// θ between −2α and 0.
func (d *data) curveCost(s step, steps int) float64 {
	if d.dim <= maxTableDim {
		return 0
	}
	degree := min(float64(steps+1), 10+math.Sqrt(60*float64(steps)*min(1, s.rate)))
	return degree * (d.passCost() + 20*float64(steps))
}

// strideFor returns the power of two that balances the two halves of evolveInStrides.
func strideFor(steps int) int {
	stride := 1
	for steps > 1000 && 12*stride*stride < steps {
		stride *= 2
	}
	return stride
}

// evolveInStrides reads step k = j·stride + i as the product of T^i(probe) with
// T^(j·stride)(first), so that most steps cost three dot products. It never
// leaves the eigenbasis of H, in which small entries keep their own precision.
func evolveInStrides(s step, steps, stride int, meter probes, operator, first []float64) *recorder {
	meters, factors := []probes{meter}, make([]float64, stride)
	for i := range stride {
		last := meters[i]
		next := probes{multiply(operator, last.trace), multiply(operator, last.energy), multiply(operator, last.change)}
		if factors[i] = normalize(next.trace); factors[i] > 0 {
			floats.Scale(1/factors[i], next.energy)
			floats.Scale(1/factors[i], next.change)
		}
		meters = append(meters, next)
	}
	leap := slices.Clone(operator)
	for power := 1; power < stride; power *= 2 {
		rescale(leap)
		leap = dense.Mul(leap, len(first), leap)
	}
	path := newRecorder(s, steps)
	for a := first; ; {
		now := meter.read(a)
		for i, factor := range factors {
			next := meters[i+1].read(a)
			now.next = factor * next.trace
			if !path.record(now) {
				return path
			}
			now = next
		}
		a = multiply(leap, a)
		rescale(a)
	}
}

// rescale normalizes v and clears the entries whose products would be subnormal.
func rescale(v []float64) {
	normalize(v)
	for i, x := range v {
		if math.Abs(x) < negligible {
			v[i] = 0
		}
	}
}

// evolveProjected follows the curve in a Krylov space of T − 1, which it
// enlarges until next to nothing leaks out. Only the probes' products with the
// basis are kept: a function of a matrix needs no reorthogonalization.
func evolveProjected(s step, steps int, meter probes, l *lanczos) Path {
	var projected probes
	for check := 4; ; {
		v := meter.read(l.current)
		projected = probes{append(projected.trace, v.trace), append(projected.energy, v.energy), append(projected.change, v.change)}
		l.extend()
		if size := len(l.diagonal); size >= check || size > steps {
			if path, ok := evolveTridiagonal(s, steps, projected, l); ok {
				return path
			}
			check = size + 1 + size/8
		}
	}
}

// evolveTridiagonal gives up when the share of the state that would have left
// the Krylov space, summed over the steps, is no longer negligible.
func evolveTridiagonal(s step, steps int, meter probes, l *lanczos) (path Path, ok bool) {
	const maxLeak = 1e-12
	size := len(l.diagonal)
	state, next := make([]float64, size), make([]float64, size)
	state[0] = 1
	recorded, leak := newRecorder(s, steps), 0.0
	for {
		for j, v := range state {
			change := l.diagonal[j] * v
			if j > 0 {
				change += l.beside[j-1] * state[j-1]
			}
			if j+1 < size {
				change += l.beside[j] * state[j+1]
			}
			next[j] = s.one*s.one*v + change
		}
		now := meter.read(state)
		now.next = dot(meter.trace, next)
		if !recorded.record(now) && !recorded.vanished {
			return recorded.Path, true
		}
		if lost := math.Abs(l.beside[size-1] * state[size-1]); lost > 0 {
			leak += lost / math.Sqrt(dot(next, next))
		}
		if leak > maxLeak || recorded.vanished {
			return recorded.Path, !(leak > maxLeak)
		}
		rescale(next)
		state, next = next, state
	}
}

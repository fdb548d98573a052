package certify

import (
	"math/big"
	"slices"
)

// model is one step of a method in the coordinates of the reduced LMI.
//
// The full LMI grows with n, but is unchanged by permuting the f_i. So nothing
// is lost by a Lyapunov function of the form
//
//	V = mean (t_i − t̄)' Pd (t_i − t̄) + (t̄, s)' P (t̄, s),
//
// and its expected change splits into a form in the deviations
// (t_i − t̄, w_i − w̄) and a form in the means (t̄, s, w̄). The coordinates are the
// deviations followed by the means.
type model struct {
	symbols
	update
	problem Problem
	lmi     LMI

	spread       []vector // t_i − t̄
	state, moves []vector // (t̄, s) and its change
	split        int      // the number of deviations
}

func newModel(p Problem, lmi LMI) model {
	d := p.Method.description()
	shared := d.shared
	if lmi == OffByOne {
		shared++ // the constraint's memory
	}
	split := d.tables + 1
	z := units(split + d.tables + shared + 1)
	state, wMean := z[split:len(z)-1], z[len(z)-1]

	smoothness := rational(p.L)
	v := symbols{
		n:     big.NewRat(max(p.N, 1), 1),
		m:     times(rational(p.M), inverse(smoothness)),
		alpha: times(rational(p.Alpha), smoothness),
		beta:  rational(p.Momentum),
		mean:  state[:d.tables], shared: state[d.tables:],
		w: sum(z[d.tables], wMean), wMean: wMean,
	}
	for i := range d.tables {
		v.row = append(v.row, sum(z[i], v.mean[i]))
	}

	step := d.step(v)
	var moves []vector
	for _, change := range step.row {
		moves = append(moves, change.times(inverse(v.n)))
	}
	moves = append(moves, step.shared...)
	m := model{v, step, p, lmi, z[:d.tables], state, moves, split}
	if lmi == OffByOne {
		change := []vector{wMean, step.x.negated(), m.memory().negated()} // ζ⁺ = w̄ − Lx
		anchor := m.means(m.anchor())
		for i, move := range moves {
			change = append(change, move.times(new(big.Rat).SetFrac(&anchor.num[i], anchor.den)))
		}
		m.moves = append(m.moves, sum(change...))
	}
	return m
}

// anchor is the point in the state that is nearest to the previous x.
func (m model) anchor() vector {
	switch {
	case m.previous.num != nil:
		return m.previous
	case m.problem.Method.HasMomentum():
		return m.symbols.shared[0]
	default:
		return m.x
	}
}

// memory is the off-by-one constraint's ζ, which starts at 0. The state holds
// ζ + L·anchor in its place: ζ is close to −L·anchor, and a P that had to take
// their difference would need more digits than float64 has.
func (m model) memory() vector { return m.state[len(m.state)-1].minus(m.anchor()) }

func (m model) deviations(form vector) vector { return form.slice(0, m.split) }

func (m model) means(form vector) vector { return form.slice(m.split, len(form.num)) }

// pencil assembles E V⁺ − ρ²V + Σ λ_j Q_j ⪯ 0, where the Q_j are constraints.
func (m model) pencil() *pencil {
	constraints := m.constraints()
	p := &pencil{tables: len(m.spread), states: len(m.state), multipliers: len(constraints)}
	p.require("the decrease condition on the means", len(m.state)+1,
		append(m.change(m.means), constraints...))

	if !m.problem.Method.Deterministic() {
		w := m.deviations(m.w)
		onDeviations := make([]term, len(constraints))
		onDeviations[1].constant = product(w, w).times(big.NewRat(-2, 1))
		p.require("the decrease condition on the deviations", m.split,
			append(m.change(m.deviations), onDeviations...))
	}

	if m.lmi != Diagonal {
		p.freeAll()
		return p
	}
	// A table column weighs the same in Pd and P, or V would couple its rows.
	for i := range p.states {
		diagonal := triangle(i) + i
		tied := []int{triangle(p.tables) + diagonal}
		if i < p.tables {
			tied = append(tied, diagonal)
		}
		p.free = append(p.free, tied)
	}
	for k := p.variables() - p.multipliers; k < p.variables(); k++ {
		p.free = append(p.free, []int{k})
	}
	return p
}

// change returns what each entry of Pd and P adds to E V⁺ − V + εV, on the given
// part of the coordinates. The two parts are uncorrelated over the draw of i.
func (m model) change(part func(vector) vector) []term {
	growth := func(now, change []vector, drift, variance *big.Rat) []term {
		return entries(len(now), func(i, j int) term {
			a, b, da, db := part(now[i]), part(now[j]), part(change[i]), part(change[j])
			return term{
				constant: sum(sum(product(a, db), product(da, b)).times(drift), product(da, db).times(variance)),
				slope:    product(a, b),
			}
		})
	}
	one, chance := big.NewRat(1, 1), inverse(m.n)
	variance := times(chance, new(big.Rat).Sub(one, chance))
	return slices.Concat(growth(m.spread, m.update.row, chance, variance), growth(m.state, m.moves, one, one))
}

// constraints returns what each multiplier adds to the condition on the means:
// the sector of g, that of the f_i if they are sampled, and the LMI's own.
func (m model) constraints() []term {
	x, w := m.means(m.x), m.means(m.wMean)
	two := big.NewRat(2, 1)
	belowL := x.minus(w).times(two)
	sector := func(lower *big.Rat) term { return term{constant: product(belowL, w.minus(x.times(lower)))} }

	lower := m.m
	if m.problem.Method == SDCA { // its gradients exclude the regulariser
		lower = new(big.Rat)
	}
	terms := []term{sector(lower)}
	if !m.problem.Method.Deterministic() {
		each := map[Assumption]*big.Rat{StronglyConvex: m.m, Convex: new(big.Rat), Smooth: big.NewRat(-1, 1)}
		terms = append(terms, sector(each[m.problem.Assumption]))
	}

	v := w.minus(x.times(lower)) // the gradient of φ = g − g* − (m/2)‖x‖²
	switch m.lmi {
	case OffByOne: // 2(Lx − w̄ + ρ²ζ)v
		memory := m.means(m.memory()).times(two)
		terms = append(terms, term{product(sum(belowL, memory), v), product(memory.negated(), v)})
	case FunctionValue: // at least (L − m)(φ(x) − ρ²φ(x⁻)), by convexity and smoothness
		previous, width := m.means(m.previous), new(big.Rat).Sub(big.NewRat(1, 1), m.m)
		terms = append(terms, term{
			product(x.minus(previous).times(width), v),
			product(previous.times(width).minus(v.times(inverse(two))), v),
		})
	}
	return terms
}

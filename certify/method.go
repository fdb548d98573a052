package certify

import "math/big"

// description is all that the LMIs need to know of a method. Its state is a
// table with one row t_i for each f_i, and shared numbers s. A step draws i and
// changes only t_i and s.
//
// A table's first column holds gradients, and a second holds points. The first
// shared number is the iterate.
type description struct {
	tables, shared int
	step           func(v symbols) update
}

// symbols are what a step may read, measured from the fixed point and in units
// where L = 1. Each vector is a linear form in the LMI's coordinates.
type symbols struct {
	n, m, alpha, beta *big.Rat
	row, mean, shared []vector // t_i, the mean of the rows, s
	w, wMean          vector   // ∇f_i(x), ∇g(x)
}

// update is one step of a method.
type update struct {
	x           vector   // where the gradients are taken
	row, shared []vector // the changes of t_i and s
	previous    vector   // the x of the step before, if the state holds it
}

func (m Method) description() description {
	switch m {
	case SGD:
		return description{0, 1, func(v symbols) update {
			return update{x: v.shared[0], shared: []vector{v.descend(v.w)}}
		}}
	case SAGA:
		return description{1, 1, func(v symbols) update {
			news := v.w.minus(v.row[0])
			return update{x: v.shared[0], row: []vector{news}, shared: []vector{v.descend(sum(news, v.mean[0]))}}
		}}
	case SAG:
		return description{1, 1, func(v symbols) update {
			news := v.w.minus(v.row[0])
			move := v.descend(sum(news.times(inverse(v.n)), v.mean[0]))
			return update{
				x: v.shared[0], row: []vector{news}, shared: []vector{move},
				previous: v.shared[0].minus(v.descend(v.mean[0])),
			}
		}}
	case Finito, MISO:
		return description{2, 0, func(v symbols) update {
			x := sum(v.mean[1], v.descend(v.mean[0].times(v.n)))
			return update{x: x, row: []vector{v.w.minus(v.row[0]), x.minus(v.row[1])}}
		}}
	case SDCA:
		return description{1, 0, func(v symbols) update {
			change := v.descend(sum(v.w, v.row[0]).times(times(v.m, v.n)))
			return update{x: v.mean[0].times(inverse(v.m)), row: []vector{change}}
		}}
	case GD:
		return description{0, 1, func(v symbols) update {
			return update{x: v.shared[0], shared: []vector{v.descend(v.wMean)}}
		}}
	case Nesterov, HeavyBall:
		return description{0, 2, func(v symbols) update {
			x, lastMove := v.shared[0], v.shared[1]
			coast := lastMove.times(v.beta)
			if m == Nesterov {
				x = sum(x, coast)
			}
			move := sum(coast, v.descend(v.wMean))
			return update{x: x, shared: []vector{move, move.minus(lastMove)}}
		}}
	default:
		panic("certify: method " + string(m) + " was not validated")
	}
}

// descend returns −α·direction.
func (v symbols) descend(direction vector) vector {
	return direction.times(new(big.Rat).Neg(v.alpha))
}

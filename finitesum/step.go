package finitesum

import (
	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/floats"
)

// squadSize is the most trials that take a step together. One trial's step is a
// chain of waits, which the others fill.
const squadSize = 32

// lists are the arguments of the kernels, for a squad's step or a part of a sweep.
type lists struct {
	at, rowAt, drawn [squadSize]int
	values, up, down [squadSize]float64
}

// findShifts sets the values to the drawn rows' shifts of a·x, at the vectors listed.
func (b *block) findShifts(l *lists, count int) {
	b.listChances(l, count)
	b.kernels.RowDots(l.values[:], b.state, l.at[:], b.rows, l.rowAt[:count], b.width)
}

// listChances looks up what link needs of the drawn rows. It is called a kernel ahead
// of link, whose vector loads would otherwise wait for these stores.
func (b *block) listChances(l *lists, count int) {
	if b.up == nil {
		return
	}
	ups, downs := b.up, b.down[:len(b.up)]
	for t, i := range l.drawn[:count] {
		l.up[t], l.down[t] = ups[i], downs[i]
	}
}

// link turns the shifts of a·x in the values into those of the slopes.
func (b *block) link(l *lists, count int) {
	if b.up != nil {
		b.kernels.Logistic(l.values[:padded(count)], l.up[:], l.down[:])
	}
}

// advance takes steps with a squad of trials.
func (b *block) advance(squad []trial, steps int) {
	if b.memory == sweeps {
		for t := range squad {
			b.descend(&squad[t], steps)
		}
		return
	}
	l := &b.stepping
	for t := range squad {
		l.at[t] = squad[t].at
	}
	if b.memory == vectors {
		b.exchange(squad, steps)
		return
	}
	for range steps {
		for t := range squad {
			i := squad[t].next
			squad[t].next = b.stream.Index(b.n)
			l.drawn[t], l.rowAt[t] = i, i*b.width
		}
		b.step(squad)
	}
}

// exchange takes steps with a table of vectors. Each step's pass over x also finds
// its product with the next row.
func (b *block) exchange(squad []trial, steps int) {
	l, count := &b.stepping, len(squad)
	rowAt, nextAt := b.rowsAt[0][:count], b.rowsAt[1][:count]
	for t := range squad {
		l.drawn[t], rowAt[t], b.held[t] = squad[t].next, squad[t].next*b.width, squad[t].held
	}
	b.listChances(l, count)
	b.kernels.RowDots(l.values[:], b.state, l.at[:], b.rows, rowAt, b.width)
	stream, n, width, share := b.stream, b.n, b.width, 1/float64(b.n)
	for range steps {
		b.link(l, count)
		for t := range nextAt {
			i := stream.Index(n)
			l.drawn[t], nextAt[t] = i, i*width
		}
		b.listChances(l, count)
		b.kernels.Exchange(l.values[:], b.state, l.at[:], b.rows, rowAt, width, b.take, b.echo, b.kick, b.pull, share, b.tableAt, nextAt, b.held[:])
		rowAt, nextAt = nextAt, rowAt
	}
	for t := range squad {
		squad[t].next, squad[t].held = l.drawn[t], b.held[t]
	}
}

// step follows the rule on the rows drawn, for a method without a table of vectors.
func (b *block) step(squad []trial) {
	l, share := &b.stepping, 1/float64(b.n)
	b.findShifts(l, len(squad))
	b.link(l, len(squad))
	drawn, rowAt, gains := l.drawn[:len(squad)], l.rowAt[:len(squad)], l.values[:len(squad)]
	stored := b.state[b.tableAt:]
	switch b.memory {
	case forgets:
		if b.NoiseFree {
			b.kernels.Push(gains, b.state, l.at[:], b.rows, rowAt, b.width, b.keep, b.kick)
			return
		}
		for t, i := range drawn { // the gradient at x* is φ_i'·a_i and λx*, which stands in for the mean
			gains[t] += b.slopes[i]
		}
		b.kernels.Move(gains, b.state, l.at[:], b.rows, rowAt, b.width, b.keep, b.kick, b.pull, 0)
	case anchored:
		b.stepFromAnchors(squad)
	case scalars:
		for t, i := range drawn {
			old := stored[l.at[t]+i]
			fresh := b.take*gains[t] + b.retain*old
			stored[l.at[t]+i], gains[t] = fresh, fresh-old
			squad[t].held += (fresh - old) * (fresh + old) * b.lengths[i]
		}
		if b.pull == 0 {
			b.kernels.Push(gains, b.state, l.at[:], b.rows, rowAt, b.width, b.keep, b.kick)
		} else {
			b.kernels.Move(gains, b.state, l.at[:], b.rows, rowAt, b.width, b.keep, b.kick, b.pull, share)
		}
	}
}

// stepFromAnchors is SVRG's step. The regulariser's gradient at the anchor cancels,
// so scalars are all that it stores.
func (b *block) stepFromAnchors(squad []trial) {
	l := &b.stepping
	for t := range squad {
		trial := &squad[t]
		l.values[t] -= b.scalars(trial)[l.drawn[t]]
		if b.stream.Index(b.n) == 0 {
			copy(b.anchors[t*b.width:], b.x(trial))
			b.moved = append(b.moved, t)
		}
	}
	b.kernels.Move(l.values[:], b.state, l.at[:], b.rows, l.rowAt[:len(squad)], b.width, b.keep, b.kick, b.pull, 0)
	for _, t := range b.moved { // the new anchor is the x from before the step
		x, anchor := b.x(&squad[t]), b.anchors[t*b.width:][:b.width]
		blas64.Implementation().Dswap(b.width, x, 1, anchor, 1)
		b.sweep(&squad[t], nil)
		copy(x, anchor)
	}
	b.moved = b.moved[:0]
}

// descend takes steps of gradient descent.
func (b *block) descend(t *trial, steps int) {
	for range steps {
		if !t.swept {
			b.sweep(t, nil)
		}
		floats.Scale(b.keep, b.x(t))
		floats.AddScaled(b.x(t), b.pull, b.mean(t))
		t.swept = false
	}
}

// listRows lists the rows from first, each paired with the vector at, and returns their number.
func (b *block) listRows(at, first int) (count int) {
	l := &b.sweeping
	count = min(squadSize, b.n-first)
	for k := range count {
		l.at[k], l.drawn[k], l.rowAt[k] = at, first+k, (first+k)*b.width
	}
	return count
}

// sweep stores the δ of every row at a trial's x, and their mean, in one pass over the
// rows. If see is not nil, it is shown each row's shift of a·x.
func (b *block) sweep(t *trial, see func(row int, shift float64)) {
	t.sparse = false
	b.recountAfter(t, func(first int) {
		l, count := &b.sweeping, b.listRows(t.at, first)
		b.findShifts(l, count)
		for k := 0; see != nil && k < count; k++ {
			see(first+k, l.values[k])
		}
		b.link(l, count)
		copy(b.scalars(t)[first:], l.values[:count])
	})
}

// recount takes the running sums afresh from the table.
func (b *block) recount(t *trial) { b.recountAfter(t, func(int) {}) }

// recountAfter is recount that first lets refresh change each squad's worth of rows.
func (b *block) recountAfter(t *trial, refresh func(first int)) {
	mean, share := b.mean(t), 1/float64(b.n)
	clear(mean)
	t.held = 0
	for first := 0; first < b.n; first += squadSize {
		refresh(first)
		l, count := &b.sweeping, b.listRows(t.at+b.width, first)
		rowAt := l.rowAt[:count]
		if b.memory == vectors {
			table := b.state[t.at+b.tableAt:]
			b.kernels.RowDots(l.values[:], table, rowAt, table, rowAt, b.width)
			for k, size := range l.values[:count] {
				t.held, l.values[k] = t.held+size, 1
			}
			b.kernels.Push(l.values[:], b.state, l.at[:], table, rowAt, b.width, 1, share)
			continue
		}
		stored := b.scalars(t)[first:][:count]
		for k, s := range stored {
			t.held += s * s * b.lengths[first+k]
		}
		b.kernels.Push(stored, b.state, l.at[:], b.rows, rowAt, b.width, 1, share)
	}
	if b.spread != 0 {
		floats.ScaleTo(b.x(t), b.spread, mean)
	}
}

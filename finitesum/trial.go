package finitesum

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
)

// trial is one run of the method. Its vectors lie in the block's state, from at.
type trial struct {
	at int
	// next is the row of its next step, drawn early so that it can be fetched early.
	next int
	// mass·2^power times the stored ‖η‖² is the trial's part of the block's sum.
	// Resampling changes these two, and never the state.
	mass  float64
	power int
	// shift is the power of two by which the true state exceeds the stored one.
	shift int
	// held is Σ‖t_i‖², size the form by which the trial is resampled, and peak the
	// greatest size since the running sums were taken afresh.
	held, size, peak float64
	// sparse says that the table is zero but for the rows in live.
	sparse bool
	live   []int
	// swept says that GD's mean is already the gradient at x.
	swept bool
}

// layout places a trial's vectors: x, the mean of the table, and the table.
type layout struct{ tableAt, stride int }

func newLayout(o *Objective, m memory) layout {
	l := layout{tableAt: 2 * o.width, stride: 2 * o.width}
	if m == vectors {
		l.stride += o.n * o.width
	} else if m != forgets {
		l.stride += o.n
	}
	const line = 8 // an odd number of cache lines keeps the trials out of each other's sets
	l.stride = ((l.stride+line-1)/line | 1) * line
	return l
}

func (b *block) stateOf(t *trial) []float64 { return b.state[t.at:][:b.stride] }
func (b *block) x(t *trial) []float64       { return b.state[t.at:][:b.width] }
func (b *block) mean(t *trial) []float64    { return b.state[t.at+b.width:][:b.width] }
func (b *block) scalars(t *trial) []float64 { return b.state[t.at+b.tableAt:][:b.n] }

func (b *block) entry(t *trial, i int) []float64 {
	return b.state[t.at+b.tableAt+i*b.width:][:b.width]
}

func (b *block) overwrite(dead, parent *trial) {
	copy(b.stateOf(dead), b.stateOf(parent))
	at, next, live := dead.at, dead.next, dead.live[:0] // a copy must not share its parent's draw
	*dead = *parent
	dead.at, dead.next, dead.live = at, next, live
	dead.live = append(dead.live, parent.live...)
}

func (b *block) sqError(t *trial) float64 { return floats.Dot(b.x(t), b.x(t)) }

// size is about the squared error that a trial's state will yet cause.
func (b *block) size(t *trial) float64 {
	size := b.sqError(t) + b.floor
	if b.Method.HasTable() {
		size += b.reach * b.reach * max(t.held, 0)
	}
	return size
}

// A stored size stays within mostBits doublings of the first size, and between two
// looks at it gains at most strideBits. Beyond farBits to either side the method is
// linear to the last bit: below, the loss is its own parabola, and above, the noise
// and the logistic slopes are lost in rounding. So a power of two can be set aside there.
const (
	mostBits   = 600
	strideBits = 200
	restBits   = 400
	farBits    = 320
)

// tend keeps a trial's numbers accurate and in range, and updates its size.
func (b *block) tend(t *trial) {
	// The running mean keeps the rounding of its largest terms, which would become a floor.
	const staleFall = 0x1p-30
	t.size = b.size(t)
	if t.peak = max(t.peak, t.size); t.size < t.peak*staleFall && (b.memory == scalars || b.memory == vectors) {
		b.recount(t)
		t.size = b.size(t)
		t.peak = t.size
	}
	if t.size == 0 {
		return
	}
	_, bits := math.Frexp(t.size / b.unit)
	if -mostBits < bits && bits < mostBits && (t.shift == 0 || t.shift > 0 && bits > farBits || t.shift < 0 && bits < -farBits) {
		return
	}
	whole := bits + 2*t.shift
	shift := (whole - min(max(whole, -restBits), restBits)) / 2
	b.rescale(t, math.Ldexp(1, t.shift-shift))
	t.shift, t.power = shift, t.power+2*(shift-t.shift)
}

// rescale multiplies a trial's stored state by a power of two.
func (b *block) rescale(t *trial, factor float64) {
	floats.Scale(factor, b.x(t))
	if b.Method.HasTable() {
		floats.Scale(factor, b.mean(t))
		b.rescaleTable(t, factor)
	}
	t.held, t.peak = t.held*factor*factor, t.peak*factor*factor
	t.size = b.size(t)
}

// mostLive is the longest list of live rows. By the time that a list outgrows it, the
// steps have paid for a pass over the whole table.
func (b *block) mostLive() int { return b.n / 8 }

// rescaleTable scales the entries, and clears those that a blow-up has left far behind.
// A fast one needs this every few steps, so the few rows that are left are listed.
func (b *block) rescaleTable(t *trial, factor float64) {
	negligible := t.size * 0x1p-300 / (b.reach * b.reach)
	listed, rows := t.sparse, b.n
	if listed {
		slices.Sort(t.live)
		t.live = slices.Compact(t.live)
		rows = len(t.live)
	}
	live := t.live[:0]
	for i := range rows {
		if listed {
			i = t.live[i]
		}
		entry, length := b.scalars(t)[i:i+1], b.lengths[i]
		if b.memory == vectors {
			entry, length = b.entry(t, i), 1
		}
		if t.shift >= 0 && factor < 1 && floats.Dot(entry, entry)*length < negligible {
			clear(entry)
			continue
		}
		if floats.Scale(factor, entry); len(live) <= b.mostLive() {
			live = append(live, i)
		}
	}
	t.live, t.sparse = live, len(live) <= b.mostLive()
}

// advanceListing is advance for a squad in which a trial may be sparse.
func (b *block) advanceListing(squad []trial, steps int) {
	for ; steps > 0 && slices.ContainsFunc(squad, func(t trial) bool { return t.sparse }); steps-- {
		for k := range squad {
			if t := &squad[k]; t.sparse {
				t.live = append(t.live, t.next)
				t.sparse = len(t.live) <= b.mostLive()
			}
		}
		b.advance(squad, 1)
	}
	if steps > 0 {
		b.advance(squad, steps)
	}
}

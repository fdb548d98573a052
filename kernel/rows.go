package kernel

import "math"

// RowSet is one implementation of the kernels of the finite-sum methods. The
// function of the same name in lower case documents each.
//
// They work through a list, in order. Item t pairs the vector x = state[at[t]:]
// with the row a = rows[rowAt[t]:], both of length n. Where a kernel has a second
// vector u, it follows x. The list is as long as rowAt, which may be any length
// from 1.
type RowSet struct {
	RowDots  func(out, state []float64, at []int, rows []float64, rowAt []int, n int)
	Push     func(gains, state []float64, at []int, rows []float64, rowAt []int, n int, keep, kick float64)
	Move     func(gains, state []float64, at []int, rows []float64, rowAt []int, n int, keep, kick, pull, share float64)
	Exchange func(gains, state []float64, at []int, rows []float64, rowAt []int, n int, take, keep, kick, pull, share float64, table int, nextAt []int, held []float64)
	Logistic func(shifts, p, q []float64)
}

// NewRowSet returns the kernels of a name that Resolve gave.
func NewRowSet(name Name) *RowSet {
	if name.isAssembly() {
		return rowAssembly()
	}
	return &RowSet{rowDots, push, move, exchange, logistic}
}

// rowDots sets out[t] to a·x.
func rowDots(out, state []float64, at []int, rows []float64, rowAt []int, n int) {
	for t, row := range rowAt {
		var s0, s1, s2, s3 float64
		for i := 0; i < n; i += 4 {
			x, a := (*[4]float64)(state[at[t]+i:]), (*[4]float64)(rows[row+i:])
			s0, s1, s2, s3 = s0+a[0]*x[0], s1+a[1]*x[1], s2+a[2]*x[2], s3+a[3]*x[3]
		}
		out[t] = (s0 + s2) + (s1 + s3)
	}
}

// push sets x to keep·x + kick·gains[t]·a.
func push(gains, state []float64, at []int, rows []float64, rowAt []int, n int, keep, kick float64) {
	for t, row := range rowAt {
		x, gain := state[at[t]:][:n], kick*gains[t]
		for i, a := range rows[row:][:n] {
			x[i] = keep*x[i] + gain*a
		}
	}
}

// move is push that also adds pull·u to x, and then share·gains[t]·a to u.
func move(gains, state []float64, at []int, rows []float64, rowAt []int, n int, keep, kick, pull, share float64) {
	for t, row := range rowAt {
		x, u := state[at[t]:][:n], state[at[t]+n:][:n]
		toX, toU := kick*gains[t], share*gains[t]
		for i, a := range rows[row:][:n] {
			x[i] = keep*x[i] + pull*u[i] + toX*a
			u[i] += toU * a
		}
	}
}

// exchange overwrites the slot, a vector that lies table + rowAt[t] past x, with
// keep·x + take·gains[t]·a, and adds the rise of its squared length to held[t]. It adds
// kick times the slot's change and pull·u to x, and then share times the change to u.
// Last, it sets gains[t] to the product of x and the row at nextAt[t], whose slot the
// assembly has meanwhile fetched into the cache.
func exchange(gains, state []float64, at []int, rows []float64, rowAt []int, n int, take, keep, kick, pull, share float64, table int, nextAt []int, held []float64) {
	for t, row := range rowAt {
		x, u, slot, next := state[at[t]:][:n], state[at[t]+n:][:n], state[at[t]+table+row:][:n], rows[nextAt[t]:][:n]
		gain, rise, dot := take*gains[t], 0.0, 0.0
		for i, a := range rows[row:][:n] {
			fresh := keep*x[i] + gain*a
			change := fresh - slot[i]
			slot[i], rise = fresh, rise+change*(fresh+slot[i])
			x[i] += kick*change + pull*u[i]
			u[i] += share * change
			dot += next[i] * x[i]
		}
		gains[t] = dot
		held[t] += rise
	}
}

// LogisticReach is the size of argument beyond which σ counts as saturated.
const LogisticReach = 700

// logistic replaces each shift r with σ(z + r) − σ(z), where σ(z) = 1/(1 + e^−z)
// is p and σ(−z) is q. The difference keeps its digits however small r is.
func logistic(shifts, p, q []float64) {
	for t, r := range shifts {
		near, far := p[t], q[t]
		if math.Signbit(r) {
			near, far = far, near
		}
		exponent := max(-math.Abs(r), -LogisticReach)
		fall := math.Expm1(exponent)
		left := 1 + fall
		if exponent < -1 {
			left = math.Exp(exponent)
		}
		shifts[t] = math.Copysign(fall*(near*far/(near+far*left)), r)
	}
}

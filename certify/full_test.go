package certify

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

func blank(rows, columns int) Matrix {
	return slices.Collect(slices.Chunk(make([]float64, rows*columns), columns))
}

// jumpForm writes a method out in full from its update rule, without the
// reduction: ξ⁺ = A_i ξ + B_i w and x = c·ξ, where ξ is (y, x), (y, z), y, x or (z, p).
func jumpForm(p Problem) (a, b Matrices, c []float64) {
	n := int(p.N)
	states := map[Method]int{SGD: 1, GD: 1, Nesterov: 2, HeavyBall: 2, SAGA: n + 1, SAG: n + 1, Finito: 2 * n, SDCA: n}[p.Method]
	step := func(i int, xi, w []float64) (x float64) {
		size := float64(n)
		mean := func(v []float64) float64 { return floats.Sum(v[:n]) / size }
		switch p.Method {
		case SGD:
			x, xi[0] = xi[0], xi[0]-p.Alpha*w[i]
		case GD:
			x, xi[0] = xi[0], xi[0]-p.Alpha*mean(w)
		case Nesterov, HeavyBall:
			if x = xi[0]; p.Method == Nesterov {
				x += p.Momentum * xi[1]
			}
			xi[1] = p.Momentum*xi[1] - p.Alpha*mean(w)
			xi[0] += xi[1]
		case SAGA:
			x, xi[n], xi[i] = xi[n], xi[n]-p.Alpha*(w[i]-xi[i]+mean(xi)), w[i]
		case SAG:
			xi[i] = w[i]
			x, xi[n] = xi[n], xi[n]-p.Alpha*mean(xi)
		case Finito:
			x = mean(xi[n:]) - p.Alpha*size*mean(xi)
			xi[i], xi[n+i] = w[i], x
		default:
			x = mean(xi) / p.M
			xi[i] -= p.Alpha * p.M * size * (xi[i] + w[i])
		}
		return x
	}
	c = make([]float64, states+n)
	for i := range n {
		both := blank(states, states+n)
		for j := range c {
			z := make([]float64, len(c))
			z[j] = 1
			c[j] = step(i, z[:states], z[states:])
			for r := range both {
				both[r][j] = z[r]
			}
		}
		a, b = append(a, nil), append(b, nil)
		for _, row := range both {
			a[i], b[i] = append(a[i], row[:states]), append(b[i], row[states:])
		}
	}
	return a, b, c[:states]
}

func leastCurvature(p Problem) (each, mean float64) {
	each = map[Assumption]float64{StronglyConvex: p.M, Convex: 0, Smooth: -p.L}[p.Assumption]
	if p.Method == SDCA {
		return each, 0
	}
	return each, p.M
}

// fullSystem has an unstructured P and one multiplier for each f_i.
func fullSystem(p Problem) *System {
	n := int(p.N)
	a, b, c := jumpForm(p)
	s := &System{A: a, B: b, C: blank(n+2, len(c)), D: blank(n+2, n)} // the outputs are x, w̄ and each w_i
	s.C[0] = c
	sector := func(output int, lower float64) {
		m := blank(n+2, n+2)
		m[0][0], m[0][output], m[output][0], m[output][output] = -2*lower*p.L, lower+p.L, lower+p.L, -2
		s.M = append(s.M, m)
	}
	each, mean := leastCurvature(p)
	sector(1, mean)
	for i := range n {
		s.D[1][i], s.D[2+i][i] = 1/float64(n), 1
		sector(2+i, each)
	}
	return s
}

func TestReducedLMIEqualsFull(t *testing.T) {
	sizes := []int64{2, 3, 5}
	if testing.Short() {
		sizes = sizes[:1]
	}
	worst, feasible, infeasible := 0.0, 0, 0
	for _, method := range []Method{SGD, SAGA, SAG, Finito, SDCA} {
		for _, assumption := range assumptions() {
			for _, n := range sizes {
				for _, alpha := range []float64{0.03, 0.8} {
					p := Problem{Method: method, Assumption: assumption, N: n, M: 0.5, L: 1.5, Alpha: alpha}
					c, err := fullSystem(p).Rate()
					full, reduced := verifiedGap(t, c, err), bestGap(t, p, Static)
					if math.Abs(full-reduced) > 1e-5*full {
						t.Errorf("%+v: full %g, reduced %g", p, full, reduced)
					}
					if full == 0 {
						infeasible++
						continue
					}
					feasible++
					worst = max(worst, math.Abs(reduced/full-1))
				}
			}
		}
	}
	if feasible < 15*len(sizes) || infeasible == 0 {
		t.Error("the cases must include both outcomes")
	}
	t.Logf("%d feasible, %d not; the largest relative difference is %.2g", feasible, infeasible, worst)
}

// meanSquares returns the exact E x_k² for f_i = h_i x²/2.
func meanSquares(p Problem, h, xi []float64, steps int) []float64 {
	a, b, c := jumpForm(p)
	start, output := mat.NewVecDense(len(xi), xi), mat.NewVecDense(len(c), c)
	var closed []*mat.Dense
	for i := range a {
		m := mat.NewDense(len(c), len(c), slices.Concat(a[i]...))
		for r, row := range b[i] {
			floats.AddScaled(m.RawRowView(r), floats.Dot(row, h), c)
		}
		closed = append(closed, m)
	}
	moment := new(mat.Dense)
	moment.Outer(1, start, start)
	var squares []float64
	for range steps {
		squares = append(squares, mat.Inner(output, moment, output))
		next := mat.NewDense(len(c), len(c), nil)
		for _, m := range closed {
			var half, whole mat.Dense
			half.Mul(m, moment)
			whole.Mul(&half, m.T())
			next.Add(next, &whole)
		}
		next.Scale(1/float64(len(closed)), next)
		moment = next
	}
	return squares
}

// admissibleCurvatures draws h_i, mostly at the ends of their range.
func admissibleCurvatures(random *rand.Rand, p Problem) []float64 {
	each, mean := leastCurvature(p)
	for {
		h := make([]float64, p.N)
		for i := range h {
			h[i] = []float64{each, p.M, p.L}[random.IntN(3)]
		}
		if floats.Sum(h) >= mean*float64(p.N) {
			return h
		}
	}
}

func TestExactMeanNeverBreaksBound(t *testing.T) {
	random := rand.New(rand.NewPCG(6, 1))
	for _, method := range []Method{SGD, SAGA, SAG, Finito, SDCA, GD, Nesterov, HeavyBall} {
		for _, lmi := range (Problem{Method: method}).candidates(BestLMI) {
			closest := 0.0
			for range 24 {
				p := Problem{Method: method, Assumption: assumptions()[random.IntN(3)], N: 2 + random.Int64N(3), L: math.Pow(10, 4*random.Float64()-2)}
				p.M, p.Alpha = p.L/(1.2+3*random.Float64()), (0.02+0.4*random.Float64())/p.L
				p.Momentum = p.UsualMomentum()
				if best := bestGap(t, p, lmi); best > 0 {
					closest = max(closest, closestApproach(t, random, p, lmi, 0.9*best))
				}
			}
			if closest > 1+1e-9 || closest < 0.3 {
				t.Errorf("%s, %s: the exact mean reaches %g of the bound", method, lmi, closest)
			}
		}
	}
}

// closestApproach returns the largest ratio of mean to bound on a random quadratic.
func closestApproach(t *testing.T, random *rand.Rand, p Problem, lmi LMI, gap float64) float64 {
	t.Helper()
	c, err := Prove(p, lmi, gap)
	if err != nil {
		t.Fatal(err)
	}
	n := int(p.N)
	x, y, z := random.NormFloat64(), make([]float64, n), make([]float64, n)
	for i := range y {
		y[i], z[i] = p.L*random.NormFloat64(), x+random.NormFloat64()
	}
	bound, err := c.Bound(Start{
		X:        []float64{x},
		Gradient: func(i int, dst []float64) { dst[0] = y[i] },
		Point:    func(i int, dst []float64) { dst[0] = z[i] },
	})
	if err != nil {
		t.Fatal(err)
	}
	xi := map[Method][]float64{
		SGD: {x}, GD: {x}, Nesterov: {x, 0}, HeavyBall: {x, 0}, SDCA: y,
		SAGA: append(y, x), SAG: append(y, x), Finito: slices.Concat(y, z),
	}[p.Method]
	closest := 0.0
	for k, square := range meanSquares(p, admissibleCurvatures(random, p), xi, 30) {
		closest = max(closest, square/bound.At(k))
	}
	return closest
}

package finitesum

import (
	"context"
	"fmt"
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/mcsgd/mcsgd/kernel"
	"github.com/mcsgd/mcsgd/measure"
	"github.com/mcsgd/mcsgd/problem"
	"github.com/mcsgd/mcsgd/sampler"
	"github.com/mcsgd/mcsgd/tally"
)

func synthetic(t testing.TB, n, dim int, loss Loss, l2 float64, seed uint64) *Objective {
	t.Helper()
	p, err := problem.Power(dim, 1)
	if err != nil {
		t.Fatal(err)
	}
	p.Noise = 0.5
	data, err := Synthetic(p, n, loss, seed)
	if err != nil {
		t.Fatal(err)
	}
	return objective(t, data, loss, l2)
}

func objective(t testing.TB, data Data, loss Loss, l2 float64) *Objective {
	t.Helper()
	o, err := NewObjective(context.Background(), data, loss, l2)
	if err != nil {
		t.Fatal(err)
	}
	return o
}

func bestKernel() kernel.Name {
	name, _ := kernel.Resolve(kernel.Auto)
	return name
}

// simulate measures the first rate of a spec, with a group for each block.
func simulate(t testing.TB, spec Spec, blocks int) measure.Levels {
	t.Helper()
	spec.Kernel, spec.Seed = bestKernel(), 1
	simulator, sample := spec.NewSimulator(), measure.Sample{Population: spec.Population, Stride: spec.Stride}
	for block := range blocks {
		out := tally.New(spec.Shape())
		if err := simulator.Simulate(context.Background(), block, out); err != nil {
			t.Fatal(err)
		}
		sample.Groups = append(sample.Groups, out)
	}
	return sample.Levels(0, measure.Sampling{Independent: spec.Interval == 0, Exact: spec.Method == GD})
}

// jump is ξ⁺ = Aξ + Bw, where row j of w is ∇f_j(Cξ). It is written in the problem's
// own coordinates, and shares nothing with the simulator.
type jump struct{ a, b, c *mat.Dense }

// jumpFor returns the matrices of Hu, Seiler and Rantzer for the draw i. In the
// forms for scalar tables, y stores w − λx. SVRG's y are the gradients at its anchor.
func jumpFor(algorithm Algorithm, n int, alpha, l2 float64, i int, refresh bool) jump {
	size := map[Method]int{GD: 1, SGD: 1, SAG: n + 1, SAGA: n + 1, SVRG: n + 1, Finito: 2 * n, MISO: 2 * n, SDCA: n}[algorithm.Method]
	j := jump{mat.NewDense(size, size, nil), mat.NewDense(size, n, nil), mat.NewDense(1, size, nil)}
	add := func(m *mat.Dense, row, col int, v float64) { m.Set(row, col, m.At(row, col)+v) }
	store := func(k int) { j.a.Set(k, k, 0); j.b.Set(k, k, 1) }
	for k := range size {
		j.a.Set(k, k, 1)
	}
	x, rows := size-1, float64(n)
	switch algorithm.Method {
	case GD:
		for k := range n {
			j.b.Set(x, k, -alpha/rows)
		}
	case SGD:
		j.b.Set(x, i, -alpha)
	case SAG, SAGA, SVRG:
		own := alpha
		if algorithm.Method == SAG {
			own /= rows
		}
		for k := range n {
			add(j.a, x, k, -alpha/rows)
			if algorithm.Method == SVRG && refresh || algorithm.Method != SVRG && k == i {
				store(k)
			}
		}
		add(j.a, x, i, own)
		j.b.Set(x, i, -own)
		if algorithm.Table == Scalars {
			add(j.a, i, x, -l2)
			add(j.a, x, x, (own-alpha)*l2)
		}
	case Finito, MISO:
		store(i)
		for k := range n {
			j.c.Set(0, k, -alpha)
			j.c.Set(0, n+k, 1/rows)
		}
		j.a.SetRow(n+i, j.c.RawRowView(0))
		return j
	case SDCA:
		add(j.a, i, i, -alpha*l2*rows)
		j.b.Set(i, i, -alpha*l2*rows)
		for k := range n {
			j.c.Set(0, k, 1/(l2*rows))
		}
		return j
	}
	j.c.Set(0, x, 1)
	return j
}

func (j jump) x(state *mat.Dense) []float64 {
	var x mat.Dense
	x.Mul(j.c, state)
	return x.RawRowView(0)
}

func (j jump) step(o *Objective, method Method, state *mat.Dense) *mat.Dense {
	x, w := j.x(state), mat.NewDense(o.n, o.dim, nil)
	for i, y := range o.targets {
		z := floats.Dot(o.row(i), x)
		slope := z - y
		if o.Loss == Logistic {
			slope = -y / (1 + math.Exp(y*z))
		}
		floats.ScaleTo(w.RawRowView(i), slope, o.row(i))
		if method != SDCA {
			floats.AddScaled(w.RawRowView(i), o.L2, x)
		}
	}
	var next, input mat.Dense
	next.Mul(j.a, state)
	input.Mul(j.b, w)
	next.Add(&next, &input)
	return &next
}

// zero is the state in which every method starts.
func (j jump) zero(dim int) *mat.Dense { return mat.NewDense(j.a.RawMatrix().Rows, dim, nil) }

func algorithms() []Algorithm {
	list := []Algorithm{{SAG, Scalars}, {SAGA, Scalars}}
	for _, method := range Methods() {
		list = append(list, Algorithm{Method: method})
	}
	return list
}

func TestEachMethodEqualsItsJumpSystem(t *testing.T) {
	const steps, trials = 150, 3
	for _, o := range []*Objective{
		synthetic(t, 11, 5, Squared, 0.1, 1), synthetic(t, 11, 5, Logistic, 0.05, 2), synthetic(t, 4, 21, Logistic, 0.2, 3),
		synthetic(t, 9, 3, Squared, 0, 4), synthetic(t, 30, 2, Logistic, 0, 5),
	} {
		for _, algorithm := range algorithms() {
			for _, name := range []kernel.Name{kernel.Generic, bestKernel()} {
				if algorithm.Check(o.L2) != nil {
					continue
				}
				alpha := algorithm.Method.UsualStep(o)
				b := Spec{Objective: o, Algorithm: algorithm, Population: trials, Kernel: name}.NewSimulator().(*block)
				b.begin(0, alpha)
				draws := sampler.New(kernel.New[float64](kernel.Generic), true)
				draws.Reset(sampler.Key{})
				j := jumpFor(algorithm, o.n, alpha, o.L2, 0, false)
				if algorithm.Method == SVRG { // its first anchor is the start
					j = jumpFor(algorithm, o.n, 0, o.L2, 0, true)
				}
				start := j.zero(o.dim)
				if algorithm.Method == SVRG {
					start = j.step(o, SVRG, start)
				}
				states := slices.Repeat([]*mat.Dense{start}, trials)
				draw := func() [trials]int { return [trials]int{draws.Index(o.n), draws.Index(o.n), draws.Index(o.n)} }
				next := draw()
				for step := range steps {
					b.advance(b.trials, 1)
					drawn := next
					next = draw()
					for k := range states {
						b.tend(&b.trials[k])
						j := jumpFor(algorithm, o.n, alpha, o.L2, drawn[k], algorithm.Method == SVRG && draws.Index(o.n) == 0)
						states[k] = j.step(o, algorithm.Method, states[k])
						got := floats.AddTo(make([]float64, o.dim), b.x(&b.trials[k])[:o.dim], o.Minimiser)
						if want := j.x(states[k]); !(floats.Distance(got, want, 2) < 1e-12) {
							t.Fatalf("%v on %s, %s loss, λ = %g, step %d: x is %v, not %v", algorithm, name, o.Loss, o.L2, step+1, got, want)
						}
					}
				}
			}
		}
	}
}

// Far past float64's range, the stored state is still the true one over a power of two.
func TestRescalingChangesNoRun(t *testing.T) {
	o := synthetic(t, 400, 2, Squared, 0.1, 1)
	for _, algorithm := range algorithms() {
		spec := Spec{Objective: o, Algorithm: algorithm, NoiseFree: true, Population: 1, Kernel: bestKernel()}
		b, plain := spec.NewSimulator().(*block), spec.NewSimulator().(*block)
		b.begin(0, 3e4)
		plain.begin(0, 3e4)
		shift := 0
		for range 1500 { // the problem is linear, so all of plain's state can be scaled at every step
			plain.advance(plain.trials, 1)
			_, bits := math.Frexp(floats.Norm(plain.x(&plain.trials[0]), 2))
			floats.Scale(math.Ldexp(1, -bits), plain.state)
			shift += bits
		}
		if err := b.run(context.Background(), 1500); err != nil {
			t.Fatal(err)
		}
		got := floats.ScaleTo(make([]float64, o.width), math.Ldexp(1, b.trials[0].shift-shift), b.x(&b.trials[0]))
		if want := plain.x(&plain.trials[0]); shift < 2000 || !(floats.Distance(got, want, 2) < 1e-9) {
			t.Errorf("%v: x over 2^%d is %v, not %v", algorithm, shift, got, want)
		}
	}
}

// exactMeans runs the second-moment recursion of a jump system on a ridge problem,
// where each step is linear in (ξ, 1). It returns E‖η‖² and the mean excess loss.
func exactMeans(o *Objective, algorithm Algorithm, alpha float64, steps int) (sqErrors, losses []float64) {
	first := jumpFor(algorithm, o.n, alpha, o.L2, 0, false)
	size := len(first.zero(o.dim).RawMatrix().Data)
	linearised := func(rows int, f func(*mat.Dense) []float64) *mat.Dense {
		m, offset := mat.NewDense(rows+1, size+1, nil), f(first.zero(o.dim))
		for k := range size {
			unit := first.zero(o.dim)
			unit.RawMatrix().Data[k] = 1
			m.SetCol(k, append(floats.SubTo(make([]float64, rows), f(unit), offset), 0))
		}
		m.SetCol(size, append(slices.Clone(offset), 1))
		return m
	}
	var moves []*mat.Dense
	var chances []float64
	for i := range o.n {
		for k, chance := range []float64{1 - 1/float64(o.n), 1 / float64(o.n)} {
			j := jumpFor(algorithm, o.n, alpha, o.L2, i, k == 1)
			moves = append(moves, linearised(size, func(s *mat.Dense) []float64 { return j.step(o, algorithm.Method, s).RawMatrix().Data }))
			chances = append(chances, chance/float64(o.n))
		}
	}
	errorOf := linearised(o.dim, func(s *mat.Dense) []float64 { return floats.SubTo(make([]float64, o.dim), first.x(s), o.Minimiser) }).Slice(0, o.dim, 0, size+1)
	start := first.zero(o.dim)
	if algorithm.Method == SVRG {
		start = jumpFor(algorithm, o.n, 0, o.L2, 0, true).step(o, SVRG, start)
	}
	vector, moment := mat.NewVecDense(size+1, append(start.RawMatrix().Data, 1)), new(mat.Dense)
	moment.Outer(1, vector, vector)
	for range steps + 1 {
		var spread, term mat.Dense
		spread.Product(errorOf, moment, errorOf.T())
		loss := o.L2 * mat.Trace(&spread) / 2
		for i := range o.n {
			row := mat.NewVecDense(o.dim, o.row(i))
			loss += mat.Inner(row, &spread, row) / float64(2*o.n)
		}
		sqErrors, losses = append(sqErrors, mat.Trace(&spread)), append(losses, loss)
		next := mat.NewDense(size+1, size+1, nil)
		for k, move := range moves {
			term.Product(move, moment, move.T())
			term.Scale(chances[k], &term)
			next.Add(next, &term)
		}
		moment = next
	}
	return sqErrors, losses
}

func TestMeanEqualsTheSecondMomentRecursion(t *testing.T) {
	const stride, blocks = 4, 48
	o := synthetic(t, 4, 2, Squared, 0.1, 7)
	for _, algorithm := range algorithms() {
		for _, run := range []struct {
			factor          float64
			steps, interval int
		}{{1, 12, 0}, {1, 40, 2}, {7, 16, 1}} {
			t.Run(fmt.Sprint(algorithm, run), func(t *testing.T) {
				alpha := run.factor * algorithm.Method.UsualStep(o)
				if algorithm.Method == GD { // the recursion rounds at 1e-16, which GD soon reaches
					alpha, run.steps = alpha/2, 12
				}
				got := simulate(t, Spec{Objective: o, Algorithm: algorithm, Rates: []float64{alpha}, Steps: run.steps, Stride: stride, Population: 512, Interval: run.interval}, blocks)
				sqErrors, losses := exactMeans(o, algorithm, alpha, run.steps)
				for record, logMean := range got.LogMean {
					se := got.RelativeSE[record]
					if off := math.Abs(logMean - math.Log(sqErrors[record*stride])); !(off <= 4.5*se+1e-6) || se > 0.05 {
						t.Errorf("step %d: ln E‖η‖² is off by %.3g, with a standard error of %.3g", record*stride, off, se)
					}
					// The loss of one random row has a relative variance below n, and so 2% of error here.
					if off := math.Abs(got.LogDescent[record] - math.Log(losses[record*stride])); !(off <= 4.5*math.Hypot(se, 0.02)) {
						t.Errorf("step %d: the log of the mean loss is off by %.3g", record*stride, off)
					}
				}
			})
		}
	}
}

// Just past the rate at which the mean diverges, nearly every run still converges.
func TestRareRunsDoNotHideDivergence(t *testing.T) {
	for _, method := range []Method{SGD, SVRG, SDCA} {
		t.Run(string(method), func(t *testing.T) { testRareRuns(t, Algorithm{Method: method}) })
	}
}

func testRareRuns(t *testing.T, algorithm Algorithm) {
	const steps = 240
	o := synthetic(t, 4, 2, Squared, 0.1, 7)
	exactGrowth := func(alpha float64) float64 {
		sqErrors, _ := exactMeans(o, algorithm, alpha, steps)
		return math.Log(sqErrors[steps]/sqErrors[steps/4]) / (steps * 3 / 4)
	}
	alpha := 1.5 * algorithm.Method.UsualStep(o)
	for !(exactGrowth(alpha) > 0.02) { // it is NaN where the recursion falls to its rounding
		alpha *= 1.02
	}
	spec := Spec{Objective: o, Algorithm: algorithm, Rates: []float64{alpha}, Steps: steps, Stride: 4, Population: 512}
	if plain := simulate(t, spec, 32).Growth; plain.Sign == measure.Converges || plain.Steady {
		t.Errorf("independent trials miss the rare runs, yet they gave %+v", plain)
	}
	spec.Interval = 2
	got, want := simulate(t, spec, 32).Growth, exactGrowth(alpha)
	if got.Sign != measure.Diverges || math.Abs(got.Value-want) > 4*got.SE {
		t.Errorf("the population gave %+v, and the exact growth is %g", got, want)
	}
}

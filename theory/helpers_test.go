package theory

import (
	"math"
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/mcsgd/mcsgd/problem"
)

// must unwraps a result that cannot fail in a test.
func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func list(eigenvalues ...float64) *problem.Problem {
	return must(problem.FromEigenvalues(eigenvalues))
}

func geometric(dim int, ratio float64) *problem.Problem  { return must(problem.Geometric(dim, ratio)) }
func power(dim int, decay float64) *problem.Problem      { return must(problem.Power(dim, decay)) }
func fromRows(dim int, rows ...float64) *problem.Problem { return must(problem.FromRows(rows, dim)) }

// with returns the model of p at another batch size and noise.
func with(p *problem.Problem, batch int, noise float64) *Model {
	changed := *p
	changed.Batch, changed.Noise = batch, noise
	return must(New(&changed))
}

// heavy skips a test that takes many seconds under an emulator.
func heavy(t *testing.T) {
	if testing.Short() {
		t.Skip("heavy")
	}
}

func near(t *testing.T, what string, got, want, relative float64) {
	t.Helper()
	if got != want && !(math.Abs(got-want) <= relative*math.Abs(want)) {
		t.Fatalf("%s = %.15g, want %.15g within %g of it", what, got, want, relative)
	}
}

// randomRows has heavy tails, a mean, and columns that shrink by ratio.
func randomRows(seed uint64, count, dim int, ratio float64) []float64 {
	random := rand.New(rand.NewPCG(seed, 0))
	rows := make([]float64, 0, count*dim)
	for range count {
		length := math.Exp(0.4 * random.NormFloat64())
		for range dim {
			rows = append(rows, length*(random.NormFloat64()+0.3))
			length *= ratio
		}
	}
	return rows
}

// plainChange returns T(A) − A, straight from the definition.
func plainChange(p *problem.Problem, alpha float64, a *mat.Dense) *mat.Dense {
	dim, b, s := p.Rank(), float64(p.Batch), p.Spectrum
	fourth := mat.NewDense(dim, dim, nil)
	for i := range p.RowCount() {
		x := mat.NewVecDense(dim, p.Row(i))
		fourth.RankOne(fourth, mat.Inner(x, a, x)/float64(p.RowCount()), x, x)
	}
	if p.Rows == nil {
		fourth.Apply(func(i, j int, v float64) float64 { return s[i] * s[j] * (v + a.At(j, i)) }, a)
		energy := plainEnergy(p, a)
		for i := range dim {
			fourth.Set(i, i, fourth.At(i, i)+s[i]*energy)
		}
	}
	fourth.Apply(func(i, j int, v float64) float64 {
		return alpha*alpha*(v/b+(1-1/b)*s[i]*s[j]*a.At(i, j)) - alpha*(s[i]+s[j])*a.At(i, j)
	}, fourth)
	return fourth
}

func plainEnergy(p *problem.Problem, a *mat.Dense) (energy float64) {
	for i, s := range p.Spectrum {
		energy += s * a.At(i, i)
	}
	return energy
}

// plainPath iterates the whole second moment.
func plainPath(p *problem.Problem, alpha float64, init problem.Init, steps int) Path {
	dim := p.Rank()
	a := mat.NewDense(dim, dim, nil)
	if first := p.Start(init); first != nil {
		a.Outer(1, mat.NewVecDense(dim, first), mat.NewVecDense(dim, first))
	} else {
		for i := range dim {
			a.Set(i, i, 1/float64(dim))
		}
	}
	var path Path
	logScale := 0.0
	for range steps + 1 {
		change := plainChange(p, alpha, a)
		if p.Noise > 0 {
			for i, s := range p.Spectrum {
				change.Set(i, i, change.At(i, i)+alpha*alpha*p.Noise*p.Noise*s/float64(p.Batch)*math.Exp(-logScale))
			}
		}
		path.LogSqError = append(path.LogSqError, logScale+math.Log(a.Trace()))
		path.LogLoss = append(path.LogLoss, logScale+math.Log(plainEnergy(p, a)/2))
		path.Growth = append(path.Growth, math.Log1p(change.Trace()/a.Trace()))
		a.Add(a, change)
		if trace := a.Trace(); trace > 1e50 || trace < 1e-50 {
			logScale += math.Log(trace)
			a.Scale(1/trace, a)
		}
	}
	path.Growth = path.Growth[:steps]
	return path
}

// samePath holds the levels to 1e-10, and the growth to 1e-9 of itself or to absolute.
func samePath(t *testing.T, got, want Path, absolute float64) {
	t.Helper()
	if len(got.LogSqError) != len(want.LogSqError) || len(got.LogLoss) != len(want.LogLoss) || len(got.Growth) != len(want.Growth) {
		t.Fatalf("got %d levels and %d growths, want %d and %d", len(got.LogSqError), len(got.Growth), len(want.LogSqError), len(want.Growth))
	}
	for k, level := range want.LogSqError {
		slack := 1e-10 + 1e-14*math.Abs(level)
		if !(math.Abs(got.LogSqError[k]-level) <= slack && math.Abs(got.LogLoss[k]-want.LogLoss[k]) <= slack) {
			t.Fatalf("step %d: logs of error and loss %v, %v; want %v, %v", k, got.LogSqError[k], got.LogLoss[k], level, want.LogLoss[k])
		}
	}
	for k, growth := range want.Growth {
		if !(math.Abs(got.Growth[k]-growth) <= absolute+1e-9*math.Abs(growth)) {
			t.Fatalf("step %d: growth %v, want %v", k, got.Growth[k], growth)
		}
	}
}

// samples are small problems that reach every way of computing an answer.
func samples() map[string]*problem.Problem {
	skewed := list(3, 1, 0.25)
	skewed.Ones = []float64{0.6, 0, -0.8}
	return map[string]*problem.Problem{
		"pair":           list(1, 2),
		"covariance":     skewed,
		"power":          power(40, 0.5),
		"one column":     fromRows(1, 1, 2, -3),
		"few columns":    fromRows(4, randomRows(1, 30, 4, 0.7)...),
		"many columns":   fromRows(maxTableDim+2, randomRows(2, 45, maxTableDim+2, 0.97)...),
		"separate axes":  fromRows(2, 1, 0, 0, 2),
		"one longer row": fromRows(3, append(randomRows(3, 60, 3, 1), 0, 9, 1)...),
	}
}

package theory

import (
	"fmt"
	"math"

	"github.com/mcsgd/mcsgd/problem"
	"github.com/mcsgd/mcsgd/usage"
)

// Path holds exact means step by step, as natural logs so that nothing
// overflows. An error that is exactly zero has the log −Inf.
type Path struct {
	// LogSqError[k] is ln E‖η_k‖², for k = 0, …, steps.
	LogSqError []float64
	// LogLoss[k] is ln ½E[η_k'Hη_k], for k = 0, …, steps.
	LogLoss []float64
	// Growth[k] is ln(E‖η_{k+1}‖²/E‖η_k‖²), for k < steps. It comes from the
	// change itself, so it keeps its digits where the levels cannot be told apart.
	Growth []float64
}

// Curve is the exact course of SGD at one rate.
type Curve struct {
	// Path includes the problem's label noise.
	Path
	// NoiseFree is the course without it. When there is none, both share their slices.
	NoiseFree Path
}

// start is a first second moment of trace 1.
type start struct {
	kind   startKind
	vector []float64 // for alongVector
}

type startKind int

const (
	isotropic   startKind = iota // I/d
	alongTop                     // e₁e₁'
	alongOnes                    // 11'/d
	alongVector                  // vv'
	likeH                        // H/tr H, the shape of what noise adds
)

func (m *Model) start(init problem.Init) (start, error) {
	switch {
	case init == problem.Isotropic:
		return start{kind: isotropic}, nil
	case init == problem.Top:
		return start{kind: alongTop}, nil
	case init != problem.Ones:
		return start{}, usage.Errorf("--init %q is unknown; use isotropic, top or ones", init)
	case m.problem.Ones == nil:
		return start{kind: alongOnes}, nil
	}
	for _, v := range m.problem.Ones {
		if v != 0 {
			return start{kind: alongVector, vector: m.problem.Ones}, nil
		}
	}
	return start{}, usage.Errorf("--init ones is orthogonal to every input, so SGD never moves it; use isotropic or top")
}

// Curve returns the exact means of steps 0 to steps at rate alpha. It can fail
// with ErrTooCostly.
func (m *Model) Curve(alpha float64, init problem.Init, steps int) (Curve, error) {
	s, err := m.step(alpha)
	if err != nil {
		return Curve{}, err
	}
	from, err := m.start(init)
	switch {
	case err != nil:
		return Curve{}, err
	case steps < 0:
		return Curve{}, fmt.Errorf("theory: a curve cannot have %d steps", steps)
	case m.inputs.curveCost(s, steps) > m.Budget:
		return Curve{}, ErrTooCostly
	}
	clean := m.evolve(s, from, steps)
	if m.problem.Noise == 0 {
		return Curve{Path: clean, NoiseFree: clean}, nil
	}
	// Every step adds α²σ²H/b, which from then on evolves without noise.
	logKick := 2*(math.Log(alpha)+math.Log(m.problem.Noise)) + math.Log(m.top) + math.Log(total(m.spectrum)/s.batch)
	return Curve{Path: addNoise(clean, m.evolve(s, start{kind: likeH}, steps), logKick), NoiseFree: clean}, nil
}

func (m *Model) evolve(s step, from start, steps int) Path {
	path := m.inputs.evolve(s, from, steps)
	logHalfTop := math.Log(m.top) - math.Ln2
	for k := range path.LogLoss {
		path.LogLoss[k] += logHalfTop
	}
	return path
}

// addNoise adds to clean, at each step, e^logKick times the sum of all earlier steps of echo.
func addNoise(clean, echo Path, logKick float64) Path {
	noisy := newPath(len(clean.Growth))
	sqError, loss := math.Inf(-1), math.Inf(-1) // logs of the sums
	for k := range noisy.LogSqError {
		noisy.LogSqError[k] = logAdd(clean.LogSqError[k], logKick+sqError)
		noisy.LogLoss[k] = logAdd(clean.LogLoss[k], logKick+loss)
		sqError, loss = logAdd(sqError, echo.LogSqError[k]), logAdd(loss, echo.LogLoss[k])
	}
	for k, growth := range clean.Growth {
		level := noisy.LogSqError[k]
		change := math.Exp(clean.LogSqError[k]-level)*math.Expm1(growth) + math.Exp(logKick+echo.LogSqError[k]-level)
		if math.Abs(change) < 0.5 {
			noisy.Growth[k] = math.Log1p(change)
		} else {
			noisy.Growth[k] = noisy.LogSqError[k+1] - level
		}
	}
	return noisy
}

// logAdd returns ln(e^a + e^b).
func logAdd(a, b float64) float64 {
	high, low := max(a, b), min(a, b)
	if !(low-high > -50) {
		return high
	}
	return high + math.Log1p(math.Exp(low-high))
}

func newPath(steps int) Path {
	return Path{make([]float64, steps+1), make([]float64, steps+1), make([]float64, steps)}
}

// reading describes a second moment A, at any common scale.
type reading struct {
	trace  float64 // tr A
	energy float64 // tr HA
	change float64 // tr (T(A) − A), computed without that subtraction
	next   float64 // tr T(A)
}

// recorder builds a Path from one reading a step.
type recorder struct {
	Path
	step  step
	count int
	level sum
	// vanished says that the error reached zero, and the rest is filled in.
	vanished bool
}

func newRecorder(s step, steps int) *recorder { return &recorder{Path: newPath(steps), step: s} }

// record takes the next step's reading and reports whether more are needed.
func (r *recorder) record(a reading) bool {
	k := r.count
	r.count++
	r.LogSqError[k] = r.level.value
	r.LogLoss[k] = r.level.value + math.Log(max(0, a.energy/a.trace))
	if k == len(r.Growth) {
		return false
	}
	switch change := a.change / a.trace; {
	case !(a.next > 0):
		for r.vanished = true; k < len(r.Growth); k++ {
			r.Growth[k], r.LogSqError[k+1], r.LogLoss[k+1] = math.Inf(-1), math.Inf(-1), math.Inf(-1)
		}
		return false
	case change > -0.5 && r.step.logScale == 0:
		r.Growth[k] = math.Log1p(change)
	default:
		r.Growth[k] = 2*r.step.logScale + math.Log(a.next/a.trace)
	}
	r.level.add(r.Growth[k])
	return true
}

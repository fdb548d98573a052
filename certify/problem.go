package certify

import (
	"math"
	"slices"

	"github.com/dustin/go-humanize/english"

	"github.com/mcsgd/mcsgd/usage"
)

// Method names an optimisation method.
type Method string

// The methods that can be certified.
const (
	SGD       Method = "sgd" // only where every ∇f_i(x*) = 0
	SAGA      Method = "saga"
	SAG       Method = "sag"
	Finito    Method = "finito"
	MISO      Method = "miso" // with curvature c, it is Finito at α = 1/(cn)
	SDCA      Method = "sdca" // dual-free, on mean f_i + (m/2)‖x‖²
	GD        Method = "gd"
	Nesterov  Method = "nesterov"
	HeavyBall Method = "heavy-ball"
)

// Methods lists the methods that can be certified.
func Methods() []Method {
	return []Method{SGD, SAGA, SAG, Finito, MISO, SDCA, GD, Nesterov, HeavyBall}
}

// Deterministic reports whether the method takes the full gradient at each step.
func (m Method) Deterministic() bool { return m == GD || m.HasMomentum() }

// HasMomentum reports whether the method reads Problem.Momentum.
func (m Method) HasMomentum() bool { return m == Nesterov || m == HeavyBall }

// Assumption says what is known of each f_i, besides that it is L-smooth.
type Assumption string

// The assumptions. Each implies the next.
const (
	StronglyConvex Assumption = "strongly-convex" // with the constant m
	Convex         Assumption = "convex"
	Smooth         Assumption = "smooth"
)

func assumptions() []Assumption { return []Assumption{StronglyConvex, Convex, Smooth} }

// LMI names a family of Lyapunov functions and constraints.
type LMI string

// The LMIs.
const (
	BestLMI       LMI = "best"           // whichever proves the most
	Static        LMI = "static"         // sector constraints, any quadratic Lyapunov function
	Diagonal      LMI = "diagonal"       // Static, with a diagonal Lyapunov matrix
	FunctionValue LMI = "function-value" // Static plus the objective's value; SAG only
	OffByOne      LMI = "off-by-one"     // Static plus the weighted off-by-one constraint
)

// MaxN is the largest number of summands.
const MaxN = 1_000_000_000_000_000

// Problem is a method with its step size, and a class of objectives
// g = (1/n) Σ f_i where g is m-strongly convex and each f_i is L-smooth. For
// SDCA, m is the weight of the regulariser, which the f_i and L exclude, and the
// mean of the f_i must be convex.
//
// Deterministic methods ignore N and Assumption. SGD's rate is the same for all
// N, which may be left zero.
type Problem struct {
	Method     Method     `json:"method"`
	Assumption Assumption `json:"assumption,omitempty"`
	N          int64      `json:"n,omitempty"`
	M          float64    `json:"m"`
	L          float64    `json:"L"`
	Alpha      float64    `json:"alpha"`
	Momentum   float64    `json:"momentum,omitempty"`
}

// UsualMomentum returns θ = (√L − √m)/(√L + √m) for Nesterov's method, θ² for
// the heavy ball and 0 for the rest.
func (p Problem) UsualMomentum() float64 {
	theta := (math.Sqrt(p.L) - math.Sqrt(p.M)) / (math.Sqrt(p.L) + math.Sqrt(p.M))
	switch p.Method {
	case Nesterov:
		return theta
	case HeavyBall:
		return theta * theta
	default:
		return 0
	}
}

// validate returns a usage error unless the LMI can be built for p.
func (p Problem) validate(lmi LMI) error {
	lmis := []LMI{BestLMI, Static, Diagonal, FunctionValue, OffByOne}
	sampled := !p.Method.Deterministic()
	switch {
	case p.Method == "svrg":
		return usage.Errorf("these LMIs do not cover --method svrg, whose refresh changes every stored gradient; use %s", choices(Methods()))
	case !slices.Contains(Methods(), p.Method):
		return usage.Errorf("--method %.40q is unknown; use %s", p.Method, choices(Methods()))
	case (sampled || p.Assumption != "") && !slices.Contains(assumptions(), p.Assumption):
		return usage.Errorf("--assume %.40q is unknown; use %s", p.Assumption, choices(assumptions()))
	case !slices.Contains(lmis, lmi):
		return usage.Errorf("--lmi %.40q is unknown; use %s", lmi, choices(lmis))
	case lmi == FunctionValue && p.Method != SAG:
		return usage.Errorf("--lmi function-value applies only to sag; use --lmi off-by-one or best")
	case sampled && (p.N < 2 || p.N > MaxN) && (p.Method != SGD || p.N != 0):
		return usage.Errorf("--n must be from 2 to %g, not %d; for a single function use --method gd", float64(MaxN), p.N)
	case !positive(p.M):
		return usage.Errorf("--m must be a finite number above 0, not %g: a linear rate needs strong convexity", p.M)
	case !positive(p.L):
		return usage.Errorf("--L must be a finite number above 0, not %g", p.L)
	case p.M > p.L && (p.Method != SDCA || p.Assumption == StronglyConvex):
		return usage.Errorf("--m %g exceeds --L %g; the least curvature m must be at most the greatest, L", p.M, p.L)
	case !positive(p.Alpha):
		return usage.Errorf("--alpha must be a finite number above 0, not %g", p.Alpha)
	case p.Momentum != 0 && !p.Method.HasMomentum():
		return usage.Errorf("--momentum applies only to nesterov and heavy-ball; leave it out for %s", p.Method)
	case p.Momentum != 0 && (!positive(p.Momentum) || p.Momentum >= 1):
		return usage.Errorf("--momentum must be at least 0 and below 1, not %g", p.Momentum)
	}
	return nil
}

// candidates lists the LMIs to try, simplest first. Diagonal is never the best,
// since Static includes it.
func (p Problem) candidates(lmi LMI) []LMI {
	switch {
	case lmi != BestLMI:
		return []LMI{lmi}
	case p.Method == SAG:
		return []LMI{Static, FunctionValue, OffByOne}
	default:
		return []LMI{Static, OffByOne}
	}
}

func positive(x float64) bool { return x > 0 && !math.IsInf(x, 1) }

func choices[T ~string](names []T) string {
	var words []string
	for _, name := range names {
		words = append(words, string(name))
	}
	return english.WordSeries(words, "or")
}

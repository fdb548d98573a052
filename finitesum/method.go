package finitesum

import (
	"math"
	"slices"

	"github.com/mcsgd/mcsgd/usage"
)

// Method names an optimisation method. Each starts at x = 0. Its stored gradients
// and points are 0 too, and SVRG's anchor is the start.
type Method string

// The methods. A step draws i uniformly, and y_i is a stored gradient.
const (
	GD     Method = "gd"     // x ← x − α∇g(x)
	SGD    Method = "sgd"    // x ← x − α∇f_i(x)
	SAG    Method = "sag"    // y_i ← ∇f_i(x); x ← x − αȳ
	SAGA   Method = "saga"   // x ← x − α(∇f_i(x) − y_i + ȳ); y_i ← that ∇f_i(x)
	SVRG   Method = "svrg"   // SAGA with y_j = ∇f_j(anchor); one step in n, at random, moves the anchor
	Finito Method = "finito" // x = z̄ − αnȳ; z_i ← x; y_i ← ∇f_i(x)
	MISO   Method = "miso"   // Finito, with the curvature 1/(αn)
	SDCA   Method = "sdca"   // x = ȳ/λ; y_i ← y_i − αλn(y_i + φ_i'·a_i)
)

// Methods lists the methods.
func Methods() []Method { return []Method{GD, SGD, SAG, SAGA, SVRG, Finito, MISO, SDCA} }

// Table says what SAG and SAGA store when there is a regulariser. Without one, the
// two choices are the same method, and a scalar a row is stored.
type Table string

const (
	// Gradients stores each whole ∇f_i, as the methods are defined and analysed.
	Gradients Table = "gradients"
	// Scalars stores each φ_i', and takes the regulariser's gradient afresh at every step.
	Scalars Table = "scalars"
)

// Algorithm is a method with its options. An empty Table is Gradients.
type Algorithm struct {
	Method Method `json:"method"`
	Table  Table  `json:"table,omitempty"`
}

// Check refuses an algorithm that cannot run with the regulariser λ.
func (a Algorithm) Check(l2 float64) error {
	switch {
	case !slices.Contains(Methods(), a.Method):
		return usage.Errorf("--method %.40q is unknown: use gd, sgd, sag, saga, svrg, finito, miso or sdca", a.Method)
	case a.Method == SDCA && l2 == 0:
		return usage.Errorf("--method sdca needs a regulariser: add --l2, such as 0.01")
	case a.Table == "":
		return nil
	case a.Table != Gradients && a.Table != Scalars:
		return usage.Errorf("--table %.40q is unknown: use gradients or scalars", a.Table)
	case a.Method != SAG && a.Method != SAGA || l2 == 0:
		return usage.Errorf("--table applies only to --method sag or saga with --l2: leave it out")
	}
	return nil
}

// HasTable reports whether the method remembers a row for about n steps.
func (m Method) HasTable() bool { return m != GD && m != SGD }

// Smoothness is the L of the method's analysis: that of g for GD, of the losses alone
// for SDCA, and of the f_i for the rest.
func (m Method) Smoothness(o *Objective) float64 {
	switch m {
	case GD:
		return o.Smoothness
	case SDCA:
		return o.RowSmoothness
	default:
		return o.RowSmoothness + o.L2
	}
}

// UsualStep is the step size that the method's analysis suggests.
func (m Method) UsualStep(o *Objective) float64 {
	n, l := float64(o.n), m.Smoothness(o)
	switch m {
	case SGD:
		return 1 / (2 * l)
	case SAG:
		return 1 / (16 * l)
	case SAGA:
		return 1 / (3 * l)
	case SVRG:
		return 1 / (6 * l)
	case Finito:
		return 1 / max(5*l, 2*o.Convexity*n)
	case MISO: // the curvature m where there are enough rows for it, and else L
		if n*o.Convexity >= 2*l {
			return 1 / (o.Convexity * n)
		}
		return 1 / (l * n)
	case SDCA:
		return 2 / (l + 2*o.L2*n)
	default:
		return 1 / l
	}
}

// CheckRates refuses rates, in rising order, that float64 cannot simulate faithfully.
func (m Method) CheckRates(o *Objective, rates []float64) error {
	const least, most = 1e-12, 1e6
	l := m.Smoothness(o)
	if m == SDCA {
		l += o.L2 * float64(o.n)
	}
	if rates[0]*l < least {
		return usage.Errorf("--alpha %g is lost in rounding: keep the rates above %.1g", rates[0], 2*least/l)
	}
	if top := rates[len(rates)-1]; top*l > most {
		return usage.Errorf("--alpha %g overflows within a few steps: keep the rates below %.1g", top, most/2/l)
	}
	return nil
}

// memory is what a method keeps of each row.
type memory int

const (
	forgets  memory = iota
	sweeps          // nothing, as every step takes every row
	anchored        // φ_i' at an anchor
	scalars         // s_i, which stands for the vector t_i = s_i·a_i
	vectors         // t_i
)

// rule describes a step at one rate, measured from the fixed point. With δ the
// shift of φ_i' at x, the step finds a fresh entry and its difference from the stored one:
//
//	fresh = take·δ·a_i + retain·t_i + echo·x
//	x     ← keep·x + kick·(fresh − t_i) + pull·(the mean of the t_j)
//
// The fresh entry then replaces t_i, unless the method forgets it or is anchored.
type rule struct {
	memory             memory
	take, retain, echo float64
	keep, kick, pull   float64
	// spread, unless it is 0, says that x is always that multiple of the entries' mean.
	spread float64
	// reach is about how far an entry will move x before it is replaced.
	reach float64
	// bits bounds the doublings of a squared error in one step.
	bits float64
}

func (a Algorithm) rule(o *Objective, alpha float64) rule {
	n, l2 := float64(o.n), o.L2
	r := rule{take: 1, keep: 1 - alpha*l2, kick: -alpha, pull: -alpha, reach: alpha}
	stretch := alpha * (o.RowSmoothness + l2)
	switch a.Method {
	case GD:
		r.memory = sweeps
	case SGD:
		r.memory = forgets
	case SVRG:
		r.memory = anchored
	case SAG, SAGA:
		if r.memory = scalars; l2 > 0 && a.Table != Scalars {
			r.memory, r.echo, r.keep = vectors, l2, 1
		}
		if a.Method == SAG {
			r.kick /= n
		}
	case Finito, MISO: // t_i = z_i − αn·y_i
		r = rule{memory: vectors, take: -alpha * n, echo: 1 - alpha*n*l2, keep: 1, kick: 1 / n, spread: 1, reach: 1 / n}
	case SDCA:
		r = rule{memory: scalars, take: -alpha * l2 * n, retain: 1 - alpha*l2*n, keep: 1, kick: 1 / (l2 * n), spread: 1 / l2, reach: 1 / (l2 * n)}
		stretch += alpha * l2 * n
	}
	r.bits = 2 * math.Log2(3+3*stretch)
	return r
}

// Jumps returns, for each row, about the most by which drawing it multiplies a squared
// error near the minimiser.
func (o *Objective) Jumps(alpha float64) []float64 {
	jumps := make([]float64, o.n)
	for i, length := range o.lengths {
		overshoot := alpha*(o.bend(i)*length+o.L2) - 1
		jumps[i] = max(overshoot*overshoot, 1)
	}
	return jumps
}

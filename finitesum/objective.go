// Package finitesum simulates blocks of trials of GD, SGD, SAG, SAGA, SVRG, Finito,
// MISO and SDCA on g = (1/n) Σ f_i, where
//
//	f_i(x) = φ_i(a_i·x) + (λ/2)‖x‖²
//
// and φ_i is the squared or the logistic loss of row a_i.
//
// A trial's state is kept as its distance from the method's fixed point, and each
// gradient as its difference from the gradient there. These are the method's own
// iterates, but rounding shrinks with the error, so a curve has no rounding floor.
package finitesum

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/mcsgd/mcsgd/kernel"
	"github.com/mcsgd/mcsgd/problem"
	"github.com/mcsgd/mcsgd/problem/table"
	"github.com/mcsgd/mcsgd/sampler"
	"github.com/mcsgd/mcsgd/usage"
)

// Loss names the φ_i.
type Loss string

// The losses, of z = a·x and a target y.
const (
	Squared  Loss = "squared"  // ½(z − y)²
	Logistic Loss = "logistic" // ln(1 + e^−yz), with y = ±1
)

// Data is rows and their targets.
type Data struct {
	Source problem.Source
	// Values holds the rows, one after another. The logistic loss takes any two
	// distinct Targets, and calls the greater +1.
	Values, Targets []float64
}

// FromDataset returns the rows and targets of a file.
func FromDataset(d *problem.Dataset) Data { return Data{d.Source(), d.Values, d.Targets} }

// Synthetic draws rows from a Gaussian with p's eigenvalues, and their targets from a
// random linear model whose a·x has a variance of about 1. Squared targets get p's
// noise, and logistic ones follow the model's probabilities.
func Synthetic(p *problem.Problem, rows int, loss Loss, seed uint64) (Data, error) {
	dim := p.Rank()
	most := table.MaxValues / dim
	if dim > problem.MaxRank {
		most = min(most, problem.MaxRank)
	}
	if rows < 2 || rows > most {
		return Data{}, usage.Errorf("--rows %d is out of range: with %d features, give 2 to %d", rows, dim, most)
	}
	stream := sampler.New(kernel.New[float64](kernel.Generic), true)
	stream.Reset(sampler.Key{Seed: seed, Stage: math.MaxUint64})
	draw := func(count, n int, deviation func(i int) float64) []float64 {
		values, scale := make([]float64, count*n+kernel.Unit), make([]float64, sampler.Padded(n))
		for i := range n {
			scale[i] = deviation(i)
		}
		stream.Gaussians(values, scale, n, count, n)
		return values[:count*n]
	}
	trace := floats.Sum(p.Spectrum)
	model := draw(1, dim, func(int) float64 { return 1 / math.Sqrt(trace) })
	d := Data{
		Source:  p.Source,
		Values:  draw(rows, dim, func(i int) float64 { return math.Sqrt(p.Spectrum[i]) }),
		Targets: draw(1, rows, func(int) float64 { return p.Noise }),
	}
	d.Source.Rows, d.Source.Dim = rows, dim
	coins := rand.New(rand.NewPCG(seed, 0))
	for i := range d.Targets {
		z := floats.Dot(d.Values[i*dim:][:dim], model)
		if d.Targets[i] += z; loss == Logistic {
			d.Targets[i] = math.Copysign(1, sigmoid(z)-coins.Float64())
		}
	}
	return d, nil
}

// Objective is a finite sum together with its minimiser.
type Objective struct {
	Source problem.Source
	Loss   Loss
	L2     float64
	// Minimiser is x*, and Minimum g(x*).
	Minimiser []float64
	Minimum   float64
	// Every eigenvalue of g's Hessian lies from Convexity to Smoothness, at every x.
	// Those of each φ_i(a_i·x), without the regulariser, are at most RowSmoothness.
	Convexity, Smoothness, RowSmoothness float64

	n, dim int
	// rows are padded with zeros to width, a whole number of vectors.
	rows    []float64
	width   int
	targets []float64
	lengths []float64 // ‖a_i‖²
	// slopes are the φ_i' at x*. For the logistic loss, up and down are σ(±a_i·x*).
	slopes, up, down []float64
}

// MaxScale bounds L2, L, ‖x*‖² and the reciprocals of the last two, which leaves
// most of float64's range to the trials.
const MaxScale = 1e20

// CheckLoss refuses a loss or a λ that NewObjective would, before any data are read.
func CheckLoss(loss Loss, l2 float64) error {
	if loss != Squared && loss != Logistic {
		return usage.Errorf("--loss %.40q is unknown: use squared or logistic", loss)
	}
	if !(l2 == 0 || l2 >= 1/(MaxScale*MaxScale) && l2 <= MaxScale) {
		return usage.Errorf("--l2 %g is out of range: give 0, or a weight from %g to %g, such as 0.01", l2, 1/(MaxScale*MaxScale), MaxScale)
	}
	return nil
}

// NewObjective finds the minimiser to full precision. It refuses an objective that
// has none, or many.
func NewObjective(ctx context.Context, d Data, loss Loss, l2 float64) (*Objective, error) {
	if err := CheckLoss(loss, l2); err != nil {
		return nil, err
	}
	n := len(d.Targets)
	switch {
	case n == 0:
		return nil, usage.Errorf("this run needs a target for each row: name its column with --target")
	case n < 2:
		return nil, usage.Errorf("--data has one row, and a finite sum needs at least 2: give more rows")
	case len(d.Values) == 0 || len(d.Values)%n != 0:
		return nil, usage.Errorf("the data have %d numbers and %d targets: give a whole row for each target", len(d.Values), n)
	}
	o := &Objective{Source: d.Source, Loss: loss, L2: l2, n: n, dim: len(d.Values) / n, targets: d.Targets}
	if err := o.readLabels(); err != nil {
		return nil, err
	}
	if err := o.readRows(d.Values); err != nil {
		return nil, err
	}
	if err := o.minimise(ctx); err != nil {
		return nil, err
	}
	if size := floats.Dot(o.Minimiser, o.Minimiser); size > MaxScale || size < 1/MaxScale {
		return nil, usage.Errorf("the minimiser has length %.3g, outside %g to %g: rescale the targets, or use --standardize or a smaller --l2",
			math.Sqrt(size), 1/math.Sqrt(MaxScale), math.Sqrt(MaxScale))
	}
	return o, nil
}

// Size returns the number of rows and of features.
func (o *Objective) Size() (n, dim int) { return o.n, o.dim }

func (o *Objective) row(i int) []float64 { return o.rows[i*o.width:][:o.dim] }

func (o *Objective) readLabels() error {
	if o.Loss != Logistic {
		return nil
	}
	classes := slices.Compact(slices.Sorted(slices.Values(o.targets)))
	switch {
	case len(classes) == 1:
		return usage.Errorf("--loss logistic needs two classes, but every label is the same: choose another --target, or more rows")
	case len(classes) > 2:
		return usage.Errorf("--loss logistic needs two classes, such as 0/1 or ±1, but the labels take %d values: choose another --target, or --loss squared", len(classes))
	}
	signs := make([]float64, o.n)
	for i, label := range o.targets {
		if signs[i] = 1; label == classes[0] {
			signs[i] = -1
		}
	}
	o.targets = signs
	return nil
}

// readRows lays the rows out for the kernels and bounds the curvature.
func (o *Objective) readRows(values []float64) error {
	inputs, err := problem.FromRows(values, o.dim)
	if err != nil {
		return err
	}
	if o.L2 == 0 && inputs.Rank() < o.dim {
		return usage.Errorf("the %d features have rank %d, so the minimiser is not unique: add --l2, such as 0.01, or use fewer features", o.dim, inputs.Rank())
	}
	o.width = padded(o.dim)
	o.rows, o.lengths = kernel.Aligned[float64](o.n*o.width), make([]float64, o.n)
	for i := range o.lengths {
		copy(o.row(i), values[i*o.dim:])
		o.lengths[i] = floats.Dot(o.row(i), o.row(i))
	}
	mostBend := 1.0
	if o.Convexity = o.L2; o.Loss == Logistic {
		mostBend = 0.25
	} else if inputs.Rank() == o.dim {
		o.Convexity += inputs.Spectrum[o.dim-1]
	}
	o.Smoothness, o.RowSmoothness = mostBend*inputs.Spectrum[0]+o.L2, mostBend*slices.Max(o.lengths)
	if o.RowSmoothness > MaxScale || o.RowSmoothness < 1/MaxScale {
		return usage.Errorf("the longest row has length %.3g, far from 1: rescale the features, as --standardize does", math.Sqrt(slices.Max(o.lengths)))
	}
	return nil
}

func padded(n int) int {
	lanes := kernel.Width[float64]()
	return (n + lanes - 1) / lanes * lanes
}

func sigmoid(z float64) float64 {
	return 1 / (1 + math.Exp(-min(max(z, -kernel.LogisticReach), kernel.LogisticReach)))
}

// softplus is ln(1 + e^z).
func softplus(z float64) float64 { return max(z, 0) + math.Log1p(math.Exp(-math.Abs(z))) }

// loss returns φ_i and its first two derivatives at z.
func (o *Objective) loss(i int, z float64) (value, slope, bend float64) {
	y := o.targets[i]
	if o.Loss == Squared {
		return (z - y) * (z - y) / 2, z - y, 1
	}
	miss := sigmoid(-y * z)
	return softplus(-y * z), -y * miss, miss * sigmoid(y*z)
}

// excess is how far φ_i lies above its tangent at x*, when a_i·x is shifted by r.
// The tangents sum to that of g, so the mean of these is g − g*, less λ‖η‖²/2.
func (o *Objective) excess(i int, r float64) float64 {
	if o.Loss == Squared {
		return r * r / 2
	}
	p, q := o.up[i], o.down[i]
	if p > q { // the formulas cancel least for the smaller probability
		p, q, r = q, p, -r
	}
	switch {
	case math.Abs(r) < 1e-4:
		return p * q * r * r / 2 * (1 + r*((q-p)/3+r*(1-6*p*q)/12))
	case r > kernel.LogisticReach:
		return q*r + math.Log(p+q*math.Exp(-r))
	default:
		return math.Log1p(p*math.Expm1(r)) - p*r
	}
}

// bend is the second derivative of φ_i at x*.
func (o *Objective) bend(i int) float64 {
	if o.Loss == Squared {
		return 1
	}
	return o.up[i] * o.down[i]
}

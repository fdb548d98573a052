package finitesum

import (
	"context"
	"fmt"
	"math"
	"math/big"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/mcsgd/mcsgd/measure"
	"github.com/mcsgd/mcsgd/tally"
	"github.com/mcsgd/mcsgd/usage"
)

func TestMinimiserHasFullPrecision(t *testing.T) {
	for _, o := range []*Objective{
		synthetic(t, 300, 8, Squared, 0, 1), synthetic(t, 300, 8, Logistic, 0, 2), synthetic(t, 10, 8, Logistic, 1e-6, 3),
		synthetic(t, 7, 40, Squared, 1e-2, 4), synthetic(t, 7, 40, Logistic, 1e-3, 5),
	} {
		for j, x := range o.Minimiser {
			gradient, size := new(big.Float).SetPrec(200).SetFloat64(o.L2*x*float64(o.n)), 0.0
			for i, y := range o.targets {
				z := floats.Dot(o.row(i), o.Minimiser)
				slope := z - y
				if o.Loss == Logistic {
					slope = -y / (1 + math.Exp(y*z))
				}
				gradient.Add(gradient, big.NewFloat(slope*o.row(i)[j]))
				size += (math.Abs(slope) + o.bend(i)*math.Sqrt(o.lengths[i])*floats.Norm(o.Minimiser, 2)) * math.Abs(o.row(i)[j])
			}
			if left, _ := gradient.Float64(); !(math.Abs(left) < 1e-15*size) {
				t.Errorf("%s, n = %d, λ = %g: entry %d of the gradient is %.2g of its terms", o.Loss, o.n, o.L2, j, left/size)
			}
		}
	}
}

func TestObjectivesWithoutOneMinimiserAreRefused(t *testing.T) {
	for _, c := range []struct {
		values, targets []float64
		loss            Loss
		phrase          string
	}{
		{[]float64{1, 2, -1, -3}, []float64{1, 1, 0, 0}, Logistic, "are separable"},
		{[]float64{1, 0, 1, 0, 1, 0, 0, 1}, []float64{1, 1, 0, 1}, Logistic, "some rows are separable"},
		{[]float64{1, 1, 1, 1, 1, 1, 1, -1}, []float64{1, 1, 0, 1}, Logistic, "some rows are separable"},
		{[]float64{0.3, 0.7, 0.3, 0.7, 1, -0.2}, []float64{1, 0, 1}, Logistic, "some rows are separable"},
		{[]float64{1, 2, 2, 4, 3, 6}, []float64{1, 0, 2}, Squared, "not unique"},
	} {
		data := Data{Values: c.values, Targets: c.targets}
		_, err := NewObjective(context.Background(), data, c.loss, 0)
		if !usage.Is(err) || !strings.Contains(err.Error(), c.phrase) || !strings.Contains(err.Error(), "--l2") {
			t.Errorf("%v: got %v, want a refusal with %q and the cure", c.values, err, c.phrase)
		}
		objective(t, data, c.loss, 0.01)
	}
}

func TestConvergenceGoesOnBelowRounding(t *testing.T) {
	for _, loss := range []Loss{Squared, Logistic} {
		o := synthetic(t, 6, 2, loss, 0.3, 1)
		for _, algorithm := range algorithms() {
			spec := Spec{Objective: o, Algorithm: algorithm, NoiseFree: true, Rates: []float64{algorithm.Method.UsualStep(o) * 0.9}, Steps: 200, Stride: 10, Population: 32, Interval: 5}
			if algorithm.Method == SAG {
				spec.Rates[0] *= 3
			}
			early := simulate(t, spec, 16).Growth.Value
			spec.Steps, spec.Stride, spec.Population = int(-1000/early)/20*20, int(-1000/early)/20, 16
			got := simulate(t, spec, 16)
			if end := got.LogMean[20]; !(end < -750) || math.IsInf(end, 0) || math.Abs(got.Growth.Value/early-1) > 0.25 || got.Growth.Sign != measure.Converges {
				t.Errorf("%v, %s: ln E‖η‖² ends at %g with %+v, after an early growth of %g", algorithm, loss, end, got.Growth, early)
			}
		}
	}
}

func TestAnErrorOfExactlyZeroHasConverged(t *testing.T) {
	o := objective(t, Data{Values: []float64{1, -1}, Targets: []float64{2, 1}}, Squared, 1)
	got := simulate(t, Spec{Objective: o, Algorithm: Algorithm{Method: GD}, Rates: []float64{0.5}, Steps: 20, Stride: 1, Population: 1}, 1)
	if !math.IsInf(got.LogMean[1], -1) || got.Growth.Sign != measure.Converges {
		t.Errorf("got %v and %+v", got.LogMean, got.Growth)
	}
}

func TestOverflowIsDivergenceWithFiniteLogs(t *testing.T) {
	for _, loss := range []Loss{Squared, Logistic} {
		o := synthetic(t, 6, 2, loss, 0.3, 1)
		for _, algorithm := range algorithms() {
			for _, interval := range []int{0, 16} {
				spec := Spec{Objective: o, Algorithm: algorithm, Rates: []float64{1e4}, Steps: 2000, Stride: 100, Population: 4, Interval: interval}
				got := simulate(t, spec, 8)
				logs := slices.Concat(got.LogMean, got.LogDescent)
				if total := floats.Sum(logs); math.IsNaN(total) || math.IsInf(total, 0) || got.LogMean[20] < 1000 || got.Growth.Sign != measure.Diverges {
					t.Errorf("%v, %s: got %+v and the logs %.4g", algorithm, loss, got.Growth, logs)
				}
				if want := 2 * math.Log(1e4*o.Smoothness-1); algorithm.Method == GD && loss == Squared && math.Abs(got.Growth.Value-want) > 1e-9 {
					t.Errorf("gradient descent grows by %g, not %g", got.Growth.Value, want)
				}
			}
		}
	}
}

// Past their stable rates, logistic iterates cycle or wander at a bounded distance.
func TestAMeanThatLevelsOffDoesNotConverge(t *testing.T) {
	o := synthetic(t, 20, 3, Logistic, 0.01, 1)
	for factor := 4.0; factor < 40; factor *= 1.15 {
		for method, blocks := range map[Method]int{GD: 1, SAGA: 16} {
			spec := Spec{Objective: o, Algorithm: Algorithm{Method: method}, Rates: []float64{factor / method.Smoothness(o)}, Steps: 600, Stride: 6, Population: 16, Interval: 6}
			if got := simulate(t, spec, blocks); got.Growth.Sign != measure.Undecided {
				t.Errorf("%s at %.3g/L ends at %.3g with %+v", method, factor, math.Exp(got.LogMean[100]), got.Growth)
			}
		}
	}
}

func TestLogisticExcessIsTheRiseOfTheObjective(t *testing.T) {
	o := synthetic(t, 40, 3, Logistic, 0.01, 1)
	for _, size := range []float64{3e-5, 1e-3, 1, 30, 5000} {
		shift := []float64{size, -size / 2, size / 3}
		got := o.L2 * floats.Dot(shift, shift) / 2
		for i := range o.n {
			got += o.excess(i, floats.Dot(o.row(i), shift)) / float64(o.n)
		}
		want := o.evaluate(floats.AddTo(make([]float64, 3), o.Minimiser, shift)).value - o.Minimum
		if !(math.Abs(got-want) < 1e-15+1e-12*want) {
			t.Errorf("at a distance of %g the excess is %g, not %g", size, got, want)
		}
	}
}

func TestABlockDependsOnItsIndexAndRateAlone(t *testing.T) {
	o := synthetic(t, 12, 5, Logistic, 0.1, 1)
	for _, algorithm := range algorithms() {
		spec := Spec{Objective: o, Algorithm: algorithm, Rates: []float64{0.9}, Steps: 60, Stride: 20, Population: 11, Interval: 4, Kernel: bestKernel()}
		last := func(blocks ...int) []float64 {
			simulator, out := spec.NewSimulator(), tally.New(spec.Shape())
			for _, block := range blocks {
				out.Reset()
				if err := simulator.Simulate(context.Background(), block, out); err != nil {
					t.Fatal(err)
				}
			}
			values, exponent := out.At(3, len(spec.Rates)-1)
			return append(slices.Clone(values), float64(exponent))
		}
		alone := last(2)
		spec.Rates = []float64{0.1, 500, 0.9}
		if among := last(0, 2); !slices.Equal(alone, among) {
			t.Errorf("%v: %v alone, but %v after other rates and blocks", algorithm, alone, among)
		}
	}
}

func BenchmarkStep(b *testing.B) {
	for _, size := range [][3]int{{270, 13, 64}, {1000, 500, 8}} {
		o := synthetic(b, size[0], size[1], Logistic, 0.01, 1)
		for _, algorithm := range algorithms()[1:] {
			b.Run(fmt.Sprint(algorithm.Method, algorithm.Table, "/d", size[1]), func(b *testing.B) {
				spec := Spec{Objective: o, Algorithm: algorithm, Rates: []float64{algorithm.Method.UsualStep(o)}, Steps: 12800, Stride: 64, Population: size[2], Interval: 32, Kernel: bestKernel()}
				if algorithm.Method == GD {
					spec.Steps, spec.Population = 64, 1
				}
				simulator, out := spec.NewSimulator(), tally.New(spec.Shape())
				for b.Loop() {
					_ = simulator.Simulate(context.Background(), 0, out)
				}
				b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*spec.Steps*spec.Population), "ns/step")
			})
		}
	}
}

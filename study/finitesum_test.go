package study

import (
	"context"
	"fmt"
	"log"
	"math"
	"math/rand/v2"
	"testing"

	"github.com/mcsgd/mcsgd/experiment"
	"github.com/mcsgd/mcsgd/finitesum"
	"github.com/mcsgd/mcsgd/measure"
	"github.com/mcsgd/mcsgd/output"
	"github.com/mcsgd/mcsgd/problem"
)

func runFiniteSum(t *testing.T, o *finitesum.Objective, method finitesum.Method, config experiment.Config) *output.Result {
	t.Helper()
	config.FiniteSum = &experiment.FiniteSum{Algorithm: finitesum.Algorithm{Method: method}, Loss: o.Loss, L2: o.L2}
	if method == finitesum.GD {
		config.Trials = 0
	}
	result, err := Run(context.Background(), Request{Objective: o, Config: config, NoFile: true})
	succeed(t, err)
	return result
}

func randomObjective(t *testing.T, random *rand.Rand, loss finitesum.Loss) *finitesum.Objective {
	t.Helper()
	inputs, err := problem.Geometric(1+random.IntN(8), 0.3+0.7*random.Float64())
	succeed(t, err)
	inputs.Noise = random.Float64()
	data, err := finitesum.Synthetic(inputs, 2+random.IntN(30), finitesum.Squared, random.Uint64())
	succeed(t, err)
	if loss == finitesum.Logistic {
		for i, y := range data.Targets {
			data.Targets[i] = math.Copysign(1, y)
		}
		data.Targets[0] = -data.Targets[1]
	}
	o, err := finitesum.NewObjective(context.Background(), data, loss, math.Pow(10, 0.5-3*random.Float64()))
	succeed(t, err)
	return o
}

func TestMeansNeverBreakCertifiedBounds(t *testing.T) {
	random, bounds, closest := rand.New(rand.NewPCG(6, 3)), 0, math.Inf(1)
	problems := map[bool]int{false: 12, true: 4}[testing.Short()]
	for k := range problems {
		o := randomObjective(t, random, []finitesum.Loss{finitesum.Squared, finitesum.Logistic}[k%2])
		for _, method := range []finitesum.Method{finitesum.GD, finitesum.SGD, finitesum.SAG, finitesum.SAGA, finitesum.Finito, finitesum.MISO, finitesum.SDCA} {
			usual := method.UsualStep(o)
			result := runFiniteSum(t, o, method, experiment.Config{Rates: []float64{usual / 3, usual, 1.8 * usual}, Trials: 256, Steps: 320, Seed: uint64(k)})
			if check := result.Summary.Check; check == output.Disagrees || method == finitesum.SGD && check != output.Agrees {
				t.Errorf("problem %d, %s: the check is %s, with the notes %q", k, method, result.Summary.Check, result.Summary.Notes)
			}
			for i, rate := range result.Summary.Rates {
				if rate.Certified == nil {
					continue
				}
				if bounds++; method == finitesum.SGD { // its bound is about the companion, which only the check sees
					continue
				}
				for step, logMean := range result.Curves[i].LogMean {
					room := rate.Certified.LogBound(step) - logMean
					if !(room >= -4.5*result.Curves[i].RelativeSE[step]-1e-9) {
						t.Fatalf("problem %d, %s at α = %g, step %d: the mean is %g times the bound", k, method, rate.Alpha, step, math.Exp(-room))
					}
					if method != finitesum.GD && step > 0 {
						closest = min(closest, room)
					}
				}
			}
		}
	}
	if t.Logf("%d bounds; the closest that a random mean came is %.3g of one", bounds, math.Exp(-closest)); bounds < 15*problems {
		t.Error("too few rates were certified for this test to mean much")
	}
}

func TestABrokenBoundDisagrees(t *testing.T) {
	levels := measure.Levels{Curve: measure.Curve{LogMean: []float64{0, -1, -2}, RelativeSE: []float64{0, 0.01, 0.01}}}
	for _, c := range []struct {
		gap     float64
		verdict measure.Verdict
		want    output.Check
	}{
		{0.09, measure.Converges, output.Agrees}, {0.11, measure.Converges, output.Disagrees},
		{0.09, measure.Diverges, output.Disagrees}, {0.11, measure.Undecided, output.Inconclusive},
	} {
		got := checkBounds([]experiment.FiniteSumRate{{NoiseFree: levels, Verdict: c.verdict}}, []*output.Certified{{Gap: c.gap, Constant: 1}}, 10)
		if got != c.want {
			t.Errorf("%+v: got %s", c, got)
		}
	}
}

// One row in 2000 is 60 times longer, so the mean of SGD diverges above α = 0.00087,
// where a population seldom meets that row twice in the time it takes to forget it.
func TestARareLongRowNeverPassesForConvergence(t *testing.T) {
	data := finitesum.Data{Values: make([]float64, 2000), Targets: make([]float64, 2000)}
	for i := range data.Values {
		data.Values[i], data.Targets[i] = 1, float64(i%3)
	}
	data.Values[0] = 60
	o, err := finitesum.NewObjective(context.Background(), data, finitesum.Squared, 1e-9)
	succeed(t, err)
	for _, rate := range runFiniteSum(t, o, finitesum.SGD, experiment.Config{Rates: []float64{1e-4, 2e-3, 0.01, 0.1, 0.5}, Trials: 128, Steps: 4000}).Summary.Rates {
		factor := 0.0
		for _, a := range data.Values {
			factor += (1 - rate.Alpha*a*a) * (1 - rate.Alpha*a*a) / 2000
		}
		if (rate.Verdict == measure.Converges) != (factor < 1) {
			t.Errorf("at α = %g a step multiplies the mean by %g, and the verdict is %s", rate.Alpha, factor, rate.Verdict)
		}
	}
}

// SDCA forgets its first table only over 1/(αλ) steps. Until then that noise lifts the mean.
func TestASlowRiseFromTheStartIsNotDivergence(t *testing.T) {
	data := finitesum.Data{Values: make([]float64, 20), Targets: make([]float64, 20)}
	for i := range data.Targets {
		data.Values[i], data.Targets[i] = 0.02, float64(i%2*2-1)+1e-3
	}
	o, err := finitesum.NewObjective(context.Background(), data, finitesum.Squared, 1e-7)
	succeed(t, err)
	rate := runFiniteSum(t, o, finitesum.SDCA, experiment.Config{Rates: []float64{1}, Trials: 8192, Steps: 400}).Summary.Rates[0]
	if rate.Certified == nil || !(rate.Growth > 10*rate.GrowthSE) || rate.Verdict != measure.Undecided {
		t.Errorf("want a certified rate with a rising mean and no verdict, got %+v and %+v", rate, rate.FiniteSumRate)
	}
}

func ExampleRun_finiteSum() {
	data := finitesum.Data{Values: []float64{1, 0, 0, 2, 1, 1, -1, 1}, Targets: []float64{1, 2, 0, 1}}
	objective, err := finitesum.NewObjective(context.Background(), data, finitesum.Squared, 0.1)
	if err != nil {
		log.Fatal(err)
	}
	saga := &experiment.FiniteSum{Algorithm: finitesum.Algorithm{Method: finitesum.SAGA}, Loss: objective.Loss, L2: objective.L2}
	result, err := Run(context.Background(), Request{
		Objective: objective, NoFile: true,
		Config: experiment.Config{FiniteSum: saga, Rates: []float64{0.05, 2}, Trials: 2048},
	})
	if err != nil {
		log.Fatal(err)
	}
	for _, rate := range result.Summary.Rates {
		fmt.Println(rate.Alpha, rate.Verdict, "certified:", rate.Certified != nil)
	}
	// Output:
	// 0.05 converges certified: true
	// 2 diverges certified: false
}

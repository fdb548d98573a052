package linear

import (
	"fmt"
	"math"
	"math/rand/v2"
	"testing"

	"github.com/mcsgd/mcsgd/kernel"
	"github.com/mcsgd/mcsgd/problem"
	"github.com/mcsgd/mcsgd/tally"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// randomRows is a data set whose column i has variance 1/i.
func randomRows(rows, dim int) *problem.Problem {
	random, values := rand.New(rand.NewPCG(1, 2)), make([]float64, rows*dim)
	for i := range values {
		values[i] = random.NormFloat64() / math.Sqrt(float64(1+i%dim))
	}
	return must(problem.FromRows(values, dim))
}

// BenchmarkBlock times whole blocks on one core. An update is one coordinate of one row at one rate.
func BenchmarkBlock(b *testing.B) {
	for _, inputs := range []string{"gaussian", "batch8", "data"} {
		for _, mode := range []Mode{Independent, Resampled} {
			for _, precision := range []Precision{F64, F32} {
				for _, shape := range [][2]int{{2, 1}, {2, 9}, {5, 9}, {16, 9}, {50, 9}, {100, 9}, {130, 9}, {190, 9}, {250, 9}, {400, 9}, {1000, 1}, {1000, 9}, {10000, 9}} {
					if inputs != "data" || shape[0] <= 250 {
						name := fmt.Sprintf("inputs=%s/mode=%s/precision=%s/d=%d/rates=%d", inputs, mode, precision, shape[0], shape[1])
						b.Run(name, func(b *testing.B) { benchmarkBlock(b, inputs, mode, precision, shape[0], shape[1]) })
					}
				}
			}
		}
	}
}

func benchmarkBlock(b *testing.B, inputs string, mode Mode, precision Precision, dim, rates int) {
	p := must(problem.Power(dim, 1))
	switch inputs {
	case "batch8":
		p.Batch = 8
	case "data":
		p = randomRows(2000, dim)
	}
	design := Design{Mode: mode, Steps: 200, Stride: 1, Population: roundUp(min(16384/dim+1, 4096), Granule(p)), Interval: 16}
	if mode == Resampled {
		design.Population = max(design.Population, 32)
		design.Interval = min(roundUp(dim, 4), 16)
	}
	for i := range rates {
		design.Rates = append(design.Rates, (0.9-0.05*float64(i))*2/(2.6+math.Log(float64(dim))))
	}
	simulator := Prepare(Spec{Design: design, Problem: p, Init: problem.Ones, Precision: precision, Kernel: must(kernel.Resolve(kernel.Auto))})()
	out, best := tally.New(design.Shape()), math.Inf(1)
	for block := 0; b.Loop(); block++ {
		out.Reset()
		began := b.Elapsed()
		if err := simulator.Simulate(b.Context(), block, out); err != nil {
			b.Fatal(err)
		}
		best = min(best, float64(b.Elapsed()-began))
	}
	updates := float64(design.Population * design.Steps * rates * dim * p.Batch)
	b.ReportMetric(updates*float64(b.N)/float64(b.Elapsed()), "Gupdates/s")
	b.ReportMetric(updates/best, "best-Gupdates/s")
}

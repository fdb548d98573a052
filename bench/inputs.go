package main

import (
	"context"
	"fmt"
	"log"
	"time"

	"github.com/mcsgd/mcsgd/bench/internal/harness"
	"github.com/mcsgd/mcsgd/internal/hard"
	"github.com/mcsgd/mcsgd/kernel"
	"github.com/mcsgd/mcsgd/linear"
	"github.com/mcsgd/mcsgd/problem"
	"github.com/mcsgd/mcsgd/tally"
)

// inputs times blocks through the library, so that reading a file and its theory stay out of it.
func (b *bench) inputs() {
	fmt.Print("G updates/s of independent trials at nine rates on one core, counting each row of a batch.\n\n")
	header("d", "Gaussian", "batch 8", "batch 64", "data", "data, batch 8")
	for _, dim := range []int{2, 13, 100, 500} {
		gaussian, data := *harness.Must(problem.Flat(dim)), *harness.Must(hard.LongRow(2000, dim))
		m := b.medians(b.blocks(gaussian, 1), b.blocks(gaussian, 8), b.blocks(gaussian, 64), b.blocks(data, 1), b.blocks(data, 8))
		fmt.Printf("| %d | %.2f | %.2f | %.2f | %.2f | %.2f |\n", dim, m[0], m[1], m[2], m[3], m[4])
	}
}

func (b *bench) blocks(p problem.Problem, batch int) func() float64 {
	p.Batch = batch
	granule := linear.Granule(&p)
	design := linear.Design{Mode: linear.Independent, Steps: 200, Stride: 1, Population: (16384/(p.Rank()*batch)/granule + 1) * granule}
	for i := range 9 {
		design.Rates = append(design.Rates, float64(i+1)*1e-4/float64(p.Rank()))
	}
	simulator := linear.Prepare(linear.Spec{Design: design, Problem: &p, Init: problem.Isotropic, Kernel: harness.Must(kernel.Resolve(kernel.Auto))})()
	out := tally.New(design.Shape())
	return func() float64 {
		began, blocks := time.Now(), 0
		for ; time.Since(began).Seconds() < b.seconds/16; blocks++ {
			out.Reset()
			if err := simulator.Simulate(context.Background(), blocks, out); err != nil {
				log.Fatal(err)
			}
		}
		return float64(blocks*design.Population*design.Steps*len(design.Rates)*p.Rank()*batch) / float64(time.Since(began))
	}
}

package study_test

import (
	"context"
	"fmt"
	"log"

	"github.com/mcsgd/mcsgd/experiment"
	"github.com/mcsgd/mcsgd/problem"
	"github.com/mcsgd/mcsgd/study"
)

// Measure where SGD diverges for Gaussian inputs with eigenvalues 1 and 2.
func ExampleRun() {
	p, err := problem.FromEigenvalues([]float64{1, 2})
	if err != nil {
		log.Fatal(err)
	}
	result, err := study.Run(context.Background(), study.Request{
		Problem: p,
		Config:  experiment.Config{Rates: []float64{0.28, 0.32}, Trials: 50_000, Steps: 50, Seed: 1},
		NoFile:  true,
	})
	if err != nil {
		log.Fatal(err)
	}
	summary := result.Summary
	for _, rate := range summary.Rates {
		fmt.Println(rate.Alpha, rate.Verdict)
	}
	fmt.Printf("the measured α_a %s with the exact %.6f\n", summary.Check, summary.Theory.Asymptotic)
	// Output:
	// 0.28 converges
	// 0.32 diverges
	// the measured α_a agrees with the exact 0.304806
}

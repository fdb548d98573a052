package theory_test

import (
	"fmt"
	"log"
	"math"

	"github.com/mcsgd/mcsgd/problem"
	"github.com/mcsgd/mcsgd/theory"
)

func Example() {
	p, err := problem.FromEigenvalues([]float64{1, 2})
	if err != nil {
		log.Fatal(err)
	}
	model, err := theory.New(p)
	if err != nil {
		log.Fatal(err)
	}
	curve, err := model.Curve(0.32, problem.Isotropic, 200)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("α_a = %.6f\n", model.Thresholds().Asymptotic)
	fmt.Printf("E‖η‖² after 200 steps at 0.32: %.0f\n", math.Exp(curve.LogSqError[200]))
	// Output:
	// α_a = 0.304806
	// E‖η‖² after 200 steps at 0.32: 54508
}

func ExampleModel_ThresholdsAt() {
	p, err := problem.FromRows([]float64{1, 2, 3, 4, 5, 6}, 2)
	if err != nil {
		log.Fatal(err)
	}
	model, err := theory.New(p)
	if err != nil {
		log.Fatal(err)
	}
	for _, batch := range []int{1, 8} {
		thresholds, err := model.ThresholdsAt(batch)
		if err != nil {
			log.Fatal(err)
		}
		fmt.Printf("batch %d diverges from %.5f\n", batch, thresholds.Asymptotic)
	}
	// Output:
	// batch 1 diverges from 0.04153
	// batch 8 diverges from 0.06158
}

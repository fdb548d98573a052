package certify_test

import (
	"fmt"
	"log"

	"github.com/mcsgd/mcsgd/certify"
)

func ExampleBest() {
	c, err := certify.Best(certify.Problem{
		Method: certify.SAGA, Assumption: certify.StronglyConvex, N: 100, M: 1, L: 10, Alpha: 1.0 / 30,
	})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("1 − ρ² = %.3g\n", c.Gap)
	// Output: 1 − ρ² = 0.00683
}

func ExampleCertificate_Bound() {
	c, err := certify.Best(certify.Problem{Method: certify.GD, M: 1, L: 10, Alpha: 0.1})
	if err != nil {
		log.Fatal(err)
	}
	bound, err := c.Bound(certify.Start{X: []float64{3, 4}})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("‖x_k − x*‖² ≤ %.3g·%.2f^k, which is %.3g at k = 50\n", bound.Constant, c.Rho2(), bound.At(50))
	// Output: ‖x_k − x*‖² ≤ 25·0.81^k, which is 0.000664 at k = 50
}

func ExampleTune() {
	tuning, err := certify.Tune(certify.Problem{Method: certify.GD, M: 1, L: 10}, certify.BestLMI)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("best step %.4f, largest %.4f\n", tuning.Best.Problem.Alpha, tuning.LargestAlpha)
	// Output: best step 0.1818, largest 0.2000
}

func ExampleSystem_Rate() {
	// Each step multiplies ξ by 0.5 or by 1.2.
	system := certify.System{A: certify.Matrices{{{0.5}}, {{1.2}}}}
	c, err := system.Rate()
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("ρ² = %.3f\n", c.Rho2())
	// Output: ρ² = 0.845
}

// Command _gen writes the AVX2 and AVX-512 kernels of package kernel. It is a module
// of its own so that users never download avo. Run it with `go generate ./kernel`.
//
// What each routine computes is written down once, as its twin in pure Go.
package main

import (
	"log"
	"os"

	. "github.com/mmcloughlin/avo/build"
)

func main() {
	ConstraintExpr("!purego")
	for _, p := range []precision{single, double} {
		p.weigh()
		p.gather()
		p.cull()
		p.replace()
		p.apply()
		for _, p.wide = range []bool{false, true} {
			p.gaussians(true)
			p.gaussians(false)
			p.tilt()
			p.squares(false)
			p.squares(true)
			p.normalize()
			p.steps(false)
			p.steps(true)
			p.planeSteps()
			p.products()
			p.batchStep(true)
			p.batchStep(false)
			p.dots()
			p.gram()
			p.update()
		}
	}
	pick()
	for _, wide := range []bool{false, true} {
		p := double
		p.wide = wide
		p.product()
	}
	double.rowKernels()
	Generate()
	if err := os.WriteFile("../coefficients.go", coefficientsSource(), 0o644); err != nil {
		log.Fatal(err)
	}
}

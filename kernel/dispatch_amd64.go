//go:build !purego

package kernel

import "github.com/klauspost/cpuid/v2"

var hasAVX2 = cpuid.CPU.Supports(cpuid.AVX2, cpuid.FMA3)

func assembly[T Real]() *Set[T] {
	if set, ok := any(&Set[float32]{
		Gaussians: gaussians32, PortableGaussians: portableGaussians32, Pick: pick64,
		Squares: squares32, Forms: forms32, Normalize: normalize32, Gather: gather32, Weigh: weigh32, Tilt: tilt32,
		Cull: cull32, Replace: replace32,
		Products: products32, Steps: steps32, WeightedSteps: weightedSteps32, PlaneSteps: planeSteps32,
		BatchStep: batchStep32, BatchRows: batchRows32,
		Dots: dots32, Gram: gram32, Update: update32, Apply: apply32,
	}).(*Set[T]); ok {
		return set
	}
	return any(&Set[float64]{
		Gaussians: gaussians64, PortableGaussians: portableGaussians64, Pick: pick64,
		Squares: squares64, Forms: forms64, Normalize: normalize64, Gather: gather64, Weigh: weigh64, Tilt: tilt64,
		Cull: cull64, Replace: replace64,
		Products: products64, Steps: steps64, WeightedSteps: weightedSteps64, PlaneSteps: planeSteps64,
		BatchStep: batchStep64, BatchRows: batchRows64,
		Dots: dots64, Gram: gram64, Update: update64, Apply: apply64,
	}).(*Set[T])
}

//go:build !purego

package kernel

import "github.com/klauspost/cpuid/v2"

var (
	hasAVX2   = cpuid.CPU.Supports(cpuid.AVX2, cpuid.FMA3)
	hasAVX512 = hasAVX2 && cpuid.CPU.Supports(cpuid.AVX512F, cpuid.AVX512VL, cpuid.AVX512DQ, cpuid.AVX512BW)
)

// assembly returns the AVX2 routines, and for AVX512 wide ones where they are faster.
func assembly[T Real](name Name) *Set[T] {
	if set, ok := any(assembly32(name)).(*Set[T]); ok {
		return set
	}
	return any(assembly64(name)).(*Set[T])
}

func assembly32(name Name) *Set[float32] {
	k := &Set[float32]{
		SmallDim: smallDim, Gaussians: gaussians32, PortableGaussians: portableGaussians32, Pick: pick64,
		Squares: squares32, Forms: forms32, Normalize: normalize32, Gather: gather32, Weigh: weigh32, Tilt: tilt32,
		Cull: cull32, Replace: replace32,
		Products: products32, Steps: steps32, WeightedSteps: weightedSteps32, PlaneSteps: planeSteps32,
		BatchStep: batchStep32, BatchRows: batchRows32,
		Dots: dots32, Gram: gram32, Update: update32, Apply: apply32,
	}
	if name == AVX512 {
		k.SmallDim, k.Gaussians, k.PortableGaussians = 2*smallDim, gaussiansWide32, portableGaussiansWide32
		k.Squares, k.Forms, k.Normalize, k.Tilt = squaresWide32, formsWide32, normalizeWide32, tiltWide32
		k.Products, k.Steps, k.WeightedSteps, k.PlaneSteps = productsWide32, stepsWide32, weightedStepsWide32, planeStepsWide32
		k.BatchStep, k.BatchRows = batchStepWide32, batchRowsWide32
		k.Dots, k.Gram, k.Update = dotsWide32, gramWide32, updateWide32
	}
	return k
}

func assembly64(name Name) *Set[float64] {
	k := &Set[float64]{
		SmallDim: smallDim, Gaussians: gaussians64, PortableGaussians: portableGaussians64, Pick: pick64,
		Squares: squares64, Forms: forms64, Normalize: normalize64, Gather: gather64, Weigh: weigh64, Tilt: tilt64,
		Cull: cull64, Replace: replace64,
		Products: products64, Steps: steps64, WeightedSteps: weightedSteps64, PlaneSteps: planeSteps64,
		BatchStep: batchStep64, BatchRows: batchRows64,
		Dots: dots64, Gram: gram64, Update: update64, Apply: apply64,
	}
	if name == AVX512 {
		k.SmallDim, k.Gaussians, k.PortableGaussians = 2*smallDim, gaussiansWide64, portableGaussiansWide64
		k.Squares, k.Forms, k.Normalize, k.Tilt = squaresWide64, formsWide64, normalizeWide64, tiltWide64
		k.Products, k.Steps, k.WeightedSteps, k.PlaneSteps = productsWide64, stepsWide64, weightedStepsWide64, planeStepsWide64
		k.BatchStep, k.BatchRows = batchStepWide64, batchRowsWide64
		k.Dots, k.Gram, k.Update = dotsWide64, gramWide64, updateWide64
	}
	return k
}

// Package kernel holds the inner loops of the simulation, in AVX2 and AVX-512
// assembly and in pure Go. Each routine is defined by its pure-Go twin, and all
// agree up to rounding.
//
// There are two layouts. Along a vector lie neighbouring coordinates of one
// trial, which suits a large dimension. Across a vector lies one coordinate of
// Width trials, a pack: entry (pack·dim + i)·Width + lane is coordinate i of
// trial pack·Width + lane.
//
// The assembly checks no bounds. Every length is a positive multiple of Width.
package kernel

//go:generate go run -C _gen . -out ../asm_amd64.s -stubs ../asm_amd64.go -pkg kernel

import "unsafe"

// Real is a precision of the simulation.
type Real interface{ float32 | float64 }

const (
	// TileRows is the number of inputs that the blocked kernels take at once.
	TileRows = 4
	// TileRates is the number of rates that they serve at once.
	TileRates = 3
	// GramEntries is the number of distinct products of TileRows inputs. The squared
	// lengths come first, and then x_j·x_k for k < j, by j and then by k.
	GramEntries = TileRows * (TileRows + 1) / 2
	// CullTrials divides the number of weights that Cull takes.
	CullTrials = 8
	// MaxCull bounds that number.
	MaxCull = 1 << 16
)

// smallDim is the SmallDim of all but AVX512.
const smallDim = 4

// Set is one implementation of every kernel. The function of the same name in
// lower case documents each.
type Set[T Real] struct {
	// SmallDim is the largest dimension whose steps need no products but lengths.
	SmallDim int

	// PortableGaussians is slower than Gaussians, and has the same bits on every CPU.
	Gaussians, PortableGaussians func(bits *Bits, dst, scale []T, rows, stride int)
	Pick                         func(bits *Bits, offsets []int, rests []uint64, n, stride int)

	Squares   func(out, v []T, dim int)
	Forms     func(out, v, weights []T, dim int)
	Normalize func(v, forms []T, dim int)
	Gather    func(x, rows []T, offsets []int, dim, width int)
	Weigh     func(out, values, weights []T) float64
	Tilt      func(next, previous, lengths []T, offset, slope T)

	Cull    func(dead, parents, scratch []uint32, weights []T, scale float64, offset uint64) (deaths, births int)
	Replace func(v []T, dead, parents []uint32, dim int)

	Products                         func(out, x []T, dim, packs int)
	Steps, WeightedSteps, PlaneSteps StepsFunc[T]
	BatchStep, BatchRows             StepsFunc[T]

	Dots   func(out [][TileRows]float64, eta []T, errors []int, x []T, rows *[TileRows]int, n int)
	Gram   func(out *[GramEntries]float64, x []T, rows *[TileRows]int, n int)
	Update func(gains [][TileRows]T, eta []T, errors []int, x []T, rows *[TileRows]int, n int)
	Apply  func(eta, gradient []T, alpha T) float64
}

// StepsFunc runs SGD on packs of trials, in the across layout. The errors of rate
// j start at eta[j·stride], and alphas[j] is its step for one row.
//
// Steps and WeightedSteps take as many steps as rows, which is 1 or TileRows, on
// the inputs x[step][pack]. They read the output of Products, or just its squared
// lengths for one step or up to SmallDim. PlaneSteps takes TileRows steps in two
// dimensions, and reads no products. All three may leave x reordered.
//
// BatchStep takes one step on the inputs x[pack][row]. Its errors and inputs have
// width coordinates: dim, or dim + 1 with label noise, where the last of x is the
// noise and the last of η its constant amplitude. It adds each rate's Σr² and Σrx to
// gradient, takes the step with those sums, and clears them. The gradient has
// GradientSize entries, in an order of the kernel's own. BatchRows only adds, so that
// a long batch of one pack and at most TileRates rates can come in pieces.
//
// Each step adds two vectors to sums[j][TileRows][2]. With r = x·η, those of Steps
// are Σr²‖x‖² and Σr², and those of PlaneSteps each coordinate's square before the
// step. The others add the change of ‖η‖² and Σr², under the
// likelihood weights omega[step+1][pack]. Their change also gets a term of mean
// zero that cancels noise: the rise of the weight from omega[step][pack], times
// exposures[j][pack], which then grows by shares[j] times the trial's change.
type StepsFunc[T Real] func(eta []T, stride int, alphas, shares, exposures, x, products, omega, sums, gradient []T, dim, width, packs, rows int)

// GradientSize is the length of the gradient of BatchStep, in whole cache lines.
func GradientSize[T Real](dim int) int { return (4 + TileRates*(dim+dim%2)) * Width[T]() }

// New returns the kernels of a name that Resolve gave.
func New[T Real](name Name) *Set[T] {
	if name.isAssembly() {
		return assembly[T](name)
	}
	return &Set[T]{
		SmallDim: smallDim, Gaussians: gaussians[T], PortableGaussians: portableGaussians[T], Pick: pick,
		Squares: squares[T], Forms: forms[T], Normalize: normalize[T], Gather: gather[T], Weigh: weigh[T], Tilt: tilt[T],
		Cull: cull[T], Replace: replace[T],
		Products: products[T], Steps: steps[T](false), WeightedSteps: steps[T](true), PlaneSteps: planeSteps[T],
		BatchStep: batchStep[T](true), BatchRows: batchStep[T](false),
		Dots: dots[T], Gram: gram[T], Update: update[T], Apply: apply[T],
	}
}

// Width is the number of lanes in a vector. It is the same on every CPU, so that
// all kernels share one layout of the random stream.
func Width[T Real]() int { return 32 / int(unsafe.Sizeof(T(0))) }

// Aligned returns n zeros that start on a cache line, where vector loads are fastest.
// A spare page follows them, or a worker's writes and prefetches would take lines from
// the worker whose buffer lies next, which costs up to a quarter of the speed.
func Aligned[T any](n int) []T {
	const line, page = 64, 4096
	size := unsafe.Sizeof(*new(T))
	buffer := make([]T, n+int((line+page)/size))
	skip := int(-uintptr(unsafe.Pointer(&buffer[0])) % line / size)
	return buffer[skip : skip+n : skip+n]
}

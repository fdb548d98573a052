package linear

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/mcsgd/mcsgd/kernel"
	"github.com/mcsgd/mcsgd/sampler"
)

// plainInterval is the most steps between two looks at the size of independent trials.
const plainInterval = 64

// setup is what all simulators of a Spec share, in relative units.
type setup[T kernel.Real] struct {
	Spec
	numberRange
	kernels *kernel.Set[T]

	dim    int
	noise  float64
	alphas []float64 // the step of one row: α/b
	span   int       // steps in an interval
	start  []float64 // nil for a random one

	// Weights of the forms Σ w_i η_i²: the loss, and the one to resample by,
	// which is nil for ‖η‖². The noise's amplitude adds noiseWeight times its square.
	spectrum, form []float64
	noiseWeight    float64
	// frozen picks out the coordinates that form all but ignores. It is nil where
	// they start with their share of the error, and ‖η‖² serves as well.
	frozen []float64
	// shares says how much of the tilt's control variate suits each rate.
	shares []float64

	// A Gaussian input is roots times standard normals, and its likelihood
	// weight 2^(tiltOffset − tiltSlope·‖x‖²).
	roots                 []float64
	tiltOffset, tiltSlope float64

	// The rows of a data set lie rowStride apart. With a tilt, alias picks them.
	rows                []T
	rowCount, rowStride int
	alias               sampler.Alias

	tables tables[T]
}

// tables are vectors of the setup, laid out for the kernels.
type tables[T kernel.Real] struct {
	roots, ones, spectrum, form, frozen, start []T
}

func prepare[T kernel.Real](spec Spec) *setup[T] {
	p := spec.Problem
	top, topRate := p.Spectrum[0], slices.Max(spec.Rates)
	s := &setup[T]{
		Spec: spec, numberRange: spec.Precision.numberRange(), kernels: kernel.New[T](spec.Kernel),
		dim: p.Rank(), noise: p.Noise / math.Sqrt(top), start: p.Start(spec.Init),
		shares: make([]float64, len(spec.Rates)),
	}
	for _, eigenvalue := range p.Spectrum {
		s.spectrum = append(s.spectrum, max(eigenvalue/top, s.leastEigenvalue))
	}
	for _, rate := range spec.Rates {
		s.alphas = append(s.alphas, rate*top/float64(p.Batch))
	}
	s.chooseInterval(topRate * top)
	tilt := 0.0
	if s.resamples() {
		tilt = s.chooseImportance(topRate)
	}
	if p.Rows == nil {
		s.tiltGaussians(tilt)
	} else {
		s.copyRows()
	}
	if IsAcross(p) {
		s.tables = acrossTables(s)
	} else {
		s.tables = alongTables(s)
	}
	return s
}

func (s *setup[T]) resamples() bool { return s.Mode == Resampled || s.Mode == Roughness }

// isTilted reports whether inputs carry likelihood weights.
func (s *setup[T]) isTilted() bool { return s.tiltSlope > 0 || s.alias != nil }

// weighs reports whether each trial's form is needed after an interval.
func (s *setup[T]) weighs() bool { return s.Mode != Independent }

// isBatched reports whether steps need the kernels for batches and noise.
func (s *setup[T]) isBatched() bool { return s.Problem.Batch > 1 || s.noise > 0 }

func (s *setup[T]) chooseInterval(alpha float64) {
	limit := s.safeSteps(alpha, longInput(s.Problem))
	// Batches and data can shrink an error by many orders of magnitude in a step.
	if s.Problem.Batch > 1 || s.Problem.Rows != nil {
		limit = min(limit, s.collapsingSteps)
	}
	limit = max(limit/kernel.TileRows, 1) * kernel.TileRows
	switch s.Mode {
	case Typical:
		s.span = 1
	case Independent:
		s.span = min(limit, plainInterval)
	default:
		s.span = min(limit, s.Interval)
	}
}

// chooseImportance sets the form and the tilt of rows, and returns that of Gaussians.
func (s *setup[T]) chooseImportance(topRate float64) float64 {
	p := s.Problem
	alpha := topRate * p.Spectrum[0]
	form := formWeights(s.spectrum, alpha)
	activeDim := floats.Sum(form)
	if form[s.dim-1] < form[0]/2 || s.noise > 0 {
		s.form = form
	}
	if first := slices.IndexFunc(form, func(w float64) bool { return w < form[0]/20 }); first > 0 && !p.HasEvenStart(s.Init) {
		s.frozen = make([]float64, s.dim)
		fill(s.frozen[first:], 1)
	}
	s.noiseWeight = alpha * activeDim / float64(2*p.Batch) // the form's size at the noise floor
	for i, rate := range s.Rates {
		s.shares[i] = (rate / topRate) * (rate / topRate)
	}
	if p.Rows == nil {
		return gaussianTilt(s.spectrum, activeDim, alpha, p.Batch)
	}
	weights := rowTilt(p, activeDim, topRate)
	if slices.Max(weights) > 1 {
		s.alias = sampler.NewAlias(weights)
	}
	return 0
}

func (s *setup[T]) tiltGaussians(theta float64) {
	s.roots = make([]float64, s.dim)
	for i, eigenvalue := range s.spectrum {
		s.roots[i] = math.Sqrt(eigenvalue / (1 - theta*eigenvalue))
		if theta > 0 {
			s.tiltOffset -= math.Log1p(-theta*eigenvalue) / (2 * math.Ln2)
		}
	}
	if s.Mode == Typical {
		// At a round rate, a variate of exactly 1 would wipe out an error, which no true Gaussian does.
		floats.Scale(1+0x1p-30, s.roots)
	}
	s.tiltSlope = theta / (2 * math.Ln2)
}

func (s *setup[T]) copyRows() {
	p := s.Problem
	s.rowStride = roundUp(s.dim, kernel.Width[T]()/2) // as kernel.Set.Gather reads them
	if !IsAcross(p) {
		s.rowStride = roundUp(s.dim, kernel.Width[T]())
	}
	s.rowCount = p.RowCount()
	cache := cmp.Or(s.RowCache, new(RowCache))
	cache.lock.Lock()
	defer cache.lock.Unlock()
	if rows, ok := cache.byWidth[kernel.Width[T]()]; ok {
		s.rows = rows.([]T)
		return
	}
	s.rows = kernel.Aligned[T](s.rowCount * s.rowStride)
	scale := 1 / math.Sqrt(p.Spectrum[0])
	for j := range s.rowCount {
		for i, x := range p.Row(j) {
			s.rows[j*s.rowStride+i] = T(x * scale)
		}
	}
	if cache.byWidth == nil {
		cache.byWidth = map[int]any{}
	}
	cache.byWidth[kernel.Width[T]()] = s.rows
}

// pickRows draws rows of the data set. It gives their offsets and, with a tilt, their likelihood weights.
func (s *setup[T]) pickRows(stream *sampler.Stream[T], offsets []int, ratios []float64) {
	if s.alias == nil {
		stream.Rows(offsets, s.rowCount, s.rowStride)
	} else {
		stream.TiltedRows(offsets, ratios, s.alias, s.rowStride)
	}
}

// table returns n entries for the kernels, which value gives.
func table[T kernel.Real](n int, value func(i int) float64) []T {
	entries := kernel.Aligned[T](n)
	for i := range entries {
		entries[i] = T(value(i))
	}
	return entries
}

// unitScale is the scale that draws n standard normals.
func unitScale[T kernel.Real](n int) []T {
	return table[T](sampler.Padded(n), func(int) float64 { return 1 })
}

// entry is values[i], or past for an index beyond them.
func entry(values []float64, i int, past float64) float64 {
	if i < len(values) {
		return values[i]
	}
	return past
}

func fill[T any](values []T, value T) {
	if len(values) == 0 {
		return
	}
	values[0] = value
	for done := 1; done < len(values); done *= 2 {
		copy(values[done:], values[:done])
	}
}

// sumLanes adds up one vector as a tree, whose additions overlap.
func sumLanes[T kernel.Real](v []T) (total float64) {
	for at := 0; at < kernel.Width[T](); at += 4 {
		q := (*[4]T)(v[at:])
		total += float64(q[0]) + float64(q[1]) + (float64(q[2]) + float64(q[3]))
	}
	return total
}

func roundUp(n, unit int) int { return (n + unit - 1) / unit * unit }

// staggered pads a stride so that arrays that far apart do not compete for cache sets.
func staggered[T kernel.Real](stride int) int {
	line := 2 * kernel.Width[T]()
	return (roundUp(stride, line)/line | 1) * line
}

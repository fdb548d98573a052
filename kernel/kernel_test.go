package kernel

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

// twins runs one call on both kernels, each on its own copy of every buffer.
type twins[T Real] struct {
	*testing.T
	random *rand.Rand
	shift  int // misalignment of every buffer, in entries
}

const guard = 16

// values returns random entries between NaN guards, and the whole buffer.
func (tw twins[T]) values(random *rand.Rand, n int, scale float64) (inner, whole []T) {
	whole = Aligned[T](n + 2*guard + tw.shift)
	for i := range whole {
		whole[i] = T(math.NaN())
	}
	inner = whole[guard+tw.shift:][:n:n]
	for i := range inner {
		inner[i] = T(scale * (0.1 + random.Float64()))
	}
	return inner, whole
}

// compare gives call the same buffers on both kernels, and compares all of
// them afterwards, guards included, along with what it returns.
func (tw twins[T]) compare(name string, call func(k *Set[T], buffer func(n int, scale float64) []T) []float64) {
	tw.Helper()
	seed := tw.random.Uint64()
	var results [2][]float64
	for i, kernel := range []Name{AVX2, Generic} {
		random := rand.New(rand.NewPCG(seed, 0))
		var buffers [][]T
		results[i] = call(New[T](kernel), func(n int, scale float64) []T {
			inner, whole := tw.values(random, n, scale)
			buffers = append(buffers, whole)
			return inner
		})
		for _, value := range slices.Concat(buffers...) {
			results[i] = append(results[i], float64(value))
		}
	}
	tolerance := map[int]float64{4: 1e-13, 8: 2e-5}[Width[T]()]
	for i, want := range results[1] {
		got := results[0][i]
		if math.IsNaN(got) != math.IsNaN(want) || math.Abs(got-want) > tolerance*(1+math.Abs(want)) {
			tw.Fatalf("%s, shifted by %d: entry %d is %g, want %g", name, tw.shift, i, got, want)
		}
	}
}

func TestAssemblyEqualsGeneric(t *testing.T) {
	if !hasAVX2 {
		t.Skip("no AVX2")
	}
	t.Run("f32", everyShape[float32])
	t.Run("f64", everyShape[float64])
}

func everyShape[T Real](t *testing.T) {
	for shift := range Width[T]() {
		tw := twins[T]{t, rand.New(rand.NewPCG(1, uint64(shift))), shift}
		for dim := 1; dim <= 21; dim++ {
			for count := 1; count <= 7; count++ {
				tw.packs(dim, count)
				tw.along(dim, count)
				tw.steps(dim, count)
			}
			tw.gaussians(dim)
		}
	}
}

func (tw twins[T]) packs(dim, packs int) {
	w := Width[T]()
	tw.compare(fmt.Sprint("packs ", dim, packs), func(k *Set[T], buffer func(int, float64) []T) []float64 {
		v, n := buffer(dim*packs*w, 1), packs*w
		k.Squares(buffer(n, 1), v, dim)
		k.Forms(buffer(n, 1), v, buffer(dim*w, 1), dim)
		k.Normalize(v, buffer(n, 1), dim)
		k.Normalize(buffer(dim*n, 0), buffer(n, 0), dim)
		offsets := make([]int, n)
		for i := range offsets {
			offsets[i] = i * 7 % 11
		}
		k.Gather(buffer((dim+dim%2)*n+((dim+3)&^3-dim)*w, 1), buffer(10+(dim+3)&^3, 1), offsets, dim, dim+dim%2)
		omega := buffer((dim+1)*n, 1)
		k.Tilt(omega[n:], omega, buffer(dim*n, 1), 0.3, 0.7)
		k.Tilt(buffer(n, 1), buffer(n, 1), buffer(n, 30), 4, 5)
		return []float64{k.Weigh(buffer(dim*n, 1), v, buffer(dim*n, 1))}
	})
}

func (tw twins[T]) along(vectors, rates int) {
	n := vectors * Width[T]()
	tw.compare(fmt.Sprint("along ", vectors, rates), func(k *Set[T], buffer func(int, float64) []T) []float64 {
		eta, x, rows := buffer(rates*n, 1), buffer(4*n+1, 1), &[4]int{n + 1, 0, 3*n + 1, 2 * n}
		errors, gains := make([]int, rates), make([][4]T, rates)
		for j := range errors {
			errors[j], gains[j] = (rates-1-j)*n, [4]T(buffer(4, 0.2))
		}
		products, gram := make([][4]float64, rates+1), [GramEntries]float64{1, 2, 9: 3}
		products[0][2] = 5
		k.Dots(products, eta, errors, x, rows, n)
		k.Gram(&gram, x, rows, n)
		k.Update(gains, eta, errors, x, rows, n)
		results := append(gram[:], k.Apply(buffer(n, 1), buffer(n, 1), 0.1))
		for _, p := range products {
			results = append(results, p[:]...)
		}
		return results
	})
}

func (tw twins[T]) steps(dim, count int) {
	tw.compare(fmt.Sprint("plane ", dim, count), func(k *Set[T], buffer func(int, float64) []T) []float64 {
		packs, w := dim, Width[T]()
		stride := 2*packs*w + 1
		k.PlaneSteps(buffer(count*stride, 1), stride, buffer(count, 1), nil, nil, buffer(TileRows*2*packs*w, 0.7), nil, nil,
			buffer(count*TileRows*2*w, 1), nil, 2, 2, packs, TileRows)
		return nil
	})
	for variant, name := range []string{"one plain", "one weighted", "plain", "weighted", "batch", "noise"} {
		rates, packs, width := 1+(count+dim)%7, 1+count%3, dim+variant/5
		rows := []int{1, TileRows, count}[variant/2]
		tw.compare(fmt.Sprint(name, " steps ", dim, count), func(k *Set[T], buffer func(int, float64) []T) []float64 {
			w := Width[T]()
			n, scale := packs*w, 1/math.Sqrt(float64(dim))
			x, products := buffer(max(rows, TileRows)*n*width, scale), buffer(GramEntries*n, 1)
			k.Products(products, x, dim, packs)
			gradient := buffer(3*dim*w, 0)
			[]StepsFunc[T]{k.Steps, k.WeightedSteps, k.Steps, k.WeightedSteps, k.BatchStep, k.BatchStep}[variant](
				buffer(rates*(n*width+1), scale), n*width+1, buffer(rates, 1/float64(rows)), buffer(rates, 1), buffer(rates*n, 1),
				x, products, buffer((TileRows+1)*n, 1), buffer(rates*TileRows*2*w, 1), gradient, dim, width, packs, rows)
			return nil
		})
	}
}

func seeded(seed uint64) *Bits {
	random := rand.New(rand.NewPCG(seed, 0))
	var words [4][4]uint64
	for i := range 16 {
		words[i/4][i%4] = random.Uint64()
	}
	bits := new(Bits)
	SeedBits(bits, words)
	return bits
}

func (tw twins[T]) gaussians(units int) {
	n, rows := units*Unit, 1+units%3
	scale, _ := tw.values(tw.random, n, 1)
	draw := func(gaussians func(*Bits, []T, []T, int, int)) ([]T, [7][4]uint64) {
		dst, whole := tw.values(tw.random, (rows-1)*(n-8)+n, 1)
		bits := seeded(uint64(units))
		gaussians(bits, dst, scale, rows, n-8)
		return whole, [7][4]uint64(bits[:])
	}
	fast := New[T](AVX2)
	want, wantNext := draw(gaussians[T])
	for i, tolerance := range []float64{0, 3e-6} {
		got, next := draw([]func(*Bits, []T, []T, int, int){fast.PortableGaussians, fast.Gaussians}[i])
		for j := range want {
			if math.IsNaN(float64(got[j])) != math.IsNaN(float64(want[j])) || math.Abs(float64(got[j]-want[j])) > tolerance {
				tw.Fatalf("%d units: variate %d is %g, want %g within %g", units, j, got[j], want[j], tolerance)
			}
		}
		if next != wantNext {
			tw.Fatalf("%d units: the streams part afterwards", units)
		}
	}
}

func TestResolve(t *testing.T) {
	if name, err := Resolve(Auto); err != nil || (name == AVX2) != hasAVX2 {
		t.Errorf("auto gave %q, %v", name, err)
	}
	if _, err := Resolve(AVX2); (err == nil) != hasAVX2 {
		t.Errorf("avx2 gave %v", err)
	}
	if _, err := Resolve("neon"); err == nil {
		t.Error("an unknown kernel was accepted")
	}
}

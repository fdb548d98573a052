package kernel

import (
	"fmt"
	"testing"
)

func BenchmarkKernels(b *testing.B) {
	for _, name := range []Name{AVX2, Generic} {
		if _, err := Resolve(name); err == nil {
			b.Run(fmt.Sprintf("kernel=%s/precision=f64", name), func(b *testing.B) { benchmarkSet(b, New[float64](name)) })
			b.Run(fmt.Sprintf("kernel=%s/precision=f32", name), func(b *testing.B) { benchmarkSet(b, New[float32](name)) })
		}
	}
}

// benchmarkSet times each kernel on inputs that fit the first cache.
func benchmarkSet[T Real](b *testing.B, k *Set[T]) {
	run := func(name string, items int, call func()) {
		b.Run("op="+name, func(b *testing.B) {
			for b.Loop() {
				call()
			}
			b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*items), "ns/item")
		})
	}
	filled := func(n int, value T) []T {
		v := Aligned[T](n)
		for i := range v {
			v[i] = value
		}
		return v
	}
	const rates, steps = 9, 8
	w := Width[T]()
	n := 64 * w
	bits, ones, x, out := seeded(1), filled(n, 1), filled(4*(steps+1)*n, 0.5), filled(n, 0)
	run("Gaussians", 4*n, func() { k.Gaussians(bits, x, ones, 4, n) })
	run("PortableGaussians", 4*n, func() { k.PortableGaussians(bits, x, ones, 4, n) })
	run("Squares", 2*n, func() { k.Squares(out, x, 2) })
	run("Forms", 2*n, func() { k.Forms(out, x, ones, 2) })
	run("Normalize", 2*n, func() { k.Normalize(x, ones, 2) })
	run("Weigh", n, func() { k.Weigh(out, x, ones) })
	run("Tilt", n, func() { k.Tilt(out, ones, ones, 0.1, 0.2) })

	eta, rows, errors := filled(rates*(n+2*w), 1), &[4]int{0, n, 2 * n, 3 * n}, make([]int, rates)
	for j := range errors {
		errors[j] = j * (n + 2*w)
	}
	products, gains, gram := make([][4]float64, rates), make([][4]T, rates), new([12]float64)
	run("Dots", 4*rates*n, func() { k.Dots(products, eta, errors, x, rows, n) })
	run("Update", 4*rates*n, func() { k.Update(gains, eta, errors, x, rows, n) })
	run("Gram", 4*n, func() { k.Gram(gram, x, rows, n) })
	run("Apply", n, func() { k.Apply(eta[:n], out, 0) })

	alphas, omega, sums := filled(TileRates, 0), filled((steps+1)*n, 1), make([]float64, steps*TileRates*2)
	for _, dim := range []int{2, 16, 64} {
		packs := n / w / dim
		scratch := Aligned[T](ScratchLength[T](dim, packs))
		for i, name := range []string{"Steps", "WeightedSteps", "BatchSteps"} {
			call, batch := []StepsFunc[T]{k.Steps, k.WeightedSteps, k.BatchSteps}[i], 1+i/2*3
			run(fmt.Sprint(name, "/dim=", dim), TileRates*steps*batch*n, func() {
				call(eta, n+2*w, alphas, alphas, x, omega, omega, sums, scratch, dim, dim, packs, batch, steps)
			})
		}
	}
}

package kernel

import (
	"fmt"
	"testing"
)

func BenchmarkKernels(b *testing.B) {
	for _, name := range Available() {
		b.Run(fmt.Sprintf("kernel=%s/precision=f64", name), func(b *testing.B) { benchmarkSet(b, New[float64](name)) })
		b.Run(fmt.Sprintf("kernel=%s/precision=f32", name), func(b *testing.B) { benchmarkSet(b, New[float32](name)) })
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
	const rates = 9
	w := Width[T]()
	n := 112 * w
	bits, ones, x, out := seeded(1), filled(n, 1), filled(TileRows*n, 0.5), filled(n, 0)
	run("Gaussians", 4*n, func() { k.Gaussians(bits, x, ones, 4, n) })
	run("PortableGaussians", 4*n, func() { k.PortableGaussians(bits, x, ones, 4, n) })
	run("Squares", 2*n, func() { k.Squares(out, x, 2) })
	run("Forms", 2*n, func() { k.Forms(out, x, ones, 2) })
	run("Normalize", 2*n, func() { k.Normalize(x, ones, 2) })
	run("Weigh", n, func() { k.Weigh(out, x, ones) })
	offsets := make([]int, 4*w)
	run("Gather", 16*len(offsets), func() { k.Gather(out, ones, offsets, 16, 16) })
	dead, parents, scratch, weights := make([]uint32, 2*n), make([]uint32, 2*n), make([]uint32, 2*n), filled(n, 0)
	for i := range weights {
		weights[i] = T(i%3) * 0.99
	}
	run("Cull", n, func() { k.Cull(dead, parents, scratch, weights, 1<<32, 0) })
	run("Replace", n/2, func() { k.Replace(x, dead[:n/4], parents, 2) })
	run("Tilt", n, func() { k.Tilt(out, ones, ones, 0.1, 0.2) })

	eta, rows, errors := filled(rates*(n+2*w), 1), &[4]int{0, n, 2 * n, 3 * n}, make([]int, rates)
	for j := range errors {
		errors[j] = j * (n + 2*w)
	}
	products, gains, gram := make([][4]float64, rates), make([][4]T, rates), new([GramEntries]float64)
	run("Dots", 4*rates*n, func() { k.Dots(products, eta, errors, x, rows, n) })
	run("Update", 4*rates*n, func() { k.Update(gains, eta, errors, x, rows, n) })
	run("Gram", 4*n, func() { k.Gram(gram, x, rows, n) })
	run("Apply", n, func() { k.Apply(eta[:n], out, 0) })

	alphas, perTrial, sums := filled(rates, 0), filled(GramEntries*n, 1), filled(rates*TileRows*2*w, 0)
	exposures, gradient := filled(rates*n, 0), filled(GradientSize[T](n/w), 0)
	run("PlaneSteps", rates*TileRows*n, func() {
		k.PlaneSteps(eta, n+2*w, alphas, nil, nil, x, nil, nil, sums, nil, 2, 2, n/w/2, TileRows)
	})
	for _, dim := range []int{2, 3, 4, 5, 7, 8, 9, 16, 64} {
		packs := max(n/w/dim&^1, 1)
		run(fmt.Sprint("Products/dim=", dim), TileRows*packs*w*dim, func() { k.Products(perTrial, x, dim, packs) })
		for i, name := range []string{"Steps", "WeightedSteps", "BatchStep"} {
			call := []StepsFunc[T]{k.Steps, k.WeightedSteps, k.BatchStep}[i]
			run(fmt.Sprint(name, "/dim=", dim), rates*TileRows*packs*w*dim, func() {
				call(eta, n+2*w, alphas, alphas, exposures, x, perTrial, perTrial, sums, gradient, dim, dim, packs, TileRows)
			})
		}
	}
}

package sampler

import (
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/mcsgd/mcsgd/kernel"
)

// limit is how many standard errors a statistic may be off.
const limit = 4.5

func best() *kernel.Set[float64] {
	name, _ := kernel.Resolve(kernel.Auto)
	return kernel.New[float64](name)
}

func normals(key Key, n int) []float64 {
	stream, z := New(best(), false), make([]float64, Padded(n))
	stream.Reset(key)
	stream.Gaussians(z, slices.Repeat([]float64{1}, kernel.Unit), kernel.Unit, len(z)/kernel.Unit, kernel.Unit)
	return z[:n]
}

func sampleSize() int {
	if testing.Short() {
		return 1 << 19
	}
	return 1 << 24
}

func requireNear(t *testing.T, what string, got, want, se float64) {
	t.Helper()
	if !(math.Abs(got-want) <= limit*se) {
		t.Errorf("%s is %g, want %g ± %g", what, got, want, se)
	}
}

func normalMoment(order int) float64 {
	moment := float64(1 - order%2)
	for k := order - 1; k > 1; k -= 2 {
		moment *= float64(k)
	}
	return moment
}

func TestMoments(t *testing.T) {
	z := normals(Key{Seed: 1}, sampleSize())
	var sums [9]float64
	for _, value := range z {
		power := 1.0
		for order := range sums {
			sums[order] += power
			power *= value
		}
	}
	n := float64(len(z))
	for order := 1; order <= 8; order++ {
		want := normalMoment(order)
		requireNear(t, fmt.Sprint("moment ", order), sums[order]/n, want, math.Sqrt((normalMoment(2*order)-want*want)/n))
	}
}

func requireCounts(t *testing.T, what string, counts []float64, probability func(int) float64) {
	t.Helper()
	var n, chiSquare float64
	for _, count := range counts {
		n += count
	}
	for i, count := range counts {
		want := n * probability(i)
		chiSquare += (count - want) * (count - want) / want
	}
	if p := (distuv.ChiSquared{K: float64(len(counts) - 1)}).Survival(chiSquare); !(p > 1e-5 && p < 1-1e-5) {
		t.Errorf("%s: χ² = %g on %d cells, p = %g", what, chiSquare, len(counts), p)
	}
}

func TestDistribution(t *testing.T) {
	const cells = 1000
	counts := make([]float64, cells)
	for _, value := range normals(Key{Seed: 2}, sampleSize()/2) {
		counts[int(cells*distuv.UnitNormal.CDF(value))]++
	}
	requireCounts(t, "normals", counts, func(int) float64 { return 1.0 / cells })
}

func TestTails(t *testing.T) {
	const row = 1 << 12
	name, _ := kernel.Resolve(kernel.Auto)
	rows := sampleSize() / row
	if name != kernel.Generic && !testing.Short() {
		rows = 1 << 19 // 2·10⁹ variates, of which four should pass 6σ
	}
	stream, z, scale := New(kernel.New[float32](name), false), make([]float32, row), slices.Repeat([]float32{1}, row)
	stream.Reset(Key{Seed: 3})
	edges, counts, largest := []float64{3.5, 4, 4.5, 5, 5.5}, [5]float64{}, 0.0
	for range rows {
		stream.Gaussians(z, scale, row, 1, 0)
		for _, value := range z {
			if value*value > 3.5*3.5 {
				size := math.Abs(float64(value))
				largest = max(largest, size)
				for i := 0; i < len(edges) && size > edges[i]; i++ {
					counts[i]++
				}
			}
		}
	}
	for i, edge := range edges {
		if want := float64(rows) * row * 2 * distuv.UnitNormal.Survival(edge); want > 20 {
			requireNear(t, fmt.Sprint("the count beyond ", edge), counts[i], want, math.Sqrt(want))
		}
	}
	if largest > Cap || rows == 1<<19 && largest < 6 {
		t.Errorf("the largest variate is %g", largest)
	}
}

// requireIndependent checks the correlation of values and of squares, which a shared radius would show.
func requireIndependent(t *testing.T, what string, a, b []float64) {
	t.Helper()
	var values, squares float64
	for i, y := range b {
		values += a[i] * y
		squares += (a[i]*a[i] - 1) * (y*y - 1) / 2
	}
	n := float64(len(b))
	requireNear(t, "the correlation of "+what, values/n, 0, 1/math.Sqrt(n))
	requireNear(t, "the correlation of the squares of "+what, squares/n, 0, 1/math.Sqrt(n))
}

func TestIndependence(t *testing.T) {
	n := sampleSize() / 16
	key := Key{Seed: 7, Stage: 1, Block: 5}
	z := normals(key, n)
	// Lags up to three units cover every pair of lanes, and the longer ones the steps of a simulation.
	for lag := 1; lag <= 3*kernel.Unit; lag++ {
		requireIndependent(t, fmt.Sprint("lag ", lag), z, z[lag:])
	}
	for _, lag := range []int{128, 448, 512, 1000, 1024, 4096} {
		requireIndependent(t, fmt.Sprint("lag ", lag), z, z[lag:])
	}
	for _, other := range []Key{{8, 1, 5}, {6, 1, 5}, {7, 2, 5}, {7, 1, 6}, {7, 1, 4}, {5, 1, 7}} {
		requireIndependent(t, fmt.Sprint(key, " and ", other), z, normals(other, n))
	}
	// The first variates of neighbouring streams are where a weak seeding would show.
	var byBlock, bySeed []float64
	for i := range uint64(1 << 11) {
		byBlock, bySeed = append(byBlock, normals(Key{Block: i}, 32)...), append(bySeed, normals(Key{Seed: i}, 32)...)
	}
	requireIndependent(t, "the starts of blocks", byBlock, byBlock[32:])
	requireIndependent(t, "the starts of seeds", bySeed, bySeed[32:])
}

// A change of this digest changes every stored run's numbers, so shards and
// journals of the old stream must then be refused.
func TestStreamIsFrozen(t *testing.T) {
	stream, z, indices := New(best(), true), make([]float64, 256), make([]int, 4)
	stream.Reset(Key{1, 2, 3})
	stream.Gaussians(z, slices.Repeat([]float64{1}, 64), 64, 4, 64)
	stream.Rows(indices, 1000, 1)
	data, _ := binary.Append(fmt.Append(nil, indices, stream.Index(1000), stream.Uint32()), binary.LittleEndian, z)
	if got := fmt.Sprintf("%.8x", sha256.Sum256(data)); got != "dd996a1cb65e6e20" {
		t.Errorf("the stream's digest is %s", got)
	}
}

func TestIndices(t *testing.T) {
	weights := []float64{1, 2, 3, 0.5, 50, 1, 7}
	stream, indices := New(best(), false), make([]int, 1<<18)
	stream.Reset(Key{Seed: 4})
	uniform := func(int) float64 { return 1 / float64(len(weights)) }
	for name, c := range map[string]struct {
		draw        func()
		probability func(int) float64
	}{
		"Rows": {func() { stream.Rows(indices, len(weights), 1) }, uniform},
		"TiltedRows": {func() {
			ratios := make([]float64, len(indices))
			stream.TiltedRows(indices, ratios, NewAlias(weights), 1)
			for i, row := range indices {
				if want := uniform(row) * 64.5 / weights[row]; math.Abs(ratios[i]/want-1) > 1e-15 {
					t.Fatalf("row %d has the likelihood weight %g, want %g", row, ratios[i], want)
				}
			}
		}, func(i int) float64 { return weights[i] / 64.5 }},
		"Index": {func() {
			for i := range indices {
				indices[i] = stream.Index(len(weights))
			}
		}, uniform},
	} {
		stream.Reset(Key{Seed: 4})
		c.draw()
		n := len(weights)
		pairs := make([]float64, n*n)
		for i := 0; i < len(indices); i += 2 {
			pairs[indices[i]*n+indices[i+1]]++
		}
		requireCounts(t, name, pairs, func(i int) float64 { return c.probability(i/n) * c.probability(i%n) })
	}
}

func BenchmarkStream(b *testing.B) {
	const n = 1024
	stream, z, scale, indices := New(best(), false), kernel.Aligned[float64](n), kernel.Aligned[float64](n), make([]int, n)
	table := NewAlias(slices.Repeat([]float64{1, 2}, 500))
	for name, draw := range map[string]func(){
		"Gaussians":  func() { stream.Gaussians(z, scale, n, 1, 0) },
		"Rows":       func() { stream.Rows(indices, 1000, 1) },
		"TiltedRows": func() { stream.TiltedRows(indices, z, table, 1) },
	} {
		b.Run(name, func(b *testing.B) {
			stream.Reset(Key{})
			for b.Loop() {
				draw()
			}
			b.ReportMetric(float64(b.Elapsed())/float64(b.N*n), "ns/draw")
		})
	}
}

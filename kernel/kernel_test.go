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
	name   Name // of the assembly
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
	for i, kernel := range []Name{tw.name, Generic} {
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
	names := Available()
	for _, name := range names[:len(names)-1] {
		t.Run(string(name)+"/f32", func(t *testing.T) { everyShape[float32](t, name) })
		t.Run(string(name)+"/f64", func(t *testing.T) { everyShape[float64](t, name) })
	}
}

func everyShape[T Real](t *testing.T, name Name) {
	for shift := range Width[T]() {
		tw := twins[T]{t, name, rand.New(rand.NewPCG(1, uint64(shift))), shift}
		for dim := 1; dim <= 21; dim++ {
			for count := 1; count <= 7; count++ {
				tw.packs(dim, count)
				tw.along(dim, count)
				tw.steps(dim, count)
				tw.cull(dim, count)
			}
			tw.gaussians(dim)
			tw.pick(dim)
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
		copied := (dim + w/2 - 1) &^ (w/2 - 1)
		k.Gather(buffer((dim+dim%2)*n+(copied-dim)*w, 1), buffer(10+copied, 1), offsets, dim, dim+dim%2)
		omega := buffer((dim+1)*n, 1)
		k.Tilt(omega[n:], omega, buffer(dim*n, 1), 0.3, 0.7)
		k.Tilt(buffer(n, 1), buffer(n, 1), buffer(n, 30), 4, 5)
		return []float64{k.Weigh(buffer(dim*n, 1), v, buffer(dim*n, 1))}
	})
}

func (tw twins[T]) cull(dim, power int) {
	n, offset := dim*CullTrials, uint64(tw.random.Uint32())
	tw.compare(fmt.Sprint("cull ", dim, power), func(k *Set[T], buffer func(int, float64) []T) (results []float64) {
		weights, total := buffer(n, 1), 0.0
		for i, weight := range weights {
			weights[i] = T(math.Pow(float64(weight), float64(power*power)))
			total += float64(weights[i])
		}
		lists, room := make([]uint32, 3*(n+CullTrials+1)), n+CullTrials
		dead, parents, scratch := lists[:room], lists[room+1:][:room], lists[2*room+2:][:room]
		surplus := float64(dim%3 - 1)
		deaths, births := k.Cull(dead, parents, scratch, weights, (float64(n)+surplus)*(1<<32)/total, offset)
		k.Replace(buffer(n*dim, 1), dead[:births], parents, dim)
		guards := []uint32{lists[room], lists[2*room+1], lists[3*room+2]}
		for _, entry := range slices.Concat([]uint32{uint32(deaths), uint32(births)}, guards, dead[:deaths], parents[:births]) {
			results = append(results, float64(entry))
		}
		return results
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
		x := buffer(TileRows*2*packs*w, 0.7)
		k.PlaneSteps(buffer(count*stride, 1), stride, buffer(count, 1), nil, nil, x, nil, nil,
			buffer(count*TileRows*2*w, 1), nil, 2, 2, packs, TileRows)
		slices.Sort(x) // which the kernel may reorder
		return nil
	})
	for variant, name := range []string{"one plain", "one weighted", "plain", "weighted", "batch", "noise"} {
		rates, packs, width := 1+(count*5+dim)%19, 1+(count+dim)%9, dim+variant/5
		rows := []int{1, TileRows, count}[variant/2]
		tw.compare(fmt.Sprint(name, " steps ", dim, count), func(k *Set[T], buffer func(int, float64) []T) []float64 {
			w := Width[T]()
			n, scale := packs*w, 1/math.Sqrt(float64(dim))
			x, products := buffer(max(rows, TileRows)*n*width, scale), buffer(GramEntries*n, 1)
			k.Products(products, x, dim, packs)
			gradient, eta, alphas := buffer(GradientSize[T](dim), 0), buffer(TileRates*w*width, scale), buffer(1+count%TileRates, 0.1)
			for _, piece := range []StepsFunc[T]{k.BatchRows, k.BatchStep} {
				piece(eta, w*width, alphas, alphas, buffer(TileRates*w, 1), x, nil, buffer(2*w, 1), buffer(TileRates*TileRows*2*w, 1), gradient, dim, width, 1, rows)
			}
			[]StepsFunc[T]{k.Steps, k.WeightedSteps, k.Steps, k.WeightedSteps, k.BatchStep, k.BatchStep}[variant](
				buffer(rates*(n*width+1), scale), n*width+1, buffer(rates, 1/float64(rows)), buffer(rates, 1), buffer(rates*n, 1),
				x, products, buffer((TileRows+1)*n, 1), buffer(rates*TileRows*2*w, 1), gradient, dim, width, packs, rows)
			if variant/2 == 1 {
				slices.Sort(x)
			}
			return nil
		})
	}
}

func seeded(seed uint64) *Bits {
	random := rand.New(rand.NewPCG(seed, 0))
	var words [4][Generators]uint64
	for i := range 4 * Generators {
		words[i%4][i/4] = random.Uint64()
	}
	bits := new(Bits)
	SeedBits(bits, words)
	return bits
}

func (tw twins[T]) gaussians(units int) {
	n, rows := units*Unit, 1+units%3
	scale, _ := tw.values(tw.random, n, 1)
	draw := func(gaussians func(*Bits, []T, []T, int, int)) ([]T, [7][Generators]uint64) {
		dst, whole := tw.values(tw.random, (rows-1)*(n-8)+n, 1)
		bits := seeded(uint64(units))
		gaussians(bits, dst, scale, rows, n-8)
		return whole, [7][Generators]uint64(bits[:])
	}
	fast := New[T](tw.name)
	want, wantNext := draw(portableGaussians[T])
	for i, tolerance := range []float64{0, 3e-6, 3e-6} {
		got, next := draw([]func(*Bits, []T, []T, int, int){fast.PortableGaussians, fast.Gaussians, gaussians[T]}[i])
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

func (tw twins[T]) pick(fours int) {
	n, stride := 1+int(tw.random.Uint32N(math.MaxUint32)>>(fours-1)), 1+tw.random.IntN(1e6)
	draw := func(name Name) string {
		bits, offsets, rests := seeded(uint64(fours)), make([]int, 4*fours+1), make([]uint64, 4*fours+1)
		New[T](name).Pick(bits, offsets[:4*fours], rests[:fours%2*4*fours], n, stride)
		return fmt.Sprint(offsets, rests, *bits)
	}
	if got, want := draw(tw.name), draw(Generic); got != want {
		tw.Fatalf("picking below %d gave\n%s, want\n%s", n, got, want)
	}
}

func TestResolve(t *testing.T) {
	if name, err := Resolve(Auto); err != nil || (name == AVX512) != hasAVX512 || (name == Generic) == hasAVX2 {
		t.Errorf("auto gave %q, %v", name, err)
	}
	for name, runs := range map[Name]bool{AVX512: hasAVX512, AVX2: hasAVX2, Generic: true} {
		if got, err := Resolve(name); (err == nil) != runs || runs && got != name {
			t.Errorf("%s gave %q, %v", name, got, err)
		}
	}
	if _, err := Resolve("neon"); err == nil {
		t.Error("an unknown kernel was accepted")
	}
}

func everyLane(word uint64) [Generators]uint64 {
	return [Generators]uint64(slices.Repeat([]uint64{word}, Generators))
}

// The answers are NumPy's SFC64 from the same state.
func TestGeneratorKnownAnswers(t *testing.T) {
	state := [4]uint64{0x0123456789abcdef, 0xfedcba9876543210, 0x0f1e2d3c4b5a6978, 1}
	first := []uint64{0, 0x86d2f82dcb88add0, 0xa6c4c4a17e818026}
	last := []uint64{0x56b12ace5b7ce28d, 0x7462f99dabeb4c0a, 0xe5f6472f344d35c4} // outputs 2998 to 3000
	var bits Bits
	for i, word := range state {
		bits[i] = everyLane(word)
	}
	for _, name := range Available() {
		// Picking among one leaves the whole word as the rest.
		stream, offsets, words := bits, make([]int, 4*3000), make([]uint64, 4*3000)
		New[float64](name).Pick(&stream, offsets[:28], words, 1, 1)
		New[float64](name).Pick(&stream, offsets[28:], words[28:], 1, 1)
		for i := range 4 * 3 {
			if words[i] != first[i/4] || words[4*2997+i] != last[i/4] {
				t.Errorf("%s: outputs %d and %d are %#x and %#x", name, i/4+1, 2998+i/4, words[i], words[4*2997+i])
			}
		}
	}
	// A unit takes three outputs, and keeps the first of them as its angles.
	for _, name := range Available() {
		stream, scale := bits, make([]float32, Unit)
		New[float32](name).Gaussians(&stream, make([]float32, Unit), scale, 1000, 0)
		if stream[anglesAt] != everyLane(last[0]) {
			t.Errorf("%s: output 2998 is %#x", name, stream[anglesAt])
		}
	}
}

// Variates must match Box-Muller in exact arithmetic, for the extreme words above all.
func TestVariatesOfKnownWords(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 6))
	words := []uint64{0, math.MaxUint64, 1, 0x8000800080008000, 0x7fff7fff7fff7fff}
	for range 3000 {
		words = append(words, random.Uint64()>>random.IntN(32)*0x100000001)
	}
	for _, name := range Available() {
		for _, word := range words {
			var bits Bits
			bits[logsAt] = everyLane(uint64(roughLog(uint32(word))) * (1<<32 + 1))
			bits[logsAt+1] = bits[logsAt]
			bits[0] = everyLane(word & 0xffff * 0x0001000100010001) // the next output, and so every angle
			z := make([]float64, Unit)
			New[float64](name).Gaussians(&bits, z, slices.Repeat([]float64{1}, Unit), 2, 0)
			squaredRadius := -2 * math.Log((float64(uint32(word)>>1)+0.5)/(1<<31))
			sin, cos := math.Sincos(2 * math.Pi * ((float64(uint16(word))+0.5)/(1<<16) - 0.5))
			x, y := z[0], z[Unit/4]
			if r := math.Hypot(x, y); x == 0 || y == 0 || !(math.Abs(r*r-squaredRadius) < 1e-6*(1+2*squaredRadius) && math.Hypot(x/r-cos, y/r-sin) < 1e-6) {
				t.Fatalf("%s: word %#x gives (%g, %g), want radius² %g at (%g, %g)", name, word, x, y, squaredRadius, cos, sin)
			}
		}
	}
}

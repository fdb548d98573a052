package tally

import (
	"slices"
	"testing"
)

func TestSumsKeepTheirOwnPowerOfTwo(t *testing.T) {
	shape := Shape{Records: 2, Rates: 2, Channels: 2}
	a, b := New(shape), New(shape)
	a.Blocks, b.Blocks = 1, 2
	a.Add(0, 1, []float64{1, -3}, 50_000)
	b.Add(0, 1, []float64{1, 1}, 50_002)
	a.Add(1, 0, []float64{5, 6}, -70_000)
	a.Add(1, 1, []float64{9, 9}, 0)
	b.Add(1, 1, []float64{2, 3}, 5000)
	a.Merge(b)
	for _, want := range []struct {
		record, rate, exponent int
		values                 []float64
	}{{0, 0, Empty, []float64{0, 0}}, {0, 1, 50_002, []float64{1.25, 0.25}}, {1, 0, -70_000, []float64{5, 6}}, {1, 1, 5000, []float64{2, 3}}} {
		if values, exponent := a.At(want.record, want.rate); exponent != want.exponent || !slices.Equal(values, want.values) {
			t.Errorf("got %v·2^%d, want %+v", values, exponent, want)
		}
	}
	if a.Blocks != 3 {
		t.Errorf("%d blocks", a.Blocks)
	}
}

func TestExponentsNeverWrap(t *testing.T) {
	for exponent, want := range map[int]bool{1 << 29: false, Empty: false, 1 << 31: true, -1 << 31: true} {
		got := New(Shape{1, 1, 1})
		if got.Add(0, 0, []float64{1}, exponent); got.OutOfRange != want {
			t.Errorf("exponent %d: out of range is %v", exponent, got.OutOfRange)
		}
	}
}

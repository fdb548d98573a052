package numeric

import (
	"math"
	"testing"
)

func TestFinite(t *testing.T) {
	for x, want := range map[float64]bool{0: true, -math.MaxFloat64: true, math.Inf(1): false, math.Inf(-1): false, math.NaN(): false} {
		if Finite(x) != want {
			t.Errorf("Finite(%g) is not %v", x, want)
		}
	}
}

func TestRound(t *testing.T) {
	for x, want := range map[float64]float64{0.30000000000000004: 0.3, -12351: -12400, 9.996e-200: 1e-199, math.MaxFloat64: math.MaxFloat64} {
		if got := Round(x, 3); got != want {
			t.Errorf("Round(%g, 3) = %g, want %g", x, got, want)
		}
	}
}

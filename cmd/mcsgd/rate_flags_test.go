package main

import (
	"slices"
	"testing"
)

func TestRatesAreTheDecimalsTyped(t *testing.T) {
	for _, c := range []struct {
		flags rateFlags
		want  []float64
	}{
		{rateFlags{}, nil},
		{rateFlags{grids: []string{"0.28:0.32"}}, []float64{0.28, 0.285, 0.29, 0.295, 0.3, 0.305, 0.31, 0.315, 0.32}},
		{rateFlags{grids: []string{"1e-101:4e-101:4"}}, []float64{1e-101, 2e-101, 3e-101, 4e-101}},
		{rateFlags{lists: []string{"[0.3, 0.1]", "0.3,2"}}, []float64{0.1, 0.3, 2}},
	} {
		if got, err := c.flags.values(); err != nil || !slices.Equal(got, c.want) {
			t.Errorf("%v: got %v (%v), want %v", c.flags, got, err, c.want)
		}
	}
}

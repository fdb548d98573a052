package problem

import (
	"math"
	"slices"
	"testing"
)

func TestNamedSpectra(t *testing.T) {
	for description, c := range map[string]struct {
		p    *Problem
		want []float64
	}{
		"geometric spectrum, ratio 0.5, d = 3": {must(t)(Geometric(3, 0.5)), []float64{1, 0.5, 0.25}},
		"power spectrum, decay 2, d = 2":       {must(t)(Power(2, 2)), []float64{1, 0.25}},
		"flat spectrum, d = 1":                 {must(t)(Flat(1)), []float64{1}},
		"spectrum (1e-100, 0, 2e-100)":         {must(t)(FromEigenvalues([]float64{1e-100, 0, 2e-100})), []float64{2e-100, 1e-100}},
		"spectrum (1e+100, 1e-320)":            {must(t)(FromEigenvalues([]float64{1e100, 1e-320})), []float64{1e100, MinEigenvalue}},
	} {
		if !slices.Equal(c.p.Spectrum, c.want) || c.p.Source.String() != description || c.p.Batch != 1 {
			t.Errorf("%s: got %v with %v", description, c.p.Source, c.p.Spectrum)
		}
	}
}

func TestUnderflowKeepsEveryCoordinate(t *testing.T) {
	for _, p := range []*Problem{must(t)(Geometric(MaxDim, 0.82)), must(t)(Power(MaxDim, 200))} {
		if p.Rank() != MaxDim || p.Spectrum[MaxDim-1] != MinEigenvalue {
			t.Errorf("%v: rank %d, last eigenvalue %g", p.Source, p.Rank(), p.Spectrum[p.Rank()-1])
		}
	}
}

func TestDigestFollowsTheNumbers(t *testing.T) {
	source := func(last float64) string {
		return must(t)(FromEigenvalues(append(slices.Repeat([]float64{1}, 5000), last))).Source.Digest
	}
	if source(0) != source(math.Copysign(0, -1)) || source(2) == source(math.Nextafter(2, 3)) {
		t.Error("equal numbers must have one digest, and unequal numbers two")
	}
}

func TestValidateRefusesMalformedProblems(t *testing.T) {
	for phrase, p := range map[string]Problem{
		"--batch":       {Spectrum: []float64{1}},
		"--noise":       {Spectrum: []float64{1}, Batch: 1, Noise: math.NaN()},
		"--dim":         {Batch: 1},
		"largest first": {Spectrum: []float64{1, 2}, Batch: 1},
		"whole rows":    {Spectrum: []float64{2, 1}, Batch: 1, Rows: []float64{1}},
		"Ones":          {Spectrum: []float64{2, 1}, Batch: 1, Ones: []float64{1}},
		"rescale":       {Spectrum: []float64{1e200}, Batch: 1},
	} {
		requireUsage(t, p.Validate(), phrase)
	}
}

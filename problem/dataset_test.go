package problem

import (
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/mcsgd/mcsgd/internal/shared"
	"github.com/mcsgd/mcsgd/problem/table"
)

func writeFile(t *testing.T, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "input.csv")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func readDataset(t *testing.T, path string, options DataOptions) *Dataset {
	t.Helper()
	d, err := ReadDataset(path, options)
	if err != nil {
		t.Fatal(err)
	}
	return d
}

func TestStandardizeThenIntercept(t *testing.T) {
	path := writeFile(t, "big,tiny,constant,y\n1e15,1e-200,0.1,5\n1000000000000001,2e-200,0.1,6\n1000000000000002,3e-200,0.1,7\n")
	d := readDataset(t, path, DataOptions{Options: table.Options{Target: "y"}, Standardize: true, Intercept: true})
	z := math.Sqrt(1.5)
	if want := []float64{-z, -z, 0, 1, 0, 0, 0, 1, z, z, 0, 1}; !floats.EqualApprox(d.Values, want, 1e-14) {
		t.Errorf("got %v, want %v", d.Values, want)
	}
	if p := must(t)(d.Problem()); !slices.Equal(d.Targets, []float64{5, 6, 7}) || len(d.Names) != 4 || !floats.EqualApprox(p.Spectrum, []float64{2, 1}, 1e-12) {
		t.Errorf("got targets %v, names %v and spectrum %v", d.Targets, d.Names, p.Spectrum)
	}
}

func TestOnlyTheDatasetsDigestCoversTargets(t *testing.T) {
	a := readDataset(t, writeFile(t, "1 1:2 2:3\n1 1:4\n"), DataOptions{})
	b := readDataset(t, writeFile(t, "u;v;y\n2;3,0;1\n4;0;-1\n"), DataOptions{Options: table.Options{Target: "y"}})
	if must(t)(a.Problem()).Source.Digest != must(t)(b.Problem()).Source.Digest || a.Source().Digest == b.Source().Digest {
		t.Error("the same rows with other targets must be one problem but two data sets")
	}
}

func TestLongleyKeepsItsSmallestEigenvalue(t *testing.T) {
	path := shared.Path(t, "data/longley.csv")
	if notes := readDataset(t, path, DataOptions{}).Notes; !strings.Contains(strings.Join(notes, ""), "Obs") {
		t.Errorf("the notes %q do not point out the column that counts rows", notes)
	}
	d := readDataset(t, path, DataOptions{Options: table.Options{Columns: []string{"3-8"}}, Intercept: true})
	p, x := must(t)(d.Problem()), matrix{d.Rows, d.Cols, d.Values}
	if p.Rank() != 7 || p.Spectrum[6] > 1e-19*p.Spectrum[0] {
		t.Fatalf("got the spectrum %v", p.Spectrum)
	}
	requireSpectrum(t, x, p.Spectrum, 1e-10)
	requireRotation(t, x, p, 1e-10)
}

func TestReadSpectrum(t *testing.T) {
	for _, text := range []string{"1\n2.5\n", "2.5, 1\n", "-1e-17 1 2.5\n", ",eigenvalue\n0,1\n1,2.5\n"} {
		p, _, err := ReadSpectrum(writeFile(t, text))
		if got := must(t)(p, err).Spectrum; !slices.Equal(got, []float64{2.5, 1}) {
			t.Errorf("%q: got %v", text, got)
		}
	}
	for text, phrase := range map[string]string{"1\n\n-0.001\n": "line 3, column 1", "3,5\n2,5\n": "decimal points", "0\n0\n": "zero"} {
		_, _, err := ReadSpectrum(writeFile(t, text))
		requireUsage(t, err, "input.csv", phrase)
	}
}

func TestReadCovariance(t *testing.T) {
	p, _, err := ReadCovariance(writeFile(t, ",a,b\na,2,1\nb,1,2\n"))
	if got := must(t)(p, err).Spectrum; !floats.EqualApprox(got, []float64{3, 1}, 1e-14) {
		t.Errorf("got %v", got)
	}
	_, _, err = ReadCovariance(writeFile(t, "a,b\n2,1\n0,2\n"))
	requireUsage(t, err, "input.csv", "line 3, column 1 (a)", "line 2, column 2 (b)", "symmetric")
}

package certify

import (
	"math"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/mcsgd/mcsgd/usage"
)

func written(t *testing.T, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "input.json")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func requireUsage(t *testing.T, err error, phrase string) {
	t.Helper()
	if !usage.Is(err) || !strings.Contains(err.Error(), phrase) || strings.Contains(err.Error(), "\n") {
		t.Errorf("want a one-line usage error with %q, got %v", phrase, err)
	}
}

// These files are never regenerated: users keep certificates of this version.
func TestVersion1FilesStillVerify(t *testing.T) {
	paths, _ := filepath.Glob("testdata/v1-*.json")
	if len(paths) != 6 {
		t.Fatalf("found %v", paths)
	}
	for _, path := range paths {
		if _, err := Load(path); err != nil {
			t.Error(err)
		}
	}
}

func TestSaveAndLoad(t *testing.T) {
	path := filepath.Join(t.TempDir(), "proof.json")
	first, second := mustRate(t, saga, Static), mustRate(t, saga, Diagonal)
	requireSaved := func(err error, want *Certificate) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		if got, err := Load(path); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("loaded %+v, want %+v (%v)", got, want, err)
		}
	}
	requireSaved(first.Save(path, false), first)
	requireUsage(t, second.Save(path, false), "--force")
	requireSaved(nil, first)
	requireSaved(first.Save(path, false), first)
	requireSaved(second.Save(path, true), second)
	requireUsage(t, first.Save(filepath.Dir(path), true), "not a regular file")
	requireUsage(t, first.Save(filepath.Join(path, "below"), false), "--out")
}

func TestBadCertificateFiles(t *testing.T) {
	fixture, err := os.ReadFile("testdata/v1-saga.json")
	if err != nil {
		t.Fatal(err)
	}
	good := string(fixture)
	for phrase, text := range map[string]string{
		"not valid JSON":      good[:len(good)/2],
		"line 1 is not":       "",
		"not a certificate":   `{"A": 1}`,
		"upgrade mcsgd":       `{"format": "mcsgd-certificate", "version": 2, "gap": "new", "more": 1}`,
		"version is missing":  `{"format": "mcsgd-certificate", "version": "1"}`,
		"in digits only":      strings.Replace(good, `"n": 100`, `"n": 100.0`, 1),
		"limit of 8 MiB":      good + strings.Repeat(" ", MaxFileSize),
		`"gap" occurs twice`:  strings.Replace(good, `"gap"`, `"gap": 0.5, "gap"`, 1),
		`unknown field "rho"`: strings.Replace(good, `"gap"`, `"rho": 0.5, "gap"`, 1),
		"is damaged":          strings.Replace(good, `"saga"`, `"adam"`, 1),
	} {
		_, err := Load(written(t, text))
		requireUsage(t, err, phrase)
	}
}

func TestBadSystemFiles(t *testing.T) {
	const rest = `"C": [[1], [0]], "D": [[0], [1]], "M": [[-20, 11], [11, -2]]}`
	for phrase, text := range map[string]string{
		"A is missing":                 `{}`,
		"one JSON object":              `[1]`,
		`unknown field "Q"`:            `{"A": 0.5, "Q": 1}`,
		"line 2: a list holds null":    "{\"A\":\n[[null]]}",
		"line 3 is not valid JSON":     "{\n\"A\": 0.5,\n}",
		"not valid JSON":               `{"A": 0.5} {"A": 2}`,
		`"a" occurs twice`:             `{"A": 0.5, "a": 2}`,
		"a matrix is a list of rows":   `{"A": [0.5, 0.9]}`,
		"JSON string":                  `{"A": [[["1/2"]]]}`,
		"1e999":                        `{"A": [[[1e999]]]}`,
		"rescale":                      `{"A": 1e-300}`,
		"A is 1×2; it must be 1×1":     `{"A": [[1, 2]]}`,
		"rows of A differ":             `{"A": [[1, 2], [3]]}`,
		"matrix 2 of A is 2×2":         `{"A": [[[1]], [[1, 0], [0, 1]]]}`,
		"go together":                  `{"A": 1, "B": 1}`,
		"A lists 2 matrices and B":     `{"A": [[[1]], [[1]]], "B": 1, ` + rest,
		"B is 2×1; it must be 1×1":     `{"A": 1, "B": [[1], [1]], ` + rest,
		"D is 2×1; it must be 2×2":     `{"A": 1, "B": [[1, 1]], ` + rest,
		"C is 1×2; it must be 1×1":     `{"A": 1, "B": 1, "C": [[1, 0]], "M": 1}`,
		"M is 1×1; it must be 2×2":     `{"A": 1, "B": 1, "C": [[1], [0]], "M": 1}`,
		"M must be symmetric":          `{"A": 1, "B": 1, "C": [[1], [0]], "M": [[1, 2], [3, 4]]}`,
		"65 matrices in A":             `{"A": [` + strings.Repeat("[[0]],", MaxModes) + `[[0]]]}`,
		"17 states (rows of A) and th": `{"A": [` + strings.Repeat("[0],", MaxStates) + `[0]]}`,
	} {
		_, err := ReadSystem(written(t, text))
		requireUsage(t, err, phrase)
	}
}

func TestSystemsWithKnownRates(t *testing.T) {
	const sector = `"C": [[1], [0]], "D": [[0], [1]], "M": [[-20, 11], [11, -2]]}`
	for text, want := range map[string]float64{
		`{"A": 1, "B": -0.1, ` + sector:                        0.19, // gradient descent
		"\ufeff{\r\n\"a\": [[[1]]], \"b\": [[-0.1]]," + sector: 0.19,
		`{"A": 1, "B": -0.21, ` + sector:                       0,
		`{"A": [[[0.5]], [[1.2]]], "B": null}`:                 1 - (0.25+1.44)/2,
		`{"A": [[0.5, 1e6], [0, 0.9]]}`:                        0.19,
		`{"A": 1}`:                                             0,
	} {
		s, err := ReadSystem(written(t, text))
		if err != nil {
			t.Fatal(err)
		}
		c, err := s.Rate()
		if got := verifiedGap(t, c, err); math.Abs(got-want) > 1e-5*want {
			t.Errorf("%s: gap %g, want %g", text, got, want)
		}
	}
}

func TestCondition(t *testing.T) {
	c := Certificate{P: Matrix{{5, 4}, {4, 5}}}
	if got := c.Condition(); math.Abs(got-9) > 1e-12 {
		t.Errorf("got %g, want 9", got)
	}
}

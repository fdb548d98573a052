package table

import (
	"encoding/binary"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/mcsgd/mcsgd/internal/property"
	"github.com/mcsgd/mcsgd/usage"
)

// cleanFiles hold the clean table, as written by NumPy, pandas, polars and pyarrow.
var cleanFiles = []string{"fortran.npy", "half.npy", "long.npy", "records.npy", "version3.npy", "pandas.feather", "polars.arrow", "stream.arrows"}

func testdata(tb testing.TB, name string) string {
	tb.Helper()
	data, err := os.ReadFile(filepath.Join("testdata", name))
	if err != nil {
		tb.Fatal(err)
	}
	return string(data)
}

func npyFile(descr, fortran, shape string, body []byte) string {
	header := fmt.Sprintf("{'descr': '%s', 'fortran_order': %s, 'shape': (%s), }\n", descr, fortran, shape)
	return npyMagic + "\x01\x00" + string(binary.LittleEndian.AppendUint16(nil, uint16(len(header)))) + header + string(body)
}

func TestFilesFromPythonAreReadWholeOrNotAtAll(t *testing.T) {
	for _, name := range cleanFiles {
		data := testdata(t, name)
		requireValues(t, data, Options{}, 2, clean)
		for size := len(arrowFileMagic); size < len(data); size += 7 {
			requireRefusal(t, data[:size], Options{}, "cut off")
		}
	}
}

func TestArrowTextAndNulls(t *testing.T) {
	data := testdata(t, "mixed.arrow")
	requireRefusal(t, data, Options{}, "column 1 (kind)", "--columns")
	requireRefusal(t, data, Options{Target: "kind"}, "row 2, column 2 (n)", "--drop-missing")
	got := requireValues(t, data, Options{Target: "kind", DropMissing: true}, 2, []float64{1, 1, 3, 0})
	if !slices.Equal(got.Targets, []float64{1, 1}) || !slices.Equal(got.Classes, []string{"cat", "dog"}) {
		t.Errorf("got targets %v in classes %q", got.Targets, got.Classes)
	}
}

func TestAnyDtypeAndLayoutRoundTrips(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		rows, cols := rapid.IntRange(1, 5).Draw(t, "rows"), rapid.IntRange(1, 5).Draw(t, "cols")
		code := rapid.SampledFrom(strings.Fields("b1 u1 u2 u4 u8 i1 i2 i4 i8 f4 f8")).Draw(t, "dtype")
		order, fortran := rapid.SampledFrom([]string{"<", ">"}).Draw(t, "order"), rapid.SampledFrom([]string{"False", "True"}).Draw(t, "fortran")
		limits := map[byte][2]int{'b': {0, 1}, 'u': {0, 255}, 'i': {-128, 127}, 'f': {-9999, 9999}}[code[0]]
		want := make([]float64, rows*cols)
		var body []byte
		for k := range want {
			v := rapid.IntRange(limits[0], limits[1]).Draw(t, "value")
			if fortran == "True" {
				k = k%rows*cols + k/rows
			}
			want[k] = float64(v)
			bits, isFloat := map[string]uint64{"f4": uint64(math.Float32bits(float32(v))), "f8": math.Float64bits(float64(v))}[code]
			if !isFloat {
				bits = uint64(v)
			}
			cell := binary.LittleEndian.AppendUint64(nil, bits)[:code[1]-'0']
			if order == ">" {
				slices.Reverse(cell)
			}
			body = append(body, cell...)
		}
		requireValues(t, npyFile(order+code, fortran, fmt.Sprintf("%d, %d", rows, cols), body), Options{}, cols, want)
	})
}

func TestQuadruplePrecision(t *testing.T) {
	var body []byte
	for _, high := range []uint64{0x3fff << 48, 0xc0004 << 44, 0} {
		body = binary.LittleEndian.AppendUint64(binary.LittleEndian.AppendUint64(body, 0), high)
	}
	requireValues(t, npyFile("<f16", "False", "3,", body), Options{}, 1, []float64{1, -2.5, 0})
}

func TestBadArraysAreRefused(t *testing.T) {
	body := make([]byte, 64)
	for phrase, data := range map[string]string{
		"limit":               npyFile("<f8", "False", "4000000000, 4000000000", body),
		"promises 3200000000": npyFile("<f8", "False", "20000, 20000", body),
		"more than one array": npyFile("<f8", "False", "2, 2", body),
		"reshape":             npyFile("<f8", "False", "2, 2, 2", body),
		`"<c16"`:              npyFile("<c16", "False", "2, 2", body),
		`"|O"`:                npyFile("|O", "False", "2, 2", body),
		"no rows":             npyFile("<f8", "False", "0, 2", nil),
		"damaged":             npyFile("<f8", "False", "-2, -4", body),
		"header":              npyMagic + "\x02\x00\xff\xff\xff\xff{",
		"row 1, column 1":     npyFile("<f2", "False", "1,", []byte{0, 0x7c}),
	} {
		requireRefusal(t, data, Options{}, phrase)
	}
}

func TestOtherFilesAreNamed(t *testing.T) {
	dir := t.TempDir()
	phrases := map[string]string{dir: "readable file", filepath.Join(dir, "absent"): "readable file"}
	for phrase, data := range map[string]string{"gzip": "\x1f\x8b\x08", "xlsx": "PK\x03\x04", "Parquet": "PAR1\x15\x04", "not text": "\x01\x00\x02"} {
		path := filepath.Join(dir, fmt.Sprint(len(phrases)))
		if err := os.WriteFile(path, []byte(data), 0o600); err != nil {
			t.Fatal(err)
		}
		phrases[path] = phrase
	}
	for path, phrase := range phrases {
		if _, err := Read(path, Options{}); !usage.Is(err) || !strings.Contains(err.Error(), phrase) || !strings.Contains(err.Error(), path) {
			t.Errorf("%s: got %v, want a usage error with %q", path, err, phrase)
		}
	}
}

// FuzzParse requires a well-formed table or a message of one line.
func FuzzParse(f *testing.F) {
	for _, name := range append([]string{"mixed.arrow"}, cleanFiles...) {
		f.Add([]byte(testdata(f, name)), "")
	}
	for _, text := range []string{"T\n,a,b\n0,1,\"2,5\"\n1,NA,3\n", "# a b\n1 2\n3 4e1\n", "a;b\r\nx;1,5\r\n", "0,1,2\n1.5,2,3\n", "1 1:2 3:4 # c\n-1 0:1\n"} {
		f.Add([]byte(text), "")
		f.Add([]byte(text), "1")
	}
	f.Fuzz(func(t *testing.T, data []byte, target string) {
		got, err := parse(slices.Clone(data), Options{Target: target, DropMissing: true})
		if err != nil {
			if strings.ContainsAny(err.Error(), "\n\r\x1b") {
				t.Fatalf("the message %q has control characters", err)
			}
			return
		}
		if got.Rows < 1 || got.Cols < 1 || len(got.Values) != got.Rows*got.Cols || len(got.Names) != got.Cols ||
			got.Targets != nil && len(got.Targets) != got.Rows ||
			slices.ContainsFunc(got.Values, func(v float64) bool { return !(math.Abs(v) <= MaxSize) }) {
			t.Fatalf("malformed table %#v", *got)
		}
	})
}

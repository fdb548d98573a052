package table

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
	"pgregory.net/rapid"

	"github.com/mcsgd/mcsgd/internal/property"
)

// clean is the table that most test files hold.
var clean = []float64{1, 2.5, -3, 0, 0.125, 6}

type fataler interface {
	Helper()
	Fatalf(string, ...any)
}

func requireValues(t fataler, data string, options Options, cols int, want []float64) *Table {
	t.Helper()
	got, err := parse([]byte(data), options)
	if err != nil {
		t.Fatalf("%.300q: %v", data, err)
	}
	if got.Cols != cols || got.Rows*cols != len(want) || !slices.Equal(got.Values, want) {
		t.Fatalf("%.300q: got %v in %d columns, want %v in %d", data, got.Values, got.Cols, want, cols)
	}
	return got
}

func requireRefusal(t *testing.T, data string, options Options, phrases ...string) {
	t.Helper()
	got, err := parse([]byte(data), options)
	if err == nil {
		t.Errorf("%.300q was read as %v: %v", data, got, got.Values)
		return
	}
	for _, phrase := range phrases {
		if !strings.Contains(err.Error(), phrase) {
			t.Errorf("%.300q: the message %q lacks %q", data, err, phrase)
		}
	}
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	const rows = "1,2.5\n-3,0\n0.125,6\n"
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String("a,b\r\n" + rows)
	for name, c := range map[string]struct{ text, names, note string }{
		"no header":           {rows, "1 2", ""},
		"header":              {"a,b\n" + rows, "a b", ""},
		"byte-order mark":     {"\ufeffa,b\n" + rows, "a b", ""},
		"mark and no header":  {"\ufeff" + rows, "1 2", ""},
		"UTF-16":              {utf16, "a b", ""},
		"CRLF":                {"a,b\r\n1,2.5\r\n-3,0\r\n0.125,6\r\n", "a b", ""},
		"CR":                  {"a,b\r1,2.5\r-3,0\r0.125,6\r", "a b", ""},
		"no last line ending": {"1,2.5\n-3,0\n0.125,6", "1 2", "cut off"},
		"decimal commas":      {"a;b\n1;2,5\n-3;0\n0,125;6\n", "a b", "decimal"},
		"commas and tabs":     {"1\t2,5\n-3\t0\n0,125\t6\n", "1 2", "decimal"},
		"commas and spaces":   {"1,0 2,5\n-3,0 0,0\n0,125 6,0\n", "1 2", "decimal"},
		"quoted commas":       {"1,\"2,5\"\n-3,0\n\"0,125\",6\n", "1 2", "decimal"},
		"separator hint":      {"sep=;\na;b\n1;2.5\n-3;0\n0.125;6\n", "a b", ""},
		"blank lines":         {"\n\na,b\n\n1,2.5\n \n-3,0\n0.125,6\n\n", "a b", ""},
		"empty rows":          {"a,b\n1,2.5\n,\n-3,0\n0.125,6\n,\n", "a b", "2 rows with every field empty"},
		"title":               {"Results, \"final\n\nYear,2024\na,b\n" + rows, "a b", "2 lines above"},
		"padded title":        {"Results,\n,\na,b\n" + rows, "a b", "1 line above"},
		"title and no header": {"Results\n" + rows, "1 2", "1 line above"},
		"comments":            {"# made up\na,b\n1,2.5\n# 7,7\n-3,0\n0.125,6\n", "a b", ""},
		"numpy.savetxt":       {"# a b\n1.0e+00 2.5e+00\n-3.0e+00 0.0e+00\n1.25e-01 6.0e+00\n", "a b", ""},
		"aligned":             {"    a    b\n    1  2.5\n   -3\t\t0\n0.125    6\n", "a b", ""},
		"spaces and quotes":   {"\"a\", \"b\"\n1, \"2.5\"\n -3 , 0\n0.125, 6\n", "a b", ""},
		"margins":             {",a,b,\n,1,2.5,\n,-3,0,\n,0.125,6,\n", "a b", "field 1"},
		"trailing commas":     {"a,b\n1,2.5,\n-3,0,\n0.125,6,\n", "a b", ""},
		"pandas index":        {",a,b\n0,1,2.5\n1,-3,0\n2,0.125,6\n", "a b", "index"},
		"index saved twice":   {",Unnamed: 0,a,b\n0,0,1,2.5\n1,1,-3,0\n2,2,0.125,6\n", "a b", "index"},
		"numbered header":     {",0,1\n0,1.0,2.5\n1,-3.0,0.0\n2,0.125,6.0\n", "0 1", "index"},
		"numbers alone":       {"0,1\n1.0,2.5\n-3.0,0.0\n0.125,6.0\n", "0 1", "as column names"},
		"numbered and named":  {"0,y\n" + rows, "0 y", "as column names"},
		"units":               {"a,b\n(m),(kg)\n" + rows, "a b", "(m),(kg)"},
		"printed frame":       {"  0 1\n0 1 2.5\n1 -3 0\n2 0.125 6\n", "0 1", "index"},
		"R write.table":       {"\"a\" \"b\"\n\"1\" 1 2.5\n\"2\" -3 0\n\"3\" 0.125 6\n", "a b", "index"},
		"other spellings":     {"a,b\nTRUE,0.25D+01\n−3,False\n.125,+6.\n", "a b", ""},
		"LIBSVM":              {"+1 1:1 2:2.5\n-1 1:-3\n+1 1:0.125 2:6\n", "1 2", ""},
		"LIBSVM from 0":       {"# made up\n1 0:1 1:2.5 # a: 3:4\r\n\n0 qid:3 0:-3\n1 1:6\t0:.125\n", "1 2", "from 0"},
		"LIBSVM, many labels": {"1,2 1:1 2:2.5\n 1:-3\n3 1:0.125 2:6\n", "1 2", "labels"},
	} {
		t.Run(name, func(t *testing.T) {
			got := requireValues(t, c.text, Options{}, 2, clean)
			notes := strings.Join(got.Notes, "\n")
			if strings.Join(got.Names, " ") != c.names || !strings.Contains(notes, c.note) || c.note == "" && notes != "" {
				t.Errorf("got names %q and notes %q, want %q and %q", got.Names, notes, c.names, c.note)
			}
		})
	}
}

func TestOneColumn(t *testing.T) {
	for _, text := range []string{"4\n2.5\n", "value\n4\n2.5\n", "\"4\"\r\n\"2,5\"\r\n", "top two values\n4\n2.5\n", ",0\n0,4\n1,2.5\n"} {
		requireValues(t, text, Options{}, 1, []float64{4, 2.5})
	}
}

func TestBrokenAndAmbiguousTextIsRefused(t *testing.T) {
	for text, phrases := range map[string][]string{
		"":                                    {"no rows"},
		"a,b\n":                               {"no rows"},
		"a,b\n1,x\n2,y\n":                     {"line 2, column 2 (b)", `"x"`, "--columns"},
		"1,2x,3\n4,5,6\n7,8,9\n":              {"line 1, column 2", `"2x"`},
		"a,b\n1,2\n\n3,\n":                    {"line 4, column 2 (b)", "--drop-missing"},
		"NA,NA\n1,2\n3,4\n":                   {"line 1, column 1", "--drop-missing"},
		"a,b\n1,2\n#N/A,4\n":                  {"line 3, column 1", "--drop-missing"},
		"1,2\n3,-inf\n":                       {"line 2, column 2", "-Inf"},
		"1,2\n3,1e999\n":                      {"line 2, column 2", "+Inf"},
		"1,2,3\n4,5,6\n7,8":                   {"line 3", "cut off"},
		"1,2\n4,5,6\n7,8,9\n":                 {"line 1 ends after column 2"},
		"a,b\n1,2\n3,4,5\n6,7\n":              {"line 3", "column 3"},
		"a,b\n1,2\na,b\n3,4\n":                {"line 3, column 1"},
		"a,b\n1,2\n3,\"4\n5,6\n":              {"line 3", "quote"},
		"a,b\n1,5,2,5\n3,5,4,5\n":             {"line 1 has 2 names"},
		"x\n1,5\n2,25\n":                      {"line 2", "decimal comma"},
		"a\tb\n1,234\t5\n2,500\t6\n":          {"line 2, column 1", "thousands"},
		"a;b\n1.234;5\n2.500;6\n":             {"line 2, column 1", "thousands"},
		"a;b\n1.234;0,5\n2;6\n":               {"line 2, column 1", "one decimal mark"},
		"\"1,234.5\",\"2,000.5\"\n3,4\n":      {"line 1, column 1", "thousands"},
		"5%,6%\n7%,8%\n":                      {"line 1, column 1", "percent"},
		"a,b\n2020_01,1\n2020_02,2\n":         {"line 2, column 1"},
		"0,1,2\n7,7,7\n5,3,1\n":               {"line 1", "names or a row"},
		"0,1\n0.1,0.99\n0.2,0.98\n0.3,0.96\n": {"line 1", "names or a row"},
		",a\nx,1\ny,2\nTotal,3\n":             {"line 4", "totals"},
		"1 2000000000:1\n":                    {"line 1", "2000000000", "limit"},
		"1 99999999999999999999999:1\n":       {"line 1", "limit"},
		"1 1:2\n1 1:2 1:3\n":                  {"line 2", "twice"},
		"1 1:2\n1 1:2 3:":                     {"line 2", "cut off"},
		"1 1:2\n1 1:2 -1:3\n":                 {"line 2", "index:value"},
		"1 1:2\ncat 1:2\n":                    {"line 2", "label"},
		"1 1:2\n1 2:nan\n":                    {"line 2, column 2", "missing"},
		strings.Repeat("1 999999:1\n", 99):    {"sparse"},
		strings.Repeat("1 999999:1\n", 999):   {"limit"},
	} {
		requireRefusal(t, text, Options{}, phrases...)
	}
}

func TestChoosingColumns(t *testing.T) {
	const text = "Name,Mass,\"a,b\",x-y,Y\n\"Smith,\n\"\"J\"\"\",1,2,3,4\nLee,5,,7,8\nLee,9,10,11,12\n"
	options := func(target string, columns ...string) Options {
		return Options{Columns: columns, Target: target, DropMissing: true}
	}
	requireValues(t, text, options("", " MASS, x-y"), 2, []float64{1, 3, 5, 7, 9, 11})
	requireValues(t, text, options("", "5", "a,b"), 2, []float64{4, 2, 12, 10})
	got := requireValues(t, text, options("y", "mass-3"), 2, []float64{1, 2, 9, 10})
	if !slices.Equal(got.Targets, []float64{4, 12}) || got.Place(1, 0) != "line 5, column 2 (Mass)" {
		t.Errorf("got targets %v and place %q", got.Targets, got.Place(1, 0))
	}
	got = requireValues(t, text, options("name", "2"), 1, []float64{1, 5, 9})
	if !slices.Equal(got.Targets, []float64{1, 0, 0}) || !slices.Equal(got.Classes, []string{"Lee", "Smith,\n\"J\""}) {
		t.Errorf("got targets %v in classes %q", got.Targets, got.Classes)
	}
	got = requireValues(t, "+1 1:7 3:8\n-1\n", options("", "3"), 1, []float64{8, 0})
	if !slices.Equal(got.Targets, []float64{1, -1}) {
		t.Errorf("got labels %v", got.Targets)
	}

	requireRefusal(t, text, options("", "weight"), "--columns", `"weight"`, "Mass")
	requireRefusal(t, text, options("", "0"), "1 to 5")
	requireRefusal(t, text, options("", "2-9"), `"9"`)
	requireRefusal(t, text, options("", "3-2"), "backwards")
	requireRefusal(t, text, options("", "2,mass"), "twice")
	requireRefusal(t, text, options("y", "2-5"), "both")
	requireRefusal(t, "ab,AB\n1,2\n", options("Ab"), "both called")
	requireRefusal(t, "1 1:2\n", options("1"), "leave --target out")
	requireRefusal(t, "a,b\n1,\n,2\n", options(""), "all 2 rows")
}

func TestLargeFileKeepsOrderAndLineNumbers(t *testing.T) {
	var text strings.Builder
	var want []float64
	const rows = 200_000 // several bands
	for i := range rows {
		fmt.Fprintf(&text, "%d\t%d\n", i, -i)
		want = append(want, float64(i), float64(-i))
	}
	requireValues(t, text.String()+"0,5\t7\n", Options{}, 2, append(want, 0.5, 7))
	requireRefusal(t, text.String()+"1\tx\n"+text.String()+"y\t1\n", Options{}, fmt.Sprintf("line %d, column 2", rows+1))
}

func TestShortNumbersAreCorrectlyRounded(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		field := rapid.StringMatching(`-?[0-9]{0,15}\.?[0-9]{0,14}`).Draw(t, "field")
		want, err := strconv.ParseFloat(field, 64)
		if got, ok := parseShort(field); ok && (err != nil || math.Float64bits(got) != math.Float64bits(want)) {
			t.Fatalf("%q: got %v, want %v (%v)", field, got, want, err)
		}
	})
}

func drawTable(t *rapid.T) (values []float64, cols int) {
	cols = rapid.IntRange(2, 6).Draw(t, "cols")
	size := cols * rapid.IntRange(2, 8).Draw(t, "rows")
	number := rapid.OneOf(rapid.Float64Range(-1e30, 1e30), rapid.SampledFrom([]float64{0, 1, 2, -1, 1.234, 1000}))
	values = rapid.SliceOfN(number, size, size).Draw(t, "values")
	values[cols-1] = 0.5 // settles the decimal mark, and that the first row is no header
	return values, cols
}

func TestAnyDialectRoundTrips(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		values, cols := drawTable(t)
		pick := func(label string, choices ...string) string { return rapid.SampledFrom(choices).Draw(t, label) }
		separator, ending, quote := pick("separator", ",", ", ", ";", "\t", " ", "   ", "|"), pick("ending", "\n", "\r\n", "\r", "\n\n"), pick("quote", "", `"`)
		mark, notation := pick("mark", ".", ","), pick("notation", "e", "f", "g")
		if separator[0] == ',' && quote == "" {
			mark = "."
		}
		text := pick("start", "", "\ufeff") + pick("title", "", "Results"+ending, "# a comment, 1"+ending)
		writeRow := func(field func(j int) string) {
			fields := make([]string, cols)
			for j := range fields {
				fields[j] = quote + field(j) + quote
			}
			text += strings.Join(fields, separator) + ending
		}
		if rapid.Bool().Draw(t, "header") {
			writeRow(func(j int) string { return "x" + strconv.Itoa(j) })
		}
		for row := range slices.Chunk(values, cols) {
			writeRow(func(j int) string {
				return strings.Replace(strconv.FormatFloat(row[j], notation[0], -1, 64), ".", mark, 1)
			})
		}
		requireValues(t, text, Options{}, cols, values)
	})
}

func TestLIBSVMRoundTrips(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		values, cols := drawTable(t)
		values[0] = 3 // shows where the indices start
		base := rapid.IntRange(0, 1).Draw(t, "base")
		var text strings.Builder
		for row := range slices.Chunk(values, cols) {
			text.WriteString("-1")
			for j, v := range row {
				if v != 0 {
					fmt.Fprintf(&text, " %d:%v", j+base, v)
				}
			}
			text.WriteString(rapid.SampledFrom([]string{"\n", " \r\n", " # 9:9\n"}).Draw(t, "ending"))
		}
		requireValues(t, text.String(), Options{}, cols, values)
	})
}

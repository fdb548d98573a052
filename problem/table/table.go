// Package table reads a table of numbers from a file as people really save it:
// CSV, TSV or whitespace text, LIBSVM, NumPy .npy, or Arrow (Feather).
//
// The format is told from the content, never from the name. Whatever is left
// out is recorded in Table.Notes, and whatever could be read in two ways is
// refused with a usage error that names the place and the cure.
package table

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/mcsgd/mcsgd/usage"
)

// The limits of a table.
const (
	MaxColumns = 1_000_000
	// MaxValues bounds rows × columns used: 4 GB of float64.
	MaxValues = 500_000_000
	// MaxBytes bounds the size of the file.
	MaxBytes = 16_000_000_000
	// MaxSize bounds the magnitude of a number.
	MaxSize = 1e120
)

// Options say which numbers of a file to use.
type Options struct {
	// Columns holds comma-separated lists of names, numbers counted from 1 and
	// ranges FIRST-LAST. When it is empty, every column but the target is used.
	Columns []string
	// Target is the name or number of the column of labels.
	Target string
	// DropMissing leaves out rows that have a missing value in a column used.
	DropMissing bool
	// Whole says that the user has none of the choices above, so that messages
	// do not offer them.
	Whole bool
}

// Table is the numbers used, all finite.
type Table struct {
	// Format names what the file was read as.
	Format string
	// Rows and Cols are at least 1.
	Rows, Cols int
	// Values holds the rows, one after another.
	Values []float64
	// Names holds the name of each column, or its number where it has none.
	Names []string
	// Targets holds a label for each row, or is nil. Target names their column.
	Targets []float64
	Target  string
	// Classes holds the labels of a text target, sorted. Targets index it.
	Classes []string
	// Notes tell the user what was left out or assumed.
	Notes []string

	layout  layout
	columns []int // the file's column for each one used
}

// layout is what messages need in order to point into a file.
type layout struct {
	// names has an entry for each column, empty where it has no name. A column
	// of row labels is not counted.
	names []string
	// lines holds the line of each row, and is nil in a binary file.
	lines []int
}

// source is a file whose structure is known, but not yet its numbers.
type source struct {
	layout
	format string
	rows   int
	notes  []string
	// fill writes the given columns to the zeroed values, row after row, with
	// NaN for a missing value.
	fill func(values []float64, columns []int) error
	// words returns a column that holds text, and nil for any other. It is nil
	// in a format without text.
	words func(column int) ([]string, error)
	// labels holds the targets, in a format that sets them apart.
	labels []float64
	// stored counts the entries of a sparse format, and is 0 in a dense one.
	stored int
}

// Read reads a file. Every error names it, and is a usage error.
func Read(path string, options Options) (*Table, error) {
	data, err := readFile(path)
	var t *Table
	if err == nil {
		t, err = parse(data, options)
	}
	if err != nil {
		return nil, usage.Errorf("%s: %w", printable(path), err)
	}
	return t, nil
}

// parse may change data.
func parse(data []byte, options Options) (*Table, error) {
	src, err := open(data)
	if err != nil {
		return nil, err
	}
	if src.rows == 0 || len(src.names) == 0 {
		return nil, errNoNumbers
	}
	columns, target, err := src.choose(options)
	if err != nil {
		return nil, err
	}
	if err := checkSize(src.rows, len(columns)); err != nil {
		return nil, err
	}
	// A small sparse file must not be able to fill the memory with zeros.
	if cells := src.rows * len(columns); src.stored > 0 && cells > max(30_000_000, 1000*src.stored) {
		return nil, fmt.Errorf("%d rows of %d columns with %d entries are too sparse to hold densely: number the features without gaps, or choose some with --columns",
			src.rows, len(columns), src.stored)
	}
	t := &Table{Format: src.format, Rows: src.rows, Cols: len(columns), Targets: src.labels, layout: src.layout, columns: columns}
	for _, column := range columns {
		t.Names = append(t.Names, src.name(column))
	}
	if t.Targets != nil {
		t.Target = "label"
	}
	if err := t.fill(src, target); err != nil {
		return nil, withCure(err, options)
	}
	t.Notes = src.notes
	if err := t.screen(target, options); err != nil {
		return nil, err
	}
	return t, nil
}

func checkSize(rows, cols int) error {
	if cols > MaxColumns {
		return fmt.Errorf("%d columns are more than the limit of %d: save fewer", cols, MaxColumns)
	}
	if cols > 0 && rows > MaxValues/cols {
		return fmt.Errorf("%d rows of %d columns are more than the limit of %d numbers: use a sample of the rows, or fewer columns", rows, cols, MaxValues)
	}
	return nil
}

// fill reads the columns used, and the target unless it is negative.
func (t *Table) fill(src *source, target int) error {
	if target >= 0 {
		t.Target = src.name(target)
		if src.words != nil {
			words, err := src.words(target)
			if err != nil {
				return err
			} else if words != nil {
				t.Targets, t.Classes = classify(words)
			}
		}
	}
	if target < 0 || t.Targets != nil {
		t.Values = make([]float64, t.Rows*t.Cols)
		return src.fill(t.Values, t.columns)
	}
	width := t.Cols + 1
	both := make([]float64, t.Rows*width)
	if err := src.fill(both, append(slices.Clip(t.columns), target)); err != nil {
		return err
	}
	t.Values, t.Targets = both[:t.Rows*t.Cols], make([]float64, t.Rows)
	for i := range t.Rows {
		t.Targets[i] = both[i*width+t.Cols]
		copy(t.Row(i), both[i*width:])
	}
	return nil
}

// classify numbers the distinct words in sorted order.
func classify(words []string) (codes []float64, classes []string) {
	index := map[string]int{}
	for _, word := range words {
		if _, seen := index[word]; !seen && !isMissing(word) {
			index[word] = 0
			classes = append(classes, strings.Clone(word))
		}
	}
	slices.Sort(classes)
	for code, class := range classes {
		index[class] = code
	}
	codes = slices.Repeat([]float64{math.NaN()}, len(words))
	for i, word := range words {
		if code, ok := index[word]; ok {
			codes[i] = float64(code)
		}
	}
	return codes, classes
}

// screen refuses infinities, and drops or refuses rows with missing values.
func (t *Table) screen(target int, options Options) error {
	kept := 0
	for i := range t.Rows {
		complete := true
		check := func(v float64, column int) error {
			switch {
			case !math.IsNaN(v):
				return fmt.Errorf("%s is %g: correct it or remove the row; numbers must be finite, at most %g in size", t.layout.place(i, column), v, MaxSize)
			case options.Whole:
				return fmt.Errorf("%s has a missing value: fill it in", t.layout.place(i, column))
			case !options.DropMissing:
				return fmt.Errorf("%s has a missing value: fill it in, or leave such rows out with --drop-missing", t.layout.place(i, column))
			}
			complete = false
			return nil
		}
		for k, v := range t.Row(i) {
			if !(math.Abs(v) <= MaxSize) {
				if err := check(v, t.columns[k]); err != nil {
					return err
				}
			}
		}
		if t.Targets != nil && !(math.Abs(t.Targets[i]) <= MaxSize) {
			if err := check(t.Targets[i], target); err != nil {
				return err
			}
		}
		if complete {
			t.moveRow(kept, i)
			kept++
		}
	}
	if kept == 0 {
		return fmt.Errorf("all %d rows have a missing value: leave out the empty columns with --columns", t.Rows)
	}
	if kept < t.Rows {
		t.Notes = append(t.Notes, fmt.Sprintf("left out %s with a missing value", counted(t.Rows-kept, "row")))
	}
	t.Rows, t.Values = kept, t.Values[:kept*t.Cols]
	if t.Targets != nil {
		t.Targets = t.Targets[:kept]
	}
	return nil
}

func (t *Table) moveRow(to, from int) {
	if to == from {
		return
	}
	copy(t.Row(to), t.Row(from))
	if t.Targets != nil {
		t.Targets[to] = t.Targets[from]
	}
	if t.layout.lines != nil {
		t.layout.lines[to] = t.layout.lines[from]
	}
}

// Row returns row i.
func (t *Table) Row(i int) []float64 { return t.Values[i*t.Cols : (i+1)*t.Cols] }

// Place says where in the file the number in row i and column j came from.
func (t *Table) Place(i, j int) string { return t.layout.place(i, t.columns[j]) }

// String says what was used, in one line.
func (t *Table) String() string {
	text := fmt.Sprintf("%s, %s, %s: %s", t.Format, counted(t.Rows, "row"), counted(t.Cols, "column"), listNames(t.Names))
	if t.Targets != nil {
		text += "; target " + printable(t.Target)
	}
	return text
}

// place describes a cell. A negative column stands for a LIBSVM label.
func (l layout) place(row, column int) string {
	where := fmt.Sprintf("row %d", row+1)
	if l.lines != nil {
		where = fmt.Sprintf("line %d", l.lines[row])
	}
	switch {
	case column < 0:
		return where + ", label"
	case l.names[column] == "":
		return fmt.Sprintf("%s, column %d", where, column+1)
	}
	return fmt.Sprintf("%s, column %d (%s)", where, column+1, printable(l.names[column]))
}

func (l layout) name(column int) string {
	if l.names[column] == "" {
		return strconv.Itoa(column + 1)
	}
	return strings.Clone(l.names[column]) // let go of the file's bytes
}

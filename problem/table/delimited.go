package table

import (
	"cmp"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"
)

// delimited is a text table.
type delimited struct {
	source
	shape
	text   string
	starts []int // of each row in text
	fields []int // the field of each column
	blanks []int // the fields that must stay empty
	width  int   // the number of fields that a row needs
}

func openDelimited(text string) (*source, error) {
	text = skipSeparatorHint(text)
	sh, err := sniff(text).findShape()
	if err != nil {
		return nil, err
	}
	t := &delimited{shape: sh, text: text}
	t.format, t.fill, t.words = sh.delimiter.format(), t.fillNumbers, t.readWords
	if len(sh.kinds) == 1 {
		t.format = "text"
	}
	if len(sh.titles) > 0 {
		t.noteTitle(len(sh.titles), trim(sh.titles[0].at.peek()))
	}
	if sh.numbered {
		t.note("took the numbers above line %d as column names", sh.body.line)
	}
	for field, blank := range sh.blank {
		name := ""
		if sh.header != nil {
			name = sh.header[field]
		}
		switch {
		case blank:
			t.blanks = append(t.blanks, field)
			continue
		case isIndexName(name), sh.header != nil && name == "" && len(t.names) == 0:
			t.note(indexNote)
		default:
			t.names, t.fields = append(t.names, name), append(t.fields, field)
		}
		t.width = field + 1
	}
	if len(t.blanks) > 0 && t.blanks[0] < t.width {
		t.note("left out field %d, and any other with no name and no values", t.blanks[0]+1)
	}
	if err := t.findRows(); err != nil {
		return nil, err
	}
	return &t.source, t.checkLastRow()
}

// checkLastRow refuses a spreadsheet's row of totals, which would pass for data
// whenever its label stands in a column that is not used.
func (t *delimited) checkLastRow() error {
	if t.rows == 0 {
		return nil
	}
	fields, _, _ := t.delimiter.split(nil, t.text[t.starts[t.rows-1]:])
	for _, field := range fields {
		switch strings.ToLower(strings.TrimSuffix(field, ":")) {
		case "":
			continue
		case "total", "totals", "grand total", "sum":
			// Where other rows have the label too, it is a category.
			if strings.Count(t.text, field) == 1 {
				return fmt.Errorf("line %d looks like a row of totals (%s): remove it, or rename it if it is data", t.lines[t.rows-1], excerpt(field))
			}
		}
		break
	}
	return nil
}

// skipSeparatorHint drops Excel's first line "sep=;", but not its line ending.
func skipSeparatorHint(text string) string {
	if line := (cursor{rest: text}).peek(); strings.HasPrefix(line, "sep=") && len(line) <= len("sep=;\r") {
		return text[len(line):]
	}
	return text
}

// findRows finds where each row starts, so that they can be read in parallel.
func (t *delimited) findRows() error {
	var fields []string
	empty := 0
	likely := min(strings.Count(t.body.rest, "\n")+1, len(t.body.rest)/(2*len(t.kinds)))
	t.starts, t.lines = make([]int, 0, likely), make([]int, 0, likely)
	for at := t.body; at.rest != ""; {
		line := at.peek()
		if isEmpty := t.delimiter.isEmpty(line); isEmpty || isComment(line) {
			if isEmpty && trim(line) != "" {
				empty++
			}
			at.skip(line)
			continue
		}
		if len(t.starts) == MaxValues {
			return checkSize(MaxValues+1, 1)
		}
		t.starts, t.lines = append(t.starts, len(t.text)-len(at.rest)), append(t.lines, at.line)
		if !strings.Contains(line, `"`) {
			at.skip(line)
			continue
		}
		var rest string
		var err error
		if fields, rest, err = t.delimiter.split(fields[:0], at.rest); err != nil {
			return fmt.Errorf("line %d, field %d: %w", at.line, len(fields)+1, err)
		}
		at.moveTo(rest)
	}
	if t.rows = len(t.starts); empty > 0 {
		t.note("left out %s with every field empty", counted(empty, "row"))
	}
	return nil
}

// splitRow returns the fields of a row, in the space of the last one's.
func (t *delimited) splitRow(fields []string, row int) ([]string, error) {
	fields, _, err := t.delimiter.split(fields[:0], t.text[t.starts[row]:])
	if err != nil {
		return nil, fmt.Errorf("line %d: %w", t.lines[row], err)
	}
	if len(fields) < t.width {
		cure := "complete the row or remove it"
		if row == t.rows-1 {
			cure += "; the file may be cut off"
		}
		return nil, fmt.Errorf("line %d ends after column %d, but the table has %d: %s", t.lines[row], len(fields), t.width, cure)
	}
	stray := slices.IndexFunc(fields[t.width:], func(field string) bool { return field != "" })
	if stray >= 0 {
		return nil, fmt.Errorf("line %d has %s in column %d, but the table has %d: remove it, or quote a field that holds the delimiter",
			t.lines[row], excerpt(fields[t.width+stray]), t.width+stray+1, t.width)
	}
	for _, field := range t.blanks {
		if field < t.width && fields[field] != "" {
			return nil, fmt.Errorf("line %d has %s in field %d, which is empty in the rows above: remove it, or name the column in a header",
				t.lines[row], excerpt(fields[field]), field+1)
		}
	}
	return fields, nil
}

func (t *delimited) readWords(column int) ([]string, error) {
	if t.kinds[t.fields[column]] != wordy {
		return nil, nil
	}
	words := make([]string, t.rows)
	var fields []string
	for row := range words {
		var err error
		if fields, err = t.splitRow(fields, row); err != nil {
			return nil, err
		}
		words[row] = fields[t.fields[column]]
	}
	return words, nil
}

// errDecimalComma stops a reading with decimal points.
var errDecimalComma = errors.New("a number has a decimal comma")

// fillNumbers reads the whole table with one decimal mark.
func (t *delimited) fillNumbers(values []float64, columns []int) error {
	err := t.fillWith(".", values, columns)
	if errors.Is(err, errDecimalComma) {
		t.note("read commas in numbers as decimal marks")
		err = t.fillWith(",", values, columns)
	}
	return err
}

// band is a run of rows that one goroutine reads, and what it found.
type band struct {
	first, end int
	err        error
	// doubt refuses the first number whose mark may separate thousands, unless
	// some band is sure, from a number such as 0.5, that it does not.
	doubt error
	sure  bool
}

func (t *delimited) fillWith(mark string, values []float64, columns []int) error {
	const bandBytes = 1 << 20
	size := max(1, t.rows/(1+len(t.text)/bandBytes))
	bands := make([]band, (t.rows+size-1)/size)
	// Semicolons go with decimal commas, and other delimiters with points.
	customary := (mark == ",") == (t.delimiter == ';')
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for i := range bands {
		b := &bands[i]
		*b = band{first: i * size, end: min((i+1)*size, t.rows), sure: customary}
		group.Go(func() error {
			b.err = t.fillBand(b, mark, values, columns)
			return nil
		})
	}
	_ = group.Wait() // the first error in the file matters, not the first in time
	var doubt error
	sure := false
	for _, b := range bands {
		if b.err != nil {
			return b.err
		}
		doubt, sure = cmp.Or(doubt, b.doubt), sure || b.sure
	}
	if sure {
		return nil
	}
	return doubt
}

func (t *delimited) fillBand(b *band, mark string, values []float64, columns []int) (err error) {
	parse := parseNumber
	if mark == "," {
		parse = parseCommaNumber
	}
	var fields []string
	for row := b.first; row < b.end; row++ {
		if fields, err = t.splitRow(fields, row); err != nil {
			return err
		}
		out := values[row*len(columns):][:len(columns)]
		for k, column := range columns {
			field, ok := fields[t.fields[column]], false
			if out[k], ok = parse(field); !ok {
				return t.badField(row, column, field, mark)
			}
			if b.sure || len(field) < 2 || !strings.Contains(field, mark) {
				continue
			}
			if b.sure = !mayBeGrouped(field, mark); b.doubt == nil {
				b.doubt = fmt.Errorf("%s: the %q in %s could mark decimals or thousands: save as comma-separated text with decimal points and no thousands separators",
					t.place(row, column), mark, excerpt(field))
			}
		}
	}
	return nil
}

func (t *delimited) badField(row, column int, field, mark string) error {
	where := t.place(row, column)
	if _, ok := parseCommaNumber(field); ok && mark == "." {
		return errDecimalComma
	}
	if _, ok := parseNumber(field); ok {
		return fmt.Errorf("%s: %s has a point, but other numbers have a comma: save without thousands separators, and with one decimal mark", where, excerpt(field))
	}
	if isFormatted(field) {
		return fmt.Errorf("%s: %s is formatted for display: save plain numbers, without thousands separators, currency or percent signs", where, excerpt(field))
	}
	return notNumeric{fmt.Errorf("%s: %s is not a number", where, excerpt(field))}
}

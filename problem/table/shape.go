package table

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// shape is the structure of a text table.
type shape struct {
	delimiter delimiter
	// header is nil, or has a name for each field.
	header   []string
	numbered bool // the names are numbers
	// body is where the rows start, and titles are the lines skipped before.
	body   cursor
	titles []record
	// kinds says what each field of a row mostly holds, and blank which fields
	// have neither a name nor a value: margins and trailing delimiters.
	kinds []kind
	blank []bool
}

// findShape finds the header and the first row.
func (s sample) findShape() (shape, error) {
	if s.width == 0 {
		return shape{}, errNoNumbers
	}
	sh := shape{delimiter: s.delimiter, kinds: s.columnKinds()}
	first := s.firstRow(sh)
	headerAt := -1
	if numbered, err := s.isNumberedHeader(first, sh.kinds); err != nil {
		return shape{}, err
	} else if numbered {
		headerAt, sh.numbered = first, true
	}
	for i := first - 1; i >= 0 && headerAt < 0; i-- {
		if !s.records[i].comment && sh.isHeader(s.records[i]) {
			headerAt = i
		}
	}
	if headerAt >= 0 {
		first = headerAt + 1
		if headerAt > 0 && sh.isUnits(s.records[headerAt], s.records[headerAt-1]) {
			headerAt--
		}
		sh.header = s.records[headerAt].fields
	} else {
		// A row of missing values, or a short one, is still a row.
		for first > 0 && !s.records[first-1].comment && !sh.isTitle(s.records[first-1]) && !s.numbersColumns(first) {
			first--
		}
		if first > 0 {
			var err error
			if sh.header, err = s.oddHeader(sh, first); err != nil {
				return shape{}, err
			} else if sh.header != nil {
				headerAt = first - 1
			}
		}
	}
	for i, r := range s.records[:first] {
		if r.comment || i == headerAt {
			continue
		}
		if r.has(numeric) && !r.has(wordy) && r.filled() > 1 {
			return shape{}, fmt.Errorf("line %d has numbers, but the table starts below it: keep one table in the file, or start the line with \"# \"", r.at.line)
		}
		sh.titles = append(sh.titles, r)
	}
	sh.body = s.records[first].at
	sh.findBlanks(s.records[first:])
	return sh, nil
}

// firstRow finds the first regular record, passing over a title such as
// "Year,2024" if a header follows it.
func (s sample) firstRow(sh shape) int {
	first := -1
	for i, r := range s.records {
		switch {
		case !r.comment && sh.isHeader(r):
			first = -1
		case s.regular(r) && !sh.isTitle(r):
			if first < 0 {
				first = i
			}
			if sh.census(r)[wordy] == 0 {
				return first
			}
		}
	}
	if first < 0 {
		return slices.IndexFunc(s.records, s.regular)
	}
	return first
}

// columnKinds gives each column the kind of most of its values.
func (s sample) columnKinds() []kind {
	votes := make([][3]int, s.width)
	for _, r := range s.records {
		if s.regular(r) {
			for i, k := range r.kinds {
				votes[i][k]++
			}
		}
	}
	kinds := make([]kind, s.width)
	for i, v := range votes {
		if v[wordy] > v[numeric] {
			kinds[i] = wordy
		} else if v[numeric] > 0 {
			kinds[i] = numeric
		}
	}
	return kinds
}

// census counts the fields of each kind, apart from those in columns of text.
func (sh shape) census(r record) (counts [3]int) {
	for i, k := range r.kinds {
		if i >= len(sh.kinds) || sh.kinds[i] != wordy {
			counts[k]++
		}
	}
	return counts
}

// isTitle reports whether r has words where rows have numbers, and is not a row
// with a slip in it.
func (sh shape) isTitle(r record) bool {
	counts := sh.census(r)
	if len(r.fields) != len(sh.kinds) || r.filled() == 1 {
		return r.has(wordy) && (counts[wordy] > 0 || counts[numeric] == 0)
	}
	return counts[wordy] > 0 && counts[numeric] == 0
}

// isHeader reports whether r has a name for each column of a row.
func (sh shape) isHeader(r record) bool {
	needed, names := 0, 0
	for i, k := range sh.kinds {
		if k != missing {
			needed = i + 1
		}
		if i < len(r.fields) && r.fields[i] != "" {
			names++
		}
	}
	filled := r.filled()
	// A spreadsheet pads a title with delimiters, so one name is not enough.
	return filled <= len(sh.kinds) && (filled >= needed || len(r.fields) == len(sh.kinds) && names > 1) &&
		(r.comment || sh.isTitle(r))
}

// isUnits reports whether r, which could be a header, is rather a row of units
// under the header above it: some are absent, bracketed or the same.
func (sh shape) isUnits(r, above record) bool {
	if above.comment || above.at.line != r.at.line-1 || !sh.isHeader(above) || above.filled() < 2 {
		return false
	}
	distinct := slices.Compact(slices.Sorted(slices.Values(r.fields[:r.filled()])))
	return len(distinct) < r.filled() || slices.ContainsFunc(distinct, func(field string) bool {
		return field == "-" || strings.IndexAny(field, "([") == 0
	})
}

// oddHeader looks for names in the line above the first row, when there is no
// ordinary header: in a comment, as NumPy writes them, or with none for the row
// labels, as R does.
func (s sample) oddHeader(sh shape, first int) ([]string, error) {
	above := s.records[first-1]
	switch {
	case above.comment && sh.isHeader(above) && !slices.Contains(above.kinds, numeric):
		return above.fields, nil
	case above.comment:
		return nil, nil
	case len(above.fields) == s.width-1 && (strings.HasPrefix(s.records[first].at.rest, `"`) && strings.HasPrefix(above.at.rest, `"`) ||
		s.width > 2 && s.countsRows(first)):
		return append([]string{""}, above.fields...), nil
	case s.delimiter != whitespace && above.filled() > 1 && !strings.Contains(above.at.peek(), string(s.delimiter)+" "):
		return nil, fmt.Errorf("line %d has %d names but the rows have %d fields: give each column a name, or start a title with \"# \"",
			above.at.line, above.filled(), s.width)
	case s.delimiter == ',' && s.width == 2 && len(above.fields) == 1 && !strings.Contains(s.records[first].at.rest, "."):
		return nil, fmt.Errorf("line %d: %s could be one number with a decimal comma, or two: write decimal points, or name both columns",
			s.records[first].at.line, excerpt(trim(s.records[first].at.peek())))
	}
	return nil, nil
}

// numbersColumns reports whether the line above the first row is 0 1 2 and so on,
// with nothing above the index: pandas' header in a whitespace table.
func (s sample) numbersColumns(first int) bool {
	above := s.records[first-1].fields
	start, ok := consecutive(above)
	return ok && start == 0 && len(above) == s.width-1 && len(above) > 1 && s.countsRows(first)
}

// countsRows reports whether the first column goes 0, 1, 2 or 1, 2, 3.
func (s sample) countsRows(first int) bool {
	var column []string
	for _, r := range s.records[first:] {
		if !r.comment {
			column = append(column, r.fields[0])
		}
	}
	start, ok := consecutive(column)
	return ok && len(column) > 2 && (start == 0 || start == 1)
}

// consecutive reports whether the fields are whole numbers that go up by one.
func consecutive(fields []string) (start int, ok bool) {
	for i, field := range fields {
		n, err := strconv.Atoi(field)
		if i == 0 {
			start = n
		}
		if err != nil || n != start+i {
			return 0, false
		}
	}
	return start, len(fields) > 0
}

// isNumberedHeader reports whether the first row with numbers is really names:
// 0,1,2 from a pandas frame made of an array, or a run of years.
func (s sample) isNumberedHeader(first int, kinds []kind) (bool, error) {
	r, below := s.records[first], s.records[first+1:]
	var numbers []string
	named, unlike, padded := false, false, false
	for i, field := range r.fields {
		if r.kinds[i] == numeric {
			numbers = append(numbers, field)
			fractional, zeros := s.fractions(below, i)
			unlike, padded = unlike || fractional, padded || fractional && zeros
		}
		named = named || r.kinds[i] == wordy && kinds[i] == numeric && !startsWithDigit(field)
	}
	start, ok := consecutive(numbers)
	if !ok || !slices.ContainsFunc(below, s.regular) {
		return false, nil
	}
	if slices.ContainsFunc(s.records[:first], func(r record) bool { return shape{kinds: kinds}.isHeader(r) }) {
		return false, nil
	}
	years := start >= 1900 && start <= 2100 && len(numbers) > 1
	indexed := r.fields[0] == "" && kinds[0] != missing
	// A row of data may well start a file with 0,1, but hardly with 0,1,2.
	sure := named || padded || unlike && (len(numbers) > 2 || s.width == 1)
	switch {
	case start == 0 && (sure || indexed), years && sure:
		return true, nil
	case years, len(numbers) > 2 && (start == 0 || unlike), len(numbers) == 2 && start == 0 && unlike:
		return false, fmt.Errorf("line %d, %s, could be column names or a row: put a line of names in letters above it or in its place",
			r.at.line, excerpt(trim(r.at.peek())))
	}
	return false, nil
}

// fractions reports whether several rows, and all, write a column with a decimal
// mark or an exponent, and whether any does so needlessly, as in 2.0.
func (s sample) fractions(rows []record, column int) (all, zeros bool) {
	count := 0
	for _, r := range rows {
		if s.regular(r) && r.kinds[column] == numeric {
			if !strings.ContainsAny(r.fields[column], ".,e") {
				return false, false
			}
			zeros = zeros || strings.HasSuffix(r.fields[column], "0")
			count++
		}
	}
	return count > 2, zeros
}

// findBlanks pads the header to the width of a row and finds the blank columns.
func (sh *shape) findBlanks(rows []record) {
	width := len(sh.kinds)
	if sh.header != nil {
		sh.header = append(slices.Clone(sh.header), make([]string, width)...)[:width]
		sh.header[0] = trim(strings.TrimLeft(sh.header[0], "#"))
	}
	sh.blank = make([]bool, width)
	for i := range sh.blank {
		sh.blank[i] = (sh.header == nil || sh.header[i] == "") &&
			!slices.ContainsFunc(rows, func(r record) bool { return !r.comment && i < len(r.fields) && r.fields[i] != "" })
	}
}

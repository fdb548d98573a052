package table

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// libsvm is a file with lines such as "+1 3:0.5 7:1 # comment".
type libsvm struct {
	source
	ends    []int // of each row in indices and values
	indices []int32
	values  []float64
	lastRow []int32 // for each index, the last row that had it, from 1
}

// libsvmTokens appends the words of a line, up to any comment.
func libsvmTokens(tokens []string, line string) []string {
	line, _, _ = strings.Cut(line, "#")
	return slices.AppendSeq(tokens, strings.FieldsSeq(line))
}

// isLabel accepts a number, or several with commas between.
func isLabel(token string) bool {
	first, _, _ := strings.Cut(token, ",")
	_, ok := parseNumber(first)
	return ok && strings.Trim(token[len(first):], "0123456789,") == ""
}

// isLIBSVM reports whether one of the first lines is a label and index:value pairs.
func isLIBSVM(text string) bool {
	const enoughLines, enoughBytes = 100, 200
	seen := 0
	for line := range strings.Lines(text) {
		tokens := libsvmTokens(nil, line[:min(len(line), enoughBytes)])
		if len(tokens) == 0 {
			continue
		}
		if isLabel(tokens[0]) {
			tokens = tokens[1:]
		}
		if len(tokens) > 0 {
			index, value, _ := strings.Cut(tokens[0], ":")
			if _, ok := parseNumber(value); ok && value != "" && (allDigits(strings.TrimPrefix(index, "-")) || index == "qid") {
				return true
			}
		}
		if seen++; seen == enoughLines {
			break
		}
	}
	return false
}

func openLIBSVM(text string) (*source, error) {
	f := &libsvm{source: source{format: "LIBSVM"}}
	var tokens, titles []string
	labelled := true
	for at := (cursor{text, 1}); at.rest != ""; {
		line, number := at.peek(), at.line
		at.skip(line)
		if tokens = libsvmTokens(tokens[:0], line); len(tokens) == 0 || whitespace.isEmpty(line) {
			continue
		}
		if f.rows == 0 && !isLabel(tokens[0]) && !slices.ContainsFunc(tokens, isPair) {
			titles = append(titles, trim(line))
			continue
		}
		f.rows++
		pairs := tokens
		if !strings.Contains(tokens[0], ":") {
			if pairs = tokens[1:]; !isLabel(tokens[0]) {
				return nil, fmt.Errorf("line %d: the label %s is not a number: correct it", number, excerpt(tokens[0]))
			}
		}
		label, ok := parseNumber(tokens[0])
		labelled = labelled && ok
		if err := f.addPairs(pairs); err != nil {
			return nil, fmt.Errorf("line %d: %w", number, err)
		}
		f.labels, f.lines, f.ends = append(f.labels, label), append(f.lines, number), append(f.ends, len(f.values))
	}
	if len(titles) > 0 {
		f.noteTitle(len(titles), titles[0])
	}
	if !labelled {
		f.labels = nil
		f.note("left out the labels: not every row has exactly one")
	}
	base := 1
	if len(f.lastRow) > 0 && f.lastRow[0] > 0 {
		base = 0
		f.note("indices count from 0, so index 0 is column 1")
	}
	cols := max(0, len(f.lastRow)-base)
	if err := checkSize(1, cols); err != nil {
		return nil, err
	}
	f.names, f.stored = make([]string, cols), len(f.values)
	f.fill = func(values []float64, columns []int) error { return f.scatter(values, columns, base) }
	return &f.source, nil
}

func isPair(token string) bool {
	index, _, found := strings.Cut(token, ":")
	return found && allDigits(index)
}

// addPairs adds the pairs of the latest row, in any order.
func (f *libsvm) addPairs(pairs []string) error {
	for _, pair := range pairs {
		indexText, valueText, _ := strings.Cut(pair, ":")
		if indexText == "qid" {
			continue
		}
		value, ok := parseNumber(valueText)
		index, err := strconv.ParseUint(indexText, 10, 64)
		switch {
		case index > MaxColumns:
			return fmt.Errorf("index %s is past the limit of %d columns: number the features from 1, without gaps", excerpt(indexText), MaxColumns)
		case err != nil || !ok || valueText == "":
			return fmt.Errorf("%s is not index:value, such as 3:0.5: correct it, or check that the file is not cut off", excerpt(pair))
		case int(index) >= len(f.lastRow):
			f.lastRow = append(f.lastRow, make([]int32, int(index)+1-len(f.lastRow))...)
		case f.lastRow[index] == int32(f.rows):
			return fmt.Errorf("index %d comes twice: keep one value", index)
		}
		f.lastRow[index] = int32(f.rows)
		f.indices, f.values = append(f.indices, int32(index)), append(f.values, value)
	}
	return nil
}

func (f *libsvm) scatter(values []float64, columns []int, base int) error {
	slots := slices.Repeat([]int{-1}, len(f.lastRow))
	for k, column := range columns {
		slots[column+base] = k
	}
	start := 0
	for row, end := range f.ends {
		for i := start; i < end; i++ {
			if k := slots[f.indices[i]]; k >= 0 {
				values[row*len(columns)+k] = f.values[i]
			}
		}
		start = end
	}
	return nil
}

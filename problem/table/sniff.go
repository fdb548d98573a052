package table

import (
	"slices"
	"strings"
)

// record is one of the first rows of a text table, split on trial.
type record struct {
	at      cursor
	fields  []string
	kinds   []kind
	comment bool // if so, the fields are what follows the #
}

// filled counts the fields up to the last that is not empty.
func (r record) filled() int {
	n := len(r.fields)
	for n > 0 && r.fields[n-1] == "" {
		n--
	}
	return n
}

func (r record) has(k kind) bool { return !r.comment && slices.Contains(r.kinds, k) }

// sample is the head of a text table, split with one delimiter.
type sample struct {
	delimiter delimiter
	records   []record
	// width is the commonest number of fields in a row with a number in it.
	width int
}

func (d delimiter) sample(text string) sample {
	const enoughRows, enoughBytes, fewestRows, mostRecords = 100, 1 << 17, 4, 1000
	s := sample{delimiter: d}
	widths, rows := map[int]int{}, 0
	for at := (cursor{text, 1}); at.rest != "" && rows < enoughRows && len(s.records) < mostRecords; {
		if read := len(text) - len(at.rest); read > enoughBytes && rows >= fewestRows || read > 16*enoughBytes && len(s.records) >= 4*fewestRows {
			break
		}
		line := at.peek()
		r := record{at: at, comment: isComment(line)}
		if r.comment {
			r.fields, _, _ = d.split(nil, strings.TrimLeft(line, " #%"))
			at.skip(line)
		} else if d.isEmpty(line) {
			at.skip(line)
			continue
		} else if fields, rest, err := d.split(nil, at.rest); err != nil {
			r.fields = []string{line} // a title, or an error for the full pass to report
			at.skip(line)
		} else {
			r.fields = fields
			at.moveTo(rest)
		}
		for _, field := range r.fields {
			r.kinds = append(r.kinds, kindOf(field))
		}
		s.records = append(s.records, r)
		if n := len(r.fields); r.has(numeric) {
			rows++
			if widths[n]++; widths[n] > widths[s.width] || widths[n] == widths[s.width] && n > s.width {
				s.width = n
			}
		}
	}
	return s
}

// regular reports whether r looks like most rows of numbers.
func (s sample) regular(r record) bool { return len(r.fields) == s.width && r.has(numeric) }

// score counts the characters that the delimiter turns into numbers.
func (s sample) score() int {
	total := 0
	for _, r := range s.records {
		if !s.regular(r) {
			continue
		}
		characters := 0
		for i, field := range r.fields {
			if r.kinds[i] == numeric {
				characters += len(field) - strings.Count(field, ",") - strings.Count(field, " ")
			} else if s.delimiter == whitespace && strings.ContainsAny(field, ",;") {
				characters = 0 // words in a field of a CSV file
				break
			}
		}
		total += characters
	}
	return total
}

// sniff chooses the delimiter that finds the most numbers in rows of one width.
func sniff(text string) sample {
	var best sample
	bestScore := 0
	head := text[:min(len(text), 1<<22)]
	for _, d := range [...]delimiter{'\t', ';', '|', ',', whitespace} {
		if strings.IndexByte(head, byte(d)) < 0 && (d != whitespace || strings.IndexByte(head, '\t') < 0) {
			continue
		}
		s := d.sample(text)
		if score := s.score(); s.width > 1 && score > bestScore {
			best, bestScore = s, score
		}
	}
	switch {
	case bestScore > 0:
		return best
	case strings.Contains(head, ","): // one column, so any comma is a decimal mark
		return delimiter('\t').sample(text)
	}
	return delimiter(',').sample(text)
}

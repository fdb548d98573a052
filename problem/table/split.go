package table

import (
	"errors"
	"strings"
)

// delimiter separates the fields of a text table.
//
// encoding/csv is no use here: it cannot split on runs of white space or allow
// spaces around quotes, and it copies every record.
type delimiter byte

// whitespace stands for any run of spaces and tabs.
const whitespace delimiter = ' '

func (d delimiter) format() string {
	switch d {
	case ',':
		return "CSV"
	case '\t':
		return "TSV"
	case whitespace:
		return "whitespace table"
	}
	return "CSV with " + string(d)
}

var errQuote = errors.New("a quoted field does not end properly: close the quote, and double any quote inside it; or the file is cut off")

func isSpace(c byte) bool { return c == ' ' || c == '\t' || c == '\r' }

func trim(field string) string {
	// Nearly every field starts and ends in printable ASCII.
	if n := len(field); n > 0 && field[0]-'!' <= '~'-'!' && field[n-1]-'!' <= '~'-'!' {
		return field
	}
	return strings.TrimSpace(field)
}

// split appends the trimmed fields of the record at the start of text, and
// returns the text after it. A quoted field may span lines.
func (d delimiter) split(fields []string, text string) (_ []string, rest string, err error) {
	for i := 0; ; i++ {
		i = d.skipSpace(text, i)
		if d == whitespace && (i == len(text) || text[i] == '\n') {
			return fields, text[min(i+1, len(text)):], nil
		}
		start := i
		var field string
		if i < len(text) && text[i] == '"' {
			if field, i = quoted(text, i); i < 0 {
				return fields, "", errQuote
			}
			if d != whitespace {
				i = d.skipSpace(text, i)
			}
			if d.fieldEnd(text, i) != i {
				return fields, "", errQuote
			}
		} else {
			i = d.fieldEnd(text, i)
			field = text[start:i]
		}
		if len(fields) > 2*MaxColumns {
			return fields, "", errors.New("the line has millions of fields: save one row on each line")
		}
		fields = append(fields, trim(field))
		if i == len(text) || text[i] == '\n' {
			return fields, text[min(i+1, len(text)):], nil
		}
	}
}

func (d delimiter) skipSpace(text string, i int) int {
	for i < len(text) && isSpace(text[i]) && (d != '\t' || text[i] != '\t') {
		i++
	}
	return i
}

func (d delimiter) fieldEnd(text string, i int) int {
	if d == whitespace {
		for i < len(text) && (text[i] > ' ' || text[i] != '\n' && !isSpace(text[i])) {
			i++
		}
		return i
	}
	for i < len(text) && text[i] != byte(d) && text[i] != '\n' {
		i++
	}
	return i
}

// quoted returns the field whose quote opens at text[open], and the position
// after it, which is negative if it is never closed.
func quoted(text string, open int) (field string, end int) {
	for end = open + 1; ; end++ {
		n := strings.IndexByte(text[end:], '"')
		if n < 0 {
			return "", -1
		}
		if end += n + 1; end == len(text) || text[end] != '"' {
			return strings.ReplaceAll(text[open+1:end-1], `""`, `"`), end
		}
	}
}

// isComment tells a comment from a row that starts with #N/A or #ff0000.
func isComment(line string) bool {
	line = strings.TrimLeft(line, " \t")
	if line == "" || line[0] != '#' && line[0] != '%' {
		return false
	}
	rest := strings.TrimLeft(line, "#%")
	return rest == "" || isSpace(rest[0]) || !strings.ContainsAny(rest, "0123456789,;\t") && !isMissing(trim(line))
}

// isEmpty reports whether a line has no field with anything in it.
func (d delimiter) isEmpty(line string) bool {
	for i := range len(line) {
		if c := line[i]; !isSpace(c) && c != byte(d) && c != '"' && c != endOfFileMark {
			return false
		}
	}
	return true
}

// endOfFileMark is the Ctrl-Z with which some Windows programs end a text file.
const endOfFileMark = 0x1a

// cursor is a position in a text.
type cursor struct {
	rest string
	line int // of the start of rest, from 1
}

// peek returns the current line, without its ending.
func (c cursor) peek() string {
	line, _, _ := strings.Cut(c.rest, "\n")
	return line
}

// skip moves past a line that peek returned.
func (c *cursor) skip(line string) {
	c.rest = c.rest[min(len(line)+1, len(c.rest)):]
	c.line++
}

// moveTo moves on to rest, which is a suffix of the text.
func (c *cursor) moveTo(rest string) {
	c.line += strings.Count(c.rest[:len(c.rest)-len(rest)], "\n")
	c.rest = rest
}

package table

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/dustin/go-humanize/english"
)

var errNoNumbers = errors.New("there are no rows of numbers: give a table in CSV, TSV, whitespace, LIBSVM, .npy or Arrow form")

// notNumeric is an error whose cure depends on the flags that the user has.
type notNumeric struct{ error }

func withCure(err error, options Options) error {
	switch {
	case !errors.As(err, new(notNumeric)):
		return err
	case options.Whole:
		return fmt.Errorf("%w: correct it, or keep only the numbers", err)
	}
	return fmt.Errorf("%w: correct it, or choose the numeric columns with --columns (and labels with --target)", err)
}

// printable keeps control characters in a name from reaching the terminal.
func printable(text string) string {
	if !utf8.ValidString(text) || strings.ContainsFunc(text, func(r rune) bool { return !strconv.IsGraphic(r) }) {
		return strconv.Quote(text)
	}
	return text
}

// excerpt quotes the start of some text from a file.
func excerpt(text string) string {
	const length = 40
	if utf8.RuneCountInString(text) > length {
		return fmt.Sprintf("%.*q…", length, text)
	}
	return strconv.Quote(text)
}

func counted(n int, noun string) string {
	return fmt.Sprintf("%d %s", n, english.PluralWord(n, noun, ""))
}

// listNames lists names, with the middle of a long list left out.
func listNames(names []string) string {
	const head, tail = 16, 2
	var shown []string
	for i, name := range names {
		if i < head || i >= len(names)-tail {
			shown = append(shown, printable(name))
		} else if i == head {
			shown = append(shown, "…")
		}
	}
	return strings.Join(shown, ", ")
}

func (s *source) note(format string, args ...any) {
	s.notes = append(s.notes, fmt.Sprintf(format, args...))
}

// noteTitle records the lines that were skipped above a table.
func (s *source) noteTitle(count int, first string) {
	if count > 0 {
		s.note("skipped %s above the table, from %s", counted(count, "line"), excerpt(first))
	}
}

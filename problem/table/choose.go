package table

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
)

// choose resolves the options to the columns of x and the target, −1 for none.
func (s *source) choose(options Options) (columns []int, target int, err error) {
	target = -1
	if options.Target != "" {
		if s.labels != nil {
			return nil, 0, errors.New("a LIBSVM file's labels are its target: leave --target out")
		}
		if target, err = s.find(options.Target); err != nil {
			return nil, 0, fmt.Errorf("--target: %w", err)
		}
	}
	used := make([]bool, len(s.names))
	for _, list := range options.Columns {
		named, err := s.findList(list)
		if err != nil {
			return nil, 0, fmt.Errorf("--columns: %w", err)
		}
		for _, column := range named {
			if column == target {
				return nil, 0, fmt.Errorf("column %s is both in --columns and the --target: take it out of --columns", printable(s.name(column)))
			} else if used[column] {
				return nil, 0, fmt.Errorf("--columns names column %s twice: name it once", printable(s.name(column)))
			}
			used[column] = true
			columns = append(columns, column)
		}
	}
	if len(options.Columns) == 0 {
		for column := range s.names {
			if column != target {
				columns = append(columns, column)
			}
		}
	}
	if len(columns) == 0 {
		return nil, 0, errors.New("the only column is the target, which leaves none for x: leave --target out")
	}
	return columns, target, nil
}

// findList resolves a list. A name wins over any other reading, so that names
// may hold commas and hyphens.
func (l layout) findList(list string) ([]int, error) {
	if column, err := l.find(list); err == nil {
		return []int{column}, nil
	}
	var columns []int
	for item := range strings.SplitSeq(list, ",") {
		first, err := l.find(item)
		last := first
		if from, to, isRange := strings.Cut(item, "-"); err != nil && isRange {
			var errFrom, errTo error
			first, errFrom = l.find(from)
			last, errTo = l.find(to)
			if errFrom == nil {
				err = errTo
			}
		}
		if err != nil {
			return nil, err
		}
		if first > last {
			return nil, fmt.Errorf("the range %s runs backwards: put the earlier column first", excerpt(item))
		}
		for column := first; column <= last; column++ {
			columns = append(columns, column)
		}
	}
	return columns, nil
}

// find resolves an exact name, then a name in any case, then a number from 1.
func (l layout) find(item string) (int, error) {
	item = strings.TrimSpace(item)
	for _, same := range []func(a, b string) bool{func(a, b string) bool { return a == b }, sameWords} {
		found := -1
		for column, name := range l.names {
			if name == "" || !same(name, item) {
				continue
			}
			if found >= 0 {
				return 0, fmt.Errorf("columns %d and %d are both called %s: give the number", found+1, column+1, excerpt(item))
			}
			found = column
		}
		if found >= 0 {
			return found, nil
		}
	}
	if number, err := strconv.Atoi(item); err == nil && number >= 1 && number <= len(l.names) {
		return number - 1, nil
	}
	cure := fmt.Sprintf("give a number from 1 to %d", len(l.names))
	if strings.Join(l.names, "") != "" {
		cure += ", or one of " + listNames(l.names)
	} else if !allDigits(item) {
		cure += ", since no header has one name for each column"
	}
	return 0, fmt.Errorf("there is no column %s: %s", excerpt(item), cure)
}

// sameWords ignores letter case, and takes an underscore for a space.
func sameWords(a, b string) bool {
	return strings.EqualFold(strings.ReplaceAll(a, "_", " "), strings.ReplaceAll(b, "_", " "))
}

// isIndexName reports whether pandas made the name up for a frame's index.
func isIndexName(name string) bool {
	name = strings.ToLower(name)
	return name == "unnamed: 0" || strings.HasPrefix(name, "unnamed: 0.") || strings.HasPrefix(name, "__index_level_")
}

const indexNote = "left out the unnamed index column"

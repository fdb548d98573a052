package plot

import (
	"errors"
	"fmt"
	"slices"
)

// Exhibit is one part of a sheet: an input, and how to draw it.
type Exhibit struct {
	Title string
	Kind  Kind
	Input Input
}

// DrawSheet writes a picture whose lettered panels show different problems.
// It ignores the options' Kinds and Rates.
func DrawSheet(path string, exhibits []Exhibit, options Options) error {
	if len(exhibits) == 0 {
		return errors.New("a sheet needs an exhibit")
	}
	sheet := &figure{}
	for i, e := range exhibits {
		part, err := newFigure([]Input{e.Input}, Options{Kinds: []Kind{e.Kind}})
		if err != nil {
			return err
		}
		for _, p := range part.panels {
			p.title = fmt.Sprintf("(%c) %s", 'a'+i, literal(e.Title))
			p.legend.entries = slices.Concat(p.legend.entries, part.legend.entries)
		}
		sheet.panels = append(sheet.panels, part.panels...)
	}
	return sheet.save(path, options)
}

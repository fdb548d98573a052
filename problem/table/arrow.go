package table

import (
	"bytes"
	"errors"
	"fmt"
	"math"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/apache/arrow/go/v15/arrow/array"

	"github.com/mcsgd/mcsgd/internal/arrowsafe"
)

// arrowTable is an Arrow IPC file or stream.
type arrowTable struct {
	source
	records []arrow.Record
	fields  []int // the field of each column
}

func openArrow(data []byte) (*source, error) {
	openIPC := arrowsafe.OpenStream
	if hasMagic(data, arrowFileMagic) {
		openIPC = arrowsafe.OpenFile
	}
	reader, err := openIPC(bytes.NewReader(data), int64(len(data)))
	if err != nil {
		return nil, arrowCure(err)
	}
	t := &arrowTable{}
	t.format, t.fill, t.words = "Arrow", t.fillNumbers, t.readWords
	for i, field := range reader.Schema().Fields() {
		if isIndexName(field.Name) || i == 0 && field.Name == "" && reader.Schema().NumFields() > 1 {
			t.note(indexNote)
		} else {
			t.names, t.fields = append(t.names, trim(field.Name)), append(t.fields, i)
		}
	}
	err = reader.Each(func(record arrow.Record) error {
		record.Retain()
		t.records = append(t.records, record)
		t.rows += int(record.NumRows())
		// Only a column of nulls takes no space, so that nothing bounds its length.
		if t.rows > 1<<20+8192*len(data) {
			return arrowsafe.ErrDamaged
		}
		return checkSize(t.rows, len(t.names))
	})
	return &t.source, arrowCure(err)
}

func arrowCure(err error) error {
	if errors.Is(err, arrowsafe.ErrDamaged) || errors.Is(err, arrowsafe.ErrTruncated) {
		return fmt.Errorf("%w: copy or save the file again", err)
	}
	return err
}

func (t *arrowTable) fillNumbers(values []float64, columns []int) error {
	// Arrow is by columns and values by rows: a few rows at a time stay in cache.
	const bandRows = 256
	return arrowCure(arrowsafe.Guard(func() error {
		first := 0
		for _, record := range t.records {
			rows := int(record.NumRows())
			cells, readers := make([]arrow.Array, len(columns)), make([]func(int) float64, len(columns))
			for k, column := range columns {
				cells[k] = record.Column(t.fields[column])
				if readers[k] = arrowReader(cells[k]); readers[k] == nil {
					return notNumeric{fmt.Errorf("%s has type %s, not a number", t.place(first, column), excerpt(cells[k].DataType().String()))}
				}
			}
			for band := 0; band < rows; band += bandRows {
				for k, read := range readers {
					for i := band; i < min(band+bandRows, rows); i++ {
						v := math.NaN()
						if cells[k].IsValid(i) {
							v = read(i)
						}
						values[(first+i)*len(columns)+k] = v
					}
				}
			}
			first += rows
		}
		return nil
	}))
}

func (t *arrowTable) readWords(column int) (words []string, err error) {
	err = arrowsafe.Guard(func() error {
		for _, record := range t.records {
			cells := record.Column(t.fields[column])
			if !isText(cells.DataType()) {
				return nil
			}
			for i := range int(record.NumRows()) {
				word := ""
				if cells.IsValid(i) {
					word = cells.ValueStr(i)
				}
				words = append(words, word)
			}
		}
		return nil
	})
	return words, arrowCure(err)
}

func isText(t arrow.DataType) bool {
	if dictionary, ok := t.(*arrow.DictionaryType); ok {
		t = dictionary.ValueType
	}
	return t.ID() == arrow.STRING || t.ID() == arrow.LARGE_STRING || t.ID() == arrow.STRING_VIEW
}

// arrowReader returns a function that reads a valid cell, or nil unless the
// cells are numbers.
func arrowReader(cells arrow.Array) func(i int) float64 {
	switch a := cells.(type) {
	case *array.Float64:
		return a.Value
	case *array.Float32:
		return widen(a.Value)
	case *array.Float16:
		return func(i int) float64 { return fromHalf(a.Value(i).Uint16()) }
	case *array.Int8:
		return widen(a.Value)
	case *array.Int16:
		return widen(a.Value)
	case *array.Int32:
		return widen(a.Value)
	case *array.Int64:
		return widen(a.Value)
	case *array.Uint8:
		return widen(a.Value)
	case *array.Uint16:
		return widen(a.Value)
	case *array.Uint32:
		return widen(a.Value)
	case *array.Uint64:
		return widen(a.Value)
	case *array.Boolean:
		return func(i int) float64 {
			if a.Value(i) {
				return 1
			}
			return 0
		}
	case *array.Decimal128:
		return func(i int) float64 {
			v, _ := parseNumber(fmt.Sprintf("%se%d", a.Value(i).BigInt(), -a.DataType().(*arrow.Decimal128Type).Scale))
			return v
		}
	case *array.Null:
		return func(int) float64 { return math.NaN() }
	case *array.Dictionary:
		if read := arrowReader(a.Dictionary()); read != nil {
			return func(i int) float64 {
				if index := a.GetValueIndex(i); a.Dictionary().IsValid(index) {
					return read(index)
				}
				return math.NaN()
			}
		}
	}
	return nil
}

func widen[T float32 | int8 | int16 | int32 | int64 | uint8 | uint16 | uint32 | uint64](value func(int) T) func(int) float64 {
	return func(i int) float64 { return float64(value(i)) }
}

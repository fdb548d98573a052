package output

import (
	"math"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/apache/arrow/go/v15/arrow/array"
	"github.com/apache/arrow/go/v15/arrow/ipc"
	"github.com/apache/arrow/go/v15/arrow/memory"
)

const (
	// formatVersion is in every Arrow file's metadata.
	formatVersion = "1"
	// keyPrefix opens every key of that metadata.
	keyPrefix = "mcsgd."
)

// newSchema labels fields with the format version, the kind of file, the
// configuration that it answers, and further keys and values in turn.
func newSchema(fields []arrow.Field, kind Kind, config string, more ...string) *arrow.Schema {
	pairs := append([]string{"format", formatVersion, "kind", string(kind), "config", config}, more...)
	var keys, values []string
	for i := 0; i < len(pairs); i += 2 {
		keys, values = append(keys, keyPrefix+pairs[i]), append(values, pairs[i+1])
	}
	metadata := arrow.NewMetadata(keys, values)
	return arrow.NewSchema(fields, &metadata)
}

// table gives, by column name, the value in each row. NaN is null, and so is a
// column that it lacks. A text column holds the table's name.
type table struct {
	name    string
	rows    int
	columns map[string]func(row int) float64
}

// writeTables puts an Arrow file in place that stacks the tables.
func writeTables(path string, schema *arrow.Schema, tables []table, options ...ipc.Option) error {
	return writeSealed(path, schema, func(file *ipc.FileWriter, schema *arrow.Schema) error {
		builder := array.NewRecordBuilder(memory.NewGoAllocator(), schema)
		for _, table := range tables {
			if err := table.write(file, builder); err != nil {
				return err
			}
		}
		return nil
	}, options...)
}

// write appends the table to a file, in records of bounded size.
func (t table) write(file *ipc.FileWriter, builder *array.RecordBuilder) error {
	const recordRows = 1 << 16
	for first := 0; first < t.rows; first += recordRows {
		end := min(t.rows, first+recordRows)
		builder.Reserve(end - first)
		for i, field := range builder.Schema().Fields() {
			switch column := builder.Field(i).(type) {
			case *array.StringBuilder:
				for range end - first {
					column.Append(t.name)
				}
			case *array.Int64Builder:
				appendRows(column, t.columns[field.Name], first, end)
			case *array.Float64Builder:
				appendRows(column, t.columns[field.Name], first, end)
			}
		}
		if err := file.Write(builder.NewRecord()); err != nil {
			return err
		}
	}
	return nil
}

func appendRows[T int64 | float64](column interface {
	UnsafeAppend(T)
	AppendNull()
	AppendNulls(int)
}, value func(int) float64, first, end int) {
	if value == nil {
		column.AppendNulls(end - first)
		return
	}
	for row := first; row < end; row++ {
		if v := value(row); math.IsNaN(v) {
			column.AppendNull()
		} else {
			column.UnsafeAppend(T(v))
		}
	}
}

// columnOf returns the named column of a record. It panics if a damaged one lacks it.
func columnOf(record arrow.Record, name string) arrow.Array {
	return record.Column(record.Schema().FieldIndices(name)[0])
}

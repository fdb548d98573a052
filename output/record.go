package output

import (
	"hash/crc32"
	"slices"
	"strings"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/apache/arrow/go/v15/arrow/array"
	"github.com/apache/arrow/go/v15/arrow/memory"

	"github.com/mcsgd/mcsgd/runner"
	"github.com/mcsgd/mcsgd/tally"
)

// record is one row of a journal or a shard, stored as a batch of its own: the sum
// of a group's first blocks, or the theory.
type record struct {
	recordKey
	blocks    int
	kernels   string
	exponents []int32
	values    []float64
}

// recordFraming bounds the bytes that a record takes beside its numbers.
const recordFraming = 768

type recordKey struct{ stage, group int }

var theoryKey = recordKey{stage: -1}

func recordFields() []arrow.Field {
	whole := arrow.PrimitiveTypes.Int64
	return []arrow.Field{
		{Name: "stage", Type: whole}, {Name: "group", Type: whole}, {Name: "blocks", Type: whole},
		{Name: "kernel", Type: arrow.BinaryTypes.String},
		{Name: "exponents", Type: arrow.ListOf(arrow.PrimitiveTypes.Int32)},
		{Name: "values", Type: arrow.ListOf(arrow.PrimitiveTypes.Float64)},
		{Name: "checksum", Type: whole},
	}
}

func groupRecord(g *runner.Group, kernels string) record {
	return record{recordKey{g.Stage, g.Index}, g.Sum.Blocks, kernels, g.Sum.Exponents, g.Sum.Values}
}

func (r *record) checksum() (sum uint32) {
	for _, data := range [][]byte{
		arrow.Int64Traits.CastToBytes([]int64{int64(r.stage), int64(r.group), int64(r.blocks)}), []byte(r.kernels),
		arrow.Int32Traits.CastToBytes(r.exponents), arrow.Float64Traits.CastToBytes(r.values),
	} {
		sum = crc32.Update(sum, crc32.IEEETable, data)
	}
	return sum
}

// fits reports whether the record can be that of a group with this shape and so many blocks.
func (r *record) fits(shape tally.Shape, blocks int) bool {
	return r.blocks >= 1 && r.blocks <= blocks && len(r.exponents) == shape.Records*shape.Rates && len(r.values) == len(r.exponents)*shape.Channels
}

// encode returns a batch that shares the record's numbers.
func (r *record) encode(schema *arrow.Schema) arrow.Record {
	data := func(kind arrow.DataType, length int, children []arrow.ArrayData, contents ...[]byte) arrow.ArrayData {
		buffers := []*memory.Buffer{nil} // nothing is null
		for _, content := range contents {
			buffers = append(buffers, memory.NewBufferBytes(content))
		}
		return array.NewData(kind, length, buffers, children, 0, 0)
	}
	offsets := func(length int) []byte { return arrow.Int32Traits.CastToBytes([]int32{0, int32(length)}) }
	whole := func(value int) arrow.Array {
		return array.MakeFromData(data(arrow.PrimitiveTypes.Int64, 1, nil, arrow.Int64Traits.CastToBytes([]int64{int64(value)})))
	}
	list := func(kind arrow.DataType, length int, content []byte) arrow.Array {
		return array.MakeFromData(data(arrow.ListOf(kind), 1, []arrow.ArrayData{data(kind, length, nil, content)}, offsets(length)))
	}
	return array.NewRecord(schema, []arrow.Array{
		whole(r.stage), whole(r.group), whole(r.blocks),
		array.MakeFromData(data(arrow.BinaryTypes.String, 1, nil, offsets(len(r.kernels)), []byte(r.kernels))),
		list(arrow.PrimitiveTypes.Int32, len(r.exponents), arrow.Int32Traits.CastToBytes(r.exponents)),
		list(arrow.PrimitiveTypes.Float64, len(r.values), arrow.Float64Traits.CastToBytes(r.values)),
		whole(int(r.checksum())),
	}, 1)
}

// decode copies a record out of a batch. It may panic on a damaged one.
func (r *record) decode(batch arrow.Record) error {
	whole := func(column int) int { return int(batch.Column(column).(*array.Int64).Value(0)) }
	list := func(column int) arrow.Array { return batch.Column(column).(*array.List).ListValues() }
	*r = record{
		recordKey{whole(0), whole(1)}, whole(2), strings.Clone(batch.Column(3).(*array.String).Value(0)),
		slices.Clone(list(4).(*array.Int32).Int32Values()), slices.Clone(list(5).(*array.Float64).Float64Values()),
	}
	if whole(6) != int(r.checksum()) {
		return ErrDamaged
	}
	return nil
}

package arrowsafe

import flatbuffers "github.com/google/flatbuffers/go"

// Arrow sizes some slices by counts in the FlatBuffers metadata, outside any
// allocator, and running out of memory cannot be recovered from. So those counts
// are checked first. A bad offset merely panics, which Guard catches.

// The positions of fields in the tables of Arrow's Message.fbs, Schema.fbs and File.fbs.
const (
	messageHeaderType, messageHeader, messageBodyLength = 1, 2, 3
	schemaFields, schemaMetadata                        = 1, 2
	fieldName, fieldChildren, fieldMetadata             = 0, 5, 6
	fieldType, fieldDictionary                          = 2, 4
	encodingID                                          = 0
	pairKey, pairValue                                  = 0, 1
	dictionaryID, dictionaryData                        = 0, 1
	batchLength, batchNodes, batchBuffers, batchViews   = 0, 1, 2, 4
	footerSchema, footerDictionaries, footerBatches     = 1, 2, 3
)

// The kinds of message.
const schemaMessage, dictionaryMessage, batchMessage = 1, 2, 3

// The types of field that take a varying number of buffers.
const binaryView, stringView = 23, 24

// viewFields counts a schema's fields of those types. Arrow reads a count of buffers
// for each, even past the end of a batch's list.
type viewFields struct {
	inBatch      int
	inDictionary map[int64]int
}

type table struct{ flatbuffers.Table }

func root(buf []byte) table {
	return table{flatbuffers.Table{Bytes: buf, Pos: flatbuffers.GetUOffsetT(buf)}}
}

func slot(field int) flatbuffers.VOffsetT { return flatbuffers.VOffsetT(4 + 2*field) }

func (t table) int64(field int) int64 { return t.GetInt64Slot(slot(field), 0) }

// at follows the offset stored at a position.
func (t table) at(position flatbuffers.UOffsetT) table {
	return table{flatbuffers.Table{Bytes: t.Bytes, Pos: t.Indirect(position)}}
}

func (t table) child(field int) table {
	offset := t.Offset(slot(field))
	if offset == 0 {
		panic("a required table is missing")
	}
	return t.at(t.Pos + flatbuffers.UOffsetT(offset))
}

// vector returns where a vector starts, and how many elements of size bytes it has.
func (t table) vector(field, size int) (start flatbuffers.UOffsetT, length int) {
	offset := flatbuffers.UOffsetT(t.Offset(slot(field)))
	if offset == 0 {
		return 0, 0
	}
	start, length = t.Vector(offset), t.VectorLen(offset)
	if int(start)+length*size > len(t.Bytes) {
		panic("a vector overruns its message")
	}
	return start, length
}

// tables calls visit on each table of a vector.
func (t table) tables(field int, visit func(table)) {
	start, length := t.vector(field, 4)
	for i := range flatbuffers.UOffsetT(length) {
		visit(t.at(start + 4*i))
	}
}

// checkSchema walks a schema as Arrow will. Offsets may point at one table many
// times over, or in a circle, so the walk's depth and cost are bounded too.
func checkSchema(schema table) viewFields {
	const maxDepth = 64
	views := viewFields{inDictionary: map[int64]int{}}
	left := 16 * len(schema.Bytes)
	spend := func(t table, text int) {
		_, length := t.vector(text, 1)
		if left -= 16 + length; left < 0 {
			panic("the schema is larger than its message")
		}
	}
	pair := func(t table) { spend(t, pairKey); spend(t, pairValue) }
	var field func(t table)
	depth := 0
	field = func(t table) {
		if depth++; depth > maxDepth {
			panic("the schema is nested too deeply")
		}
		spend(t, fieldName)
		t.tables(fieldMetadata, pair)
		before := views.inBatch
		t.tables(fieldChildren, field)
		if kind := t.GetByteSlot(slot(fieldType), 0); kind == binaryView || kind == stringView {
			views.inBatch++
		}
		if t.Offset(slot(fieldDictionary)) != 0 { // batches hold only its indices
			id := t.child(fieldDictionary).int64(encodingID)
			views.inDictionary[id], views.inBatch = max(views.inDictionary[id], views.inBatch-before), before
		}
		depth--
	}
	schema.tables(schemaMetadata, pair)
	schema.tables(schemaFields, field)
	return views
}

func checkBatch(batch table, viewFields int) error {
	const maxRows = 1 << 32
	if rows := batch.int64(batchLength); rows < 0 || rows > maxRows {
		return ErrDamaged
	}
	batch.vector(batchNodes, 16)
	_, buffers := batch.vector(batchBuffers, 16)
	start, views := batch.vector(batchViews, 8)
	if start != 0 && views < viewFields { // with no list at all, Arrow takes every count as zero
		return ErrDamaged
	}
	for i := range flatbuffers.UOffsetT(views) {
		if batch.GetUint64(start+8*i) > uint64(buffers) {
			return ErrDamaged
		}
	}
	return nil
}

// checkMessage checks a message's metadata. Only a stream's first is a schema, which sets views.
func checkMessage(meta []byte, first bool, views *viewFields) error {
	message := root(meta)
	header := message.child(messageHeader)
	kind := message.GetByteSlot(slot(messageHeaderType), 0)
	if first != (kind == schemaMessage) {
		return ErrDamaged
	}
	switch kind {
	case schemaMessage:
		*views = checkSchema(header)
		return nil
	case dictionaryMessage:
		return checkBatch(header.child(dictionaryData), views.inDictionary[header.int64(dictionaryID)])
	case batchMessage:
		return checkBatch(header, views.inBatch)
	}
	return ErrDamaged
}

// block is where a file's footer says that a message lies.
type block struct{ offset, metaSize, bodySize int64 }

// checkFooter checks the schema in a file's footer and returns its blocks.
func checkFooter(buf []byte) ([]block, viewFields) {
	const blockSize = 24
	footer := root(buf)
	views := checkSchema(footer.child(footerSchema))
	var blocks []block
	for _, field := range []int{footerDictionaries, footerBatches} {
		at, length := footer.vector(field, blockSize)
		for range length {
			blocks = append(blocks, block{footer.GetInt64(at), int64(footer.GetInt32(at + 8)), footer.GetInt64(at + 16)})
			at += blockSize
		}
	}
	return blocks, views
}

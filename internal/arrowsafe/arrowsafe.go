// Package arrowsafe reads Arrow IPC files and streams that may be damaged.
//
// Arrow's own reader trusts every length that it is told, so one wrong byte can
// make it panic or ask for terabytes. Here lengths are checked against the size
// of the input, buffers come out of a budget, and panics become errors.
package arrowsafe

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/apache/arrow/go/v15/arrow/ipc"
	"github.com/apache/arrow/go/v15/arrow/memory"
)

// The first bytes of a file, and of each message of a stream.
const (
	FileMagic   = "ARROW1"
	StreamMagic = "\xff\xff\xff\xff"
)

var (
	// ErrTruncated means that the input stops before its footer or end marker.
	// A stream that is still being written ends this way.
	ErrTruncated = errors.New("the Arrow data are cut off")
	// ErrDamaged means that the input is not valid Arrow.
	ErrDamaged = errors.New("the Arrow data are damaged")
)

// Reader yields the record batches of one file or stream. Its memory belongs to
// the garbage collector, so nothing needs closing or releasing.
type Reader struct {
	schema *arrow.Schema
	next   func() (arrow.Record, error) // io.EOF after the last
	budget *budget
	offset int64
}

// OpenFile opens an IPC file (Feather version 2) of size bytes.
func OpenFile(r io.ReaderAt, size int64) (*Reader, error) {
	in := input{r, size}
	reader := &Reader{budget: newBudget(size)}
	err := Guard(func() error {
		if err := in.checkFile(); err != nil {
			return err
		}
		file, err := ipc.NewFileReader(io.NewSectionReader(r, 0, size), ipc.WithAllocator(reader.budget))
		if err != nil {
			return damaged(err)
		}
		reader.schema, reader.next = file.Schema(), file.Read
		return nil
	})
	if err != nil {
		return nil, err
	}
	return reader, nil
}

// OpenStream opens an IPC stream of size bytes.
func OpenStream(r io.ReaderAt, size int64) (*Reader, error) {
	reader := &Reader{budget: newBudget(size)}
	source := &messages{in: input{r, size}}
	stream, err := ipc.NewReaderFromMessageReader(source, ipc.WithAllocator(reader.budget))
	if err != nil {
		return nil, damaged(err)
	}
	reader.schema, reader.offset = stream.Schema(), source.offset
	reader.next = func() (arrow.Record, error) {
		if !stream.Next() {
			if stream.Err() != nil {
				return nil, stream.Err()
			}
			return nil, io.EOF
		}
		reader.offset = source.offset
		return stream.Record(), nil
	}
	return reader, nil
}

// Schema returns the columns and the metadata.
func (r *Reader) Schema() *arrow.Schema { return r.schema }

// Offset returns the length of a stream up to the end of the last whole batch
// read: the place to cut a journal after ErrTruncated.
func (r *Reader) Offset() int64 { return r.offset }

// Each calls visit on every remaining batch, under Guard, and stops at the first
// error. A batch is valid during the call only, unless visit retains it.
func (r *Reader) Each(visit func(arrow.Record) error) error {
	return Guard(func() error {
		for {
			r.budget.left = r.budget.limit
			record, err := r.next()
			if err == io.EOF { //nolint:errorlint // a wrapped EOF is a short read, not the end
				return nil
			} else if err != nil {
				return damaged(err)
			}
			if err := visit(record); err != nil {
				return err
			}
		}
	})
}

// Guard runs read and turns a panic into ErrDamaged. The arrays of a damaged
// batch can panic at any access, so use it around those that outlive Each.
func Guard(read func() error) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("%w (%.200q)", ErrDamaged, fmt.Sprint(cause))
		}
	}()
	return read()
}

// damaged files an error from Arrow under ErrTruncated or ErrDamaged.
func damaged(err error) error {
	if errors.Is(err, ErrTruncated) {
		return ErrTruncated
	}
	if errors.Is(err, ErrDamaged) {
		return ErrDamaged
	}
	return fmt.Errorf("%w (%.200q)", ErrDamaged, err.Error())
}

// budget is an allocator that bounds what one batch may decompress to.
type budget struct {
	memory.GoAllocator
	limit, left int64
}

func newBudget(size int64) *budget {
	limit := min(64<<20+1024*size, 16<<30)
	return &budget{limit: limit, left: limit}
}

func (b *budget) spend(size int) {
	if size < 0 || int64(size) > b.left {
		panic(fmt.Sprintf("a batch claims more than %d bytes", b.limit))
	}
	b.left -= int64(size)
}

func (b *budget) Allocate(size int) []byte {
	b.spend(size)
	return b.GoAllocator.Allocate(size)
}

func (b *budget) Reallocate(size int, old []byte) []byte {
	b.spend(size)
	return b.GoAllocator.Reallocate(size, old)
}

// input is the bytes of a file or stream.
type input struct {
	io.ReaderAt
	size int64
}

// read allocates only for bytes that exist.
func (in input) read(offset, length int64) ([]byte, error) {
	if offset < 0 || length < 0 {
		return nil, ErrDamaged
	}
	if length > in.size-offset {
		return nil, ErrTruncated
	}
	buf := make([]byte, length)
	if n, err := in.ReadAt(buf, offset); n < len(buf) {
		return nil, err
	}
	return buf, nil
}

// metadata reads and checks the metadata of the message at offset, and returns
// it with the offset of the body. The end marker gives io.EOF.
func (in input) metadata(offset int64, views *viewFields) (meta []byte, body int64, err error) {
	const continuation = -1 // precedes the length, since Arrow 0.15
	first, length := offset == 0, int32(continuation)
	for words := 0; words < 2 && length == continuation; words++ {
		word, err := in.read(offset, 4)
		if err != nil {
			return nil, 0, err
		}
		length, offset = int32(binary.LittleEndian.Uint32(word)), offset+4
	}
	if length == 0 {
		return nil, 0, io.EOF
	}
	if meta, err = in.read(offset, int64(length)); err != nil {
		return nil, 0, err
	}
	return meta, offset + int64(length), Guard(func() error { return checkMessage(meta, first, views) })
}

// checkFile checks the footer and every message that it points to.
func (in input) checkFile() error {
	const tailSize = 4 + int64(len(FileMagic))
	if head, err := in.read(0, min(in.size, int64(len(FileMagic)))); err != nil {
		return err
	} else if string(head) != FileMagic[:len(head)] {
		return fmt.Errorf("%w (this is not an Arrow IPC file)", ErrDamaged)
	}
	tail, err := in.read(max(in.size-tailSize, 8), tailSize)
	if err != nil {
		return err
	}
	if string(tail[4:]) != FileMagic {
		return ErrTruncated
	}
	length := int64(binary.LittleEndian.Uint32(tail))
	footer, err := in.read(in.size-tailSize-length, length)
	if err != nil {
		return err
	}
	left := in.size // blocks overlap neither each other nor the magic
	blocks, views := checkFooter(footer)
	for _, b := range blocks {
		_, body, err := in.metadata(b.offset, &views)
		if left -= b.metaSize; err != nil || b.offset == 0 || body > b.offset+b.metaSize || b.bodySize < 0 || b.bodySize > left {
			return ErrDamaged
		}
		left -= b.bodySize
	}
	return nil
}

// messages feeds Arrow's stream reader with checked messages.
type messages struct {
	in     input
	offset int64
	views  viewFields
}

func (m *messages) Retain()  {}
func (m *messages) Release() {}

func (m *messages) Message() (*ipc.Message, error) {
	meta, offset, err := m.in.metadata(m.offset, &m.views)
	if err != nil {
		return nil, err
	}
	body, err := m.in.read(offset, root(meta).int64(messageBodyLength))
	if err != nil {
		return nil, err
	}
	m.offset = offset + int64(len(body))
	return ipc.NewMessage(memory.NewBufferBytes(meta), memory.NewBufferBytes(body)), nil
}

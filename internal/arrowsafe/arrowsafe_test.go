package arrowsafe

import (
	"bytes"
	"errors"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/apache/arrow/go/v15/arrow/array"
	"github.com/apache/arrow/go/v15/arrow/ipc"
	"github.com/apache/arrow/go/v15/arrow/memory"
)

type opener func(io.ReaderAt, int64) (*Reader, error)

// sample returns a file and a stream of two batches, each with x = (1, 2).
func sample(tb testing.TB, options ...ipc.Option) (file, stream []byte) {
	tb.Helper()
	check := func(err error) {
		if err != nil {
			tb.Fatal(err)
		}
	}
	metadata := arrow.NewMetadata([]string{"key"}, []string{"value"})
	schema := arrow.NewSchema([]arrow.Field{
		{Name: "x", Type: arrow.PrimitiveTypes.Float64},
		{Name: "list", Type: arrow.ListOf(arrow.PrimitiveTypes.Int32), Nullable: true},
		{Name: "view", Type: arrow.BinaryTypes.StringView},
	}, &metadata)
	record, _, err := array.RecordFromJSON(memory.DefaultAllocator, schema, strings.NewReader(
		`[{"x": 1, "list": [3], "view": "a"}, {"x": 2, "list": null, "view": "longer than twelve bytes"}]`))
	check(err)
	out, err := os.Create(filepath.Join(tb.TempDir(), "sample.arrow"))
	check(err)
	options = append(options, ipc.WithSchema(schema))
	fileWriter, err := ipc.NewFileWriter(out, options...)
	check(err)
	var buf bytes.Buffer
	streamWriter := ipc.NewWriter(&buf, options...)
	for range 2 {
		check(errors.Join(fileWriter.Write(record), streamWriter.Write(record)))
	}
	check(errors.Join(fileWriter.Close(), streamWriter.Close(), out.Close()))
	file, err = os.ReadFile(out.Name())
	check(err)
	return file, buf.Bytes()
}

// readX returns the first column, and the offset reached.
func readX(open opener, data []byte) (x []float64, offset int64, err error) {
	r, err := open(bytes.NewReader(data), int64(len(data)))
	if err != nil {
		return nil, 0, err
	}
	err = r.Each(func(record arrow.Record) error {
		x = append(x, record.Column(0).(*array.Float64).Float64Values()...)
		return nil
	})
	return x, r.Offset(), err
}

func TestWholeInputsAreRead(t *testing.T) {
	for _, options := range [][]ipc.Option{nil, {ipc.WithLZ4()}, {ipc.WithZstd()}} {
		file, stream := sample(t, options...)
		fromFile, _, errFile := readX(OpenFile, file)
		fromStream, _, errStream := readX(OpenStream, stream)
		if want := []float64{1, 2, 1, 2}; !slices.Equal(fromFile, want) || !slices.Equal(fromStream, want) || errFile != nil || errStream != nil {
			t.Errorf("got %v (%v) and %v (%v), want %v", fromFile, errFile, fromStream, errStream, want)
		}
	}
}

func TestEveryCutIsNoticed(t *testing.T) {
	file, stream := sample(t)
	for size := range file {
		if _, _, err := readX(OpenFile, file[:size]); !errors.Is(err, ErrTruncated) {
			t.Fatalf("file cut at %d: %v", size, err)
		}
	}
	const endMarker = "\xff\xff\xff\xff\x00\x00\x00\x00"
	for size := range stream {
		x, offset, err := readX(OpenStream, stream[:size])
		if !errors.Is(err, ErrTruncated) {
			t.Fatalf("stream cut at %d: %v", size, err)
		}
		if offset == 0 {
			continue
		}
		if mended, _, err := readX(OpenStream, append(stream[:offset:offset], endMarker...)); err != nil || !slices.Equal(mended, x) {
			t.Fatalf("stream cut at %d and closed at %d: %v (%v), want %v", size, offset, mended, err, x)
		}
	}
}

func requireBounded(t *testing.T, open opener, data []byte) {
	t.Helper()
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	_, _, err := readX(open, data)
	runtime.ReadMemStats(&after)
	if err != nil && !errors.Is(err, ErrDamaged) && !errors.Is(err, ErrTruncated) {
		t.Fatalf("unexpected error %v", err)
	}
	if used := after.TotalAlloc - before.TotalAlloc; used > 1<<28 {
		t.Fatalf("%d bytes of input took %d of memory", len(data), used)
	}
}

func TestNoWrongByteExhaustsMemory(t *testing.T) {
	file, stream := sample(t)
	damage := func(data []byte, i int) []byte {
		data = slices.Clone(data)
		data[i] = 0x7f
		return data
	}
	for i := range file {
		requireBounded(t, OpenFile, damage(file, i))
	}
	for i := range stream {
		requireBounded(t, OpenStream, damage(stream, i))
	}
}

// Arrow would read the count of buffers that lies past the end of the list.
func TestAViewColumnWithoutItsCountIsRefused(t *testing.T) {
	const oneCount, hugeAfterNone = "\x01\x00\x00\x00\x01\x00\x00\x00\x00\x00\x00\x00", "\x00\x00\x00\x00\x00\x00\x00\x00\x40\x00\x00\x00"
	file, stream := sample(t)
	for i, open := range []opener{OpenFile, OpenStream} {
		data := bytes.Replace([][]byte{file, stream}[i], []byte(oneCount), []byte(hugeAfterNone), 1)
		if _, _, err := readX(open, data); !errors.Is(err, ErrDamaged) {
			t.Errorf("got %v, want ErrDamaged", err)
		}
	}
}

func FuzzOpen(f *testing.F) {
	for _, options := range [][]ipc.Option{nil, {ipc.WithLZ4()}} {
		file, stream := sample(f, options...)
		f.Add(file)
		f.Add(stream)
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		requireBounded(t, OpenFile, data)
		requireBounded(t, OpenStream, data)
	})
}

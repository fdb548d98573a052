package output

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"io/fs"
	"os"
	"strconv"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/apache/arrow/go/v15/arrow/ipc"

	"github.com/mcsgd/mcsgd/internal/arrowsafe"
	"github.com/mcsgd/mcsgd/usage"
)

// Kind is what an Arrow file of this program holds.
type Kind string

// The kinds of file.
const (
	ResultKind  Kind = "result"
	ShardKind   Kind = "shard"
	JournalKind Kind = "journal"
	TheoryKind  Kind = "theory"
)

// ErrDamaged marks a file that is cut off, or whose bytes are not as they were written.
var ErrDamaged = errors.New("is damaged")

// blankChecksum stands in for a checksum while that is computed.
const blankChecksum = "crc32:00000000"

func checksumText(sum uint32) string { return fmt.Sprintf("crc32:%08x", sum) }

// withChecksum adds a checksum to a schema's metadata.
func withChecksum(schema *arrow.Schema, checksum string) *arrow.Schema {
	old := schema.Metadata().ToMap()
	old[keyPrefix+"checksum"] = checksum
	metadata := arrow.MetadataFrom(old)
	return arrow.NewSchema(schema.Fields(), &metadata)
}

// sealed returns the schema with the checksum of all that encode writes for it.
// Encoding twice lets the checksum stand in the metadata, where every reader of Arrow accepts it.
func sealed(schema *arrow.Schema, encode func(io.Writer, *arrow.Schema) error) (*arrow.Schema, error) {
	hash := crc32.NewIEEE()
	err := encode(hash, withChecksum(schema, blankChecksum))
	return withChecksum(schema, checksumText(hash.Sum32())), err
}

// writeSealed puts an Arrow file in place. It calls fill twice.
func writeSealed(path string, schema *arrow.Schema, fill func(*ipc.FileWriter, *arrow.Schema) error, options ...ipc.Option) error {
	encode := func(w io.Writer, schema *arrow.Schema) error {
		file, err := ipc.NewFileWriter(&positionWriter{Writer: w}, append(options, ipc.WithSchema(schema))...)
		if err != nil {
			return err
		}
		if err := fill(file, schema); err != nil {
			return err
		}
		return file.Close()
	}
	schema, err := sealed(schema, encode)
	if err != nil {
		return err
	}
	return WriteAtomic(path, func(w io.Writer) error { return encode(w, schema) })
}

// stored is an open file or stream of this program, in a format that it can read.
type stored struct {
	*arrowsafe.Reader
	file     *os.File
	size     int64
	stream   bool
	metadata map[string]string
}

func (s *stored) get(key string) string { return s.metadata[keyPrefix+key] }
func (s *stored) kind() Kind            { return Kind(s.get("kind")) }
func (s *stored) close()                { _ = s.file.Close() }

// damaged says that the file cannot be trusted, and why.
func (s *stored) damaged(cause error) error {
	cure := "copy it again, or rerun the command that made it"
	if s.stream {
		cure = "delete it, and the run will start again"
	}
	return usage.Errorf("%s %w (%w): %s", s.file.Name(), ErrDamaged, cause, cure)
}

// openStored reads a file's metadata, which only verify vouches for.
func openStored(path string) (*stored, error) {
	info, err := os.Stat(path)
	if err == nil && !info.Mode().IsRegular() {
		return nil, usage.Errorf("%s is a folder or a device: name a file that mcsgd wrote", path)
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, usage.Errorf("cannot read %s: %w; name a file that mcsgd wrote", path, errors.Unwrap(err))
	}
	s := &stored{file: file}
	if err := s.open(); err != nil {
		s.close()
		return nil, err
	}
	return s, nil
}

// openVerified is openStored for a reader that needs the whole file to be sound.
func openVerified(path string) (*stored, error) {
	s, err := openStored(path)
	if err != nil {
		return nil, err
	}
	if err := s.verify(); err != nil {
		s.close()
		return nil, err
	}
	return s, nil
}

func (s *stored) open() (err error) {
	if s.size, err = s.file.Seek(0, io.SeekEnd); err != nil {
		return err
	}
	head := make([]byte, min(s.size, int64(len(arrowsafe.StreamMagic))))
	if _, err := s.file.ReadAt(head, 0); err != nil {
		return err
	}
	foreign := usage.Errorf("%s is not a file of mcsgd, or its label is damaged: name a result, a shard or a journal", s.file.Name())
	// A file that is cut off within its magic is damaged, not foreign.
	opensAs := func(magic string) bool { return string(head) == magic[:len(head)] }
	switch {
	case opensAs(arrowsafe.FileMagic):
		s.Reader, err = arrowsafe.OpenFile(s.file, s.size)
	case opensAs(arrowsafe.StreamMagic):
		s.stream = true
		s.Reader, err = arrowsafe.OpenStream(s.file, s.size)
	default:
		return foreign
	}
	if err != nil {
		return s.damaged(err)
	}
	s.metadata = s.Schema().Metadata().ToMap()
	version, err := strconv.Atoi(s.get("format"))
	if err != nil || version < 1 || s.kind() == "" {
		return foreign
	}
	if s.get("format") != formatVersion {
		return usage.Errorf("%s has format %d, and this mcsgd reads format %s: use a newer mcsgd", s.file.Name(), version, formatVersion)
	}
	return nil
}

// verify checks every byte of a file, or of a stream's header.
func (s *stored) verify() error {
	checksum, size := []byte(s.get("checksum")), s.size
	if s.stream {
		size = s.Offset()
	}
	if len(checksum) != len(blankChecksum) {
		return s.damaged(errors.New("it has no checksum"))
	}
	hash, in := crc32.NewIEEE(), bufio.NewReaderSize(io.NewSectionReader(s.file, 0, size), 1<<16)
	for {
		chunk, err := in.Peek(in.Size())
		if err != nil && !errors.Is(err, io.EOF) {
			return err
		}
		if len(chunk) == 0 {
			break
		}
		before, _, found := bytes.Cut(chunk, checksum)
		if !found && err == nil { // the checksum may straddle the chunk's end
			before = chunk[:len(chunk)-len(checksum)]
		}
		hash.Write(before)
		used := len(before)
		if found {
			hash.Write([]byte(blankChecksum))
			used += len(checksum)
		}
		_, _ = in.Discard(used) // these bytes are buffered
	}
	if checksumText(hash.Sum32()) != string(checksum) {
		return s.damaged(errors.New("its checksum is wrong, so it has changed since mcsgd wrote it"))
	}
	return nil
}

// KindOf reads only the label of a file.
func KindOf(path string) (Kind, error) {
	s, err := openStored(path)
	if err != nil {
		return "", err
	}
	defer s.close()
	return s.kind(), nil
}

// checkReplaceable refuses a path that cannot be written and, unless force is set,
// one that holds anything but a file of this kind and configuration, with these
// further keys and values.
func checkReplaceable(path string, kind Kind, config string, force bool, more ...string) error {
	if err := CheckWritable(path); err != nil {
		return usage.Errorf("--out: %w", err)
	}
	if force {
		return nil
	}
	s, err := openStored(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err == nil {
		defer s.close()
		same := s.kind() == kind && s.get("config") == config
		for i := 0; i < len(more); i += 2 {
			same = same && s.get(more[i]) == more[i+1]
		}
		if same {
			return nil
		}
	}
	return usage.Errorf("--out %s exists and is not the result of this command: name another file, or add --force to replace it", path)
}

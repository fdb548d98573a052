package output

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/apache/arrow/go/v15/arrow/ipc"

	"github.com/mcsgd/mcsgd/internal/arrowsafe"
	"github.com/mcsgd/mcsgd/runner"
	"github.com/mcsgd/mcsgd/usage"
)

const (
	// JournalSuffix follows the name of the file that a journal is to become.
	JournalSuffix = ".journal"
	// syncDelay bounds what a power cut loses. A killed process loses nothing that it wrote.
	syncDelay = 10 * time.Second
	// A journal is compacted when superseded records take half as much room as the rest, plus journalSlack.
	journalSlack = 1 << 20
)

// extent is a stretch of a file.
type extent struct{ offset, size int64 }

// Journal is the Arrow stream to which a run appends its groups. Only the holder
// of the output's Lock may open it. Its methods may be called at once.
type Journal struct {
	path   string
	schema *arrow.Schema
	// kernels are all that have worked on the run, the present one included.
	kernels string

	lock    sync.Mutex
	file    *os.File
	buffer  *bufio.Writer
	out     positionWriter
	stream  *ipc.Writer
	records map[recordKey]extent // the last of each group
	// header and live are the bytes of the header, and of that and the records.
	header, live int64
	syncing      *time.Timer
	err          error // the first failure, after which nothing is written
}

// OpenJournal opens the journal of the file out. It returns what the journal holds, or
// nil if the run must Begin. It refuses, and leaves alone, a journal of another run.
func OpenJournal(out, config string, shard runner.Shard) (*Journal, *Part, error) {
	j := &Journal{path: out + JournalSuffix, records: map[recordKey]extent{}}
	s, h, err := openJournal(j.path, config, shard)
	if s == nil {
		return j, nil, err
	}
	defer s.close()
	part := NewPart(h)
	j.header, j.live = s.Offset(), s.Offset()
	j.records = s.readRecords(part)
	j.out.position = s.Offset()
	for _, place := range j.records {
		j.live += place.size
	}
	return j, part, nil
}

// CheckJournal refuses what OpenJournal does.
func CheckJournal(out, config string, shard runner.Shard) error {
	s, _, err := openJournal(out+JournalSuffix, config, shard)
	if s != nil {
		s.close()
	}
	return err
}

// openJournal returns nil where there is no journal, or one too short to hold any work.
func openJournal(path, config string, shard runner.Shard) (*stored, Header, error) {
	s, err := openStored(path)
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, arrowsafe.ErrTruncated) && isCutHeader(path) {
		return nil, Header{}, nil
	} else if err != nil {
		return nil, Header{}, fmt.Errorf("this run's journal is in the way: %w", err)
	}
	h, err := s.header()
	if err == nil && (s.kind() != JournalKind || h.Config != config || h.Shard != shard) {
		err = usage.Errorf("%s is the journal of another run: finish that run, delete its journal, or name another --out", path)
	}
	if err != nil {
		s.close()
		return nil, h, err
	}
	return s, h, nil
}

// isCutHeader tells a journal that ends within its header from one whose header has
// a damaged length, in which the marker that opens a message comes again.
func isCutHeader(path string) bool {
	const longestHeader, prefix = 1 << 20, 8
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(file, longestHeader))
	if err != nil || len(data) == longestHeader || !bytes.HasPrefix([]byte(arrowsafe.StreamMagic), data[:min(len(data), len(arrowsafe.StreamMagic))]) {
		return false
	}
	for at := prefix; at < len(data); at += 8 { // messages are aligned
		if bytes.HasPrefix(data[at:], []byte(arrowsafe.StreamMagic)) {
			return false
		}
	}
	return true
}

// Size is the length of the journal's sound part.
func (j *Journal) Size() int64 {
	j.lock.Lock()
	defer j.lock.Unlock()
	return j.out.position
}

// Begin makes the journal ready for the groups that part lacks. Part is the one that
// OpenJournal gave, if it gave one, and its Kernels must include the one about to run.
func (j *Journal) Begin(part *Part) (err error) {
	j.lock.Lock()
	defer j.lock.Unlock()
	defer func() { err = j.fail(err) }()
	var header bytes.Buffer
	encode := func(w io.Writer, schema *arrow.Schema) error {
		header.Reset()
		err := ipc.NewWriter(&header, ipc.WithSchema(schema)).Close()
		header.Truncate(max(header.Len()-8, 0)) // the end marker
		_, _ = w.Write(header.Bytes())          // w is a hash, or nothing
		return err
	}
	if j.schema, err = sealed(part.schema(JournalKind), encode); err != nil {
		return err
	}
	// Arrow writes a schema before the first batch, and a resumed journal has its own.
	end := j.out.position
	j.out.Writer, j.kernels = io.Discard, part.Kernels
	j.stream = ipc.NewWriter(&j.out, ipc.WithSchema(j.schema))
	if err := errors.Join(encode(io.Discard, j.schema), j.stream.Write(new(record).encode(j.schema))); err != nil {
		return err
	}
	j.buffer = bufio.NewWriterSize(nil, 1<<14)
	j.out.Writer = j.buffer
	if err := j.openAt(end); err != nil {
		return err
	}
	if end == 0 {
		j.header, j.live = int64(header.Len()), int64(header.Len())
		_, _ = header.WriteTo(&j.out) // Flush reports a failure
		return j.buffer.Flush()
	}
	if part.Damaged {
		return j.compact()
	}
	return nil
}

// openAt opens the file to append at end, dropping what a kill left of a record.
func (j *Journal) openAt(end int64) (err error) {
	if j.file, err = os.OpenFile(j.path, os.O_RDWR|os.O_CREATE, 0o666); err != nil {
		return err
	}
	j.buffer.Reset(j.file)
	j.out.position = end
	// After a needless truncation to nothing, ext4 would flush the whole file as it is closed.
	if size, err := j.file.Seek(0, io.SeekEnd); err != nil || size == end {
		return err
	}
	_, err = j.file.Seek(end, io.SeekStart)
	return errors.Join(err, j.file.Truncate(end))
}

// Save appends a group, finished or not, which supersedes its earlier records.
func (j *Journal) Save(g *runner.Group) error { return j.append(groupRecord(g, j.kernels)) }

// SaveTheory appends the run's exact values.
func (j *Journal) SaveTheory(values []float64) error {
	return j.append(record{recordKey: theoryKey, values: values})
}

func (j *Journal) append(r record) error {
	batch := r.encode(j.schema)
	j.lock.Lock()
	defer j.lock.Unlock()
	if j.err != nil {
		return j.err
	}
	start := j.out.position
	if err := j.stream.Write(batch); err != nil {
		return j.fail(cmp.Or(j.buffer.Flush(), err)) // the buffer has the cause unadorned
	}
	if err := j.buffer.Flush(); err != nil {
		return j.fail(err)
	}
	size := j.out.position - start
	j.live += size - j.records[r.recordKey].size
	j.records[r.recordKey] = extent{start, size}
	if j.syncing == nil {
		j.syncing = time.AfterFunc(syncDelay, j.sync)
	}
	if j.out.position > j.live+j.live/2+journalSlack {
		return j.fail(j.compact())
	}
	return nil
}

// sync waits for the disk without holding up the workers.
func (j *Journal) sync() {
	j.lock.Lock()
	file := j.file
	j.syncing = nil
	j.lock.Unlock()
	if file == nil {
		return
	}
	if err := file.Sync(); err != nil && !errors.Is(err, fs.ErrClosed) {
		j.lock.Lock()
		defer j.lock.Unlock()
		_ = j.fail(err) // the next Save returns it
	}
}

// draftPath is fixed, so that kills cannot pile drafts up.
func (j *Journal) draftPath() string { return hiddenBeside(j.path, ".tmp") }

// compact replaces the file by a copy of its header and the last record of each group.
func (j *Journal) compact() error {
	draft, err := os.Create(j.draftPath())
	if err != nil {
		return err
	}
	defer discard(draft)
	copier, moved := &positionWriter{Writer: draft}, make(map[recordKey]extent, len(j.records))
	buffer := make([]byte, 1<<16)
	keep := func(place extent) error {
		_, err := io.CopyBuffer(copier, io.NewSectionReader(j.file, place.offset, place.size), buffer)
		return err
	}
	if err := keep(extent{0, j.header}); err != nil {
		return err
	}
	for _, key := range slices.SortedFunc(maps.Keys(j.records), func(a, b recordKey) int { return cmp.Compare(j.records[a].offset, j.records[b].offset) }) {
		moved[key] = extent{copier.position, j.records[key].size}
		if err := keep(j.records[key]); err != nil {
			return err
		}
	}
	// Windows cannot rename open files.
	if err := cmp.Or(draft.Sync(), draft.Close(), j.file.Close()); err != nil {
		return err
	}
	if os.Rename(draft.Name(), j.path) != nil { // nor one that a report is reading: try again later
		return j.openAt(j.out.position)
	}
	j.records = moved
	return j.openAt(copier.position)
}

// fail keeps the first failure, and returns it.
func (j *Journal) fail(err error) error {
	if cause := new(fs.PathError); errors.As(err, &cause) {
		err = cause.Err
	}
	if err != nil && j.err == nil {
		j.err = fmt.Errorf("writing %s: %w; once there is room on the disk, the same command resumes the run", j.path, err)
	}
	return j.err
}

// Close leaves the journal for a later run. Saving fails from then on.
func (j *Journal) Close() error {
	j.lock.Lock()
	defer j.lock.Unlock()
	if j.syncing != nil {
		j.syncing.Stop()
	}
	if j.file == nil {
		return nil
	}
	err := j.fail(j.file.Close())
	j.file, j.err = nil, cmp.Or(err, fs.ErrClosed)
	return err
}

// Remove deletes the journal, once its run's file is in place.
func (j *Journal) Remove() error {
	_ = j.Close() // what it holds no longer matters
	_ = os.Remove(j.draftPath())
	if err := os.Remove(j.path); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

// hiddenBeside names a file that belongs to path, and that a shell's * does not match.
func hiddenBeside(path, suffix string) string {
	return filepath.Join(filepath.Dir(path), "."+filepath.Base(path)+suffix)
}

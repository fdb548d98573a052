package output

import (
	"bufio"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/mcsgd/mcsgd/usage"
)

// WriteAtomic fills a draft beside path and renames it into place, so that path
// holds either what it held before or all that write wrote. The writer is
// buffered. A link is followed, and a replaced file keeps its permissions.
func WriteAtomic(path string, write func(io.Writer) error) error {
	draft, target, err := createDraft(path)
	if err != nil {
		return err
	}
	defer discard(draft)
	buffer := bufio.NewWriterSize(draft, 1<<16)
	for _, step := range []func() error{
		func() error { return write(buffer) },
		buffer.Flush,
		draft.Sync,
		draft.Close, // Windows cannot rename an open file
		func() error { return os.Rename(draft.Name(), target) },
	} {
		if err := step(); err != nil {
			return fmt.Errorf("writing %s: %w", path, err)
		}
	}
	return nil
}

// CheckWritable returns the usage error with which WriteAtomic would refuse
// path, so that a command can fail before it does any work.
func CheckWritable(path string) error {
	draft, _, err := createDraft(path)
	if err == nil {
		discard(draft)
	}
	return err
}

// createDraft opens a new file in the folder of target, the file that path names.
func createDraft(path string) (draft *os.File, target string, err error) {
	target = linkTarget(path)
	old, err := os.Stat(target)
	exists := err == nil
	if exists && !old.Mode().IsRegular() {
		return nil, "", usage.Errorf("cannot write %s: it is a folder or a device; name a file", path)
	}
	if exists || errors.Is(err, fs.ErrNotExist) {
		name := filepath.Join(filepath.Dir(target), draftPrefix(target)+rand.Text()+".tmp")
		draft, err = os.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	}
	if err != nil {
		// The cause alone: the draft's name means nothing to the user.
		return nil, "", usage.Errorf("cannot write %s: %w; name a file in a folder that exists and is writable", path, errors.Unwrap(err))
	}
	if exists {
		_ = draft.Chmod(old.Mode().Perm()) // some file systems have no permissions
	}
	return draft, target, nil
}

func linkTarget(path string) string {
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		return resolved
	}
	return path
}

// draftPrefix opens the names of a file's drafts. The file's own name could be too long for that.
func draftPrefix(target string) string {
	return fmt.Sprintf(".mcsgd-%.8x-", sha256.Sum256([]byte(filepath.Base(target))))
}

// removeDrafts removes what killed writers of a file have left.
func removeDrafts(target string) {
	dir, prefix := filepath.Dir(target), draftPrefix(target)
	entries, _ := os.ReadDir(dir) // a draft that stays does no harm
	for _, entry := range entries {
		if strings.HasPrefix(entry.Name(), prefix) {
			_ = os.Remove(filepath.Join(dir, entry.Name()))
		}
	}
}

// discard removes a draft, unless it has been renamed.
func discard(draft *os.File) {
	_ = draft.Close()
	_ = os.Remove(draft.Name())
}

// positionWriter lets Arrow's file writer, which seeks only to learn where it
// is, write to the stream that WriteAtomic gives.
type positionWriter struct {
	Writer   io.Writer
	position int64
}

func (w *positionWriter) Write(data []byte) (int, error) {
	n, err := w.Writer.Write(data)
	w.position += int64(n)
	return n, err
}

// Seek reports the position, and refuses to move.
func (w *positionWriter) Seek(offset int64, whence int) (int64, error) {
	if offset != 0 || whence != io.SeekCurrent {
		return w.position, errors.ErrUnsupported
	}
	return w.position, nil
}

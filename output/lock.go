package output

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"syscall"

	"github.com/dustin/go-humanize"
	"github.com/gofrs/flock"

	"github.com/mcsgd/mcsgd/usage"
)

// Lock keeps other processes from writing a file and its journal. The system
// drops it when its holder dies, however that happens.
type Lock struct {
	file *flock.Flock
	// Enforced is false on a file system that has no locks.
	Enforced bool
}

// TakeLock locks the output file at path, or refuses at once. It removes the drafts
// of a holder that was killed.
func TakeLock(path string) (*Lock, error) {
	target := linkTarget(path)
	name := hiddenBeside(target, ".lock")
	_, err := os.Stat(name)
	wasLeft := err == nil
	for {
		file := flock.New(name, flock.SetFlag(os.O_CREATE|os.O_RDWR), flock.SetPermissions(0o666))
		switch locked, err := file.TryLock(); {
		case errors.Is(err, errors.ErrUnsupported) || errors.Is(err, syscall.ENOLCK):
			return &Lock{file: file}, nil
		case err != nil:
			return nil, usage.Errorf("cannot lock %s: %w; name a file in a folder that exists and is writable", path, err)
		case !locked:
			return nil, usage.Errorf("another mcsgd is writing %s: wait for it, stop it, or name another --out", path)
		}
		// The last holder may have removed the file between its opening and its locking here.
		held, err := file.Stat()
		if named, namedErr := os.Stat(name); err != nil || namedErr == nil && os.SameFile(held, named) {
			if wasLeft {
				removeDrafts(target)
			}
			return &Lock{file, true}, nil
		}
		_ = file.Unlock()
	}
}

// Release drops the lock and removes its file.
func (l *Lock) Release() {
	err := os.Remove(l.file.Path())
	_ = l.file.Unlock()
	if err != nil { // Windows removes a file only when no one has it open
		_ = os.Remove(l.file.Path())
	}
}

// CheckRoom fails if the disk that is to hold path is known to lack so many bytes.
func CheckRoom(path string, bytes int64) error {
	if free, known := freeBytes(filepath.Dir(path)); known && bytes > 0 && free < uint64(bytes) {
		return fmt.Errorf("no room for %s: the run needs %s on its disk, which has %s free; make room, or name another --out",
			path, humanize.Bytes(uint64(bytes)), humanize.Bytes(free))
	}
	return nil
}

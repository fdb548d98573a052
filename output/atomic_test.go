package output

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/mcsgd/mcsgd/usage"
)

func writeText(text string, result error) func(io.Writer) error {
	return func(w io.Writer) error {
		_, err := io.WriteString(w, text)
		return errors.Join(err, result)
	}
}

func TestWriteAtomicIsAllOrNothing(t *testing.T) {
	dir := t.TempDir()
	path := filepath.Join(dir, "result")
	full := errors.New("disk full")
	for _, step := range []struct {
		text string
		err  error
		want string
	}{{"first", nil, "first"}, {strings.Repeat("cut off", 1e5), full, "first"}, {"second", nil, "second"}} {
		if err := errors.Join(CheckWritable(path), WriteAtomic(path, writeText(step.text, step.err))); !errors.Is(err, step.err) {
			t.Fatalf("got %v, want %v", err, step.err)
		}
		got, _ := os.ReadFile(path)
		if entries, _ := os.ReadDir(dir); string(got) != step.want || len(entries) != 1 {
			t.Errorf("the folder holds %v and the file %.20q, want only %q", entries, got, step.want)
		}
	}
}

func TestWriteAtomicKeepsLinksAndPermissions(t *testing.T) {
	target, link := filepath.Join(t.TempDir(), "target"), filepath.Join(t.TempDir(), "link")
	if err := errors.Join(os.WriteFile(target, nil, 0o600), os.Symlink(target, link)); err != nil {
		t.Skip(err)
	}
	before, _ := os.Stat(target)
	if err := WriteAtomic(link, writeText("new", nil)); err != nil {
		t.Fatal(err)
	}
	if after, _ := os.Stat(target); after.Size() != 3 || after.Mode() != before.Mode() {
		t.Errorf("the target has %d bytes and mode %v", after.Size(), after.Mode())
	}
}

func TestUnwritablePathsAreUsageErrors(t *testing.T) {
	dir := t.TempDir()
	for _, path := range []string{dir, filepath.Join(dir, "missing", "result"), filepath.Join(dir, strings.Repeat("n", 300))} {
		for _, err := range []error{CheckWritable(path), WriteAtomic(path, writeText("text", nil))} {
			if !usage.Is(err) || !strings.Contains(err.Error(), path) {
				t.Errorf("%s: got %v", path, err)
			}
		}
	}
}

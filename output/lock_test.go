package output

import (
	"os"
	"path/filepath"
	"testing"
)

func TestNextHolderRemovesOnlyItsFilesDrafts(t *testing.T) {
	dir := t.TempDir()
	drafts := map[string]string{}
	for _, name := range []string{"run.arrow", "other.arrow"} {
		draft, _, err := createDraft(filepath.Join(dir, name))
		if err != nil || draft.Close() != nil {
			t.Fatal(err)
		}
		drafts[name] = draft.Name()
	}
	if err := os.WriteFile(filepath.Join(dir, ".run.arrow.lock"), nil, 0o666); err != nil {
		t.Fatal(err)
	}
	lock, err := TakeLock(filepath.Join(dir, "run.arrow"))
	if err != nil {
		t.Fatal(err)
	}
	lock.Release()
	if left, _ := filepath.Glob(filepath.Join(dir, "*")); len(left) != 1 || left[0] != drafts["other.arrow"] {
		t.Errorf("left behind: %v", left)
	}
}

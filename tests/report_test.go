package tests

import (
	"bytes"
	"math"
	"os"
	"reflect"
	"strings"
	"testing"
)

// storedTrials is the size of the stored run.
const storedTrials = 20_224

// storedFiles copies a file of each kind in format 1, which every later version must open.
func storedFiles(t *testing.T) string {
	dir := t.TempDir()
	if err := os.CopyFS(dir, os.DirFS("testdata/format1")); err != nil {
		t.Fatal(err)
	}
	return dir
}

func TestReportRepeatsTheRun(t *testing.T) {
	dir := t.TempDir()
	want := runJSON[map[string]any](t, dir, batchRun("2e4", "--out", "run.arrow")...)
	timings := want["run"].(map[string]any)
	timings["seconds"], timings["updates_per_s"] = nil, nil
	if got := runJSON[map[string]any](t, dir, "report", "run.arrow"); !reflect.DeepEqual(got, want) {
		t.Errorf("got %v\nwant %v", got, want)
	}
}

func TestFilesOfFormat1Open(t *testing.T) {
	dir := storedFiles(t)
	runJSON[batchSummary](t, dir, "merge", "--out", "merged.arrow", "shard-1.arrow", "shard-0.arrow")
	for file, partial := range map[string]bool{"result.arrow": false, "merged.arrow": false, "shard-0.arrow": true, "journal.arrows": true} {
		got := runJSON[batchSummary](t, dir, "report", file)
		if got.Partial != partial || partial == (got.Run.Trials == storedTrials) || got.Run.Seconds != nil || len(got.Rates) != 2 {
			t.Errorf("%s: %+v", file, got)
		}
		for _, rate := range got.Rates {
			if math.Abs(*rate.Growth / *rate.GrowthTheory - 1) > 0.05 {
				t.Errorf("%s: the growth is %g, want %g", file, *rate.Growth, *rate.GrowthTheory)
			}
		}
		table := run(t, dir, "report", file, "--check")
		if strings.HasPrefix(table.stdout, "PARTIAL") != partial || partial && (table.status != 4 || strings.Contains(table.stdout, "--trials")) {
			t.Errorf("%s: %+v", file, table)
		}
	}
	requireRefusal(t, run(t, dir, "report", "theory.arrow"), "is a theory file")
}

func TestJournalWithoutGroupsClaimsNothing(t *testing.T) {
	dir := storedFiles(t)
	journal := bytesOf(t, dir, "journal.arrows")
	putBytes(t, journal[:8+bytes.Index(journal[8:], []byte("\xff\xff\xff\xff"))], dir, "begun.journal")
	got := runJSON[batchSummary](t, dir, "report", "begun")
	if !got.Partial || got.Run.Trials != 0 || got.Progress.PlannedTrials != storedTrials || got.Progress.Done != 0 ||
		got.Measured.Alpha != nil || got.Rates[0].Growth != nil || got.Rates[0].Verdict != "undecided" {
		t.Errorf("got %+v", got)
	}
}

func TestReportRefusesBadFiles(t *testing.T) {
	dir := storedFiles(t)
	result := bytesOf(t, dir, "result.arrow")
	flipped := bytes.Clone(result)
	flipped[len(flipped)/2] ^= 1
	for phrase, data := range map[string][]byte{
		"checksum":            flipped,
		"cut off":             result[:len(result)-1],
		"damaged":             {},
		"not a file of mcsgd": []byte("alpha,step\n"),
		"newer mcsgd":         bytes.ReplaceAll(result, []byte("\x01\x00\x00\x001\x00"), []byte("\x01\x00\x00\x002\x00")),
	} {
		putBytes(t, data, dir, "bad.arrow")
		requireRefusal(t, run(t, dir, "report", "bad.arrow"), "bad.arrow", phrase)
	}
	requireRefusal(t, run(t, dir, "report", "absent.arrow"), "absent.arrow")
	requireRefusal(t, run(t, dir, "report", "."), "folder")
}

package tests

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
)

func runShards(t *testing.T, dir, prefix string, count int, args []string) (files []string, trials int) {
	t.Helper()
	for index := range count {
		files = append(files, fmt.Sprint(prefix, index))
		got := runJSON[batchSummary](t, dir, append(args, "--shard", fmt.Sprintf("%d/%d", index, count), "--out", files[index])...)
		if !got.Partial || !got.Progress.Finished || got.Check != "inconclusive" {
			t.Fatalf("shard %d reports %+v", index, got)
		}
		trials += got.Run.Trials
	}
	return files, trials
}

func TestMergedShardsEqualTheSingleRun(t *testing.T) {
	args := batchRun("5e4")
	want, random := uninterrupted(t, args), rand.New(rand.NewPCG(3, 7))
	for _, count := range []int{1, 3, 7} {
		dir := t.TempDir()
		files, trials := runShards(t, dir, "part", count, args)
		random.Shuffle(count, reflect.Swapper(files))
		merged := runJSON[batchSummary](t, dir, append([]string{"merge"}, files...)...)
		if merged.Partial || merged.Run.Trials != trials || !bytes.Equal(bytesOf(t, dir, merged.Run.File), want) {
			t.Errorf("%d shards of %d trials in all merge to another file: %+v", count, trials, merged)
		}
	}
}

func TestBadShardFlagsAreRefused(t *testing.T) {
	dir := t.TempDir()
	for shard, phrase := range map[string]string{"0/1000": "at most", "3/3": "from 0", "-1/3": "from 0", "1": "I/N", "0/0": "I/N", "": "I/N"} {
		requireRefusal(t, run(t, dir, batchRun("1e4", "--shard="+shard)...), "--shard", phrase)
	}
	requireRefusal(t, run(t, dir, batchRun("1e4", "--shard", "0/2", "--check")...), "mcsgd merge")
	if left, _ := os.ReadDir(dir); len(left) > 0 {
		t.Errorf("left behind: %v", left)
	}
}

func TestMergeNamesWhatIsWrong(t *testing.T) {
	dir, args := t.TempDir(), batchRun("2e6")
	killedJournal(t, dir, append(args, "--shard", "2/3", "--out", "run.arrow"))
	runShards(t, dir, "p", 3, args)
	runShards(t, dir, "seed", 3, batchRun("1e4", "--seed", "2"))
	runJSON[batchSummary](t, dir, append(args, "--shard", "2/9", "--out", "ninth")...)
	good := bytesOf(t, dir, "p2")
	putBytes(t, good, dir, "copy")
	putBytes(t, good[:len(good)/2], dir, "cut")
	good[len(good)/2] ^= 1
	putBytes(t, good, dir, "flipped")
	for files, phrases := range map[string][]string{
		"p1":                      {"missing: shards 0,2 of 3"},
		"p0 p1 p2 p1":             {"repeated: shard 1"},
		"p0 p1 p2 copy":           {"repeated: shard 2 in copy and p2"},
		"p0 p1 run.arrow":         {"unfinished", "shard 2"},
		"p0 p1 run.arrow.journal": {"unfinished", "shard 2"},
		"seed0 p1 p2":             {"foreign", ": seed0", "missing: shard 0"},
		"p0 p1 p2 ninth":          {"foreign", ": ninth"},
		"p0 p1 flipped":           {"damaged", "flipped"},
		"p0 p1 cut":               {"damaged", "cut"},
		"p0 p1 p2 p3":             {"no such file: p3"},
	} {
		requireRefusal(t, run(t, dir, append([]string{"merge", "--out", "merged"}, strings.Fields(files)...)...), phrases...)
	}
	if _, err := os.Stat(filepath.Join(dir, "merged")); err == nil {
		t.Error("a refused merge wrote a file")
	}
	requireRefusal(t, run(t, dir, "merge", "--force", "--out", "p0", "p0", "p1", "p2"), "is a shard")
	requireRefusal(t, run(t, dir, append(args, "--shard", "1/3", "--out", "p0")...), "--force")
	if got := run(t, dir, append(args, "--shard", "1/3", "--out", "p1")...); got.status != 0 || !strings.Contains(got.stderr, "already finished") {
		t.Errorf("a finished shard ran again: %+v", got)
	}
}

func TestShardsKnowDataByContentAndMergeWithoutIt(t *testing.T) {
	dir := t.TempDir()
	kernels := map[string]string{}
	for name, rows := range map[string]string{"a": "1,0\n0,2\n1,1\n", "b": "1.0 0\r\n0 2\r\n1 1\r\n", "c": "1,0\n0,2\n1,1.5\n"} {
		putBytes(t, []byte(rows), dir, "rows")
		shard, kernel := "1/2", "auto"
		if name == "a" {
			shard, kernel = "0/2", "generic"
		}
		kernels[name] = runJSON[batchSummary](t, dir, "--data", "rows", "--alpha", "0.01", "--steps", "8", "--trials", "2000",
			"--kernel", kernel, "--shard", shard, "--out", name).Run.Kernel
	}
	if err := os.Remove(filepath.Join(dir, "rows")); err != nil {
		t.Fatal(err)
	}
	requireRefusal(t, run(t, dir, "merge", "a", "c"), "other flags or data")
	if got := runJSON[batchSummary](t, dir, "merge", "a", "b").Run.Kernel; !strings.Contains(got, kernels["a"]) || !strings.Contains(got, kernels["b"]) {
		t.Errorf("the kernels %v are recorded as %s", kernels, got)
	}
}

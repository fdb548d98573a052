package tests

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"
)

// awkwardName holds what a shell or Slurm would act on.
const awkwardName = "a b 'c' \"d\" $HOME `id` 100%j %% * ; END"

type submission struct {
	Complete         bool
	Finished, Queued int
	Missing          []int
	Array, Merge     *struct {
		Options []string
		Script  string
	}
	ArrayJob string `json:"array_job"`
	MergeJob string `json:"merge_job"`
}

func awkwardFolder(t *testing.T, name string) string {
	if runtime.GOOS == "windows" {
		t.Skip("the scripts need a POSIX shell")
	}
	dir := filepath.Join(t.TempDir(), name)
	if err := os.Mkdir(dir, 0o777); err != nil {
		t.Fatal(err)
	}
	putBytes(t, []byte("1\n2\n"), dir, name+".txt")
	return dir
}

func TestSubmittedScriptsKeepTextAsText(t *testing.T) {
	for _, name := range []string{awkwardName, "back\\slash\nand line"} {
		dir := awkwardFolder(t, name)
		flags := []string{"--spectrum", filepath.Join(dir, name+".txt"), "--alpha", "0.1", "--alpha", "0.2", "--steps", "8", "--trials", "1e4", "--out", name}
		submit := slices.Concat([]string{"submit", "--shards", "3", "--dry-run", "--max-running", "2", "-p", "a b"}, flags)
		plan := runJSON[submission](t, dir, submit...)
		if !slices.Contains(plan.Array.Options, "--array=0-2%2") || !slices.Contains(plan.Merge.Options, "--partition=a b") {
			t.Errorf("got %+v and %+v", plan.Array, plan.Merge)
		}
		if err := os.Mkdir(filepath.Join(dir, name+".shards"), 0o777); err != nil {
			t.Fatal("a dry run made the folder:", err)
		}
		execute := func(script string, task int) {
			shell := exec.Command("sh", "-c", script)
			shell.Env = []string{fmt.Sprint("SLURM_ARRAY_TASK_ID=", task)}
			if said, err := shell.CombinedOutput(); err != nil {
				t.Fatalf("%v\n%s\n%s", err, script, said)
			}
		}
		execute(plan.Array.Script, 1)
		if again := runJSON[submission](t, dir, submit...); !slices.Contains(again.Array.Options, "--array=0,2%2") {
			t.Errorf("with shard 1 done, got %+v", again.Array)
		}
		if got := run(t, dir, append(submit, "--seed", "2")...); got.status != 2 {
			t.Errorf("another run's shards were accepted: %+v", got)
		}
		execute(plan.Array.Script, 0)
		execute(plan.Array.Script, 2)
		execute(plan.Merge.Script, 0)
		if !bytes.Equal(bytesOf(t, dir, name), uninterrupted(t, flags)) || !runJSON[submission](t, dir, submit...).Complete {
			t.Error("the scripts did not make the single run's file")
		}
	}
}

func TestBadSubmissionsAreRefused(t *testing.T) {
	for phrase, args := range map[string][]string{
		"--shards is": {}, "at most": {"--shards", "1000"}, "after --": {"--shards", "2", "debug"}, "--array=1": {"--shards", "2", "--", "--array=1"},
	} {
		requireRefusal(t, run(t, t.TempDir(), append([]string{"submit", "--dry-run"}, batchRun("1e4", args...)...)...), phrase)
	}
}

// TestOnSlurm submits real jobs, so it runs only when it is told that it may.
func TestOnSlurm(t *testing.T) {
	if os.Getenv("MCSGD_TEST_SLURM") != "1" {
		t.Skip("set MCSGD_TEST_SLURM=1, and SLURM_CONF to a cluster that is meant for tests")
	}
	dir, flags := awkwardFolder(t, awkwardName), batchRun("3e7", "--out", "run.arrow")
	slurm := func(name string, args ...string) string {
		t.Helper()
		said, err := exec.Command(name, args...).CombinedOutput()
		if err != nil {
			t.Fatalf("%s %v: %v\n%s", name, args, err, said)
		}
		return string(said)
	}
	var jobs []string
	t.Cleanup(func() { _ = exec.Command("scancel", jobs...).Run() }) // they have ended, unless the test failed
	submit := func() submission {
		s := runJSON[submission](t, dir, append([]string{"submit", "--shards", "3", "--time", "10", "-c", "1"}, flags...)...)
		jobs = append(jobs, strings.Fields(s.ArrayJob+" "+s.MergeJob)...)
		return s
	}
	inFolder := func(format string, args ...any) string {
		return filepath.Join(dir, "run.arrow.shards", fmt.Sprintf(format, args...))
	}
	first := submit()
	if again := submit(); again.Array != nil || again.Merge != nil {
		t.Fatalf("jobs in the queue were submitted again: %+v", again)
	}

	// Task 0 is requeued by the scheduler, task 1 is warned of its time limit, and task 2 is lost.
	for task, command := range [][]string{{"scontrol", "requeue"}, {"scancel", "--batch", "--signal=USR1"}, {"scancel"}} {
		awaitJournal(t, inFolder("shard-%d-of-3.arrow.journal", task), 12_000)
		slurm(command[0], append(command[1:], fmt.Sprint(first.ArrayJob, "_", task))...)
	}
	awaitCondition(t, "task 2 to end", 100*time.Millisecond, func() bool {
		return !strings.Contains(slurm("squeue", "--noheader", "--array", "--format=%i"), first.ArrayJob+"_2")
	})
	second := submit()
	if !slices.Equal(second.Missing, []int{2}) || second.MergeJob == "" {
		t.Fatalf("the second submission is %+v", second)
	}
	want := uninterrupted(t, flags)
	awaitCondition(t, "the merge", 300*time.Millisecond, func() bool {
		return !slices.Contains(strings.Fields(slurm("squeue", "--noheader", "--format=%i")), second.MergeJob)
	})
	for task := range 3 {
		if log := bytesOf(t, inFolder("shard-%d.log", task)); !bytes.Contains(log, []byte("resuming")) {
			t.Errorf("task %d did not resume:\n%s", task, log)
		}
	}
	if !bytes.Equal(bytesOf(t, dir, "run.arrow"), want) || !submit().Complete {
		t.Errorf("the file differs from the single run's:\n%s", bytesOf(t, inFolder("merge.log")))
	}
}

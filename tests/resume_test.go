package tests

import (
	"bytes"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"
)

// batchRun is a run of so many trials with several stages. It takes about a second for each 1e7.
func batchRun(trials string, more ...string) []string {
	return append([]string{"--spectrum", "1,2", "--alpha", "0.1,0.2", "--noise", "0.1", "--steps", "10", "--trials", trials}, more...)
}

// batchSummary is the JSON of a run, a report or a merge.
type batchSummary struct {
	Partial  bool
	Progress struct {
		Done          float64
		Shard         string
		Finished      bool
		PlannedTrials int `json:"planned_trials"`
	}
	Measured struct {
		Alpha   *float64 `json:"alpha_a"`
		Missing string
	}
	Rates []struct {
		Growth       *float64
		GrowthTheory *float64 `json:"growth_theory"`
		Verdict      string
	}
	Check string
	Run   struct {
		Kernel, File string
		Trials       int
		Seconds      *float64
	}
}

func bytesOf(t *testing.T, path ...string) []byte {
	t.Helper()
	data, err := os.ReadFile(filepath.Join(path...))
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func putBytes(t *testing.T, data []byte, path ...string) {
	t.Helper()
	if err := os.WriteFile(filepath.Join(path...), data, 0o666); err != nil {
		t.Fatal(err)
	}
}

// uninterrupted returns the file of a run that nothing disturbs.
func uninterrupted(t *testing.T, args []string) []byte {
	t.Helper()
	dir := t.TempDir()
	return bytesOf(t, dir, runJSON[batchSummary](t, dir, args...).Run.File)
}

// background is a run that the test may stop.
type background struct {
	*exec.Cmd
	stderr bytes.Buffer
}

func startRun(t *testing.T, dir string, args ...string) *background {
	t.Helper()
	b := &background{Cmd: exec.Command(program, args...)}
	b.Dir, b.Stderr = dir, &b.stderr
	if err := b.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(b.kill)
	return b
}

func (b *background) kill() {
	_ = b.Process.Kill() // it may have ended
	_ = b.Wait()
}

func awaitCondition(t *testing.T, what string, pause time.Duration, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(3 * time.Minute); !holds(); time.Sleep(pause) {
		if time.Now().After(deadline) {
			t.Fatal("gave up waiting for", what)
		}
	}
}

func awaitJournal(t *testing.T, path string, size int64) {
	t.Helper()
	awaitCondition(t, path, time.Millisecond, func() bool {
		info, err := os.Stat(path)
		return err == nil && info.Size() >= size
	})
}

// killedJournal starts a run into run.arrow, kills it once it has saved some groups, and returns its journal.
func killedJournal(t *testing.T, dir string, args []string) []byte {
	t.Helper()
	b := startRun(t, dir, args...)
	awaitJournal(t, filepath.Join(dir, "run.arrow.journal"), 12_000)
	b.kill()
	return bytesOf(t, dir, "run.arrow.journal")
}

// requireFinish runs to the end, and requires the right run.arrow without a journal or a lock.
func requireFinish(t *testing.T, dir string, args []string, want []byte) outcome {
	t.Helper()
	got := run(t, dir, args...)
	if got.status != 0 || !bytes.Equal(bytesOf(t, dir, "run.arrow"), want) {
		t.Fatalf("the file differs from an uninterrupted run's: %+v", got)
	}
	if left, _ := filepath.Glob(filepath.Join(dir, "*run.arrow?*")); len(left) > 0 {
		t.Fatalf("left behind: %v", left)
	}
	return got
}

func TestKillsLoseNothing(t *testing.T) {
	args, dir := batchRun("6e5", "--out", "run.arrow"), t.TempDir()
	began := time.Now()
	want := uninterrupted(t, args)
	length, random := time.Since(began), rand.New(rand.NewPCG(5, 1))
	kills, resumes, files := 0, 0, 0
	for kills < map[bool]int{false: 200, true: 20}[testing.Short()] {
		b := startRun(t, dir, args...)
		timer := time.AfterFunc(time.Duration(random.Int64N(int64(length))), func() { _ = b.Process.Kill() })
		err := b.Wait()
		if timer.Stop() && err != nil || strings.Contains(b.stderr.String(), "damaged") {
			t.Fatalf("after %d kills: %v\n%s", kills, err, &b.stderr)
		}
		if err != nil {
			kills++
		}
		resumes += strings.Count(b.stderr.String(), "resuming")
		if got, err := os.ReadFile(filepath.Join(dir, "run.arrow")); err == nil {
			if files++; !bytes.Equal(got, want) || os.Remove(filepath.Join(dir, "run.arrow")) != nil {
				t.Fatalf("after %d kills the file differs from an uninterrupted run's", kills)
			}
		}
	}
	requireFinish(t, dir, args, want)
	if t.Logf("%d kills, %d resumed runs, %d finished files", kills, resumes, files+1); resumes == 0 {
		t.Error("no run was resumed")
	}
}

func TestCutOrDamagedJournalGivesTheSameFile(t *testing.T) {
	args, dir := batchRun("1e6", "--out", "run.arrow"), t.TempDir()
	want, journal := uninterrupted(t, args), killedJournal(t, dir, args)
	for _, size := range []int{0, 5, 700, len(journal) / 2, len(journal) - 1} {
		putBytes(t, journal[:size], dir, "run.arrow.journal")
		requireFinish(t, dir, args, want)
	}
	// The last kernel name is followed by its record's numbers.
	flipped := slices.Clone(journal[:12_000])
	kernel := runJSON[batchSummary](t, dir, "report", "run.arrow").Run.Kernel
	flipped[bytes.LastIndex(flipped[:9000], []byte(kernel))+40] ^= 4
	putBytes(t, flipped, dir, "run.arrow.journal")
	if got := requireFinish(t, dir, args, want); !strings.Contains(got.stderr, "damaged") {
		t.Errorf("the damage went unremarked: %q", got.stderr)
	}
}

func TestSignalsStopAndKeepTheWork(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("Windows cannot send signals")
	}
	// No group of this run ends within the test, so only the stop can save anything.
	args, dir, done := batchRun("1e12", "--out", "run.arrow"), t.TempDir(), 0
	usr1 := syscall.Signal(map[string]int{"linux": 10, "darwin": 30}[runtime.GOOS])
	for _, signal := range []syscall.Signal{syscall.SIGINT, syscall.SIGTERM, usr1} {
		b := startRun(t, dir, args...)
		awaitJournal(t, filepath.Join(dir, ".run.arrow.lock"), 0)
		awaitJournal(t, filepath.Join(dir, "run.arrow.journal"), 1)
		time.Sleep(300 * time.Millisecond)
		requireRefusal(t, run(t, dir, args...), "another mcsgd is writing run.arrow")
		if live := runJSON[batchSummary](t, dir, "report", "run.arrow"); !live.Partial {
			t.Errorf("the report of a live run is %+v", live)
		}
		_ = b.Process.Signal(signal) // the status shows whether it came
		_ = b.Wait()
		trials := runJSON[batchSummary](t, dir, "report", "run.arrow.journal").Run.Trials
		if b.ProcessState.ExitCode() != 128+int(signal) || trials <= done || !strings.Contains(b.stderr.String(), "the same command resumes") {
			t.Errorf("%v: %v, %d trials after %d\n%s", signal, b.ProcessState, trials, done, &b.stderr)
		}
		done = trials
	}
}

func TestAnotherRunsJournalIsLeftAlone(t *testing.T) {
	dir := t.TempDir()
	journal := killedJournal(t, dir, batchRun("1e7", "--out", "run.arrow"))
	for _, change := range [][]string{{"--seed", "2"}, {"--seed", "2", "--force"}, {"--shard", "0/2"}} {
		requireRefusal(t, run(t, dir, append(batchRun("1e7", "--out", "run.arrow"), change...)...), "run.arrow.journal", "another run")
	}
	putBytes(t, []byte("my notes"), dir, "other.journal")
	requireRefusal(t, run(t, dir, batchRun("1e4", "--out", "other", "--force")...), "other.journal")
	if !bytes.Equal(bytesOf(t, dir, "run.arrow.journal"), journal) || string(bytesOf(t, dir, "other.journal")) != "my notes" {
		t.Error("a journal was changed")
	}
}

func TestRunResumesOnceThereIsRoom(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("Windows has no limit on the size of a file")
	}
	args, dir := batchRun("1e6", "--out", "run.arrow"), t.TempDir()
	cramped := exec.Command("sh", append([]string{"-c", `ulimit -f 30 && exec "$@"`, "sh", program}, args...)...)
	cramped.Dir = dir
	said, _ := cramped.CombinedOutput()
	if cramped.ProcessState.ExitCode() != 1 || bytes.Count(said, []byte("\n")) != 1 || !bytes.Contains(said, []byte("once there is room")) {
		t.Fatalf("%v\n%s", cramped.ProcessState, said)
	}
	if got := requireFinish(t, dir, args, uninterrupted(t, args)); !strings.Contains(got.stderr, "resuming") {
		t.Errorf("the run started again: %q", got.stderr)
	}
}

func TestStopKeepsLargeGroupsThatStillWait(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("Windows cannot send signals")
	}
	dir := t.TempDir()
	b := startRun(t, dir, "--spectrum", "1,2", "--alpha", "0.01", "--steps", "40000", "--trials", "2e5", "--estimator", "plain", "--workers", "1", "--out", "run.arrow")
	awaitJournal(t, filepath.Join(dir, "run.arrow.journal"), 1)
	time.Sleep(1500 * time.Millisecond)
	_ = b.Process.Signal(syscall.SIGINT) // the message shows whether it came
	_ = b.Wait()
	_, message, _ := strings.Cut(b.stderr.String(), "with ")
	var said float64
	_, err := fmt.Sscanf(message, "%f%% done", &said)
	// The message has one decimal.
	if kept := 100 * runJSON[batchSummary](t, dir, "report", "run.arrow.journal").Progress.Done; err != nil || math.Abs(kept-said) > 0.11 {
		t.Errorf("the journal holds %g%%, but the run said %q", kept, &b.stderr)
	}
}

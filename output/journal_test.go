package output

import (
	"bytes"
	"errors"
	"math"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"sync"
	"testing"

	"github.com/mcsgd/mcsgd/runner"
	"github.com/mcsgd/mcsgd/tally"
	"github.com/mcsgd/mcsgd/usage"
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// fullPart is a finished part with three groups of two blocks, each with its own numbers.
func fullPart(records int, shard runner.Shard) *Part {
	shape := tally.Shape{Records: records, Rates: 2, Channels: 3}
	part := NewPart(Header{Config: `{"run":1}`, Plan: "{}", Context: "{}", Stages: []Layout{{shape, 6, 3, 1}}, Shard: shard})
	part.Theory, part.Kernels = []float64{1, math.Inf(-1)}, "generic"
	for _, g := range part.Groups {
		g.Sum = tally.New(shape)
		g.Sum.Blocks = 2
		for i := range g.Sum.Values {
			g.Sum.Values[i], g.Sum.Exponents[i/3] = math.Sqrt(float64(i+100*g.Index)), int32(i%5-2)
		}
	}
	return part
}

// complete opens the journal of out and saves what it lacks of want.
func complete(t testing.TB, out string, want *Part) (found *Part) {
	t.Helper()
	j, found, err := OpenJournal(out, want.Config, want.Shard)
	must(t, err)
	if found == nil {
		found = NewPart(want.Header)
	}
	found.AddKernels(want.Kernels)
	must(t, j.Begin(found))
	if found.Theory == nil {
		must(t, j.SaveTheory(want.Theory))
	}
	for i, g := range found.Groups {
		if g.Sum == nil {
			must(t, j.Save(want.Groups[i]))
		}
	}
	must(t, j.Close())
	return found
}

func journalBytes(t *testing.T, want *Part) (out string, data []byte) {
	out = filepath.Join(t.TempDir(), "run.arrow")
	complete(t, out, want)
	data, err := os.ReadFile(out + JournalSuffix)
	must(t, err)
	return out, data
}

// byteStride thins the tests that try every byte.
func byteStride() int { return map[bool]int{false: 1, true: 13}[testing.Short()] }

func TestJournalCutAtAnyByteResumes(t *testing.T) {
	want := fullPart(2, runner.Shard{})
	out, whole := journalBytes(t, want)
	for size := 0; size <= len(whole); size += byteStride() {
		must(t, os.Remove(out+JournalSuffix))
		must(t, os.WriteFile(out+JournalSuffix, whole[:size], 0o666))
		found := complete(t, out, want)
		if got, _ := os.ReadFile(out + JournalSuffix); found.Damaged || !bytes.Equal(got, whole) {
			t.Fatalf("cut at %d: damaged %v, and resumed to %d bytes that are not the %d uncut", size, found.Damaged, len(got), len(whole))
		}
	}
}

// eachFlip damages each byte of a file in turn.
func eachFlip(t *testing.T, path string, check func(at int)) {
	data, err := os.ReadFile(path)
	must(t, err)
	file, err := os.OpenFile(path, os.O_WRONLY, 0)
	must(t, err)
	defer file.Close()
	for at := 0; at < len(data); at += byteStride() {
		_, err := file.WriteAt([]byte{data[at] ^ []byte{1, 0x10, 0xff}[at%3]}, int64(at))
		must(t, err)
		check(at)
		_, err = file.WriteAt(data[at:at+1], int64(at))
		must(t, err)
	}
}

func TestFlippedJournalByteIsNeverRead(t *testing.T) {
	want := fullPart(2, runner.Shard{})
	out, _ := journalBytes(t, want)
	refused, damaged := 0, 0
	eachFlip(t, out+JournalSuffix, func(at int) {
		_, got, err := OpenJournal(out, want.Config, want.Shard)
		if usage.Is(err) {
			refused++
			return
		}
		if got == nil || !reflect.DeepEqual(got.Header, want.Header) || got.Theory != nil && !reflect.DeepEqual(got.Theory, want.Theory) {
			t.Fatalf("byte %d: got %+v, %v", at, got, err)
		}
		for i, g := range got.Groups {
			if g.Sum != nil && !reflect.DeepEqual(g, want.Groups[i]) {
				t.Fatalf("byte %d changed group %d", at, i)
			}
		}
		if got.Damaged {
			damaged++
		} else if got.Groups[1].Sum == nil && got.Groups[0].Sum == nil {
			t.Fatalf("byte %d lost most of the journal in silence", at)
		}
	})
	if refused == 0 || damaged == 0 {
		t.Errorf("%d flips were refused and %d marked as damage; want some of each", refused, damaged)
	}
}

func TestDamagedRecordIsRedoneAndTheRestKept(t *testing.T) {
	want := fullPart(200, runner.Shard{})
	out, data := journalBytes(t, want)
	data[len(data)/2] ^= 1
	must(t, os.WriteFile(out+JournalSuffix, data, 0o666))
	if found := complete(t, out, want); !found.Damaged || found.Groups[0].Sum == nil || found.Groups[1].Sum != nil || found.Groups[2].Sum == nil {
		t.Errorf("want only the middle group lost, got %+v", found.Groups)
	}
	if got, err := ReadPart(out + JournalSuffix); err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("the mended journal gives %+v, %v", got, err)
	}
}

func TestEveryByteOfAShardIsChecked(t *testing.T) {
	want, path := fullPart(2, runner.Shard{Index: 0, Count: 2}), filepath.Join(t.TempDir(), "shard.arrow")
	must(t, WriteShardFile(path, want, false))
	if got, err := ReadPart(path); err != nil || !reflect.DeepEqual(got, want) {
		t.Fatalf("read back %+v, %v", got, err)
	}
	eachFlip(t, path, func(at int) {
		if _, err := ReadPart(path); !usage.Is(err) || strings.Contains(err.Error(), "\n") {
			t.Fatalf("byte %d: got %v", at, err)
		}
	})
}

func TestChecksumIsFoundAcrossChunks(t *testing.T) {
	want, path := fullPart(2, runner.Shard{Count: 1}), filepath.Join(t.TempDir(), "shard.arrow")
	for length := 1<<15 - 1200; length < 1<<15+400; length += 12 * byteStride() {
		want.Config, want.Context = strings.Repeat("c", length), strings.Repeat("c", 1<<15)
		must(t, WriteShardFile(path, want, true))
		_, err := ReadPart(path)
		must(t, err)
	}
}

func TestJournalStaysBounded(t *testing.T) {
	want, out := fullPart(2000, runner.Shard{}), filepath.Join(t.TempDir(), "run.arrow")
	j, _, err := OpenJournal(out, want.Config, want.Shard)
	must(t, err)
	must(t, errors.Join(j.Begin(want), j.SaveTheory(want.Theory)))
	bound := want.Bytes()*2 + journalSlack
	var savers sync.WaitGroup
	for _, g := range want.Groups {
		savers.Go(func() {
			for round := range 40 { // over seven times the bound
				g.Sum.Values[0] = float64(round)
				if err := j.Save(g); err != nil || j.Size() > bound {
					t.Errorf("round %d: %d bytes, %v", round, j.Size(), err)
				}
			}
		})
	}
	savers.Wait()
	must(t, j.Close())
	if info, err := os.Stat(out + JournalSuffix); err != nil || info.Size() != j.Size() {
		t.Errorf("the file is %+v, %v; want %d bytes", info, err, j.Size())
	}
	if got, err := ReadPart(out + JournalSuffix); err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("the compacted journal differs: %v", err)
	}
}

func TestNewerFormatIsNamed(t *testing.T) {
	out, data := journalBytes(t, fullPart(2, runner.Shard{}))
	newer := bytes.Replace(data, []byte("\x01\x00\x00\x00"+formatVersion+"\x00"), []byte("\x01\x00\x00\x009\x00"), 1)
	must(t, os.WriteFile(out+JournalSuffix, newer, 0o666))
	if _, err := ReadPart(out + JournalSuffix); !usage.Is(err) || !strings.Contains(err.Error(), "format 9") {
		t.Errorf("got %v", err)
	}
}

func TestLockIsExclusiveAndLeavesNothing(t *testing.T) {
	dir := t.TempDir()
	for range 2 {
		lock, err := TakeLock(filepath.Join(dir, "run.arrow"))
		must(t, err)
		if _, err := TakeLock(filepath.Join(dir, "run.arrow")); !usage.Is(err) {
			t.Errorf("a second lock gave %v", err)
		}
		lock.Release()
	}
	if left, _ := os.ReadDir(dir); len(left) > 0 {
		t.Errorf("left behind: %v", left)
	}
}

func TestRoomIsChecked(t *testing.T) {
	path := filepath.Join(t.TempDir(), "run.arrow")
	must(t, CheckRoom(path, 1))
	if err := CheckRoom(path, 1<<62); err == nil || !strings.Contains(err.Error(), "no room") {
		t.Errorf("got %v", err)
	}
}

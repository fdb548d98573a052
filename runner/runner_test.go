package runner

import (
	"context"
	"errors"
	"math"
	"reflect"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/mcsgd/mcsgd/tally"
)

// roots tallies numbers whose sum depends on the order of adding.
type roots struct{}

func (roots) Simulate(ctx context.Context, block int, out *tally.Tally) error {
	out.Blocks = 1
	out.Add(0, 0, []float64{math.Sqrt(float64(block + 2))}, block%7)
	return ctx.Err()
}

func testStages() []Stage {
	shape, simulator := tally.Shape{Records: 1, Rates: 1, Channels: 1}, func() tally.Simulator { return roots{} }
	return []Stage{{Shape: shape, Blocks: 1000, Groups: 3, NewSimulator: simulator}, {Shape: shape, Blocks: 50, Groups: 20, NewSimulator: simulator}}
}

func finish(t *testing.T, groups []*Group, options Options) []*Group {
	t.Helper()
	if err := Run(t.Context(), testStages(), groups, options); err != nil {
		t.Fatal(err)
	}
	return groups
}

func TestWorkersChangeNothing(t *testing.T) {
	want := finish(t, AllGroups(testStages()), Options{Workers: 1})
	for _, workers := range []int{2, 7, 64} {
		if got := finish(t, AllGroups(testStages()), Options{Workers: workers}); !reflect.DeepEqual(got, want) {
			t.Errorf("%d workers give other sums", workers)
		}
	}
}

func TestStoppedRunSavesEveryBlockAndResumes(t *testing.T) {
	want, stop := finish(t, AllGroups(testStages()), Options{Workers: 1}), errors.New("stop")
	for _, after := range []int64{1, 100, 700} {
		ctx, cancel := context.WithCancelCause(t.Context())
		var done atomic.Int64
		var lock sync.Mutex
		saved := AllGroups(testStages())
		err := Run(ctx, testStages(), AllGroups(testStages()), Options{
			Workers: 4,
			BlockDone: func(int) {
				if done.Add(1) == after {
					cancel(stop)
				}
			},
			Save: func(g *Group) error {
				lock.Lock()
				defer lock.Unlock()
				saved[3*g.Stage+g.Index].Sum = tally.New(g.Sum.Shape)
				saved[3*g.Stage+g.Index].Sum.Merge(g.Sum)
				return nil
			},
		})
		cancel(nil)
		kept := 0
		for _, g := range saved {
			if g.Sum != nil {
				kept += g.Sum.Blocks
			}
		}
		if !errors.Is(err, stop) || int64(kept) != done.Load() {
			t.Errorf("got %v, with %d of %d blocks saved", err, kept, done.Load())
		}
		if !reflect.DeepEqual(finish(t, saved, Options{Workers: 3}), want) {
			t.Errorf("resuming after %d blocks gives other sums", after)
		}
	}
}

func TestLongGroupIsSavedPartWay(t *testing.T) {
	var saves []int
	finish(t, AllGroups(testStages())[3:4], Options{
		Workers: 1, SaveEvery: time.Millisecond,
		BlockDone: func(int) { time.Sleep(2 * time.Millisecond) },
		Save: func(g *Group) error {
			saves = append(saves, g.Sum.Blocks)
			return nil
		},
	})
	if !slices.Equal(saves, []int{1, 2, 3}) {
		t.Errorf("saved at %v blocks", saves)
	}
}

func TestFailedSaveEndsTheRun(t *testing.T) {
	full := errors.New("full")
	if err := Run(t.Context(), testStages(), AllGroups(testStages()), Options{Workers: 4, Save: func(*Group) error { return full }}); !errors.Is(err, full) {
		t.Errorf("got %v", err)
	}
}

func TestShardsShareEveryStageEvenly(t *testing.T) {
	stages := testStages()
	all := AllGroups(stages)
	for count := 1; count <= len(all); count++ {
		owners := map[*Group]int{}
		for index := range count {
			held := make([]int, len(stages))
			for _, g := range (Shard{index, count}).Select(all) {
				owners[g]++
				held[g.Stage]++
			}
			for s, stage := range stages {
				if math.Abs(float64(held[s])-float64(stage.Groups)/float64(count)) >= 1 || held[0]+held[1] == 0 {
					t.Errorf("shard %d/%d holds %v groups", index, count, held)
				}
			}
		}
		if slices.ContainsFunc(all, func(g *Group) bool { return owners[g] != 1 }) {
			t.Errorf("%d shards do not hold each group once", count)
		}
	}
}

func TestRanges(t *testing.T) {
	if got := Ranges([]int{0, 1, 2, 5, 7, 8}); got != "0-2,5,7-8" {
		t.Errorf("got %s", got)
	}
}

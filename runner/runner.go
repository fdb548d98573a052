// Package runner runs blocks of trials on all cores and sums their statistics.
//
// The blocks of a stage fall into groups that the plan alone fixes, and a group's
// blocks are summed in order, so no result depends on the number of workers.
package runner

import (
	"context"
	"runtime"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/mcsgd/mcsgd/tally"
	"github.com/mcsgd/mcsgd/usage"
)

// Stage is a family of blocks, cut into groups.
type Stage struct {
	Shape          tally.Shape
	Blocks, Groups int
	// NewSimulator makes a simulator, which takes Memory bytes, for one worker.
	NewSimulator func() tally.Simulator
	Memory       int64
	// SharedMemory is the bytes that all the simulators of a run share.
	SharedMemory int64
}

// Span returns the first block of a group and the number of its blocks.
func Span(blocks, groups, group int) (first, count int) {
	size, larger := blocks/groups, blocks%groups
	if group < larger {
		return group * (size + 1), size + 1
	}
	return group*size + larger, size
}

// Group is one group of a stage, and the sum of its first Sum.Blocks blocks.
type Group struct {
	Stage, Index int
	// Sum is nil before the group is begun.
	Sum *tally.Tally
}

// Options are the callbacks and limits of a run. Callbacks may be nil, and are
// called from several goroutines at once.
type Options struct {
	// Workers is the number of goroutines, at least 1.
	Workers int
	// Save gets each group when it is finished, and part-way every SaveEvery
	// and when the run is stopped. The group does not change during the call.
	Save      func(*Group) error
	SaveEvery time.Duration
	// BlockDone is told the stage of each finished block.
	BlockDone func(stage int)
}

// AllGroups lists every group of the stages, none begun.
func AllGroups(stages []Stage) []*Group {
	var groups []*Group
	for s, stage := range stages {
		for index := range stage.Groups {
			groups = append(groups, &Group{Stage: s, Index: index})
		}
	}
	return groups
}

// Run completes the groups, in their order. When ctx ends it saves the finished
// blocks and returns the cause.
func Run(ctx context.Context, stages []Stage, groups []*Group, options Options) error {
	r := &run{Options: options, stages: stages}
	for _, group := range groups {
		stage := stages[group.Stage]
		first, count := Span(stage.Blocks, stage.Groups, group.Index)
		task := &task{Group: group, first: first, count: count}
		task.turn.L = &task.lock
		if group.Sum != nil {
			task.claimed, task.summed = group.Sum.Blocks, group.Sum.Blocks
		}
		if task.claimed < count {
			r.tasks = append(r.tasks, task)
		}
	}
	workers, working := errgroup.WithContext(ctx)
	for range options.Workers {
		workers.Go(func() error { return r.work(working) })
	}
	err := workers.Wait()
	if ctx.Err() == nil || err == nil {
		return err
	}
	for _, task := range r.tasks {
		if task.unsaved {
			if err := r.save(task); err != nil {
				return err
			}
		}
	}
	return context.Cause(ctx)
}

// task is a group under way.
type task struct {
	*Group
	first, count int
	claimed      int // guarded by the run's lock

	lock    sync.Mutex
	turn    sync.Cond // signals a change of summed or broken
	summed  int
	broken  bool // a block failed, so those after it can never be summed
	unsaved bool
	savedAt time.Time
}

type run struct {
	Options
	stages []Stage

	lock  sync.Mutex
	tasks []*task
	begun int
}

// claim picks a worker's next block: from its last task, else from a new one,
// else from the task with the most left. It returns nil when none is left.
func (r *run) claim(last *task) (next *task, block int) {
	r.lock.Lock()
	defer r.lock.Unlock()
	switch {
	case last != nil && last.claimed < last.count:
		next = last
	case r.begun < len(r.tasks):
		next = r.tasks[r.begun]
		next.savedAt = time.Now()
		r.begun++
	default:
		most := 0
		for _, task := range r.tasks {
			if left := task.count - task.claimed; left > most {
				next, most = task, left
			}
		}
		if next == nil {
			return nil, 0
		}
	}
	next.claimed++
	return next, next.claimed - 1
}

func (r *run) work(ctx context.Context) error {
	const worthCollecting = 32 << 20
	var simulator tally.Simulator
	var result *tally.Tally
	current := -1
	for task, block := r.claim(nil); task != nil; task, block = r.claim(task) {
		if stage := r.stages[task.Stage]; task.Stage != current {
			if simulator = nil; current >= 0 && r.stages[current].Memory > worthCollecting {
				runtime.GC() // or two populations would be held at once
			}
			simulator, result, current = stage.NewSimulator(), tally.New(stage.Shape), task.Stage
		}
		result.Reset()
		failure := simulator.Simulate(ctx, task.first+block, result)
		if failure == nil && result.OutOfRange {
			failure = usage.Errorf("the mean error leaves the range 10^±300,000,000: use fewer --steps")
		}
		if err := r.sum(task, block, result, failure); err != nil {
			return err
		}
	}
	return nil
}

// sum adds a block's result to its task once all the blocks before it are in.
func (r *run) sum(t *task, block int, result *tally.Tally, failure error) error {
	t.lock.Lock()
	defer t.lock.Unlock()
	defer t.turn.Broadcast()
	if failure != nil {
		t.broken = true
		return failure
	}
	for t.summed != block && !t.broken {
		t.turn.Wait()
	}
	if t.summed != block {
		return nil // the worker whose block failed reports why
	}
	if t.Sum == nil {
		t.Sum = tally.New(result.Shape)
	}
	t.Sum.Merge(result)
	t.summed, t.unsaved = t.summed+1, true
	if r.BlockDone != nil {
		r.BlockDone(t.Stage)
	}
	if t.summed == t.count || r.SaveEvery > 0 && time.Since(t.savedAt) >= r.SaveEvery {
		return r.save(t)
	}
	return nil
}

func (r *run) save(t *task) error {
	t.unsaved, t.savedAt = false, time.Now()
	if r.Save == nil {
		return nil
	}
	return r.Save(t.Group)
}

package study

import (
	"context"
	"fmt"
	"math"
	"slices"
	"sync"
	"time"

	"github.com/mcsgd/mcsgd/output"
	"github.com/mcsgd/mcsgd/runner"
)

// saveEvery is how often an unfinished group is journalled. With the block under
// way and the delays of the backlog and the journal, it bounds what a crash loses.
const saveEvery = 25 * time.Second

// job is a request under way.
type job struct {
	*Request
	simulation
	config string
	began  time.Time
	// journal is nil without a file, and part until there is a plan.
	journal *output.Journal
	part    *output.Part
	backlog backlog
}

func newJob(request Request) (*job, error) {
	j := &job{Request: &request, began: time.Now()}
	err := j.complete()
	if err == nil {
		j.simulation, err = newSimulation(j.Request)
	}
	if err != nil {
		return nil, err
	}
	id := j.identity()
	j.config = id.String()
	switch {
	case j.NoFile:
		j.Out = ""
	case j.Out != "":
	case j.Shard.Count > 0:
		j.Out = output.ShardName(id.FileName(), j.Shard)
	default:
		j.Out = id.FileName()
	}
	return j, nil
}

func (j *job) checkOut() error {
	if j.Shard.Count > 0 {
		return output.CheckShardFile(j.Out, j.config, j.Shard, j.Force)
	}
	return output.CheckResultFile(j.Out, j.identity(), j.Force)
}

func (j *job) run(ctx context.Context) (*output.Result, error) {
	w, workers, err := j.begin(ctx)
	if err != nil {
		return nil, err
	}
	updates := 0.0
	for _, g := range j.part.Groups {
		updates += float64(j.part.BlocksIn(g)-blocksDone(g)) * w.blockUpdates[g.Stage]
	}
	if err := j.simulate(ctx, w, workers); err != nil {
		if err := j.backlog.flush(); err != nil {
			return nil, err
		}
		if ctx.Err() != nil && j.journal != nil {
			err = fmt.Errorf("%w with %s done; the same command resumes the run", err, j.percentDone())
		}
		return nil, err
	}
	result, err := conclude(j.part, j.Shard.Count > 0, j.Out)
	if err == nil && j.journal != nil {
		err = j.store(result)
	}
	if err != nil {
		_ = j.backlog.flush() // the first failure is the one to report
		return nil, err
	}
	seconds := time.Since(j.began).Seconds()
	result.Summary.Run.Seconds, result.Summary.Run.UpdatesPerSecond = output.Number(seconds), output.Number(updates/seconds)
	return result, nil
}

// begin settles the plan, checks that the run fits in memory and on the disk, and starts the journal.
func (j *job) begin(ctx context.Context) (w work, workers int, err error) {
	resumed := j.part != nil
	if !resumed {
		header, err := j.planAloud(ctx)
		if err == nil {
			err = checkShards(header, j.Shard.Count, "--shard "+j.Shard.String())
		}
		if err != nil {
			return w, 0, err
		}
		header.Config, header.Shard = j.config, j.Shard
		j.part = output.NewPart(header)
	}
	if w, err = j.prepare(j.part.Header); err != nil {
		return w, 0, unreadable(j.Out+output.JournalSuffix, err)
	}
	held := slices.Clone(w.stages) // a shard holds only its own groups
	for i := range held {
		held[i].Groups = 0
	}
	for _, g := range j.part.Groups {
		held[g.Stage].Groups++
	}
	if workers, err = j.Machine.Fit(held); err != nil {
		return w, 0, err
	}
	if done, total := j.part.Cost(); done < total {
		j.part.AddKernels(string(j.Machine.Kernel))
	}
	if j.journal == nil {
		return w, workers, nil
	}
	journal := j.part.Bytes() + 16*int64(w.rows) // the theory has two numbers a row
	file := journal
	if j.Shard.Count == 0 {
		file = output.ResultBytes(w.rows)
	}
	if err := output.CheckRoom(j.Out, max(journal-j.journal.Size(), 0)+file); err != nil {
		return w, 0, err
	}
	if j.part.Damaged {
		j.notice("%s%s has damaged records, whose work will be done again", j.Out, output.JournalSuffix)
	}
	if resumed {
		j.notice("resuming from %s%s, with %s done", j.Out, output.JournalSuffix, j.percentDone())
	}
	return w, workers, j.journal.Begin(j.part)
}

// planAloud says what is going on if the pilot, which has no progress to show, is slow.
func (j *job) planAloud(ctx context.Context) (output.Header, error) {
	const patience = 3 * time.Second
	said := make(chan struct{})
	timer := time.AfterFunc(patience, func() {
		j.notice("a pilot is still sizing the run; progress shows once it is done")
		close(said)
	})
	defer func() {
		if !timer.Stop() {
			<-said
		}
	}()
	return j.plan(ctx)
}

func (j *job) percentDone() string {
	done, total := j.part.Cost()
	return fmt.Sprintf("%.1f%%", math.Floor(1000*done/total)/10)
}

// simulate finishes the part: its groups, and beside them its theory.
func (j *job) simulate(ctx context.Context, w work, workers int) error {
	theory := make(chan []float64, 1)
	if j.part.Theory != nil {
		theory <- j.part.Theory
	} else {
		go func() {
			values := w.theory()
			if j.journal != nil {
				_ = j.journal.SaveTheory(values) // a failure comes back from the next Save, if there is one
			}
			theory <- values
		}()
	}
	options := runner.Options{Workers: workers, BlockDone: j.tracker()}
	if j.journal != nil {
		j.backlog.save, options.Save, options.SaveEvery = j.journal.Save, j.save, saveEvery
	}
	if err := runner.Run(ctx, w.stages, j.part.Groups, options); err != nil {
		return err
	}
	select {
	case j.part.Theory = <-theory:
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

// save journals a group. One that is unfinished will change, and so cannot wait.
func (j *job) save(g *runner.Group) error {
	if g.Sum.Blocks < j.part.BlocksIn(g) {
		return j.journal.Save(g)
	}
	return j.backlog.add(g)
}

// store puts the file in place, and only then removes the journal.
func (j *job) store(result *output.Result) (err error) {
	if j.Shard.Count > 0 {
		err = output.WriteShardFile(j.Out, j.part, j.Force)
	} else {
		err = output.WriteResultFile(j.Out, result, j.Force)
	}
	if err != nil {
		return fmt.Errorf("%w; the journal keeps the work for the same command", err)
	}
	j.backlog.drop()
	return j.journal.Remove()
}

// tracker returns the runner's callback that feeds Progress.
func (j *job) tracker() func(stage int) {
	if j.Progress == nil {
		return nil
	}
	var lock sync.Mutex
	done, total := j.part.Cost()
	j.Progress(done / total)
	return func(stage int) {
		lock.Lock()
		defer lock.Unlock()
		done += j.part.Stages[stage].BlockCost
		j.Progress(min(done/total, 1))
	}
}

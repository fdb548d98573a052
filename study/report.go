package study

import (
	"errors"
	"io/fs"
	"math"
	"os"

	"github.com/mcsgd/mcsgd/experiment"
	"github.com/mcsgd/mcsgd/output"
)

// Report reads a result, a shard or a journal, whose run may be going on. Where path
// does not exist yet, it reads the journal of the run that is to write it. All but
// a result is marked as partial.
func Report(path string) (*output.Result, error) {
	path = orJournal(path)
	kind, err := output.KindOf(path)
	if err != nil {
		return nil, err
	}
	if kind != output.ShardKind && kind != output.JournalKind {
		return output.ReadResultFile(path)
	}
	part, err := output.ReadPart(path)
	if err != nil {
		return nil, err
	}
	result, err := conclude(part, true, path)
	if err == nil && kind == output.JournalKind {
		markJournal(&result.Summary, part.Damaged)
	}
	return result, err
}

// orJournal returns path, or its journal if only that exists.
func orJournal(path string) string {
	if _, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) {
		if _, err := os.Stat(path + output.JournalSuffix); err == nil {
			return path + output.JournalSuffix
		}
	}
	return path
}

// markPartial makes a summary state the trials that are really done. It drops the
// check and the advice, which are about the whole run.
func markPartial(s *output.Summary, part *output.Part, trials, thresholdTrials int) {
	done, _ := part.Cost()
	whole := 0.0
	for _, stage := range part.Stages {
		whole += float64(stage.Blocks) * stage.BlockCost
	}
	s.Partial, s.Check = true, output.Inconclusive
	s.Progress = &output.Progress{Done: min(done/whole, 1), Shard: part.Shard.String(), Finished: true, PlannedTrials: s.Run.Trials}
	s.Run.Trials, s.Run.ThresholdTrials = trials, thresholdTrials
	s.Notes = []string{"This is one shard: 'mcsgd merge' joins them all into the result."}
	if m := &s.Measured; s.FiniteSum == nil && math.IsNaN(float64(m.Alpha)) && m.Missing != experiment.GridMisses {
		m.Missing, m.TrialsNeeded = output.Unfinished, 0
	}
}

// markJournal turns a shard's partial summary into a journal's.
func markJournal(s *output.Summary, damaged bool) {
	s.Progress.Finished = false
	s.Notes = []string{"This run is unfinished, so its figures will change. If it has stopped, the same command resumes it."}
	if damaged {
		s.Notes = append(s.Notes, "The journal has damaged records. They are left out here, and a resumed run does them again.")
	}
}

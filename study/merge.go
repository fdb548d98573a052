package study

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"github.com/dustin/go-humanize/english"

	"github.com/mcsgd/mcsgd/output"
	"github.com/mcsgd/mcsgd/runner"
	"github.com/mcsgd/mcsgd/usage"
)

// Merge joins all the shards of one run, given in any order, into the result that the
// run would have given uncut, and writes it to out, or under its default name. It
// refuses, by name, shards that are missing, repeated, unfinished, foreign or damaged.
func Merge(paths []string, out string, force bool) (*output.Result, error) {
	shards, err := gather(paths)
	if err != nil {
		return nil, err
	}
	// The theory can differ in its last bits between CPUs, so it is always shard 0's.
	first, err := output.ReadPart(shards[0].path)
	if err != nil {
		return nil, err
	}
	var id output.Identity
	if json.Unmarshal([]byte(first.Config), &id) != nil {
		return nil, unreadable(shards[0].path, errBadHeader)
	}
	if out == "" {
		out = id.FileName()
	}
	if kind, _ := output.KindOf(out); kind == output.ShardKind || kind == output.JournalKind {
		return nil, usage.Errorf("--out %s is a %s: name another file for the result", out, kind)
	}
	if err := output.CheckResultFile(out, id, force); err != nil {
		return nil, err
	}
	lock, err := output.TakeLock(out)
	if err != nil {
		return nil, err
	}
	defer lock.Release()

	header := first.Header
	header.Shard = runner.Shard{}
	whole := output.NewPart(header)
	whole.Theory = first.Theory
	for i, shard := range shards {
		part := first
		if i > 0 {
			if part, err = output.ReadPart(shard.path); err != nil {
				return nil, err
			}
		}
		if runOf(part.Header) != shard.run || part.Shard.Index != i || !part.Finished() {
			return nil, usage.Errorf("%s changed during the merge: merge again when no shard is running", shard.path)
		}
		for k, g := range part.Shard.Select(whole.Groups) {
			g.Sum = part.Groups[k].Sum
		}
		whole.AddKernels(part.Kernels)
	}
	result, err := conclude(whole, false, shards[0].path)
	if err != nil {
		return nil, err
	}
	result.Summary.Run.File = out
	return result, output.WriteResultFile(out, result, force)
}

// cutRun is what the shards of one run have in common.
type cutRun struct {
	config, plan [sha256.Size]byte
	shards       int
}

func runOf(h output.Header) cutRun {
	plan := []byte(h.Plan)
	for _, stage := range h.Stages {
		plan = fmt.Append(plan, stage.Shape, stage.Blocks, stage.Groups)
	}
	return cutRun{sha256.Sum256([]byte(h.Config)), sha256.Sum256(plan), h.Shard.Count}
}

// candidate is a file that is offered as a shard.
type candidate struct {
	path     string
	run      cutRun
	index    int
	finished bool
}

// gather returns one finished shard for each index, or all that is wrong with the files.
func gather(paths []string) ([]candidate, error) {
	var faults faults
	var files []candidate
	var run cutRun // that of most files
	votes := map[cutRun]int{}
	for _, path := range slices.Sorted(slices.Values(paths)) {
		path = orJournal(path)
		h, kind, err := output.ReadHeader(path)
		switch {
		case errors.Is(err, fs.ErrNotExist):
			faults.add("no such file", path)
		case errors.Is(err, output.ErrDamaged):
			faults.add("damaged (delete and run again)", path)
		case err != nil:
			return nil, err
		case h.Shard.Count == 0:
			faults.add("foreign, the journal of a run without --shard", path)
		default:
			file := candidate{path, runOf(h), h.Shard.Index, kind == output.ShardKind}
			files = append(files, file)
			if votes[file.run]++; votes[file.run] > votes[run] {
				run = file.run
			}
		}
	}
	byIndex := make([][]candidate, run.shards)
	for _, file := range files {
		switch {
		case file.run.config != run.config:
			faults.add("foreign, from other flags or data than the rest", file.path)
		case file.run.shards != run.shards:
			faults.add(fmt.Sprintf("foreign, from a run not cut into %d shards", run.shards), file.path)
		case file.run.plan != run.plan:
			faults.add("foreign, with another plan for the same flags (run all shards with one version of mcsgd)", file.path)
		default:
			byIndex[file.index] = append(byIndex[file.index], file)
		}
	}
	shards := choose(byIndex, &faults)
	if len(faults) > 0 {
		return nil, usage.Errorf("cannot merge: %s. Name each finished shard of one run once", faults)
	}
	if len(shards) == 0 {
		return nil, usage.Errorf("there is nothing to merge: name the shards")
	}
	return shards, nil
}

// choose returns the finished shard of each index that has just one.
func choose(byIndex [][]candidate, faults *faults) (shards []candidate) {
	var missing []int
	for index, files := range byIndex {
		// A journal beside its finished shard is only what a kill left behind.
		finished := slices.DeleteFunc(slices.Clone(files), func(c candidate) bool { return !c.finished })
		switch {
		case len(files) == 0:
			missing = append(missing, index)
		case len(finished) == 0:
			faults.add("unfinished (the same command resumes it)", fmt.Sprintf("shard %d in %s", index, files[0].path))
		case len(finished) > 1:
			faults.add("repeated", fmt.Sprintf("shard %d in %s and %s", index, finished[0].path, finished[1].path))
		default:
			shards = append(shards, finished[0])
		}
	}
	if missing != nil {
		noun := english.PluralWord(len(missing), "shard", "")
		faults.add("missing", fmt.Sprintf("%s %s of %d", noun, runner.Ranges(missing), len(byIndex)))
	}
	return shards
}

// faults lists, for each thing that is wrong, what it is wrong with.
type faults []fault

type fault struct {
	what  string
	names []string
}

func (f *faults) add(what, name string) {
	i := slices.IndexFunc(*f, func(known fault) bool { return known.what == what })
	if i < 0 {
		i, *f = len(*f), append(*f, fault{what: what})
	}
	(*f)[i].names = append((*f)[i].names, name)
}

func (f faults) String() string {
	const most = 10
	parts := make([]string, len(f))
	for i, fault := range f {
		parts[i] = fault.what + ": " + strings.Join(fault.names[:min(len(fault.names), most)], ", ")
		if len(fault.names) > most {
			parts[i] += fmt.Sprintf(" and %d more", len(fault.names)-most)
		}
	}
	return strings.Join(parts, "; ")
}

package slurm

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/mcsgd/mcsgd/output"
	"github.com/mcsgd/mcsgd/runner"
	"github.com/mcsgd/mcsgd/usage"
)

// arrayPlaceholder stands for the array's job number before it has one.
const arrayPlaceholder = "ARRAY_JOB_ID"

// Submission is what a run still needs, and after Submit the jobs that do it.
type Submission struct {
	Out    string `json:"out"`
	Folder string `json:"folder"`
	// Complete says that Out already holds the result.
	Complete bool `json:"complete"`
	// Finished and Queued count the shards that need no new task, and Missing lists the rest.
	Finished int   `json:"finished"`
	Queued   int   `json:"queued"`
	Missing  []int `json:"missing"`
	// Array and Merge are nil where they are not needed.
	Array *Job `json:"array"`
	Merge *Job `json:"merge"`
	// ArrayID and MergeID are Slurm's numbers for them.
	ArrayID string `json:"array_job,omitempty"`
	MergeID string `json:"merge_job,omitempty"`

	run *Run
	// ledger holds only jobs that are in the queue.
	ledger ledger
}

// ledger records the jobs that have been submitted for an output.
type ledger struct {
	Format int      `json:"format"`
	Config string   `json:"config"`
	Shards int      `json:"shards"`
	Arrays []string `json:"arrays"`
	Merge  string   `json:"merge"`
}

const ledgerFormat = 1

func (r *Run) ledgerPath() string { return filepath.Join(r.Folder(), "jobs.json") }

// Review finds what is neither finished nor in the queue. It changes nothing.
func Review(r *Run) (*Submission, error) {
	s := &Submission{Out: r.Out, Folder: r.Folder(), Missing: []int{}, run: r}
	// The queue comes first, or a task that ends in between would be in neither place.
	queued, err := s.readQueue()
	if err != nil {
		return nil, err
	}
	if result, err := output.ReadResultFile(r.Out); err == nil && result.Summary.Config.String() == r.Config {
		s.Complete = true
		return s, nil
	}
	_, err = os.Stat(r.Folder())
	begun := err == nil
	for index := range r.Shards {
		shard, path := runner.Shard{Index: index, Count: r.Shards}, r.shardPath(index)
		if h, kind, err := output.ReadHeader(path); err == nil && kind == output.ShardKind && h.Config == r.Config && h.Shard == shard {
			s.Finished++
			continue
		} else if errors.Is(err, output.ErrDamaged) && !r.Force {
			return nil, usage.Errorf("%s is damaged: delete it and submit again", path)
		}
		if queued[index] {
			s.Queued++
			continue
		}
		if begun {
			if err := cmp.Or(output.CheckShardFile(path, r.Config, shard, r.Force), output.CheckJournal(path, r.Config, shard)); err != nil {
				return nil, err
			}
		}
		s.Missing = append(s.Missing, index)
	}
	if len(s.Missing) > 0 {
		array := r.arrayJob(s.Missing)
		s.Array = &array
	}
	if s.Array != nil || s.ledger.Merge == "" {
		s.planMerge(arrayPlaceholder)
	}
	return s, nil
}

// planMerge makes the merge wait for the new array to succeed. An older one need only
// end, since its failed tasks are in the new one.
func (s *Submission) planMerge(array string) {
	var dependency []string
	if s.Array != nil {
		dependency = append(dependency, "afterok:"+array)
	}
	for _, older := range s.ledger.Arrays {
		dependency = append(dependency, "afterany:"+older)
	}
	merge := s.run.mergeJob(dependency)
	s.Merge = &merge
}

// readQueue returns the shards that earlier submissions still have in the queue.
func (s *Submission) readQueue() (map[int]bool, error) {
	r := s.run
	s.ledger = ledger{Format: ledgerFormat, Config: r.Config, Shards: r.Shards}
	text, err := os.ReadFile(r.ledgerPath())
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	var old ledger
	if err != nil || json.Unmarshal(text, &old) != nil || old.Format != ledgerFormat {
		return nil, usage.Errorf("%s is unreadable, damaged or from a newer mcsgd: delete it once its jobs have left the queue", r.ledgerPath())
	}
	listing, err := call("", "squeue", "--noheader", "--me", "--all", "--array", "--format=%F %K %T")
	if err != nil {
		return nil, err
	}
	queued := map[int]bool{}
	for line := range strings.Lines(listing) {
		fields := strings.Fields(line)
		if len(fields) != 3 || fields[2] == "COMPLETING" {
			continue
		}
		if fields[0] == old.Merge {
			s.ledger.Merge = old.Merge
		} else if index, err := strconv.Atoi(fields[1]); err == nil && slices.Contains(old.Arrays, fields[0]) {
			queued[index] = true
			if !slices.Contains(s.ledger.Arrays, fields[0]) {
				s.ledger.Arrays = append(s.ledger.Arrays, fields[0])
			}
		}
	}
	if old.Config == r.Config && old.Shards == r.Shards {
		return queued, nil
	}
	if s.ledger.Merge = ""; len(queued) > 0 {
		return nil, usage.Errorf("--out %s has jobs in the queue with other flags or --shards: name another file, or first run: scancel %s",
			r.Out, strings.Join(s.ledger.Arrays, " "))
	}
	return nil, nil
}

// Submit hands Slurm what Review finds the run to need.
func Submit(r *Run) (*Submission, error) {
	if _, err := exec.LookPath("sbatch"); err != nil {
		return nil, usage.Errorf("sbatch is not on the PATH: submit from a Slurm login node, or use --shard I/N with another scheduler")
	}
	if err := os.MkdirAll(r.Folder(), 0o777); err != nil {
		return nil, usage.Errorf("--out: %w; name a file in a folder that is writable", err)
	}
	lock, err := output.TakeLock(r.ledgerPath())
	if err != nil {
		return nil, err
	}
	defer lock.Release()
	s, err := Review(r)
	if err != nil {
		return nil, err
	}
	if s.Array != nil {
		if s.ArrayID, err = s.Array.submit(); err != nil {
			return nil, err
		}
		s.planMerge(s.ArrayID)
		s.ledger.Arrays, s.ledger.Merge = append(s.ledger.Arrays, s.ArrayID), ""
		err = s.record()
	}
	if err == nil && s.Merge != nil {
		if s.MergeID, err = s.Merge.submit(); err == nil {
			s.ledger.Merge = s.MergeID
			err = s.record()
		}
	}
	if err != nil && s.ArrayID != "" {
		err = fmt.Errorf("%w; the shards are in the queue as job %s", err, s.ArrayID)
	}
	return s, err
}

func (s *Submission) record() error {
	return output.WriteAtomic(s.run.ledgerPath(), func(w io.Writer) error { return output.WriteJSON(w, s.ledger) })
}

// submit returns the job's number.
func (j Job) submit() (string, error) {
	reply, err := call(j.Script, "sbatch", append([]string{"--parsable"}, j.Options...)...)
	if err != nil {
		return "", err
	}
	reply = strings.TrimSpace(reply)
	id, _, _ := strings.Cut(reply[strings.LastIndex(reply, "\n")+1:], ";") // a site's wrapper may print lines first
	if _, err := strconv.ParseUint(id, 10, 64); err != nil {
		return "", fmt.Errorf("sbatch gave no job number, but %.200q", reply)
	}
	return id, nil
}

// Requeue puts a running task back in the queue.
func Requeue(task string) error {
	_, err := call("", "scontrol", "requeue", task)
	return err
}

// call runs one of Slurm's commands, without a shell.
func call(input, name string, args ...string) (string, error) {
	var complaint bytes.Buffer
	cmd := exec.Command(name, args...)
	cmd.Stdin, cmd.Stderr = strings.NewReader(input), &complaint
	// A user's defaults for squeue could hide jobs.
	cmd.Env = slices.DeleteFunc(os.Environ(), func(setting string) bool { return strings.HasPrefix(setting, "SQUEUE_") })
	reply, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("%s failed: %s", name, cmp.Or(strings.Join(strings.Fields(complaint.String()), " "), err.Error()))
	}
	return string(reply), nil
}

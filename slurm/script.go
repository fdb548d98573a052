// Package slurm submits a run as a job array of shards and a job that merges them.
// It only writes scripts and calls Slurm's own commands.
package slurm

import (
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/mcsgd/mcsgd/runner"
)

// Run is a run to submit. Its text reaches the programs as it is, whatever it holds.
type Run struct {
	// Program is mcsgd, Dir the folder in which the jobs run and Out the result
	// file, each an absolute path that the nodes can reach.
	Program, Dir, Out string
	// Config identifies the run, and Force lets it replace another run's shards.
	Config string
	Force  bool
	Shards int
	// MaxRunning, unless it is 0, bounds the shards that run at once.
	MaxRunning int
	// ShardArgs and MergeArgs are flags of the two commands, and Options those of sbatch.
	ShardArgs, MergeArgs, Options []string
}

// Job is one call of sbatch.
type Job struct {
	Options []string `json:"options"`
	Script  string   `json:"script"`
}

// String is a shell command that submits the job.
func (j Job) String() string {
	end := "END"
	for strings.Contains(j.Script, end) {
		end += "_"
	}
	return fmt.Sprintf("sbatch %s <<'%s'\n%s%s\n", quoteAll(j.Options), end, j.Script, end)
}

// Folder holds the run's shards, their journals and the logs.
func (r *Run) Folder() string { return r.Out + ".shards" }

// shardAffixes are what stands before and after the index in the path of a shard.
func (r *Run) shardAffixes() (before, after string) {
	return filepath.Join(r.Folder(), "shard-"), fmt.Sprintf("-of-%d.arrow", r.Shards)
}

func (r *Run) shardPath(index int) string {
	before, after := r.shardAffixes()
	return fmt.Sprint(before, index, after)
}

// arrayJob runs the shards with these indices.
func (r *Run) arrayJob(indices []int) Job {
	array := "--array=" + runner.Ranges(indices)
	if r.MaxRunning > 0 {
		array += fmt.Sprint("%", r.MaxRunning)
	}
	const task = `"$SLURM_ARRAY_TASK_ID"`
	before, after := r.shardAffixes()
	// A later --workers among the user's flags wins. SLURM_JOB_ID would name the whole array in its last task.
	command := fmt.Sprintf(`--workers="${SLURM_CPUS_ON_NODE:-1}" %s \
  --shard=%s/%d --out=%s \
  --requeue="$SLURM_ARRAY_JOB_ID"_%[2]s`, quoteAll(r.ShardArgs), task, r.Shards, quote(before)+task+after)
	// The warning before the time limit goes to the script's own process, which exec makes the program.
	return r.job([]string{"--job-name=mcsgd", "--signal=B:USR1@30"}, []string{array}, "shard-%a.log", "shard-"+task+".log", command)
}

// mergeJob joins the shards once the jobs in dependency allow.
func (r *Run) mergeJob(dependency []string) Job {
	last := []string{"--cpus-per-task=1", "--kill-on-invalid-dep=yes"}
	if len(dependency) > 0 {
		last = append(last, "--dependency="+strings.Join(dependency, ","))
	}
	before, after := r.shardAffixes()
	command := quoteAll(slices.Concat([]string{"merge"}, r.MergeArgs, []string{"--out=" + r.Out})) + " \\\n  " + quote(before) + "*" + after
	return r.job([]string{"--job-name=mcsgd-merge"}, last, "merge.log", "merge.log", command)
}

// job puts the user's options after the defaults, which they override, and before those
// that the job relies on. The log is named for Slurm by pattern, and for the shell by word.
func (r *Run) job(defaults, last []string, pattern, word, command string) Job {
	script, folder := "#!/bin/sh\n", r.Folder()+string(filepath.Separator)
	log := strings.ReplaceAll(folder, "%", "%%") + pattern
	if strings.Contains(folder, `\`) { // Slurm's patterns cannot spell a backslash
		log, script = "/dev/null", script+"exec >>"+quote(folder)+word+" 2>&1\n"
	}
	return Job{
		slices.Concat(defaults, []string{"--requeue", "--open-mode=append", "--output=" + log}, r.Options, last),
		fmt.Sprintf("%scd %s || exit 1\nexec %s %s\n", script, quote(r.Dir), quote(r.Program), command),
	}
}

// quote makes text one word of a POSIX shell.
func quote(text string) string {
	if plain, _ := regexp.MatchString(`^[\w@%+=:,./-]+$`, text); plain {
		return text
	}
	return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
}

func quoteAll(words []string) string {
	quoted := make([]string, len(words))
	for i, word := range words {
		quoted[i] = quote(word)
	}
	return strings.Join(quoted, " ")
}

package slurm

import (
	"fmt"
	"strings"

	"github.com/mcsgd/mcsgd/runner"
)

// Commands returns the submission as a shell script that would make it.
func (s *Submission) Commands() string {
	if s.Merge == nil {
		return "# There is nothing to submit.\n"
	}
	text := "mkdir -p " + quote(s.Folder) + "\n"
	if s.Array != nil {
		text += fmt.Sprintf("%s\n# %s is the number that sbatch gives the array.\n", s.Array, arrayPlaceholder)
	}
	return text + s.Merge.String()
}

// String tells a person what Submit did.
func (s *Submission) String() string {
	if s.Complete {
		return fmt.Sprintf("Nothing to submit: %s already holds this run.\n", s.Out)
	}
	var text strings.Builder
	if s.Finished+s.Queued > 0 {
		fmt.Fprintf(&text, "Of %d shards, %d are finished and %d in the queue.\n", s.run.Shards, s.Finished, s.Queued)
	}
	if s.Array != nil {
		fmt.Fprintf(&text, "Submitted shards %s as job %s.\n", runner.Ranges(s.Missing), s.ArrayID)
	}
	if s.Merge != nil {
		fmt.Fprintf(&text, "Submitted the merge as job %s.\n", s.MergeID)
	} else {
		fmt.Fprintf(&text, "Nothing to submit: the merge is in the queue as job %s.\n", s.ledger.Merge)
	}
	fmt.Fprintf(&text, "Shards and logs: %s\nResult, when done: %s\n", s.Folder, s.Out)
	return text.String()
}

package study

import (
	"errors"
	"path/filepath"
	"testing"
	"time"

	"github.com/mcsgd/mcsgd/experiment"
	"github.com/mcsgd/mcsgd/output"
	"github.com/mcsgd/mcsgd/problem"
)

// BenchmarkJournal makes a run without a journal, and then times all that journalling it
// takes, from the lock to the removal. The difference of two whole runs would be lost in
// their noise. The share is an upper bound: a real run's other workers go on meanwhile.
func BenchmarkJournal(b *testing.B) {
	for _, size := range []struct {
		name        string
		dim, trials int
	}{{"d=2", 2, 1_000_000}, {"d=50", 50, 100_000}, {"d=1000", 1000, 10_000}} {
		b.Run(size.name, func(b *testing.B) {
			p, err := problem.Geometric(size.dim, 0.82)
			succeed(b, err)
			j, err := newJob(Request{Problem: p, NoFile: true, Config: experiment.Config{Trials: size.trials, Seed: 1}})
			succeed(b, err)
			_, err = j.run(b.Context())
			succeed(b, err)
			run, out, bytes := time.Since(j.began), filepath.Join(b.TempDir(), "run.arrow"), int64(0)
			for b.Loop() {
				lock, err := output.TakeLock(out)
				succeed(b, err)
				journal, _, err := output.OpenJournal(out, j.config, j.Shard)
				succeed(b, err)
				succeed(b, errors.Join(output.CheckRoom(out, 1), journal.Begin(j.part), journal.SaveTheory(j.part.Theory)))
				for _, g := range j.part.Groups {
					succeed(b, journal.Save(g))
				}
				bytes = journal.Size()
				succeed(b, journal.Remove())
				lock.Release()
			}
			b.ReportMetric(run.Seconds(), "run-s")
			b.ReportMetric(float64(bytes)/1e6, "journal-MB")
			b.ReportMetric(100*b.Elapsed().Seconds()/float64(b.N)/run.Seconds(), "%-of-run")
		})
	}
}

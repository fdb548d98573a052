package study_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"path/filepath"

	"github.com/mcsgd/mcsgd/experiment"
	"github.com/mcsgd/mcsgd/problem"
	"github.com/mcsgd/mcsgd/runner"
	"github.com/mcsgd/mcsgd/study"
)

func ExampleMerge() {
	check := func(err error) {
		if err != nil {
			log.Panic(err)
		}
	}
	dir, err := os.MkdirTemp("", "shards")
	check(err)
	defer os.RemoveAll(dir)
	p, err := problem.FromEigenvalues([]float64{1, 2})
	check(err)

	shards := []string{filepath.Join(dir, "a.arrow"), filepath.Join(dir, "b.arrow")}
	for i, out := range shards { // each could run on a machine of its own
		_, err := study.Run(context.Background(), study.Request{
			Problem: p, Config: experiment.Config{Rates: []float64{0.1}, Trials: 20_000, Steps: 20},
			Shard: runner.Shard{Index: i, Count: len(shards)}, Out: out,
		})
		check(err)
	}
	result, err := study.Merge(shards, filepath.Join(dir, "run.arrow"), false)
	check(err)
	fmt.Println(result.Summary.Partial, result.Summary.Rates[0].Verdict)
	// Output: false converges
}

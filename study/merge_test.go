package study

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/mcsgd/mcsgd/experiment"
	"github.com/mcsgd/mcsgd/output"
	"github.com/mcsgd/mcsgd/problem"
	"github.com/mcsgd/mcsgd/runner"
	"github.com/mcsgd/mcsgd/usage"
)

func succeed(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// finelyCut runs a small plan with its blocks cut into 1000 groups or more, which no
// pilot would afford a run this short.
func finelyCut(t *testing.T) (*output.Part, *output.Result) {
	p, err := problem.FromEigenvalues([]float64{1, 2})
	succeed(t, err)
	p.Noise = 0.1
	j, err := newJob(Request{Problem: p, NoFile: true, Config: experiment.Config{Rates: []float64{0.1, 0.2}, Trials: 1000, Steps: 8}})
	succeed(t, err)
	header, err := j.plan(t.Context())
	succeed(t, err)
	old := header.Stages[0]
	header.Config = j.config
	header.Plan = strings.Replace(header.Plan, fmt.Sprintf(`"blocks":%d,"groups":%d`, old.Blocks, old.Groups), `"blocks":1500,"groups":1000`, 1)
	header.Stages[0].Blocks, header.Stages[0].Groups = 1500, 1000
	j.part = output.NewPart(header)
	result, err := j.run(t.Context())
	succeed(t, err)
	return j.part, result
}

// writeShards deals a finished run into files, after edit has seen each part.
func writeShards(t *testing.T, whole *output.Part, count int, edit func(*output.Part)) (paths []string) {
	dir := t.TempDir()
	for index := range count {
		part := *whole
		part.Shard = runner.Shard{Index: index, Count: count}
		part.Groups = part.Shard.Select(whole.Groups)
		edit(&part)
		paths = append(paths, filepath.Join(dir, fmt.Sprint(index)))
		succeed(t, output.WriteShardFile(paths[index], &part, false))
	}
	return paths
}

func TestMerge(t *testing.T) {
	whole, single := finelyCut(t)
	want := filepath.Join(t.TempDir(), "single.arrow")
	succeed(t, output.WriteResultFile(want, single, false))
	merge := func(paths []string) (*output.Result, error) {
		return Merge(paths, filepath.Join(t.TempDir(), "merged.arrow"), false)
	}

	t.Run("many shards in any order", func(t *testing.T) {
		paths := writeShards(t, whole, map[bool]int{false: 1000, true: 100}[testing.Short()], func(*output.Part) {})
		rand.New(rand.NewPCG(1, 2)).Shuffle(len(paths), reflect.Swapper(paths))
		merged, err := merge(paths)
		succeed(t, err)
		a, _ := os.ReadFile(want)
		if b, _ := os.ReadFile(merged.Summary.Run.File); len(a) == 0 || !bytes.Equal(a, b) {
			t.Error("the merged file differs from the single run's")
		}
		// One group, or none of the curves, is too little to claim anything.
		for _, path := range paths[:50] {
			got, err := Report(path)
			succeed(t, err)
			if s := got.Summary; !s.Partial || s.Check != output.Inconclusive || s.Run.Trials >= s.Progress.PlannedTrials ||
				!testing.Short() && s.Rates[0].Verdict != "undecided" {
				t.Fatalf("%s reports %+v", path, s)
			}
		}
	})
	t.Run("unlike CPUs", func(t *testing.T) {
		merged, err := merge(writeShards(t, whole, 3, func(p *output.Part) {
			if p.Kernels = "generic"; p.Shard.Index == 1 {
				p.Kernels, p.Theory = "avx2", append([]float64{p.Theory[0], p.Theory[1] * (1 + 1e-15)}, p.Theory[2:]...)
			}
		}))
		succeed(t, err)
		if s := merged.Summary; s.Run.Kernel != "avx2+generic" || s.Rates[0].GrowthTheory != single.Summary.Rates[0].GrowthTheory {
			t.Errorf("got %+v", s)
		}
	})
	t.Run("another plan", func(t *testing.T) {
		paths := writeShards(t, whole, 3, func(p *output.Part) {
			if p.Shard.Index == 0 {
				p.Plan += " "
			}
		})
		if _, err := merge(paths); !usage.Is(err) || !strings.Contains(err.Error(), "one version of mcsgd): "+paths[0]) {
			t.Errorf("got %v", err)
		}
	})
	t.Run("the result reads back", func(t *testing.T) {
		got, err := output.ReadResultFile(want)
		succeed(t, err)
		if fmt.Sprint(got.Curves) != fmt.Sprint(single.Curves) || !reflect.DeepEqual(got.Plan, single.Plan) {
			t.Errorf("got %v, want %v", got.Curves, single.Curves)
		}
	})
}

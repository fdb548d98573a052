// Command bench times the whole mcsgd program beside its peers, on the same work
// and in turn, and prints medians and ratios as Markdown tables.
//
//	go run ./bench [-rounds 3] [-seconds 4] [suite...]
//
// Run it from the repository's root. The C peer needs gcc, and the NumPy peer the
// interpreter in $PYTHON (default python3).
package main

import (
	"flag"
	"fmt"
	"log"
	"os"
	"slices"

	"github.com/mcsgd/mcsgd/bench/internal/harness"
)

// bench holds the settings and the built programs.
type bench struct {
	rounds  int
	seconds float64
	dir     string
}

var suites = []struct {
	name string
	run  func(*bench)
}{
	{"peers", (*bench).peers},
	{"avx2", (*bench).avx2},
	{"cliffs", (*bench).cliffs},
	{"workers", (*bench).workers},
	{"estimator", (*bench).estimator},
	{"answer", (*bench).answer},
	{"inputs", (*bench).inputs},
	{"generic", (*bench).generic},
	{"features", (*bench).features},
	{"startup", (*bench).startup},
}

func main() {
	log.SetFlags(0)
	var b bench
	flag.IntVar(&b.rounds, "rounds", 3, "timings of each program, of which the median counts")
	flag.Float64Var(&b.seconds, "seconds", 4, "about how long the peer takes for one timing")
	flag.Parse()
	var names []string
	for _, suite := range suites {
		names = append(names, suite.name)
	}
	for _, name := range flag.Args() {
		if !slices.Contains(names, name) {
			log.Fatalf("unknown suite %q: choose from %v", name, names)
		}
	}
	b.dir = harness.Must(os.MkdirTemp("", "mcsgd-bench"))
	defer os.RemoveAll(b.dir)
	b.build()
	for _, suite := range suites {
		if flag.NArg() == 0 || slices.Contains(flag.Args(), suite.name) {
			fmt.Printf("\n## %s\n\n", suite.name)
			suite.run(&b)
		}
	}
}

// medians runs the timings in turn, round after round, and returns the median of each.
func (b *bench) medians(timings ...func() float64) []float64 {
	samples := make([][]float64, len(timings))
	for range b.rounds {
		for i, timing := range timings {
			samples[i] = append(samples[i], timing())
		}
	}
	medians := make([]float64, len(timings))
	for i, sample := range samples {
		medians[i] = harness.Median(sample)
	}
	return medians
}

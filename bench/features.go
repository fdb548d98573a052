package main

import (
	"context"
	"encoding/json"
	"fmt"
	"log"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"time"

	"gonum.org/v1/gonum/floats"

	"github.com/mcsgd/mcsgd/bench/internal/harness"
	"github.com/mcsgd/mcsgd/certify"
	"github.com/mcsgd/mcsgd/output"
	"github.com/mcsgd/mcsgd/output/plot"
	"github.com/mcsgd/mcsgd/runner"
	"github.com/mcsgd/mcsgd/study"
	"github.com/mcsgd/mcsgd/theory"
)

// task is one piece of work, as a command line and as calls of the library.
type task struct {
	args []string
	call func() error
}

// feature has a task for each size: a small one, a usual one, and ten times that.
type feature struct {
	name         string
	small, usual int
	task         func(size int) task
}

func (b *bench) features() {
	fmt.Print("Seconds on all cores, through the command line and (in brackets) the library.\n\n")
	header("feature, and what grows", "sizes", "small", "usual", "ten times", "growth")
	for _, f := range append(b.simulations(), b.otherFeatures()...) {
		fmt.Printf("| %s | %d, %d, %d |", f.name, f.small, f.usual, 10*f.usual)
		var seconds []float64
		for _, size := range []int{f.small, f.usual, 10 * f.usual} {
			t := f.task(size)
			m := b.medians(timing(func() error { run(b.program(), t.args...); return nil }), timing(t.call))
			seconds = append(seconds, m[0])
			fmt.Printf(" %.3f (%.3f) |", m[0], m[1])
		}
		fmt.Printf(" %.1f× |\n", seconds[2]/seconds[1])
	}
}

func timing(work func() error) func() float64 {
	return func() float64 {
		began := time.Now()
		check(work())
		return time.Since(began).Seconds()
	}
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func failure[T any](_ T, err error) error { return err }

func (b *bench) otherFeatures() []feature {
	picture := filepath.Join(b.dir, "picture.png")
	return []feature{
		{"`theory --out` at nine rates, dimensions", 7, 30_000, func(n int) task { return b.theory(inputs{dim: n}) }},
		{"`theory --data` of 40 columns, rows", 100, 4000, func(n int) task { return b.theory(b.data(n, 40)) }},
		{"`theory --covariance`, dimensions", 7, 150, func(n int) task { return b.theory(b.covariance(n)) }},
		{"`certify` with the best step, functions", 7, 30_000, func(n int) task {
			p := certify.Problem{Method: certify.SAG, Assumption: certify.Convex, N: int64(n), M: 1, L: 30}
			return task{words("certify --method sag --m 1 --L 30 --n", n), func() error { return failure(certify.AnalyseBestStep(p, certify.BestLMI)) }}
		}},
		{"`certify --system` of 8 states, modes", 2, 6, func(n int) task {
			path := b.system(n)
			return task{words("certify --system", path), func() error { return failure(harness.Must(certify.ReadSystem(path)).Report()) }}
		}},
		{"`certify --verify` of that, modes", 2, 6, func(n int) task {
			path := filepath.Join(b.dir, "proof.json")
			check(harness.Must(harness.Must(certify.ReadSystem(b.system(n))).Rate()).Save(path, true))
			return task{words("certify --verify", path), func() error { return failure(certify.Load(path)) }}
		}},
		{"`report`, steps", 30, 3000, func(n int) task {
			path := b.stored(n)
			return task{words("report", path), func() error { return failure(study.Report(path)) }}
		}},
		{"`plot`, steps", 30, 3000, func(n int) task {
			path := b.stored(n)
			return task{words("plot", path, "--out", picture), func() error {
				return plot.Draw(picture, []plot.Input{harness.Must(plot.Read(path))}, plot.Options{})
			}}
		}},
		{"`figures`, pixels an inch", 72, 120, func(n int) task {
			return task{words("figures --out", picture, "--dpi", n), func() error {
				return plot.DrawSheet(picture, harness.Must(study.PaperFigures(context.Background())), plot.Options{DPI: n})
			}}
		}},
		{"`merge`, shards", 2, 15, b.merge},
		{"`submit --dry-run`, shards", 2, 70, func(n int) task {
			s := simulation{inputs: inputs{dim: 30}, trials: 1e8}
			return task{append(words("submit --dry-run --shards", n), b.simulate(s).args...), func() error {
				return failure(study.Survey(context.Background(), b.request(s), n, func(study.Outline) (bool, error) { return true, nil }))
			}}
		}},
	}
}

func (b *bench) theory(in inputs) task {
	const low, high = 0.01, 0.1
	path := filepath.Join(b.dir, "theory.arrow")
	request := theory.Request{Rates: floats.Span(make([]float64, 9), low, high), Init: "isotropic", Steps: 200, Bounds: 16}
	return task{append(words("theory --force --out", path, "--alpha-grid", fmt.Sprint(low, ":", high)), in.flags()...), func() error {
		return output.WriteTheoryFile(path, harness.Must(harness.Must(theory.New(in.problem())).Report(request)), true)
	}}
}

// stored makes a result of so many steps.
func (b *bench) stored(steps int) string {
	check(b.simulate(simulation{inputs: inputs{dim: 3}, trials: 256, steps: steps}).call())
	return b.resultFile()
}

func (b *bench) merge(shards int) task {
	request, paths := b.request(simulation{inputs: inputs{dim: 3}, trials: 500_000}), make([]string, shards)
	for i := range paths {
		paths[i] = filepath.Join(b.dir, fmt.Sprintf("shard-%d.arrow", i))
		request.Shard, request.Out = runner.Shard{Index: i, Count: shards}, paths[i]
		harness.Must(study.Run(context.Background(), request))
	}
	return task{append(words("merge --force --out", b.resultFile()), paths...), func() error {
		return failure(study.Merge(paths, b.resultFile(), true))
	}}
}

// data writes rows in which column i has variance 1/i.
func (b *bench) data(rows, cols int) inputs {
	path, random := filepath.Join(b.dir, "data.csv"), rand.New(rand.NewPCG(1, 2))
	check(harness.WriteCSV(path, rows, cols, 6, func(_, col int) float64 { return random.NormFloat64() / math.Sqrt(float64(1+col)) }))
	return inputs{data: path}
}

func (b *bench) covariance(dim int) inputs {
	path := filepath.Join(b.dir, "covariance.csv")
	check(harness.WriteCSV(path, dim, dim, -1, func(i, j int) float64 { return 1 / (1 + math.Abs(float64(i-j))) / float64(dim) }))
	return inputs{covariance: path}
}

// system writes a stable jump system with so many modes.
func (b *bench) system(modes int) string {
	const states = 8
	path, random := filepath.Join(b.dir, "system.json"), rand.New(rand.NewPCG(1, 3))
	matrices := make([][states][states]float64, modes)
	for i := range modes * states * states {
		matrices[i/states/states][i/states%states][i%states] = 0.25 * random.NormFloat64()
	}
	check(os.WriteFile(path, harness.Must(json.Marshal(map[string]any{"A": matrices})), 0o666))
	return path
}

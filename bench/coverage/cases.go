package main

import (
	"os"
	"path/filepath"

	"github.com/mcsgd/mcsgd/bench/internal/harness"
	"github.com/mcsgd/mcsgd/internal/hard"
	"github.com/mcsgd/mcsgd/linear"
	"github.com/mcsgd/mcsgd/problem"
	"github.com/mcsgd/mcsgd/problem/table"
)

// testCase is a row of the table. Its build returns nil when its data are not at hand.
type testCase struct {
	name      string
	build     func() *problem.Problem
	tolerance float64
	precision linear.Precision
}

var cases = []testCase{
	{name: "1", build: list(1)},
	{name: "1, 2", build: list(1, 2)},
	{name: "1, 2, f32", build: list(1, 2), precision: linear.F32},
	{name: "1, 0.001", build: list(1, 0.001), tolerance: 0.002},
	{name: "flat, d = 13", build: flat(13)},
	{name: "flat, d = 1000", build: flat(1000), tolerance: 0.001},
	{name: "geometric 0.5, d = 20", build: geometric(20, 0.5), tolerance: 0.002},
	{name: "geometric 0.82, d = 50", build: geometric(50, 0.82), tolerance: 0.001},
	{name: "geometric 0.82, d = 1000", build: geometric(1000, 0.82)},
	{name: "power 1, d = 1000", build: power(1000, 1), tolerance: 0.003},
	{name: "power 2, d = 100", build: power(100, 2), tolerance: 0.005},
	{name: "1, 2, batch 8", build: batch(8, list(1, 2))},
	{name: "1, 2, batch 500", build: batch(500, list(1, 2)), tolerance: 0.001},
	{name: "power 2, d = 10, batch 8", build: batch(8, power(10, 2)), tolerance: 0.003},
	{name: "heart_scale", build: dataset("heart_scale")},
	{name: "heart_scale, batch 8", build: batch(8, dataset("heart_scale")), tolerance: 0.005},
	{name: "longley", build: dataset("longley.csv", "GNPDEFL", "GNP", "UNEMP", "ARMED", "POP", "YEAR")},
	{name: "penguins", build: dataset("penguins.csv", "bill_length_mm", "bill_depth_mm", "flipper_length_mm")},
	{name: "one long row in 1,000", build: func() *problem.Problem { return harness.Must(hard.LongRow(1000, 4)) }, tolerance: 0.005},
	{name: "one long row in 10,000", build: func() *problem.Problem { return harness.Must(hard.LongRow(10_000, 4)) }, tolerance: 0.005},
	{name: "a feature of one row in 100", build: func() *problem.Problem { return harness.Must(hard.RareFeature(100, 4)) }, tolerance: 0.005},
}

type builder = func() *problem.Problem

func list(values ...float64) builder {
	return func() *problem.Problem { return harness.Must(problem.FromEigenvalues(values)) }
}

func flat(dim int) builder { return func() *problem.Problem { return harness.Must(problem.Flat(dim)) } }

func geometric(dim int, ratio float64) builder {
	return func() *problem.Problem { return harness.Must(problem.Geometric(dim, ratio)) }
}

func power(dim int, decay float64) builder {
	return func() *problem.Problem { return harness.Must(problem.Power(dim, decay)) }
}

func batch(size int, build builder) builder {
	return func() *problem.Problem {
		p := build()
		if p != nil {
			p.Batch = size
		}
		return p
	}
}

func dataset(name string, columns ...string) builder {
	return func() *problem.Problem {
		dir := os.Getenv("MCSGD_SHARED")
		if dir == "" {
			return nil
		}
		options := problem.DataOptions{Options: table.Options{Columns: columns, DropMissing: true}}
		return harness.Must(harness.Must(problem.ReadDataset(filepath.Join(dir, "data", name), options)).Problem())
	}
}

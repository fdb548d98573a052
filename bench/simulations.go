package main

import (
	"cmp"
	"context"
	"fmt"

	"gonum.org/v1/gonum/floats"

	"github.com/mcsgd/mcsgd/bench/internal/harness"
	"github.com/mcsgd/mcsgd/experiment"
	"github.com/mcsgd/mcsgd/finitesum"
	"github.com/mcsgd/mcsgd/problem"
	"github.com/mcsgd/mcsgd/study"
)

// inputs are a file of data, a covariance, or else the spectrum 1/i.
type inputs struct {
	dim              int
	data, covariance string
}

func (in inputs) flags() []string {
	switch {
	case in.data != "":
		return words("--data", in.data)
	case in.covariance != "":
		return words("--covariance", in.covariance)
	}
	return words("--spectrum power --dim", in.dim)
}

func (in inputs) problem() *problem.Problem {
	switch {
	case in.data != "":
		return harness.Must(harness.Must(problem.ReadDataset(in.data, problem.DataOptions{})).Problem())
	case in.covariance != "":
		p, _, err := problem.ReadCovariance(in.covariance)
		return harness.Must(p, err)
	}
	return harness.Must(problem.Power(in.dim, 1))
}

// simulation is a run in which zero stands for the default.
type simulation struct {
	inputs
	trials, steps, rates, batch, typical int
	noise, tolerance                     float64
	// A finite sum has a method, a loss and synthetic rows.
	method finitesum.Method
	loss   finitesum.Loss
	rows   int
}

const l2, lowRate, highRate = 0.01, 0.2, 0.5

func (b *bench) simulations() []feature {
	sized := func(name string, small, usual int, s func(n int) simulation) feature {
		return feature{name, small, usual, func(n int) task { return b.simulate(s(n)) }}
	}
	few := inputs{dim: 7}
	return []feature{
		sized("1,000 trials, dimensions", 7, 700, func(n int) simulation { return simulation{inputs: inputs{dim: n}, trials: 1000} }),
		sized("d = 7, `--trials`", 300, 50_000, func(n int) simulation { return simulation{inputs: few, trials: n} }),
		sized("d = 7, `--steps`", 30, 3000, func(n int) simulation { return simulation{inputs: few, trials: 1000, steps: n} }),
		sized("d = 7, rates", 2, 25, func(n int) simulation { return simulation{inputs: few, trials: 10_000, rates: n} }),
		sized("d = 7, `--batch`", 3, 300, func(n int) simulation { return simulation{inputs: few, trials: 500, batch: n} }),
		sized("d = 7, `--typical`", 100, 5000, func(n int) simulation { return simulation{inputs: few, trials: 500, typical: n} }),
		sized("d = 7, 1/`--tolerance`", 30, 400, func(n int) simulation { return simulation{inputs: few, trials: 500, tolerance: 1 / float64(n)} }),
		sized("`--noise`, dimensions", 3, 70, func(n int) simulation { return simulation{inputs: inputs{dim: n}, trials: 2000, noise: 0.5} }),
		sized("`--data` of 12 columns, rows", 100, 50_000, func(n int) simulation { return simulation{inputs: b.data(n, 12), trials: 10_000} }),
		sized("`--data` of 3,000 rows, columns", 5, 70, func(n int) simulation { return simulation{inputs: b.data(3000, n), trials: 1000} }),
		sized("`saga`, rows", 50, 1500, func(n int) simulation { return simulation{inputs: few, trials: 32, method: finitesum.SAGA, rows: n} }),
		sized("`svrg`, logistic, features", 5, 70, func(n int) simulation {
			return simulation{inputs: inputs{dim: n}, trials: 32, method: finitesum.SVRG, loss: finitesum.Logistic, rows: 1000}
		}),
		sized("`gd`, rows", 50, 3000, func(n int) simulation {
			return simulation{inputs: inputs{dim: 70}, steps: 200, method: finitesum.GD, rows: n}
		}),
	}
}

func (b *bench) simulate(s simulation) task {
	args := append(words("--quiet --force --out", b.resultFile()), s.flags()...)
	for flag, value := range map[string]float64{
		"trials": float64(s.trials), "steps": float64(s.steps), "batch": float64(s.batch), "typical": float64(s.typical),
		"noise": s.noise, "tolerance": s.tolerance,
	} {
		if value > 0 {
			args = append(args, fmt.Sprintf("--%s=%g", flag, value))
		}
	}
	if s.rates > 0 {
		args = append(args, fmt.Sprintf("--alpha-grid=%g:%g:%d", lowRate, highRate, s.rates))
	}
	if s.method != "" {
		args = append(args, words("--method", s.method, "--loss", cmp.Or(s.loss, finitesum.Squared), "--l2", l2, "--rows", s.rows)...)
	}
	return task{args, func() error { return failure(study.Run(context.Background(), b.request(s))) }}
}

func (b *bench) request(s simulation) study.Request {
	p := s.problem()
	p.Batch, p.Noise = max(s.batch, 1), s.noise
	config := experiment.Config{Trials: s.trials, Steps: s.steps, Typical: s.typical, Tolerance: s.tolerance, Seed: 1}
	if s.rates > 0 {
		config.Rates = floats.Span(make([]float64, s.rates), lowRate, highRate)
	}
	request := study.Request{Config: config, Out: b.resultFile(), Force: true}
	if s.method == "" {
		request.Problem = p
		return request
	}
	loss := cmp.Or(s.loss, finitesum.Squared)
	request.Config.FiniteSum = &experiment.FiniteSum{Algorithm: finitesum.Algorithm{Method: s.method}, Loss: loss, L2: l2}
	request.Objective = harness.Must(finitesum.NewObjective(context.Background(), harness.Must(finitesum.Synthetic(p, s.rows, loss, 1)), loss, l2))
	return request
}

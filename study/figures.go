package study

import (
	"context"

	"github.com/mcsgd/mcsgd/experiment"
	"github.com/mcsgd/mcsgd/output"
	"github.com/mcsgd/mcsgd/output/plot"
	"github.com/mcsgd/mcsgd/problem"
	"github.com/mcsgd/mcsgd/theory"
)

// PaperFigures works out the figures of Bulatov and Grossman, "Convergent
// Learning Rates for Linear SGD" (2020), for plot.DrawSheet.
func PaperFigures(ctx context.Context) ([]plot.Exhibit, error) {
	const dim = 1000
	rise, err := risingError(ctx)
	if err != nil {
		return nil, err
	}
	geometric, err := problem.Geometric(dim, 0.82)
	if err != nil {
		return nil, err
	}
	flip, err := shapes(geometric, func(*theory.Model) theory.Request { return theory.Request{Flank: true} })
	if err != nil {
		return nil, err
	}
	harmonic, err := problem.Power(dim, 1)
	if err != nil {
		return nil, err
	}
	decay, err := shapes(harmonic, func(m *theory.Model) theory.Request {
		return theory.Request{Rates: []float64{m.BestFirstStep().Alpha}}
	})
	if err != nil {
		return nil, err
	}
	return []plot.Exhibit{
		{Title: "Eigenvalues (1, 2): the error rises, then falls", Kind: plot.Error, Input: plot.Input{Result: rise}},
		{Title: "The same rate: the mean is not the typical run", Kind: plot.Typical, Input: plot.Input{Result: rise}},
		{Title: "Geometric spectrum, d = 1000: the shape flips", Kind: plot.Shape, Input: plot.Input{Theory: flip}},
		{Title: "1/k spectrum, d = 1000, at the best first step", Kind: plot.Decay, Input: plot.Input{Theory: decay}},
	}, nil
}

// risingError simulates a rate between α_m and α_a, from the start that suffers most.
func risingError(ctx context.Context) (*output.Result, error) {
	p, err := problem.FromEigenvalues([]float64{1, 2})
	if err != nil {
		return nil, err
	}
	return Run(ctx, Request{Problem: p, NoFile: true, Config: experiment.Config{
		Rates: []float64{0.3}, Init: problem.Top, Steps: 20, Trials: 4_000_000, Seed: 1,
	}})
}

func shapes(p *problem.Problem, ask func(*theory.Model) theory.Request) (*output.Theory, error) {
	model, err := theory.New(p)
	if err != nil {
		return nil, err
	}
	request := ask(model)
	request.Init, request.Steps, request.Bounds = problem.Isotropic, 1, 1
	report, err := model.Report(request)
	if err != nil {
		return nil, err
	}
	return output.NewTheory(report), nil
}

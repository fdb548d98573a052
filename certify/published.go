package certify

import (
	"math"
	"slices"
)

// ClosedForm is a rate that has been proved by hand, evaluated at one step size.
type ClosedForm struct {
	Alpha   float64 `json:"alpha"`
	Gap     float64 `json:"gap"`
	Formula string  `json:"formula"` // of the gap
	Source  string  `json:"source"`
}

// theorem is a published rate for one problem.
type theorem struct {
	needs Assumption
	usual ClosedForm // at the step that its authors propose

	// gapAt gives the gap at any step, or 0 where the theorem is silent. If it is
	// nil, the theorem is about the usual step alone.
	gapAt func(alpha float64) float64
}

// theorems lists the published rates whose conditions on n, m and L hold.
func (p Problem) theorems() []theorem {
	const hu = "Hu, Seiler and Rantzer 2017"
	n, kappa := float64(p.N), p.L/p.M
	m, l := p.M, p.L
	var list []theorem
	atOneStep := func(holds bool, needs Assumption, form ClosedForm) {
		if holds {
			list = append(list, theorem{needs: needs, usual: form})
		}
	}
	atAnyStep := func(needs Assumption, usual float64, formula, source string, gapAt func(float64) float64) {
		list = append(list, theorem{needs, ClosedForm{usual, gapAt(usual), formula, source}, gapAt})
	}

	switch p.Method {
	case SAGA:
		atAnyStep(StronglyConvex, 1/(3*l), "min((1 − 2Lα)/((1 − Lα)n), 2mα − αm²/((1 − Lα)L))", hu, func(alpha float64) float64 {
			if a := alpha * l; a < 0.5 {
				return min((1-2*a)/((1-a)*n), a/kappa*(2-1/((1-a)*kappa)))
			}
			return 0
		})
		atOneStep(true, Smooth, ClosedForm{1 / (4 * m * (n + kappa*kappa)), 1 / (8 * (n + kappa*kappa)), "m²/(8(m²n + L²))", hu})
	case SAG:
		atOneStep(true, Convex, ClosedForm{1 / (16 * l), min(1/(8*n), 1/(16*kappa)), "min(1/(8n), m/(16L))", "Schmidt, Le Roux and Bach 2013"})
	case SDCA:
		for _, form := range []struct {
			needs Assumption
			limit float64
		}{{Convex, 2 / (l + 2*m*n)}, {Smooth, 1 / (m * (n + kappa*kappa))}} {
			atAnyStep(form.needs, form.limit, "mα", hu, func(alpha float64) float64 {
				if alpha <= form.limit || nearly(alpha, form.limit) {
					return m * min(alpha, form.limit)
				}
				return 0
			})
		}
	case Finito, MISO:
		atOneStep(n*n >= 50*kappa, StronglyConvex, ClosedForm{1 / (5 * l), min(1/(2*n), 1/(20*kappa)), "min(1/(2n), m/(20L))", hu})
		atOneStep(n*n >= 64*kappa, Convex, ClosedForm{1 / (8 * l), min(1/(3*n), 5/(176*kappa)), "min(1/(3n), 5m/(176L))", hu})
		atOneStep(n >= 48*kappa*kappa, Smooth, ClosedForm{1 / (2 * m * n), 1 / (3 * n), "1/(3n)", hu})
	case GD:
		atAnyStep(Smooth, 2/(l+m), "1 − max((1 − αm)², (1 − αL)²)", "Lessard, Recht and Packard 2016", func(alpha float64) float64 {
			return min(alpha*m*(2-alpha*m), alpha*l*(2-alpha*l))
		})
	case Nesterov:
		atOneStep(nearly(1-p.Momentum, 1-p.UsualMomentum()), Smooth, ClosedForm{1 / l, 1 / math.Sqrt(kappa), "√(m/L)", "Nesterov 2004"})
	}

	return slices.DeleteFunc(list, func(t theorem) bool {
		return slices.Index(assumptions(), p.Assumption) > slices.Index(assumptions(), t.needs)
	})
}

// nearly accepts a number that was typed with five or six digits.
func nearly(typed, meant float64) bool { return math.Abs(typed-meant) <= 5e-5*meant }

// Published returns the best published rate at the problem's own step, or nil.
func Published(p Problem) *ClosedForm {
	return p.bestForm(func(t theorem) ClosedForm {
		form := t.usual
		switch {
		case t.gapAt != nil:
			form.Alpha, form.Gap = p.Alpha, t.gapAt(p.Alpha)
		case !nearly(p.Alpha, form.Alpha):
			form.Gap = 0
		}
		return form
	})
}

// PublishedStep returns the best published rate at a step that its authors
// propose, or nil. It ignores p.Alpha.
func PublishedStep(p Problem) *ClosedForm {
	return p.bestForm(func(t theorem) ClosedForm { return t.usual })
}

func (p Problem) bestForm(evaluate func(theorem) ClosedForm) *ClosedForm {
	var best *ClosedForm
	for _, t := range p.theorems() {
		if form := evaluate(t); positive(form.Alpha) && positive(form.Gap) && (best == nil || form.Gap > best.Gap) {
			best = &form
		}
	}
	return best
}

package certify

import (
	"fmt"
	"math/big"
)

// pencil is an LMI in exact arithmetic. Its variables are the packed lower
// triangles of the Lyapunov matrices Pd and P, then the multipliers. It holds
// when Pd ≻ 0, P ≻ 0, the multipliers are nonnegative and every condition is met.
type pencil struct {
	tables, states, multipliers int // the orders of Pd and P, and a count
	conditions                  []condition

	// free lists what the solver may choose: each entry is a set of variables
	// that share one value. A variable in no set is zero.
	free [][]int
}

// condition requires that Σ a_k (terms[k].constant + ε·terms[k].slope) ⪯ 0.
type condition struct {
	name  string
	order int
	terms []term // by variable, all over one denominator
}

// term is a quadratic form that is affine in the gap ε. A part without entries
// is zero.
type term struct{ constant, slope vector }

func (p *pencil) variables() int {
	return triangle(p.tables) + triangle(p.states) + p.multipliers
}

// require adds a condition, given one term for each variable.
func (p *pencil) require(name string, order int, terms []term) {
	var parts []*vector
	var present []vector
	for k := range terms {
		for _, part := range []*vector{&terms[k].constant, &terms[k].slope} {
			if part.num != nil {
				parts, present = append(parts, part), append(present, *part)
			}
		}
	}
	// With one denominator, the check needs only the numerators.
	common := vector{make([]big.Int, triangle(order)), commonDenominator(present...)}
	for _, part := range parts {
		*part = sum(common, *part)
	}
	p.conditions = append(p.conditions, condition{name, order, terms})
}

// freeAll lets the solver choose every variable by itself.
func (p *pencil) freeAll() {
	for k := range p.variables() {
		p.free = append(p.free, []int{k})
	}
}

// entries returns the term of each packed entry of a symmetric matrix, given
// the term of entry (i, j) alone. An entry off the diagonal occurs twice.
func entries(order int, single func(i, j int) term) []term {
	two := big.NewRat(2, 1)
	terms := make([]term, 0, triangle(order))
	for i := range order {
		for j := range i + 1 {
			t := single(i, j)
			if i != j {
				t.constant = t.constant.times(two)
				if t.slope.num != nil {
					t.slope = t.slope.times(two)
				}
			}
			terms = append(terms, t)
		}
	}
	return terms
}

// check returns nil if the finite values satisfy the LMI at this gap, and
// otherwise says which part fails. Nothing in it rounds.
func (p *pencil) check(values []float64, gap float64) error {
	rest := values
	for _, order := range []int{p.tables, p.states} {
		if rank, _ := eliminate(exactly(rest[:triangle(order)]).num, order, order); rank < order {
			return fmt.Errorf("%w: its Lyapunov matrix is not positive definite", ErrInvalid)
		}
		rest = rest[triangle(order):]
	}
	for _, multiplier := range rest {
		if multiplier < 0 {
			return fmt.Errorf("%w: a multiplier is negative", ErrInvalid)
		}
	}

	a, epsilon := exactly(values), rational(gap)
	var negated, factor big.Int
	for _, c := range p.conditions {
		slack := zeros(triangle(c.order)) // a positive multiple of minus the sum
		for k, t := range c.terms {
			negated.Neg(&a.num[k])
			slack.accumulate(factor.Mul(&negated, epsilon.Denom()), t.constant)
			slack.accumulate(factor.Mul(&negated, epsilon.Num()), t.slope)
		}
		if _, semidefinite := eliminate(slack.num, c.order, c.order); !semidefinite {
			return fmt.Errorf("%w: %s fails at 1 − ρ² = %g", ErrInvalid, c.name, gap)
		}
	}
	return nil
}

package certify

import (
	"cmp"
	"fmt"
	"math"
	"math/big"
	"slices"

	"github.com/mcsgd/mcsgd/usage"
)

// The size limits of a System.
const (
	MaxStates      = 16 // rows of A
	MaxInputs      = 16 // columns of B
	MaxOutputs     = 32 // rows of C
	MaxModes       = 64 // matrices in A
	MaxConstraints = 32 // matrices in M

	// MaxMagnitude bounds each nonzero entry and its reciprocal, and so the
	// length of the numbers in the exact check.
	MaxMagnitude = 1e50
)

// System is a jump system ξ⁺ = A_i ξ + B_i w, with i drawn uniformly at each
// step. Its input w is fixed before the draw, and at every step satisfies
//
//	(Cξ + Dw)' M_j (Cξ + Dw) ≥ 0
//
// for each j. A missing D is zero. A system without input has only A.
type System struct {
	Description string   `json:"description,omitempty"`
	A           Matrices `json:"A"`
	B           Matrices `json:"B,omitempty"`
	C           Matrix   `json:"C,omitempty"`
	D           Matrix   `json:"D,omitempty"`
	M           Matrices `json:"M,omitempty"`
}

// Rate returns the certificate of the best ρ² for which
// E‖ξ_k‖² ≤ cond(P)·ρ^(2k)·‖ξ_0‖², with the errors of Best.
func (s *System) Rate() (*Certificate, error) {
	if err := s.validate(); err != nil {
		return nil, err
	}
	return found(Certificate{System: s}.maximised(SmallestGap))
}

// Size returns the lengths of ξ and w.
func (s *System) Size() (states, inputs int) {
	if len(s.A) > 0 {
		states = len(s.A[0])
	}
	if len(s.B) > 0 {
		inputs = s.B[0].columns()
	}
	return states, inputs
}

func (s *System) validate() error {
	states, inputs := s.Size()
	outputs := len(s.C)
	for _, size := range []struct {
		what         string
		count, limit int
	}{
		{"matrices in A", len(s.A), MaxModes},
		{"states (rows of A)", states, MaxStates},
		{"inputs (columns of B)", inputs, MaxInputs},
		{"rows of C", outputs, MaxOutputs},
		{"matrices in M", len(s.M), MaxConstraints},
	} {
		if size.count > size.limit {
			return usage.Errorf("there are %d %s and the limit is %d; reduce the system", size.count, size.what, size.limit)
		}
	}
	switch {
	case states == 0:
		return usage.Errorf(`A is missing or empty; give one square matrix for each mode, as in "A": [[[0.5]], [[0.9]]]`)
	case len(s.B)+outputs+len(s.D)+len(s.M) == 0:
	case inputs == 0 || outputs == 0 || len(s.M) == 0:
		return usage.Errorf("B, C and M go together; give all three, or only A for a system without input")
	case len(s.B) != len(s.A):
		return usage.Errorf("A lists %d matrices and B lists %d; give one of each for every mode", len(s.A), len(s.B))
	}

	return cmp.Or(
		validateMatrices("A", states, states, "states × states", s.A...),
		validateMatrices("B", states, inputs, "states × inputs", s.B...),
		validateMatrices("C", outputs, states, "outputs × states", optional(s.C)...),
		validateMatrices("D", outputs, inputs, "rows of C × inputs", optional(s.D)...),
		validateMatrices("M", outputs, outputs, "rows of C × rows of C", s.M...),
	)
}

func optional(m Matrix) []Matrix {
	if len(m) == 0 {
		return nil
	}
	return []Matrix{m}
}

func validateMatrices(key string, rows, columns int, shape string, list ...Matrix) error {
	for index, m := range list {
		name := key
		if len(list) > 1 {
			name = fmt.Sprintf("matrix %d of %s", index+1, key)
		}
		switch {
		case m.ragged():
			return usage.Errorf("the rows of %s differ in length; it must be %d×%d (%s)", name, rows, columns, shape)
		case len(m) != rows || m.columns() != columns:
			return usage.Errorf("%s is %d×%d; it must be %d×%d (%s)", name, len(m), m.columns(), rows, columns, shape)
		}
		largest := 0.0
		for _, x := range slices.Concat(m...) {
			size := math.Abs(x)
			if x != 0 && (!positive(size) || size > MaxMagnitude || size < 1/MaxMagnitude) {
				return usage.Errorf("%s holds %g; rescale so that each entry is 0 or from %g to %g in size", name, x, 1/MaxMagnitude, MaxMagnitude)
			}
			largest = max(largest, size)
		}
		if key != "M" {
			continue
		}
		// Only M's symmetric part counts. More asymmetry than rounding leaves is a slip.
		for i, row := range m {
			for j, x := range row[:i] {
				if math.Abs(x-m[j][i]) > 1e-12*largest {
					return usage.Errorf("%s must be symmetric, but row %d, column %d holds %g and its mirror holds %g", name, i+1, j+1, x, m[j][i])
				}
			}
		}
	}
	return nil
}

// pencil assembles mean ξ⁺'Pξ⁺ − ρ²ξ'Pξ + Σ λ_j (Cξ + Dw)'M_j(Cξ + Dw) ⪯ 0.
func (s *System) pencil() *pencil {
	states, inputs := s.Size()
	z := units(states + inputs)
	// forms returns the rows of [left right]; a missing right is zero.
	forms := func(left, right Matrix) []vector {
		var rows []vector
		for i := range left {
			row := make([]float64, len(z))
			copy(row, left[i])
			if len(right) > 0 {
				copy(row[states:], right[i])
			}
			rows = append(rows, exactly(row))
		}
		return rows
	}

	var modes [][]vector
	for i, a := range s.A {
		var b Matrix
		if inputs > 0 {
			b = s.B[i]
		}
		modes = append(modes, forms(a, b))
	}
	terms := entries(states, func(i, j int) term {
		var after []vector
		for _, next := range modes {
			after = append(after, product(next[i], next[j]))
		}
		before := product(z[i], z[j])
		return term{sum(after...).times(big.NewRat(1, int64(len(modes)))).minus(before), before}
	})

	outputs := forms(s.C, s.D)
	for _, m := range s.M {
		var parts []vector
		for i, row := range m {
			var weighted []vector
			for j, x := range row {
				weighted = append(weighted, outputs[j].times(rational(x)))
			}
			parts = append(parts, product(outputs[i], sum(weighted...)))
		}
		terms = append(terms, term{constant: sum(parts...)})
	}

	p := &pencil{states: states, multipliers: len(s.M)}
	p.require("the decrease condition", len(z), terms)
	p.freeAll()
	return p
}

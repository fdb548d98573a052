package certify

import (
	"errors"
	"fmt"
	"slices"

	"github.com/mcsgd/mcsgd/usage"
)

const (
	formatName    = "mcsgd-certificate"
	formatVersion = 1
)

// ErrInvalid means that a well-formed certificate does not prove its rate.
var ErrInvalid = errors.New("the certificate does not prove its rate")

// Certificate proves the rate ρ² = 1 − Gap for either a Problem or a System.
//
// For a System the Lyapunov function is ξ'Pξ. For a Problem it is
//
//	mean (t_i − t̄)' PTable (t_i − t̄) + (t̄, s)' P (t̄, s),
//
// where t_i is a row of the method's table and s is the rest of its state, both
// measured from the fixed point, with gradients divided by L.
type Certificate struct {
	Format  string `json:"format"`
	Version int    `json:"version"`

	Problem *Problem `json:"problem,omitempty"`
	LMI     LMI      `json:"lmi,omitempty"`
	System  *System  `json:"system,omitempty"`

	Gap         float64   `json:"gap"`
	P           Matrix    `json:"P"`
	PTable      Matrix    `json:"P_table,omitempty"`
	Multipliers []float64 `json:"multipliers,omitempty"`
}

// Rho2 returns ρ². Use Gap where 1 − ρ² matters.
func (c *Certificate) Rho2() float64 { return 1 - c.Gap }

// pencil builds the LMI of what the certificate is about, from that alone.
func (c Certificate) pencil() *pencil {
	if c.System != nil {
		return c.System.pencil()
	}
	return newModel(*c.Problem, c.LMI).pencil()
}

// with completes a claim with the values of its pencil's variables.
func (c Certificate) with(p *pencil, gap float64, values []float64) *Certificate {
	c.Format, c.Version, c.Gap = formatName, formatVersion, gap
	c.PTable, values = unpack(values, p.tables), values[triangle(p.tables):]
	c.P, c.Multipliers = unpack(values, p.states), values[triangle(p.states):]
	return &c
}

func validateGap(gap float64) error {
	if !positive(gap) || gap > 1 {
		return usage.Errorf("the gap 1 − ρ² must be above 0 and at most 1, not %g", gap)
	}
	return nil
}

// Verify rebuilds the LMI from the stated problem and checks the certificate in
// exact arithmetic. The error wraps ErrInvalid if the proof fails, and is a
// usage error if the certificate is malformed.
func (c *Certificate) Verify() error {
	if err := c.validateClaim(); err != nil {
		return err
	}
	p := c.pencil()
	table, tableOK := c.PTable.pack(p.tables)
	state, stateOK := c.P.pack(p.states)
	values := slices.Concat(table, state, c.Multipliers)
	switch {
	case !stateOK:
		return usage.Errorf("P must be a symmetric %d×%[1]d matrix", p.states)
	case !tableOK:
		return usage.Errorf("P_table must be a symmetric %d×%[1]d matrix", p.tables)
	case len(c.Multipliers) != p.multipliers:
		return usage.Errorf("there must be %d multipliers, not %d", p.multipliers, len(c.Multipliers))
	case !allFinite(values):
		return usage.Errorf("P, P_table and the multipliers must be finite")
	}

	allowed := make([]float64, len(values))
	for _, tied := range p.free {
		for _, variable := range tied {
			allowed[variable] = values[tied[0]]
		}
	}
	if !slices.Equal(values, allowed) {
		return fmt.Errorf("%w: its Lyapunov matrix is not %s", ErrInvalid, c.LMI)
	}
	return p.check(values, c.Gap)
}

func (c *Certificate) validateClaim() error {
	if err := validateGap(c.Gap); err != nil {
		return err
	}
	switch {
	case (c.Problem == nil) == (c.System == nil):
		return usage.Errorf("it must state either a problem or a system")
	case c.System != nil && c.LMI != "":
		return usage.Errorf("a system takes no lmi")
	case c.System != nil:
		return c.System.validate()
	case c.LMI == BestLMI:
		return usage.Errorf("it must name the lmi that it satisfies")
	default:
		return c.Problem.validate(c.LMI)
	}
}

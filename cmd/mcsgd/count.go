package main

import (
	"errors"
	"math"
	"strconv"
	"strings"
)

// count is a flag's whole number, 0 or more, which may be written 1e6 or
// 1_000_000. Register an int with flags.Var((*count)(&n), …).
type count int

// maxCount is where float64 stops telling whole numbers apart.
const maxCount = 1 << 53

func (c *count) String() string { return strconv.Itoa(int(*c)) }
func (c *count) Type() string   { return "count" }

func (c *count) Set(text string) error {
	v, err := strconv.ParseFloat(strings.TrimSpace(text), 64)
	switch {
	case v >= maxCount:
		return errors.New("give a number below 9e15")
	case err != nil || v < 0 || v != math.Trunc(v):
		return errors.New("give a whole number that is not negative, such as 1000 or 1e6")
	}
	*c = count(v)
	return nil
}

// Package numeric holds the tests and roundings of one number that package math lacks.
package numeric

import (
	"math"
	"strconv"
)

// Finite reports whether x is neither NaN nor infinite.
func Finite[T ~float64](x T) bool { return math.Abs(float64(x)) <= math.MaxFloat64 }

// Round returns x to so many significant decimal digits, or x itself where that
// would pass the largest float64.
func Round(x float64, digits int) float64 {
	short, err := strconv.ParseFloat(strconv.FormatFloat(x, 'e', digits-1, 64), 64)
	if err != nil {
		return x
	}
	return short
}

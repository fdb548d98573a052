package output

import (
	"fmt"
	"math"
	"strconv"
)

func sixDigits(v float64) string { return withDigits(v, 6) }

func withDigits(v float64, digits int) string {
	switch {
	case math.IsNaN(v):
		return "-"
	case math.IsInf(v, 1):
		return "∞"
	case math.IsInf(v, -1):
		return "-∞"
	}
	return strconv.FormatFloat(v, 'g', digits, 64)
}

// digitsOfExp writes e^log, even where float64 cannot hold it.
func digitsOfExp(log float64, digits int) string {
	if !(math.Abs(log) > 700) || math.IsInf(log, 0) {
		return withDigits(math.Exp(log), digits)
	}
	exponent := math.Floor(log / math.Ln10)
	mantissa := withDigits(math.Exp(log-exponent*math.Ln10), digits)
	if mantissa == "10" {
		mantissa, exponent = "1", exponent+1
	}
	return fmt.Sprintf("%se%+.0f", mantissa, exponent)
}

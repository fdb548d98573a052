package table

import (
	"errors"
	"math"
	"strconv"
	"strings"
)

// isMissing knows how spreadsheets, R, pandas, SAS and SQL write a missing value.
func isMissing(field string) bool {
	if len(field) > len("missing") {
		return false
	}
	switch strings.ToLower(field) {
	case "", "na", "n/a", "#n/a", "<na>", "nan", "-nan", "null", "none", "missing", `\n`, "?", ".", "-":
		return true
	}
	return false
}

// parseNumber reads a field that has a decimal point, if any. A missing value
// gives NaN, and a number too large for float64 an infinity.
func parseNumber(field string) (v float64, ok bool) {
	if v, ok := parseShort(field); ok {
		return v, true
	}
	v, err := strconv.ParseFloat(field, 64)
	if err == nil || errors.Is(err, strconv.ErrRange) {
		return v, !strings.Contains(field, "_") // 2020_01 is a name, whatever Go thinks
	}
	switch {
	case isMissing(field):
		return math.NaN(), true
	case strings.EqualFold(field, "true"):
		return 1, true
	case strings.EqualFold(field, "false"):
		return 0, true
	}
	// A typeset minus sign, and Fortran's 1.5D+02.
	for _, respell := range [...][2]string{{"−", "-"}, {"D+", "e+"}, {"D-", "e-"}} {
		field = strings.ReplaceAll(field, respell[0], respell[1])
	}
	v, err = strconv.ParseFloat(field, 64)
	return v, err == nil && !strings.Contains(field, "_")
}

// parseShort reads the commonest fields, at most 15 digits with no exponent,
// faster than strconv. Both operands of the division are exact, so the
// quotient is correctly rounded.
func parseShort(field string) (v float64, ok bool) {
	digits, negative := strings.CutPrefix(field, "-")
	if len(digits) > 15 {
		return 0, false
	}
	mantissa, point := 0, -1
	for i := range len(digits) {
		if digit := digits[i] - '0'; digit <= 9 {
			mantissa = 10*mantissa + int(digit)
		} else if digits[i] == '.' && point < 0 {
			point = i
		} else {
			return 0, false
		}
	}
	v = float64(mantissa)
	if point >= 0 {
		v /= math.Pow10(len(digits) - 1 - point)
	}
	if negative {
		v = -v
	}
	return v, digits != "" && digits != "."
}

// parseCommaNumber is parseNumber for a field with a decimal comma, if any.
func parseCommaNumber(field string) (v float64, ok bool) {
	whole, fraction, found := strings.Cut(field, ",")
	if strings.Contains(field, ".") && field != "." || found && !startsWithDigit(fraction) {
		return 0, false
	} else if !found {
		return parseNumber(field)
	}
	return parseNumber(whole + "." + fraction)
}

func startsWithDigit(text string) bool { return text != "" && text[0]-'0' <= 9 }

func allDigits(text string) bool { return text != "" && strings.Trim(text, "0123456789") == "" }

// mayBeGrouped reports whether the mark in a number, as in 1,234, could as well
// separate thousands.
func mayBeGrouped(field, mark string) bool {
	whole, rest, _ := strings.Cut(strings.TrimLeft(field, "+-−"), mark)
	return len(whole) <= 3 && allDigits(whole) && whole[0] != '0' && len(rest) == 3 && allDigits(rest)
}

// kind is what a field looks like, with either decimal mark.
type kind uint8

const (
	missing kind = iota
	numeric
	wordy
)

func kindOf(field string) kind {
	const longestNumber = 1100 // the smallest float64, written out
	if len(field) > longestNumber {
		return wordy
	}
	v, ok := parseNumber(field)
	if !ok {
		v, ok = parseCommaNumber(field)
	}
	switch {
	case ok && math.IsNaN(v):
		return missing
	case ok || isFormatted(field):
		return numeric
	}
	return wordy
}

// isFormatted reports whether a field is a number dressed for display, such as
// 1,234.50, 1 234 567, $5 or 12%. It is refused, but never taken for a name.
func isFormatted(field string) bool {
	if bare := strings.Trim(field, "$€£%() \u00a0"); bare != field {
		return bare != "" && kindOf(bare) == numeric
	}
	field = strings.TrimLeft(field, "+-−")
	for _, mark := range [...]string{",", ".", "'", "’", " ", "\u00a0", "\u202f"} {
		groups := strings.Split(field, mark)
		if len(groups) < 2 || len(groups[0]) > 3 || !allDigits(groups[0]) {
			continue
		}
		last := &groups[len(groups)-1]
		if i := strings.IndexAny(*last, ".,"); i >= 0 && allDigits((*last)[i+1:]) {
			*last = (*last)[:i]
		}
		grouped := true
		for _, group := range groups[1:] {
			grouped = grouped && len(group) == 3 && allDigits(group)
		}
		if grouped {
			return true
		}
	}
	return false
}

// Package output writes results: Arrow files, JSON and terminal tables.
package output

import (
	"encoding/json"
	"io"
	"math"

	"github.com/mcsgd/mcsgd/internal/numeric"
)

// Number is a float64 that is null in JSON when it is not finite, and NaN when
// read back from null.
type Number float64

// MarshalJSON implements json.Marshaler.
func (n Number) MarshalJSON() ([]byte, error) {
	if !numeric.Finite(n) {
		return []byte("null"), nil
	}
	return json.Marshal(float64(n))
}

// UnmarshalJSON implements json.Unmarshaler.
func (n *Number) UnmarshalJSON(text []byte) error {
	*n = Number(math.NaN())
	return json.Unmarshal(text, (*float64)(n))
}

// WriteJSON prints value as one indented JSON object.
func WriteJSON(w io.Writer, value any) error {
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	return encoder.Encode(value)
}

package problem

import (
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
)

// String describes the inputs in a few words.
func (s Source) String() string {
	switch s.Kind {
	case "geometric":
		return fmt.Sprintf("geometric spectrum, ratio %g, d = %d", s.Ratio, s.Dim)
	case "power":
		return fmt.Sprintf("power spectrum, decay %g, d = %d", s.Decay, s.Dim)
	case "flat":
		return fmt.Sprintf("flat spectrum, d = %d", s.Dim)
	case "list":
		if s.Values == nil {
			return fmt.Sprintf("%d listed eigenvalues", s.Dim)
		}
		words := make([]string, len(s.Values))
		for i, v := range s.Values {
			words[i] = strconv.FormatFloat(v, 'g', -1, 64)
		}
		return "spectrum (" + strings.Join(words, ", ") + ")"
	case "data":
		return fmt.Sprintf("data, n = %d, d = %d", s.Rows, s.Dim)
	default:
		return fmt.Sprintf("%s, d = %d", s.Kind, s.Dim)
	}
}

// digest is the SHA-256 of the numbers as little-endian float64, with −0 as 0.
func digest(lists ...[]float64) string {
	const chunk = 4096
	hash := sha256.New()
	buf := make([]byte, 8*chunk)
	for _, list := range lists {
		for part := range slices.Chunk(list, chunk) {
			for i, v := range part {
				bits := math.Float64bits(v)
				if bits == 1<<63 {
					bits = 0
				}
				binary.LittleEndian.PutUint64(buf[8*i:], bits)
			}
			hash.Write(buf[:8*len(part)])
		}
	}
	return hex.EncodeToString(hash.Sum(nil))
}

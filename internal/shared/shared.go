// Package shared finds the outside data sets that some tests read.
package shared

import (
	"os"
	"path/filepath"
	"testing"
)

// Path returns the path of name under $MCSGD_SHARED, such as
// "data/heart_scale". It skips the test when the variable is not set.
func Path(tb testing.TB, name string) string {
	tb.Helper()
	dir := os.Getenv("MCSGD_SHARED")
	if dir == "" {
		tb.Skip("MCSGD_SHARED is not set")
	}
	return filepath.Join(dir, name)
}

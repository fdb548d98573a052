// Package harness holds what the benchmark commands share.
package harness

import (
	"cmp"
	"log"
	"os"
	"os/exec"
	"slices"
)

// Must returns value, or ends the program with err.
func Must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}

// Median returns the middle value, or the mean of the middle two.
func Median(values []float64) float64 {
	sorted := slices.Sorted(slices.Values(values))
	return (sorted[len(sorted)/2] + sorted[(len(sorted)-1)/2]) / 2
}

// Python is the interpreter of the peers: $PYTHON, or python3.
func Python() string { return cmp.Or(os.Getenv("PYTHON"), "python3") }

// Script returns the command that runs Python source, and shows its errors.
func Script(source string, args ...string) *exec.Cmd {
	cmd := exec.Command(Python(), append([]string{"-c", source}, args...)...)
	cmd.Stderr = os.Stderr
	return cmd
}

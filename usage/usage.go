// Package usage marks the errors that the user can cure by changing a flag or
// an input file. The program exits with status 2 on them, and 1 on any other.
package usage

import (
	"errors"
	"fmt"
)

type inputError struct{ error }

func (e inputError) Unwrap() error { return e.error }

// Errorf formats an error in the user's input. The message is one line that
// names the flag or file and the cure.
func Errorf(format string, args ...any) error {
	return inputError{fmt.Errorf(format, args...)}
}

// Is reports whether err, or an error that it wraps, came from Errorf.
func Is(err error) bool {
	return errors.As(err, new(inputError))
}

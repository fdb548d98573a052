// Command mcsgd measures the learning rate at which SGD diverges.
package main

import (
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/mcsgd/mcsgd/usage"
)

// subcommands is filled by the file of each subcommand.
var subcommands []func() *cobra.Command

// statusError ends the program with an exit status of its own.
type statusError struct {
	status  int
	message string
}

func (e statusError) Error() string { return e.message }

func main() {
	root := simulateCommand()
	root.SilenceErrors, root.SilenceUsage = true, true
	root.SetFlagErrorFunc(seeHelp)
	for _, build := range subcommands {
		root.AddCommand(build())
	}
	describeProgram(root)
	if err := root.Execute(); err != nil {
		exit(err)
	}
}

func exit(err error) {
	fmt.Fprintln(os.Stderr, "mcsgd:", err)
	os.Exit(exitStatus(err))
}

func exitStatus(err error) int {
	var own statusError
	var stop signalError
	switch {
	case errors.As(err, &stop):
		return 128 + int(stop.signal)
	case errors.As(err, &own):
		return own.status
	case usage.Is(err):
		return 2
	default:
		return 1
	}
}

// seeHelp turns cobra's complaint about a command line into a usage error.
func seeHelp(cmd *cobra.Command, err error) error {
	return usage.Errorf("%w; see '%s --help'", err, cmd.CommandPath())
}

// asUsage makes a cobra argument check fail with exit status 2.
func asUsage(check cobra.PositionalArgs) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		if err := check(cmd, args); err != nil {
			return seeHelp(cmd, err)
		}
		return nil
	}
}

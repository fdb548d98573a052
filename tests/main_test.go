// Package tests drives the built program as its users do.
package tests

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// program is the path of the mcsgd built for this test run.
var program string

func TestMain(m *testing.M) {
	dir, err := os.MkdirTemp("", "mcsgd-tests")
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	defer os.RemoveAll(dir)
	program = filepath.Join(dir, "mcsgd.exe") // Windows needs the suffix, and nothing else minds it
	if out, err := exec.Command("go", "build", "-o", program, "../cmd/mcsgd").CombinedOutput(); err != nil {
		panic(fmt.Sprintf("building mcsgd: %v\n%s", err, out))
	}
	m.Run()
}

// outcome is what one run of the program left behind.
type outcome struct {
	stdout, stderr string
	status         int
}

// run runs the program in dir.
func run(t *testing.T, dir string, args ...string) outcome {
	t.Helper()
	var stdout, stderr bytes.Buffer
	cmd := exec.Command(program, args...)
	cmd.Dir, cmd.Stdout, cmd.Stderr = dir, &stdout, &stderr
	if err := cmd.Run(); err != nil && !errors.As(err, new(*exec.ExitError)) {
		t.Fatal(err)
	}
	return outcome{stdout.String(), stderr.String(), cmd.ProcessState.ExitCode()}
}

// runJSON runs the program with --json, requires success and decodes its output.
func runJSON[T any](t *testing.T, dir string, args ...string) T {
	t.Helper()
	got := run(t, dir, append([]string{}, append(args, "--json")...)...)
	if got.status != 0 {
		t.Fatalf("mcsgd %v: exit status %d\n%s", args, got.status, got.stderr)
	}
	var value T
	if err := json.Unmarshal([]byte(got.stdout), &value); err != nil {
		t.Fatalf("mcsgd %v: %v\n%s", args, err, got.stdout)
	}
	return value
}

// requireRefusal requires exit status 2 and one line that holds every phrase.
func requireRefusal(t *testing.T, got outcome, phrases ...string) {
	t.Helper()
	if got.status != 2 || got.stdout != "" || strings.Count(got.stderr, "\n") != 1 {
		t.Errorf("want exit status 2 and one line on standard error, got %+v", got)
	}
	for _, phrase := range phrases {
		if !strings.Contains(got.stderr, phrase) {
			t.Errorf("the message %q lacks %q", got.stderr, phrase)
		}
	}
}

func TestUnknownFlagIsRefused(t *testing.T) {
	requireRefusal(t, run(t, t.TempDir(), "--no-such-flag"), "--no-such-flag", "--help")
}

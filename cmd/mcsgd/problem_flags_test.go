package main

import (
	"slices"
	"strings"
	"testing"

	"github.com/spf13/cobra"
)

func TestDatasetIsUnrotatedAndDescribedUnlessQuiet(t *testing.T) {
	for quiet, want := range map[string]string{
		"--quiet=false": "../../examples/covariance.csv: CSV, 3 rows, 2 columns: 1, 3; target 2\n",
		"--quiet":       "",
	} {
		var flags problemFlags
		var stderr strings.Builder
		cmd := &cobra.Command{}
		cmd.SetErr(&stderr)
		cmd.Flags().Bool("quiet", false, "")
		flags.register(cmd.Flags())
		if err := cmd.ParseFlags([]string{"--data", "../../examples/covariance.csv", "--target", "2", quiet}); err != nil {
			t.Fatal(err)
		}
		d, err := flags.dataset(cmd)
		if err != nil {
			t.Fatal(err)
		}
		if !slices.Equal(d.Values, []float64{2, 0, 0.5, 0.25, 0, 0.5}) || !slices.Equal(d.Targets, []float64{0.5, 1, 0.25}) || stderr.String() != want {
			t.Errorf("%s: got rows %v, targets %v and %q", quiet, d.Values, d.Targets, &stderr)
		}
	}
}

package tests

import (
	"os/exec"
	"slices"
	"strings"
	"testing"
)

// The comparison with the theory proves nothing if the measurement could use it.
func TestMeasurementKnowsNoTheory(t *testing.T) {
	for _, name := range []string{"kernel", "sampler", "tally", "linear", "finitesum", "runner", "measure", "experiment"} {
		out, err := exec.Command("go", "list", "-deps", module+"/"+name).Output()
		dependencies := strings.Fields(string(out))
		if err != nil || !slices.Contains(dependencies, module+"/"+name) {
			t.Fatalf("go list of %s: %v\n%s", name, err, out)
		}
		for _, exact := range []string{"theory", "certify"} {
			if slices.Contains(dependencies, module+"/"+exact) {
				t.Errorf("%s depends on %s", name, exact)
			}
		}
	}
}

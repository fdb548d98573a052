package main

import (
	"bytes"
	"strings"
	"testing"

	"github.com/spf13/cobra"

	"github.com/mcsgd/mcsgd/problem"
	"github.com/mcsgd/mcsgd/study"
)

func TestCheckFailsOnASpectrumOnePercentOff(t *testing.T) {
	reference, err := problem.FromEigenvalues([]float64{1, 2})
	if err != nil {
		t.Fatal(err)
	}
	for spectrum, wantStatus := range map[string]int{"1,2": 0, "1.01,2.02": 3, "0.99,1.98": 3} {
		var f runFlags
		var out bytes.Buffer
		cmd := &cobra.Command{}
		cmd.SetOut(&out)
		f.register(cmd.Flags())
		if err := cmd.ParseFlags(strings.Fields("--check --alpha 0.28,0.32 --trials 1000 --steps 20 --tolerance 0.003 --spectrum " + spectrum)); err != nil {
			t.Fatal(err)
		}
		request, err := f.request(cmd)
		if err != nil {
			t.Fatal(err)
		}
		request.Reference, request.NoFile = reference, true
		result, err := study.Run(t.Context(), request)
		if err != nil {
			t.Fatal(err)
		}
		status := 0
		if err := f.show(cmd, result); err != nil {
			status = exitStatus(err)
		}
		if status != wantStatus || strings.Contains(out.String(), "DISAGREES") != (wantStatus == 3) {
			t.Errorf("--spectrum %s: exit status %d\n%s", spectrum, status, &out)
		}
	}
}

package output

import (
	"bufio"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"

	"github.com/mcsgd/mcsgd/internal/numeric"
)

// WriteSummary prints a run for a person.
func WriteSummary(w io.Writer, s *Summary) error {
	out := bufio.NewWriter(w)
	if p := s.Progress; p != nil {
		what := "an unfinished run"
		if p.Shard != "" {
			what = map[bool]string{false: "unfinished "}[p.Finished] + "shard " + p.Shard
		}
		fmt.Fprintf(out, "PARTIAL: %s, with %.1f%% of the run's work\n", what, math.Floor(1000*p.Done)/10)
	}
	fmt.Fprintf(out, "Problem: %s\n", s.Config.Describe())
	if s.FiniteSum != nil {
		writeFiniteSum(out, s)
	} else {
		writeLinear(out, s)
	}
	for _, note := range s.Notes {
		fmt.Fprintln(out, note)
	}
	fmt.Fprintln(out)
	writeRun(out, s)
	return out.Flush()
}

func writeLinear(out io.Writer, s *Summary) {
	fmt.Fprintf(out, "Exact: every step shrinks the mean below α_m = %s; it diverges above α_a = %s; α_gd = %s\n\n",
		sixDigits(float64(s.Theory.Monotone)), sixDigits(float64(s.Theory.Asymptotic)), sixDigits(float64(s.Theory.GD)))
	writeRates(out, s)
	fmt.Fprintf(out, "  Growth is the change of ln E‖η‖² per step, from step %d to %d%s.\n\n", s.Run.Window[0], s.Run.Window[1],
		map[bool]string{true: ", without the noise"}[s.Config.Problem.Noise > 0])
	writeThresholds(out, s)
}

func writeRates(w io.Writer, s *Summary) {
	hasTypical := slices.ContainsFunc(s.Rates, func(r RateSummary) bool { return numeric.Finite(r.GrowthTypical) })
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	header := []string{"α", "growth", "± s.e.", "exact"}
	if hasTypical {
		header = append(header, "typical run")
	}
	if s.Config.Problem.Noise > 0 {
		header = append(header, "late E‖η‖²", "exact", "floor")
	}
	fmt.Fprintf(table, "  %s\tverdict\n", strings.Join(header, "\t"))
	for _, rate := range s.Rates {
		cells := []string{fmt.Sprint(rate.Alpha), cell("%+.4g", rate.Growth), cell("%.2g", rate.GrowthSE), cell("%+.4g", rate.GrowthTheory)}
		if hasTypical {
			cells = append(cells, cell("%+.3g", rate.GrowthTypical))
		}
		if f := rate.Floor; f != nil {
			cells = append(cells, cell("%.4g", f.Measured)+" ± "+cell("%.1g", f.SE), cell("%.4g", f.Theory), cell("%.4g", f.Limit))
		}
		fmt.Fprintf(table, "  %s\t%s\n", strings.Join(cells, "\t"), rate.Verdict)
	}
	_ = table.Flush() // w keeps the error
}

func cell(format string, n Number) string {
	if !numeric.Finite(n) {
		return "-"
	}
	return fmt.Sprintf(format, float64(n))
}

func writeThresholds(w io.Writer, s *Summary) {
	m, exact := s.Measured, s.Theory.Asymptotic
	if numeric.Finite(m.Alpha) {
		place := "inside"
		if exact < m.Low || exact > m.High {
			place = "outside"
		}
		fmt.Fprintf(w, "Measured α_a = %.6g ± %.2g%%  (95%%: %.6g to %.6g)\n", m.Alpha, 100*(m.High-m.Alpha)/m.Alpha, m.Low, m.High)
		fmt.Fprintf(w, "Exact    α_a = %.6g, %s the interval (the measurement is off by %+.3f%%)\n", exact, place, 100*(m.Alpha/exact-1))
	}
	if s.Check == Disagrees {
		fmt.Fprintln(w, "The measurement DISAGREES with the theory.")
	}
	if numeric.Finite(m.AlmostSure) {
		fmt.Fprintf(w, "A typical run grows only above α = %.4g ± %.1g: α_a is about the mean, which rare runs carry.\n",
			m.AlmostSure, m.AlmostSureHigh-m.AlmostSure)
	}
}

func writeRun(w io.Writer, s *Summary) {
	r := s.Run
	trials, file := humanize.Comma(int64(r.Trials)), "Result:"
	if s.Progress != nil {
		trials, file = trials+" of "+humanize.Comma(int64(s.Progress.PlannedTrials)), "Partial result:"
	}
	fmt.Fprintf(w, "%s %s × %s %s", trials, english.PluralWord(r.Trials, "trial", ""), humanize.Comma(int64(r.Steps)), english.PluralWord(r.Steps, "step", ""))
	if r.ThresholdTrials > 0 {
		fmt.Fprintf(w, ", and %s × %s near the crossing", humanize.Comma(int64(r.ThresholdTrials)), humanize.Comma(int64(r.ThresholdSteps)))
	}
	fmt.Fprintf(w, "; %s estimator, %s", s.Config.Estimator, s.Config.Precision)
	if r.Kernel != "" {
		fmt.Fprint(w, " on ", r.Kernel)
	}
	if numeric.Finite(r.Seconds) {
		fmt.Fprintf(w, "; %.1f s, %.3g G updates/s", r.Seconds, r.UpdatesPerSecond/1e9)
	}
	fmt.Fprintln(w)
	if r.File != "" {
		fmt.Fprintln(w, file, r.File)
	}
}

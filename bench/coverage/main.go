// Command coverage counts, over many seeds, how often the 95% interval for α_a
// covers the exact value, and how often a verdict is wrong.
//
//	go run ./bench/coverage [-seeds 100] [-only REGEXP]
//
// Each run has the plan of a default run, or of the tolerance in its row. To save
// time it leaves out the typical run and keeps only eight blocks of the curves, so
// its verdicts have less to go on than a user's. Rows on data sets need $MCSGD_SHARED.
package main

import (
	"context"
	"flag"
	"fmt"
	"log"
	"math"
	"regexp"
	"runtime"
	"time"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/mcsgd/mcsgd/bench/internal/harness"
	"github.com/mcsgd/mcsgd/experiment"
	"github.com/mcsgd/mcsgd/kernel"
	"github.com/mcsgd/mcsgd/measure"
	"github.com/mcsgd/mcsgd/problem"
	"github.com/mcsgd/mcsgd/runner"
	"github.com/mcsgd/mcsgd/theory"
)

func main() {
	log.SetFlags(0)
	seeds := flag.Int("seeds", 100, "runs of each problem")
	only := flag.String("only", "", "run the problems whose names match")
	verbose := flag.Bool("v", false, "print each run")
	flag.Parse()
	wanted := harness.Must(regexp.Compile(*only))
	fmt.Println("| problem | tolerance | intervals | cover α_a | median half-width | over the tolerance | mean error | wrong verdicts | seconds a run |")
	fmt.Println("|---|---|---|---|---|---|---|---|---|")
	for _, c := range cases {
		if !wanted.MatchString(c.name) {
			continue
		}
		if p := c.build(); p != nil {
			count(c, p, *seeds, *verbose)
		}
	}
}

func count(c testCase, p *problem.Problem, seeds int, verbose bool) {
	exact := harness.Must(theory.New(p)).Thresholds().Asymptotic
	config := experiment.Config{Tolerance: c.tolerance, Precision: c.precision, Typical: -1}.WithDefaults()
	for _, factor := range []float64{0.95, 0.998, 1.002} {
		config.Rates = append(config.Rates, factor*exact)
	}
	var widths, errors []float64
	covered, wrong, began := 0, 0, time.Now()
	for seed := range seeds {
		config.Seed = uint64(seed + 1)
		plan, result := run(p, config)
		if verbose {
			fmt.Printf("%+v\n  %+v %s\n", plan.Stages[len(plan.Stages)-1], result.Threshold, result.Missing)
		}
		for _, rate := range result.Rates {
			if rate.Verdict != measure.Undecided && (rate.Verdict == measure.Converges) != (rate.Alpha < exact) {
				wrong++
			}
		}
		if t := result.Threshold; t != nil {
			widths, errors = append(widths, t.HalfWidth(0.95)/exact), append(errors, t.Value/exact-1)
			if math.Abs(t.Value-exact) <= t.HalfWidth(0.95) {
				covered++
			}
		}
	}
	tolerance, over, width := "default", "", math.NaN()
	if c.tolerance > 0 {
		tolerance = fmt.Sprint(100*c.tolerance, "%")
		over = fmt.Sprint(floats.Count(func(width float64) bool { return width > c.tolerance }, widths))
	}
	if len(widths) > 0 {
		width = harness.Median(widths)
	}
	fmt.Printf("| %s | %s | %d of %d | %d | %.3f%% | %s | %+.4f%% | %d | %.2f |\n", c.name, tolerance, len(widths), seeds, covered,
		100*width, over, 100*stat.Mean(errors, nil), wrong, time.Since(began).Seconds()/float64(seeds))
}

func run(p *problem.Problem, config experiment.Config) (*experiment.Plan, *experiment.Result) {
	const curveBlocks = 8
	ctx := context.Background()
	machine := experiment.Machine{Kernel: harness.Must(kernel.Resolve(kernel.Auto)), Workers: runtime.GOMAXPROCS(0), Memory: 8 << 30}
	plan := harness.Must(experiment.NewPlan(ctx, p, config, machine))
	curves := &plan.Stages[plan.Find(experiment.Curves)]
	curves.Blocks, curves.Groups, curves.Population = curveBlocks, curveBlocks, min(curves.Population, 256)
	stages := plan.Runnable(p, config, machine.Kernel)
	groups := runner.AllGroups(stages)
	if err := runner.Run(ctx, stages, groups, runner.Options{Workers: machine.Workers}); err != nil {
		log.Fatal(err)
	}
	return plan, experiment.Measure(plan, groups, p.Rows == nil, true)
}

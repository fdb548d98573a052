package main

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"runtime/metrics"
	"strings"
	"time"

	"gonum.org/v1/gonum/floats"

	"github.com/mcsgd/mcsgd/bench/internal/harness"
	"github.com/mcsgd/mcsgd/experiment"
	"github.com/mcsgd/mcsgd/kernel"
	"github.com/mcsgd/mcsgd/problem"
	"github.com/mcsgd/mcsgd/study"
)

var (
	precisions = []string{"f64", "f32"}
	// tunedShapes are the shapes of the headline table, and otherShapes lie off it.
	tunedShapes = shapes(2, 1, 200, 2, 9, 200, 16, 9, 200, 100, 9, 200, 1000, 1, 200, 1000, 9, 200, 10000, 9, 200)
	otherShapes = shapes(3, 2, 200, 3, 64, 20, 5, 7, 10000, 7, 13, 50, 33, 4, 1000, 129, 5, 20, 131, 64, 200, 257, 11, 10000, 3001, 2, 50, 3001, 32, 200, 100001, 8, 20)
)

// shapes reads a dimension, rates and steps for each job.
func shapes(numbers ...int) (jobs []job) {
	for i := 0; i < len(numbers); i += 3 {
		jobs = append(jobs, job{dim: numbers[i], rates: numbers[i+1], steps: numbers[i+2], precision: "f64", threads: 1})
	}
	return jobs
}

func header(columns ...string) {
	fmt.Printf("| %s |\n|%s\n", strings.Join(columns, " | "), strings.Repeat("---|", len(columns)))
}

// lasting sizes a job so that the peer takes about the benchmark's seconds.
func (b *bench) lasting(p peer, j job) job {
	return j.sized(b.seconds * p(j.sized(2e7)).UpdatesPerSecond)
}

// fmaLimit is the G updates/s, at two FMAs each, of a kernel that does nothing else.
func fmaLimit[T kernel.Real](name kernel.Name) (best float64) {
	const rates, calls = 3, 2000
	n := 128 * kernel.Width[T]()
	k, x := kernel.New[T](harness.Must(kernel.Resolve(name))), kernel.Aligned[T](n)
	out, errors, rows := make([][kernel.TileRows]float64, rates), make([]int, rates), new([kernel.TileRows]int)
	for range 2000 {
		began := time.Now()
		for range calls {
			k.Dots(out, x, errors, x, rows, n)
		}
		best = max(best, float64(calls*rates*kernel.TileRows*n)/2/float64(time.Since(began).Nanoseconds()))
	}
	return best
}

func (b *bench) against(p peer, name string, jobs []job, kernels kernel.Name) {
	flags := words("--kernel", kernels)
	limits := map[string]float64{"f64": fmaLimit[float64](kernels), "f32": fmaLimit[float32](kernels)}
	fmt.Printf("G updates/s on one core, on %s. Its FMA limit is %.1f in f64 and %.1f in f32.\n\n",
		harness.Must(kernel.Resolve(kernels)), limits["f64"], limits["f32"])
	header("d", "rates", "steps", "precision", name, "mcsgd", "ratio", "of the FMA limit", "gap of the means (s.e.)")
	for _, precision := range precisions {
		for _, j := range jobs {
			j.precision = precision
			gap := b.disagreement(p, j, flags...)
			j = b.lasting(p, j)
			m := b.medians(p.speed(j), b.speed(j, flags...))
			fmt.Printf("| %d | %d | %d | %s | %.2f | %.2f | %.2f | %.0f%% | %.1f |\n",
				j.dim, j.rates, j.steps, precision, m[0], m[1], m[1]/m[0], 100*m[1]/limits[precision], gap)
		}
	}
}

func (b *bench) peers()   { b.against(b.cPoly(), "c-poly", tunedShapes, kernel.Auto) }
func (b *bench) generic() { b.against(numPy, "NumPy", tunedShapes, kernel.Generic) }

// avx2 keeps both programs off AVX-512, as most laptops do.
func (b *bench) avx2() { b.against(b.cPoly("-mno-avx512f"), "c-poly", tunedShapes, kernel.AVX2) }

func (b *bench) cliffs() {
	b.against(b.cPoly(), "c-poly", otherShapes, kernel.Auto)
	fmt.Println()
	header("precision", "flat", "geometric", "ratio")
	for _, precision := range precisions {
		j := job{dim: 1000, rates: 9, steps: 200, precision: precision, threads: 1}.sized(b.seconds * 8e9)
		speed := func(flags string) func() float64 {
			return func() float64 {
				summary, seconds := b.mcsgd(words("--estimator plain --workers 1 --trials", j.trials, "--precision", precision, flags)...)
				return j.updates(summary.Run.Trials) / seconds / 1e9
			}
		}
		m := b.medians(speed("--spectrum flat --alpha-grid 0.001:0.0015"), speed("--spectrum geometric --alpha-grid 0.15:0.22"))
		fmt.Printf("| %s | %.2f | %.2f | %.2f |\n", precision, m[0], m[1], m[1]/m[0])
	}
}

func (b *bench) workers() {
	header("d", "rates", "gain of c-poly from a second core", "gain of mcsgd")
	for _, one := range shapes(2, 9, 200, 1000, 9, 200) {
		one = b.lasting(b.cPoly(), one)
		one.trials *= 4
		two := one
		two.threads = 2
		m := b.medians(b.cPoly().speed(one), b.cPoly().speed(two), b.speed(one), b.speed(two))
		fmt.Printf("| %d | %d | %.2f | %.2f |\n", one.dim, one.rates, m[1]/m[0], m[3]/m[2])
	}
	fmt.Println()
	header("default run", "serial fraction", "blocks")
	for _, p := range []*problem.Problem{harness.Must(problem.Geometric(1000, 0.82)), harness.Must(problem.FromEigenvalues([]float64{1, 2}))} {
		blocks := 0
		serial := b.medians(func() float64 {
			request := study.Request{Problem: p, Out: filepath.Join(harness.Must(os.MkdirTemp(b.dir, "")), "run.arrow")}
			request.Config = experiment.Config{Rates: floats.Span(make([]float64, 9), 0.28, 0.32), Seed: 1}
			return serialFraction(func() {
				blocks = 0
				for _, stage := range harness.Must(study.Run(context.Background(), request)).Plan.Stages {
					blocks += stage.Blocks
				}
			})
		})
		fmt.Printf("| %s | %.2f%% | %d |\n", p.Source, 100*serial[0], blocks)
	}
}

// serialFraction runs work on two cores, where each second of serial work leaves one
// idle for a second. It asks Go's scheduler, since the system's own clocks also count
// the time that a virtual machine loses to its host.
func serialFraction(work func()) float64 {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(2))
	read := func() (idle, total float64) {
		runtime.GC() // which brings the metrics up to date
		samples := []metrics.Sample{{Name: "/cpu/classes/idle:cpu-seconds"}, {Name: "/cpu/classes/total:cpu-seconds"}}
		metrics.Read(samples)
		return samples[0].Value.Float64(), samples[1].Value.Float64()
	}
	idleBefore, totalBefore := read()
	work()
	idle, total := read()
	return (idle - idleBefore) / (total - totalBefore - (idle - idleBefore))
}

func (b *bench) estimator() {
	fmt.Print("Seconds of the whole program on all cores, with the same trials and steps.\n\n")
	header("problem", "plain", "population", "ratio")
	compare := func(name string, flags []string) {
		seconds := func(estimator string) func() float64 {
			return func() float64 {
				_, seconds := b.mcsgd(append(flags, "--estimator", estimator)...)
				return seconds
			}
		}
		m := b.medians(seconds("plain"), seconds("population"))
		fmt.Printf("| %s | %.2f | %.2f | %.2f |\n", name, m[0], m[1], m[1]/m[0])
	}
	updates := b.seconds * 8e9 * float64(runtime.GOMAXPROCS(0))
	for _, j := range shapes(2, 9, 200, 100, 9, 200, 1000, 9, 200, 10000, 9, 200) {
		j.threads = runtime.GOMAXPROCS(0)
		compare(fmt.Sprintf("the peers', d = %d", j.dim), j.sized(updates).flags())
	}
	for _, j := range shapes(2, 9, 200, 1000, 9, 200) {
		spectrum := map[int]string{2: "1,2", 1000: "geometric"}[j.dim]
		compare(spectrum+" on 0.28:0.32, the threshold's stage included", words("--alpha-grid 0.28:0.32 --spectrum", spectrum, "--trials", j.sized(2*updates).trials))
	}
}

func (b *bench) answer() {
	j := job{dim: 1000, rates: 9, steps: 200, precision: "f64", threads: runtime.GOMAXPROCS(0)}
	fmt.Printf("c-poly needs %.1f s for 10^11 updates on these cores.\n\n", 100/b.medians(b.cPoly().speed(j.sized(b.seconds * 5e9)))[0])
	header("spectrum", "flags", "seconds", "half-width", "error")
	for _, flags := range [][2]string{{"geometric", ""}, {"geometric", "--tolerance 0.05%"}, {"1,2", ""}, {"1,2", "--tolerance 0.02%"}} {
		summary, seconds := b.mcsgd(words("--alpha-grid 0.28:0.32 --spectrum", flags[0], flags[1])...)
		m := summary.Measured
		fmt.Printf("| %s | %s | %.1f | %.3f%% | %+.3f%% |\n", flags[0], flags[1], seconds, 100*(m.High/m.Alpha-1), 100*(m.Alpha/summary.Theory.Asymptotic-1))
	}
}

func (b *bench) startup() {
	const starts = 20
	milliseconds := b.medians(func() float64 {
		began := time.Now()
		for range starts {
			run(b.program(), "--help")
		}
		return time.Since(began).Seconds() * 1000 / starts
	}, func() float64 {
		_, seconds := b.mcsgd(words("--spectrum 1,2 --alpha 0.1 --trials 256 --steps 10")...)
		return 1000 * seconds
	})
	fmt.Printf("--help takes %.1f ms, and a tiny run with its pilot and file %.1f ms.\n", milliseconds[0], milliseconds[1])
}

package study

import (
	"math"
	"runtime"

	"golang.org/x/sync/errgroup"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/mcsgd/mcsgd/experiment"
	"github.com/mcsgd/mcsgd/measure"
	"github.com/mcsgd/mcsgd/theory"
)

// exactValues is all that a result takes from the theory.
type exactValues struct {
	theory.Thresholds
	Rates []exactRate
}

// exactRate is the theory of one rate. What would take too long is nil or NaN.
type exactRate struct {
	LogSqError, LogLoss []float64
	// Growth and LateMean are over the measured window, and GrowthLimit and Floor their long-run values.
	Growth, GrowthLimit, LateMean, Floor float64
}

func unknownRate() exactRate {
	return exactRate{Growth: math.NaN(), GrowthLimit: math.NaN(), LateMean: math.NaN(), Floor: math.NaN()}
}

func newExact(model *theory.Model, config experiment.Config, steps int) exactValues {
	exact := exactValues{model.Thresholds(), make([]exactRate, len(config.Rates))}
	from, to := measure.Window(steps)
	var work errgroup.Group
	work.SetLimit(runtime.GOMAXPROCS(0))
	for i, alpha := range config.Rates {
		work.Go(func() error {
			// The only failure left, for a valid configuration, is theory.ErrTooCostly.
			rate := unknownRate()
			if curve, err := model.Curve(alpha, config.Init, steps); err == nil {
				rate.LogSqError, rate.LogLoss = curve.LogSqError, curve.LogLoss
				rate.Growth = stat.Mean(curve.NoiseFree.Growth[from:to], nil)
				rate.LateMean = math.Exp(floats.LogSumExp(curve.LogSqError[from+1:])) / float64(to-from)
			}
			if growth, err := model.Growth(alpha); err == nil {
				rate.GrowthLimit = growth
			}
			if floor, err := model.NoiseFloor(alpha); err == nil {
				rate.Floor = floor.SqError
			}
			exact.Rates[i] = rate
			return nil
		})
	}
	_ = work.Wait() // no task fails
	return exact
}

package study

import (
	"errors"
	"math"
	"slices"

	"github.com/mcsgd/mcsgd/certify"
	"github.com/mcsgd/mcsgd/finitesum"
	"github.com/mcsgd/mcsgd/output"
)

// whyUncertified says why no rate of a run can have a certificate, if that is so.
func whyUncertified(algorithm finitesum.Algorithm, m float64) string {
	switch {
	case algorithm.Method == finitesum.SVRG:
		return "the LMIs do not cover SVRG, whose refresh changes every stored gradient"
	case algorithm.Table == finitesum.Scalars:
		return "the LMIs are about --table gradients"
	case m == 0:
		return "they need strong convexity, which --l2 gives"
	default:
		return ""
	}
}

// classesOf lists the classes of problem that hold the objective. With m = λ each f_i
// is strongly convex. The rows can give g a greater m, with f_i that are merely convex.
func classesOf(o *finitesum.Objective, method finitesum.Method) (classes []certify.Problem) {
	run := output.NewFiniteSumSummary(o, method)
	p := certify.Problem{Method: certify.Method(method), Assumption: certify.Convex, N: int64(run.N), M: run.M, L: run.L}
	if method == finitesum.SDCA {
		return []certify.Problem{p}
	}
	p.M = min(p.M, p.L) // equal ones may differ in their rounding
	if p.M > o.L2 || method == finitesum.GD {
		classes = append(classes, p)
	}
	if o.L2 > 0 && method != finitesum.GD {
		p.Assumption, p.M = certify.StronglyConvex, o.L2
		classes = append(classes, p)
	}
	return classes
}

// A journal holds certifiedFields numbers for each rate: the gap, which is 0 without
// a certificate, the constant, m, and the places of the LMI and the assumption below.
const certifiedFields = 5

var (
	storedLMIs        = [...]certify.LMI{certify.Static, certify.Diagonal, certify.FunctionValue, certify.OffByOne}
	storedAssumptions = [...]certify.Assumption{certify.StronglyConvex, certify.Convex}
)

// certifyRates proves what it can of each rate, and lays that out for a journal or a shard.
func certifyRates(o *finitesum.Objective, algorithm finitesum.Algorithm, rates []float64) []float64 {
	values := make([]float64, certifiedFields*len(rates))
	if whyUncertified(algorithm, o.Convexity) != "" {
		return values
	}
	start := certify.Start{X: o.StartError(), Gradient: func(i int, dst []float64) { o.StartGradient(algorithm.Method, i, dst) }}
	for i, alpha := range rates {
		best := values[certifiedFields*i:]
		for _, p := range classesOf(o, algorithm.Method) {
			p.Alpha = alpha
			certificate, err := certify.Best(p)
			if err != nil || certificate.Gap <= best[0] {
				continue
			}
			if bound, err := certificate.Bound(start); err == nil {
				copy(best, []float64{
					bound.Gap, bound.Constant, p.M,
					float64(slices.Index(storedLMIs[:], certificate.LMI)), float64(slices.Index(storedAssumptions[:], p.Assumption)),
				})
			}
		}
	}
	return values
}

// readCertified reads what certifyRates gave. Without values, nothing is certified yet.
func readCertified(values []float64, rates int) ([]*output.Certified, error) {
	certified, errBad := make([]*output.Certified, rates), errors.New("its certified rates are not valid")
	if values == nil {
		return certified, nil
	}
	if len(values) != certifiedFields*rates {
		return nil, errBad
	}
	for i := range certified {
		v := values[certifiedFields*i:]
		if !(v[0] >= 0 && v[0] <= 1 && v[2] >= 0 && v[2] < math.Inf(1) && v[3] >= 0 && v[3] < float64(len(storedLMIs)) && v[4] >= 0 && v[4] < float64(len(storedAssumptions))) {
			return nil, errBad
		}
		if v[0] > 0 {
			certified[i] = &output.Certified{Rho2: 1 - v[0], Gap: v[0], Constant: number(v[1]), M: v[2], LMI: storedLMIs[int(v[3])], Assumption: storedAssumptions[int(v[4])]}
		}
	}
	return certified, nil
}

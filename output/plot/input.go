package plot

import (
	"fmt"
	"math"
	"path/filepath"
	"slices"
	"strings"

	"github.com/mcsgd/mcsgd/output"
	"github.com/mcsgd/mcsgd/problem"
	"github.com/mcsgd/mcsgd/usage"
)

// Input is something to draw: either a Result or a Theory.
type Input struct {
	// Name stands for it in messages, and in the picture if nothing else sets it apart.
	Name   string
	Result *output.Result
	Theory *output.Theory

	// picked indexes the rates to draw, and chosen says that the user named them.
	picked []int
	chosen bool
	// label sets it apart from the other inputs.
	label string
}

// Read reads the file of a run or of `mcsgd theory --out`.
func Read(path string) (in Input, err error) {
	in.Name = path
	// ReadResultFile says what is wrong with a file of no known kind.
	if kind, _ := output.KindOf(path); kind == output.TheoryKind {
		in.Theory, err = output.ReadTheoryFile(path)
	} else {
		in.Result, err = output.ReadResultFile(path)
	}
	return in, err
}

func (in Input) problem() output.TheoryProblem {
	if in.Theory != nil {
		return in.Theory.Summary.Problem
	}
	return in.Result.Summary.Config.Problem
}

func (in Input) thresholds() output.TheoryThresholds {
	if in.Theory != nil {
		return in.Theory.Summary.Theory
	}
	return in.Result.Summary.Theory
}

func (in Input) curves() []output.Curve {
	if in.Theory != nil {
		return in.Theory.Curves
	}
	return in.Result.Curves
}

func (in Input) alpha(i int) float64 {
	if in.Theory != nil {
		return float64(in.Theory.Summary.Rates[i].Alpha)
	}
	return in.Result.Summary.Rates[i].Alpha
}

// steps are those at which rate i's curve is known.
func (in Input) steps(i int) []float64 {
	if in.Theory != nil {
		return counting(0, len(in.Theory.Curves[i].LogTheory))
	}
	return collect(counting(0, len(in.Result.Curves[i].LogMean)), func(point float64) float64 { return float64(in.Result.Summary.Run.Step(int(point))) })
}

// alphas are the picked rates.
func (in Input) alphas() []float64 { return collect(in.picked, in.alpha) }

func (in Input) hasShapes() bool {
	return in.Theory != nil && slices.ContainsFunc(in.Theory.Shapes, func(shape []float64) bool { return shape != nil })
}

func collect[T any](items []T, value func(T) float64) []float64 {
	values := make([]float64, len(items))
	for i, item := range items {
		values[i] = value(item)
	}
	return values
}

// pickRates copies the inputs, set to draw the wanted rates or else all. A rate
// may be given as a legend rounds it.
func pickRates(inputs []Input, wanted []float64) ([]Input, error) {
	const tolerance = 1e-3
	inputs = slices.Clone(inputs)
	found := make([]bool, len(wanted))
	for n := range inputs {
		in := &inputs[n]
		all := spread(len(in.curves()), math.MaxInt)
		if in.chosen = len(wanted) > 0 && len(all) > 0; !in.chosen {
			in.picked = all
			continue
		}
		for w, alpha := range wanted {
			gaps := collect(all, func(i int) float64 { return math.Abs(in.alpha(i) - alpha) })
			if least := slices.Min(gaps); least <= tolerance*alpha {
				in.picked, found[w] = append(in.picked, slices.Index(gaps, least)), true
			}
		}
		if in.picked == nil {
			return nil, usage.Errorf("--alpha: %s has no such rate: pick from %s", in.Name, listRates(collect(all, in.alpha)))
		}
		slices.Sort(in.picked)
		in.picked = slices.Compact(in.picked)
	}
	if w := slices.Index(found, false); w >= 0 {
		return nil, usage.Errorf("--alpha: no file has the rate %g: leave it out", wanted[w])
	}
	return inputs, nil
}

func listRates(alphas []float64) string {
	var words []string
	for _, i := range spread(len(alphas), maxListedRates) {
		words = append(words, fmt.Sprintf("%.5g", alphas[i]))
	}
	if len(words) < len(alphas) {
		words = append(words, fmt.Sprintf("and %d more", len(alphas)-len(words)))
	}
	return strings.Join(words, ", ")
}

// The facts that describe an input.
const (
	methodFact = iota
	sourceFact
	objectiveFact
	batchFact
	noiseFact
	startFact
	factCount
)

// facts leaves empty those that do not apply, or say only the default.
func (in Input) facts() (facts [factCount]string) {
	if in.isFiniteSum() {
		run, source, _ := strings.Cut(literal(in.Result.Summary.Config.Describe()), ", on ")
		facts[methodFact], facts[objectiveFact], _ = strings.Cut(run, ", ")
		facts[sourceFact] = source
		return facts
	}
	var start problem.Init
	if in.Theory != nil {
		start = in.Theory.Summary.Init
	} else {
		start = in.Result.Summary.Config.Init
	}
	p := in.problem()
	facts[sourceFact] = literal(p.Source.String())
	if p.Batch > 1 {
		facts[batchFact] = fmt.Sprint("batch ", p.Batch)
	}
	if p.Noise > 0 {
		facts[noiseFact] = "noise " + number(p.Noise, -1)
	}
	if start != problem.Isotropic {
		facts[startFact] = literal(string(start)) + " start"
	}
	return facts
}

// caption says what the inputs share, and labels each with the rest.
func caption(inputs []Input) string {
	var shared []string
	own := make([][]string, len(inputs))
	for k, fact := range inputs[0].facts() {
		if !slices.ContainsFunc(inputs, func(in Input) bool { return in.facts()[k] != fact }) {
			shared = append(shared, fact)
			continue
		}
		for i, in := range inputs {
			own[i] = append(own[i], in.facts()[k])
		}
	}
	join := func(facts []string) string {
		return strings.Join(slices.DeleteFunc(slices.Clone(facts), func(fact string) bool { return fact == "" }), ", ")
	}
	for i := range inputs {
		alike := 0
		for _, other := range own {
			if slices.Equal(other, own[i]) {
				alike++
			}
		}
		if inputs[i].label = join(own[i]); alike > 1 || len(inputs) > 1 && inputs[i].label == "" {
			inputs[i].label = join([]string{inputs[i].label, literal(filepath.Base(inputs[i].Name))})
		}
	}
	return join(shared)
}

package output

import (
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/apache/arrow/go/v15/arrow/array"

	"github.com/mcsgd/mcsgd/usage"
)

// ReadResultFile reads a finished run. Any other file, and a damaged one, gives a usage error.
func ReadResultFile(path string) (*Result, error) {
	s, err := openVerified(path)
	if err != nil {
		return nil, err
	}
	defer s.close()
	if kind := s.kind(); kind != ResultKind {
		cure := map[Kind]string{ShardKind: "join the shards with 'mcsgd merge' first", JournalKind: "let its run finish first"}[kind]
		if cure == "" {
			cure = "name the file of a simulation"
		}
		return nil, usage.Errorf("%s is a %.20s file, not the result of a run: %s", path, kind, cure)
	}
	result := new(Result)
	if err := s.readResult(result); err != nil {
		return nil, s.damaged(err)
	}
	result.Summary.Run.File = path
	return result, nil
}

func (s *stored) readResult(r *Result) error {
	if json.Unmarshal([]byte(s.get("summary")), &r.Summary) != nil || json.Unmarshal([]byte(s.get("plan")), &r.Plan) != nil {
		return errors.New("its summary or plan is not valid")
	}
	if r.Summary.FiniteSum != nil && slices.ContainsFunc(r.Summary.Rates, func(rate RateSummary) bool { return rate.FiniteSumRate == nil }) {
		return errors.New("its summary lacks the measured rates")
	}
	r.Curves = make([]Curve, len(r.Summary.Rates))
	rate := -1
	err := s.Each(func(record arrow.Record) error {
		if columnOf(record, "step").(*array.Int64).Value(0) == 0 { // no record holds two rates
			rate++
		}
		for name, values := range r.Curves[rate].stored() {
			numbers := columnOf(record, name).(*array.Float64)
			for row, value := range numbers.Float64Values() {
				if numbers.IsNull(row) {
					value = math.NaN()
				}
				*values = append(*values, value)
			}
		}
		return nil
	})
	if err != nil {
		return err
	}
	for i := range r.Curves {
		c := &r.Curves[i]
		if r.Summary.Run.Step(len(c.LogMean)-1) != r.Summary.Run.Steps {
			return fmt.Errorf("rate %g lacks steps", r.Summary.Rates[i].Alpha)
		}
		for _, optional := range []*[]float64{&c.LogTheory, &c.LogTheoryLoss, &c.LogQuantiles[0], &c.LogQuantiles[1], &c.LogQuantiles[2]} {
			if !slices.ContainsFunc(*optional, func(v float64) bool { return !math.IsNaN(v) }) {
				*optional = nil
			}
		}
	}
	return nil
}

// stored names the columns that hold a curve's fields as they are.
func (c *Curve) stored() map[string]*[]float64 {
	return map[string]*[]float64{
		"log_mean_sq_error": &c.LogMean, "relative_se": &c.RelativeSE, "log_mean_loss": &c.LogLoss,
		"effective_trials": &c.EffectiveTrials, "log_theory_sq_error": &c.LogTheory, "log_theory_loss": &c.LogTheoryLoss,
		"log_sq_error_q10": &c.LogQuantiles[0], "log_sq_error_q50": &c.LogQuantiles[1], "log_sq_error_q90": &c.LogQuantiles[2],
	}
}

package certify

import "errors"

// Report gathers what is known of one Problem or System.
type Report struct {
	Problem *Problem // its Alpha is 0 if no step was given and none was found
	LMI     LMI      // as asked for; the certificate names the one that won
	System  *System

	Certificate *Certificate // nil if there is none
	Published   *ClosedForm  // at the problem's step

	Tuned         bool    // whether step sizes were searched
	Tuning        *Tuning // nil if no step has a certificate
	PublishedStep *ClosedForm
}

// Report describes a certificate that is already at hand.
func (c *Certificate) Report() Report {
	r := Report{Problem: c.Problem, LMI: c.LMI, System: c.System, Certificate: c}
	if c.Problem != nil {
		r.Published, r.PublishedStep = Published(*c.Problem), PublishedStep(*c.Problem)
	}
	return r
}

// Report certifies the system. Finding no certificate is not an error.
func (s *System) Report() (Report, error) {
	c, err := s.Rate()
	return Report{System: s, Certificate: c}, unlessUncertified(err)
}

// Analyse certifies p at its own step, and with tune also searches the step
// sizes. Finding no certificate is not an error.
func Analyse(p Problem, lmi LMI, tune bool) (Report, error) {
	c, err := Rate(p, lmi)
	if err := unlessUncertified(err); err != nil {
		return Report{}, err
	}
	r := Report{Problem: &p, LMI: lmi, Certificate: c, Published: Published(p), PublishedStep: PublishedStep(p)}
	if tune {
		return r, r.tune()
	}
	return r, nil
}

// AnalyseBestStep is Analyse at the step with the best certified rate.
func AnalyseBestStep(p Problem, lmi LMI) (Report, error) {
	p.Alpha = 0
	r := Report{Problem: &p, LMI: lmi, PublishedStep: PublishedStep(p)}
	err := r.tune()
	if r.Tuning != nil {
		r.Certificate, r.Problem = r.Tuning.Best, r.Tuning.Best.Problem
		r.Published = Published(*r.Problem)
	}
	return r, err
}

func (r *Report) tune() error {
	tuning, err := Tune(*r.Problem, r.LMI)
	r.Tuned = true
	if err == nil {
		r.Tuning = &tuning
	}
	return unlessUncertified(err)
}

func unlessUncertified(err error) error {
	if errors.Is(err, ErrNoCertificate) {
		return nil
	}
	return err
}

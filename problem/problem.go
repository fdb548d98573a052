// Package problem describes what SGD is run on: a spectrum, a covariance or the
// rows of a data set, and reads them from files.
package problem

import "math"

// Problem is a linear least-squares problem with loss ½(x·w − y)².
//
// Everything is expressed in the eigenbasis of H = E[xx'], on its range: the
// error outside the range never changes, so it is neither started nor measured.
type Problem struct {
	// Source identifies the inputs x in result files.
	Source Source
	// Spectrum holds the positive eigenvalues of H, largest first.
	Spectrum []float64
	// Rows holds a data set in the eigenbasis, row after row, each of length
	// Rank. It is nil when x is Gaussian.
	Rows []float64
	// Ones is the unit vector along the projection of (1, …, 1). It is nil when
	// its entries are all equal, and all zero when the projection vanishes.
	Ones []float64
	// Batch is the number of inputs averaged in a step, at least 1.
	Batch int
	// Noise is the standard deviation σ of the label noise.
	Noise float64
}

// Source says where the inputs come from. Equal sources are the same inputs on
// any machine, whatever their files are called.
type Source struct {
	// Kind is geometric, power, flat, list, covariance or data.
	Kind string `json:"kind"`
	// Dim is the length of x as given, null directions included.
	Dim   int     `json:"dim"`
	Ratio float64 `json:"ratio,omitempty"`
	Decay float64 `json:"decay,omitempty"`
	// Values repeats a short list of eigenvalues.
	Values []float64 `json:"values,omitempty"`
	// Rows counts the rows of a data set.
	Rows int `json:"rows,omitempty"`
	// Digest is the SHA-256 of the numbers read, where the fields above do not
	// determine them.
	Digest string `json:"digest,omitempty"`
}

// Rank is the dimension of the range of H.
func (p *Problem) Rank() int { return len(p.Spectrum) }

// RowCount is the number of rows of a data set, and 0 for Gaussian inputs.
func (p *Problem) RowCount() int { return len(p.Rows) / p.Rank() }

// Row returns row i of a data set.
func (p *Problem) Row(i int) []float64 { return p.Rows[i*p.Rank() : (i+1)*p.Rank()] }

// Init chooses the first error w − w*, always a unit vector.
type Init string

// The first errors.
const (
	Isotropic Init = "isotropic" // a random direction for each trial
	Top       Init = "top"       // the top eigenvector of H
	Ones      Init = "ones"      // along (1, …, 1)
)

// Start returns the first error, or nil for Isotropic.
func (p *Problem) Start(init Init) []float64 {
	if init == Isotropic {
		return nil
	}
	start := make([]float64, p.Rank())
	switch {
	case init == Top:
		start[0] = 1
	case p.Ones != nil:
		copy(start, p.Ones)
	default:
		for i := range start {
			start[i] = 1 / math.Sqrt(float64(len(start)))
		}
	}
	return start
}

// HasEvenStart reports whether init gives every direction of the error the same
// mean square, as far as the mean error can tell.
func (p *Problem) HasEvenStart(init Init) bool {
	return init == Isotropic || p.Rank() == 1 || init == Ones && p.Rows == nil && p.Ones == nil
}

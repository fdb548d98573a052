package problem

import (
	"fmt"
	"math"
	"slices"

	"github.com/mcsgd/mcsgd/problem/table"
	"github.com/mcsgd/mcsgd/usage"
)

// Dataset is the rows of a file, in the file's own coordinates, with their
// targets. Notes tell the user what was left out, assumed or changed.
type Dataset struct{ table.Table }

// DataOptions say which numbers of a file make a data set, and how.
type DataOptions struct {
	table.Options
	// Standardize gives each column mean 0 and variance 1 (dividing by n, not
	// n − 1). A constant column becomes zero. Targets stay as they are.
	Standardize bool
	// Intercept then adds a last column of ones.
	Intercept bool
}

// ReadDataset reads a data set from any file that package table reads.
func ReadDataset(path string, options DataOptions) (*Dataset, error) {
	t, err := table.Read(path, options.Options)
	if err != nil {
		return nil, err
	}
	d := &Dataset{*t}
	if len(options.Columns) == 0 && d.firstColumnCountsRows() {
		d.Notes = append(d.Notes, fmt.Sprintf("column %q just counts the rows: leave it out with --columns unless it is a feature", d.Names[0]))
	}
	if options.Standardize {
		d.standardize()
	}
	if options.Intercept {
		d.addIntercept()
	}
	return d, nil
}

// Problem returns the least-squares problem on the rows. It ignores the targets,
// on which no threshold depends.
func (d *Dataset) Problem() (*Problem, error) { return FromRows(d.Values, d.Cols) }

// Source identifies the rows together with their targets.
func (d *Dataset) Source() Source {
	return Source{Kind: "data", Dim: d.Cols, Rows: d.Rows, Digest: digest(d.Values, d.Targets)}
}

func (d *Dataset) firstColumnCountsRows() bool {
	start := d.Values[0]
	for i := range d.Rows {
		if d.Row(i)[0] != start+float64(i) {
			return false
		}
	}
	return d.Rows >= 5 && d.Cols > 1 && (start == 0 || start == 1)
}

func (d *Dataset) standardize() {
	// Measuring from the first row makes a constant column exactly zero, and
	// keeps the digits of one whose spread is tiny beside its mean.
	origin := slices.Clone(d.Row(0))
	means, peaks, scales := make([]float64, d.Cols), make([]float64, d.Cols), make([]float64, d.Cols)
	for i := range d.Rows {
		for j, v := range d.Row(i) {
			means[j] += v - origin[j]
			peaks[j] = max(peaks[j], math.Abs(v-origin[j]))
		}
	}
	constant := 0
	for j := range means {
		if means[j] /= float64(d.Rows); peaks[j] == 0 {
			peaks[j] = 1
			constant++
		}
	}
	for i := range d.Rows {
		row := d.Row(i)
		for j, v := range row {
			row[j] = (v - origin[j] - means[j]) / peaks[j] // so that no square underflows
			scales[j] += row[j] * row[j]
		}
	}
	for j, squares := range scales {
		if squares > 0 {
			scales[j] = math.Sqrt(float64(d.Rows) / squares)
		}
	}
	matrix{d.Rows, d.Cols, d.Values}.scaleColumns(scales)
	note := "standardized the columns"
	if constant > 0 {
		note += fmt.Sprintf("; the constant ones (%d) are now zero", constant)
	}
	d.Notes = append(d.Notes, note)
}

func (d *Dataset) addIntercept() {
	values := make([]float64, 0, d.Rows*(d.Cols+1))
	for i := range d.Rows {
		values = append(append(values, d.Row(i)...), 1)
	}
	d.Values, d.Cols, d.Names = values, d.Cols+1, append(d.Names, "(intercept)")
}

// ReadSpectrum reads eigenvalues from a file of one column or one row. The table
// tells what was read.
func ReadSpectrum(path string) (*Problem, *table.Table, error) {
	t, err := table.Read(path, table.Options{Whole: true})
	if err != nil {
		return nil, nil, err
	}
	if t.Rows > 1 && t.Cols > 1 {
		return nil, nil, usage.Errorf("%s has %d rows and %d columns: give eigenvalues in one column or one row, with decimal points (a matrix goes to --covariance or --data)",
			path, t.Rows, t.Cols)
	}
	// An eigensolver returns the zeros of a singular matrix as noise of either sign.
	noise, zeroed := 1e-12*slices.Max(t.Values), 0
	for i, s := range t.Values {
		if s < 0 && s < -noise {
			return nil, nil, usage.Errorf("%s: %s: the eigenvalue %g is negative: correct it, or set it to 0", path, t.Place(i/t.Cols, i%t.Cols), s)
		} else if s < 0 {
			t.Values[i] = 0
			zeroed++
		}
	}
	if zeroed > 0 {
		t.Notes = append(t.Notes, fmt.Sprintf("took negative eigenvalues of rounding size (%d) as zero", zeroed))
	}
	p, err := FromEigenvalues(t.Values)
	if err != nil {
		return nil, nil, fmt.Errorf("%s: %w", path, err)
	}
	return p, t, nil
}

// ReadCovariance reads a covariance matrix. The table tells what was read.
func ReadCovariance(path string) (*Problem, *table.Table, error) {
	t, err := table.Read(path, table.Options{Whole: true})
	if err != nil {
		return nil, nil, err
	}
	p, err := fromCovariance(t.Values, t.Cols, t.Place)
	if err != nil {
		return nil, nil, fmt.Errorf("%s: %w", path, err)
	}
	return p, t, nil
}

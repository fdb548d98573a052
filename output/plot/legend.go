package plot

import (
	"image/color"

	"gonum.org/v1/plot/text"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

const (
	lineHeight  vg.Length = 11.5
	sampleWidth vg.Length = 16
	// maxListedRates is how many rates get an entry each. More get a colour bar.
	maxListedRates = 12
)

// legend stands below its panel, where it hides no data. Its entries flow into lines.
type legend struct {
	// barLabels and barColours are the steps of a colour bar for α, if there is one.
	barLabels  []string
	barColours []color.Color
	entries    []entry
	// broken makes the next entry start a line.
	broken bool
}

type entry struct {
	label string
	look  look
	// fresh starts a new line.
	fresh bool
}

func (l *legend) add(label string, sample look) {
	l.entries = append(l.entries, entry{label, sample, l.broken})
	l.broken = false
}

func (l *legend) breakLine() { l.broken = true }

// addNote adds a line that has no sample.
func (l *legend) addNote(note string) { l.entries = append(l.entries, entry{label: note, fresh: true}) }

// addRates explains the colours of rates.
func (l *legend) addRates(alphas []float64, colours []color.Color) {
	labels := rateLabels(alphas)
	if len(alphas) > maxListedRates {
		l.barLabels, l.barColours = labels, colours
		return
	}
	for i, label := range labels {
		if i == 0 {
			label = "α = " + label
		}
		l.add(label, solid(colours[i], 2))
	}
}

// rateLabels writes rates with the fewest digits, from four, that tell neighbours apart.
func rateLabels(alphas []float64) []string {
	labels := make([]string, len(alphas))
	for digits := 4; ; digits++ {
		distinct := true
		for i, alpha := range alphas {
			labels[i] = number(alpha, digits)
			distinct = distinct && (i == 0 || labels[i] != labels[i-1])
		}
		if distinct || digits == 17 {
			return labels
		}
	}
}

// flow calls put with each line of each entry, placed from the legend's top left, and returns its height.
func (l *legend) flow(width vg.Length, put func(label string, sample look, at vg.Point)) vg.Length {
	const indent, gap = sampleWidth + 3, 9
	style := textStyle(smallSize)
	var at vg.Point
	if l.barLabels != nil {
		at.Y = -2 * lineHeight
	}
	for _, e := range l.entries {
		for i, line := range wrap(e.label, style, width-indent) {
			size := indent + style.Width(line)
			if at.X > 0 && (e.fresh || i > 0 || at.X+size > width) {
				at = vg.Point{Y: at.Y - lineHeight}
			}
			put(line, e.look, at)
			at.X, e.look = at.X+size+gap, look{}
		}
	}
	if at.X > 0 {
		at.Y -= lineHeight
	}
	return -at.Y
}

func (l *legend) height(width vg.Length) vg.Length {
	return l.flow(width, func(string, look, vg.Point) {})
}

func (l *legend) draw(c draw.Canvas) {
	style := textStyle(smallSize)
	style.YAlign = text.YCenter
	l.flow(c.Size().X, func(label string, sample look, at vg.Point) {
		left, middle := c.Min.X+at.X, c.Max.Y+at.Y-lineHeight/2
		sample.Thumbnail(&draw.Canvas{Canvas: c.Canvas, Rectangle: vg.Rectangle{
			Min: vg.Point{X: left, Y: middle - 3.5}, Max: vg.Point{X: left + sampleWidth, Y: middle + 3.5},
		}})
		c.FillText(style, vg.Point{X: left + sampleWidth + 3, Y: middle}, label)
	})
	if l.barLabels != nil {
		l.drawBar(c, style)
	}
}

// drawBar gives each rate an equal step, as the rates need not be evenly spaced.
func (l *legend) drawBar(c draw.Canvas, style text.Style) {
	var widest vg.Length
	for _, label := range l.barLabels {
		widest = max(widest, style.Width(label))
	}
	left, right, top := c.Min.X+max(sampleWidth, widest/2), c.Max.X-widest/2, c.Max.Y-2
	c.FillText(style, vg.Point{X: c.Min.X, Y: top - 3.5}, "α")
	last := len(l.barLabels) - 1
	step := (right - left) / vg.Length(last+1)
	for i, colour := range l.barColours {
		// Each step runs on under the next, so that no seam shows.
		from := left + vg.Length(i)*step
		c.SetColor(colour)
		c.Fill(vg.Rectangle{Min: vg.Point{X: from, Y: top - 7}, Max: vg.Point{X: min(right, from+2*step), Y: top}}.Path())
	}
	style.XAlign = text.XCenter
	for _, i := range spread(last+1, min(5, max(2, int((right-left)/(1.5*widest+8))))) {
		x := left + (vg.Length(i)+0.5)*step
		c.StrokeLine2(draw.LineStyle{Color: black, Width: 0.5}, x, top-7, x, top-9.5)
		c.FillText(style, vg.Point{X: x, Y: top - 14.5}, l.barLabels[i])
	}
}

// spread picks at most count of n indices, evenly and with both ends.
func spread(n, count int) []int {
	count = min(n, count)
	picks := make([]int, count)
	for i := 1; i < count; i++ {
		picks[i] = (i*(n-1) + (count-1)/2) / (count - 1)
	}
	return picks
}

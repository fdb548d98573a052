package plot

import (
	"image/color"
	"math"
	"slices"

	gonum "gonum.org/v1/plot"
	"gonum.org/v1/plot/text"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"github.com/mcsgd/mcsgd/internal/numeric"
)

// panel is one pair of axes. Its marks are in the axes' coordinates, and later ones lie on top.
type panel struct {
	title  string
	x, y   axis
	marks  []gonum.Plotter
	legend legend
}

func (p *panel) addCurve(xs, ys []float64, l look) {
	p.x.cover(xs[:len(ys)]...)
	p.y.cover(ys...)
	p.marks = append(p.marks, curve{xs, ys, l})
}

func (p *panel) addBand(xs, lows, highs []float64, fill color.Color) {
	p.y.doubt.cover(lows...)
	p.y.doubt.cover(highs...)
	p.marks = slices.Insert(p.marks, 0, gonum.Plotter(band{xs, lows, highs, fill}))
}

// addUpright marks the values from and to of x, behind the curves, if they are known.
func (p *panel) addUpright(label string, from, to float64, l look) {
	from, to = p.x.place(from), p.x.place(to)
	if numeric.Finite(from) && numeric.Finite(to) {
		p.x.cover(from, to)
		p.marks = slices.Insert(p.marks, 0, gonum.Plotter(upright{from, to, l}))
		p.legend.add(label, l)
	}
}

// plot sets the panel up for an area of the given size.
func (p *panel) plot(size vg.Point) *gonum.Plot {
	plot := gonum.New()
	plot.BackgroundColor = nil
	setUp := func(to *gonum.Axis, from *axis, length vg.Length, horizontal bool) {
		to.Min, to.Max = from.limits()
		to.Label.Text, to.Padding, to.Tick.Length = from.label, 0, 3.5
		label := textStyle(labelSize)
		to.Label.TextStyle.Font, to.Label.TextStyle.Handler = label.Font, label.Handler
		to.Tick.Label.Font, to.Tick.Label.Handler = textStyle(smallSize).Font, label.Handler
		to.Tick.Marker = gonum.ConstantTicks(from.ticks(length, horizontal))
	}
	plot.Add(grid{zero: !p.y.log})
	plot.Add(p.marks...)
	setUp(&plot.Y, &p.y, size.Y-35, false)
	setUp(&plot.X, &p.x, size.X-60, true)
	// Exponents must clear the ticks, and digits be level with them.
	plot.X.Tick.Label.YAlign, plot.Y.Tick.Label.YAlign = -1.25, -0.7
	plot.X.Label.Padding, plot.Y.Label.Padding = 4, 3
	return plot
}

// figure is a page of panels, two to a row.
type figure struct {
	title  string
	panels []*panel
	// legend is for what all the panels share.
	legend legend
}

// usualWidth, in inches, suits a page of one column of text, or of two.
func (f *figure) usualWidth() float64 {
	if len(f.panels) == 1 {
		return 5
	}
	return 7
}

// page is a figure laid out at some width: strips, from the top down.
type page struct {
	height vg.Length
	strips []strip
}

type strip struct {
	height vg.Length
	draw   func(draw.Canvas)
}

const (
	margin vg.Length = 5
	gutter vg.Length = 14
	// legendIndent puts a legend roughly under its panel's data.
	legendIndent vg.Length = 14
)

func (p *page) add(height vg.Length, paint func(draw.Canvas)) {
	p.height, p.strips = p.height+height, append(p.strips, strip{height, paint})
}

func (p *page) skip(height vg.Length) { p.add(height, func(draw.Canvas) {}) }

func (p *page) draw(c draw.Canvas) {
	c.SetColor(color.White)
	c.Fill(c.Path())
	c = draw.Crop(c, margin, -margin, 0, 0)
	for _, s := range p.strips {
		c.Min.Y = c.Max.Y - s.height
		s.draw(c)
		c.Max.Y = c.Min.Y
	}
}

func (f *figure) layOut(width vg.Length) *page {
	columns := min(2, len(f.panels))
	if width < 5.5*vg.Inch {
		columns = 1
	}
	width -= 2 * margin
	page := &page{}
	page.skip(margin)
	page.addTitles([]string{f.title}, 1, width, labelSize+1)
	for row := range slices.Chunk(f.panels, columns) {
		page.addRow(row, columns, (width-vg.Length(columns-1)*gutter)/vg.Length(columns))
	}
	page.add(f.legend.height(width-legendIndent), func(c draw.Canvas) { f.legend.draw(draw.Crop(c, legendIndent, 0, 0, 0)) })
	return page
}

// cell is column i of a strip.
func cell(c draw.Canvas, columns, i int) draw.Canvas {
	return draw.Tiles{Rows: 1, Cols: columns, PadX: gutter}.At(c, i, 0)
}

// addTitles centres a title over each column.
func (p *page) addTitles(titles []string, columns int, width, size vg.Length) {
	style := textStyle(size)
	style.XAlign, style.YAlign = text.XCenter, text.YTop
	lines, most := make([][]string, len(titles)), 0
	for i, title := range titles {
		lines[i] = wrap(title, style, width)
		most = max(most, len(lines[i]))
	}
	p.add(vg.Length(most)*1.25*size+vg.Length(min(most, 1))*3, func(c draw.Canvas) {
		for i := range lines {
			area := cell(c, columns, i)
			for k, line := range lines[i] {
				c.FillText(style, vg.Point{X: area.Center().X, Y: c.Max.Y - vg.Length(k)*1.25*size}, line)
			}
		}
	})
}

func (p *page) addRow(row []*panel, columns int, width vg.Length) {
	var titles []string
	var legends vg.Length
	for _, panel := range row {
		titles, legends = append(titles, panel.title), max(legends, panel.legend.height(width-legendIndent))
	}
	p.addTitles(titles, columns, width, labelSize)
	// A wide panel is flatter than a narrow one, whose labels take more of it.
	p.add(vg.Length(math.Round(float64(0.48*width+66))), func(c draw.Canvas) {
		for i, panel := range row {
			area := cell(c, columns, i)
			panel.plot(area.Size()).Draw(area)
		}
	})
	p.skip(4)
	p.add(legends, func(c draw.Canvas) {
		for i, panel := range row {
			panel.legend.draw(draw.Crop(cell(c, columns, i), legendIndent, 0, 0, 0))
		}
	})
	p.skip(margin)
}

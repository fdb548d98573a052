package plot

import (
	"image/color"
	"math"

	gonum "gonum.org/v1/plot"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"github.com/mcsgd/mcsgd/internal/numeric"
)

// look is how a series is drawn: any of a line, a fill and a marker at each point.
type look struct {
	line   draw.LineStyle
	fill   color.Color
	marker draw.GlyphStyle
}

func solid(c color.Color, width vg.Length) look {
	return look{line: draw.LineStyle{Color: c, Width: width}}
}

func dashed(c color.Color, width vg.Length, pattern ...vg.Length) look {
	return look{line: draw.LineStyle{Color: c, Width: width, Dashes: pattern}}
}

func (l look) marked(c color.Color, shape draw.GlyphDrawer, radius vg.Length) look {
	l.marker = draw.GlyphStyle{Color: c, Shape: shape, Radius: radius}
	return l
}

// Thumbnail draws the sample that stands for the series in a legend.
func (l look) Thumbnail(c *draw.Canvas) {
	middle := c.Center()
	if l.fill != nil {
		c.SetColor(l.fill)
		c.Fill(c.Path())
	}
	if l.line.Width > 0 {
		c.StrokeLine2(l.line, c.Min.X, middle.Y, c.Max.X, middle.Y)
	}
	if l.marker.Shape != nil {
		c.DrawGlyphNoClip(l.marker, middle)
	}
}

// curve joins points whose x rises or falls throughout. It breaks where one is not finite.
type curve struct {
	xs, ys []float64
	look
}

func (s curve) Plot(c draw.Canvas, p *gonum.Plot) {
	for _, points := range trace(c, p, s.xs, s.ys) {
		if s.line.Width > 0 {
			c.StrokeLines(s.line, c.ClipLinesXY(points)...)
		}
		for _, point := range points {
			if s.marker.Shape != nil {
				c.DrawGlyph(s.marker, point)
			} else if len(points) == 1 { // a line of one point would not show
				c.DrawGlyph(draw.GlyphStyle{Color: s.line.Color, Shape: draw.CircleGlyph{}, Radius: s.line.Width}, point)
			}
		}
	}
}

// trace puts the finite stretches of a series on the canvas. Of points too close
// in x to tell apart it keeps the extremes, so that no spike is lost and a
// file's size does not grow with the steps.
func trace(c draw.Canvas, p *gonum.Plot, xs, ys []float64) (stretches [][]vg.Point) {
	const grain = 0.4 // points
	toX, toY := p.Transforms(&c)
	reach := grain / float64(c.Size().X) * (p.X.Max - p.X.Min)
	usable := func(i int) bool { return i < len(ys) && numeric.Finite(xs[i]) && numeric.Finite(ys[i]) }
	for i := 0; i < len(ys); i++ {
		var points []vg.Point
		kept := -1
		for usable(i) {
			first, least, most := i, i, i
			for ; usable(i) && math.Abs(xs[i]-xs[first]) <= reach; i++ {
				if ys[i] < ys[least] {
					least = i
				} else if ys[i] > ys[most] {
					most = i
				}
			}
			keep := []int{min(least, most), max(least, most)}
			if !usable(i) {
				keep = append(keep, i-1)
			}
			for _, k := range keep {
				if k != kept {
					points, kept = append(points, vg.Point{X: toX(xs[k]), Y: toY(ys[k])}), k
				}
			}
		}
		if points != nil {
			stretches = append(stretches, points)
		}
	}
	return stretches
}

// band fills the space between two curves, wherever both are known.
type band struct {
	xs, lows, highs []float64
	fill            color.Color
}

func (b band) Plot(c draw.Canvas, p *gonum.Plot) {
	lows, highs := make([]float64, len(b.lows)), make([]float64, len(b.lows))
	for i := range lows {
		// The built-in min and max pass NaN on.
		lows[i] = min(max(min(b.lows[i], b.highs[i]), p.Y.Min), p.Y.Max)
		highs[i] = min(max(b.lows[i], b.highs[i], p.Y.Min), p.Y.Max)
	}
	uppers := trace(c, p, b.xs, highs)
	for i, outline := range trace(c, p, b.xs, lows) {
		for k := range uppers[i] {
			outline = append(outline, uppers[i][len(uppers[i])-1-k])
		}
		c.FillPolygon(b.fill, outline)
	}
}

// errorBars are upright lines from low to high.
type errorBars struct {
	xs, lows, highs []float64
	line            draw.LineStyle
}

func (b errorBars) Plot(c draw.Canvas, p *gonum.Plot) {
	for i, x := range b.xs {
		c.StrokeLines(b.line, c.ClipLinesXY(trace(c, p, []float64{x, x}, []float64{b.lows[i], b.highs[i]})...)...)
	}
}

// upright spans the panel's height from one x to another: a strip that is never
// too thin to see, or a line.
type upright struct {
	from, to float64
	look
}

func (u upright) Plot(c draw.Canvas, p *gonum.Plot) {
	toX, _ := p.Transforms(&c)
	middle, half := (toX(u.from)+toX(u.to))/2, max(1, (toX(u.to)-toX(u.from))/2)
	if u.fill != nil {
		c.SetColor(u.fill)
		c.Fill(vg.Rectangle{Min: vg.Point{X: middle - half, Y: c.Min.Y}, Max: vg.Point{X: middle + half, Y: c.Max.Y}}.Path())
	}
	if u.line.Width > 0 {
		c.StrokeLine2(u.line, middle, c.Min.Y, middle, c.Max.Y)
	}
}

// grid rules the panel at its labelled ticks, and more darkly at y = 0 of a linear axis.
type grid struct{ zero bool }

func (g grid) Plot(c draw.Canvas, p *gonum.Plot) {
	toX, toY := p.Transforms(&c)
	faint := draw.LineStyle{Color: color.Gray{Y: 232}, Width: 0.4}
	for _, tick := range p.X.Tick.Marker.Ticks(p.X.Min, p.X.Max) {
		if !tick.IsMinor() {
			c.StrokeLine2(faint, toX(tick.Value), c.Min.Y, toX(tick.Value), c.Max.Y)
		}
	}
	for _, tick := range p.Y.Tick.Marker.Ticks(p.Y.Min, p.Y.Max) {
		line := faint
		if g.zero && tick.Value == 0 {
			line.Color = grey
		}
		if !tick.IsMinor() {
			c.StrokeLine2(line, c.Min.X, toY(tick.Value), c.Max.X, toY(tick.Value))
		}
	}
}

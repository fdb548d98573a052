package plot

import (
	"image/color"
	"math"
	"strconv"
	"strings"
	"unicode"

	xfont "golang.org/x/image/font"
	"gonum.org/v1/plot/font"
	"gonum.org/v1/plot/text"
	"gonum.org/v1/plot/vg"
)

// Control characters mark scripts in a label, because the font lacks most of
// Unicode's own: 10⁻³ would read 10³. Users' text passes through literal.
const (
	sub = "\x01"
	sup = "\x02"
	end = "\x03"
)

// The symbols in labels.
const (
	alphaA      = "α" + sub + "a" + end
	alphaM      = "α" + sub + "m" + end
	alphaGD     = "α" + sub + "gd" + end
	squared     = sup + "2" + end
	sqError     = "||η||" + squared
	meanSqError = "E" + sqError
)

const (
	fontFamily = "Liberation Sans"
	// The sizes are those in print, if the picture is not scaled.
	labelSize vg.Length = 9
	smallSize vg.Length = 8
)

func textStyle(size vg.Length) text.Style {
	return text.Style{
		Color:   color.Black,
		Font:    font.Font{Typeface: "Liberation", Variant: "Sans", Size: size},
		Handler: typesetter{text.Plain{Fonts: font.DefaultCache}},
	}
}

// literal makes any text safe as a label: nothing in it is markup, and a
// character that the font lacks shows as a question mark.
func literal(s string) string {
	style := textStyle(labelSize)
	face := font.DefaultCache.Lookup(style.Font, labelSize).Face
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) || unicode.IsSpace(r) {
			return ' '
		}
		if glyph, err := face.GlyphIndex(nil, r); err != nil || glyph == 0 {
			return '?'
		}
		return r
	}, s)
}

// number writes v to the given significant digits, or to all that it needs for −1.
func number(v float64, digits int) string {
	mantissa, exponent, scientific := strings.Cut(strconv.FormatFloat(v, 'g', digits, 64), "e")
	if !scientific {
		return minus(mantissa)
	}
	n, _ := strconv.Atoi(exponent)
	if n > 0 && n < 5 {
		rounded, _ := strconv.ParseFloat(mantissa+"e"+exponent, 64)
		return minus(strconv.FormatFloat(rounded, 'f', -1, 64))
	}
	if mantissa == "1" {
		return power(float64(n))
	}
	return minus(mantissa) + "×" + power(float64(n))
}

// power writes 10 to a whole exponent.
func power(exponent float64) string {
	return "10" + sup + minus(strconv.FormatFloat(math.Round(exponent)+0, 'f', 0, 64)) + end
}

func minus(s string) string { return strings.Replace(s, "-", "−", 1) }

// wrap breaks a text at spaces into lines of at most the given width.
func wrap(s string, style text.Style, width vg.Length) (lines []string) {
	for _, word := range strings.Fields(s) {
		if last := len(lines) - 1; last >= 0 && style.Width(lines[last]+" "+word) <= width {
			lines[last] += " " + word
		} else {
			lines = append(lines, word)
		}
	}
	return lines
}

// typesetter is a text.Handler for one line, with scripts and italic Greek.
type typesetter struct{ text.Plain }

// span is a stretch of a line in one face, and its offset from the line's start.
type span struct {
	text string
	face font.Face
	at   vg.Point
}

func (t typesetter) spans(line string, base font.Font) (spans []span, width vg.Length) {
	var pending []rune
	var rise vg.Length
	current := base
	flush := func() {
		face, s := t.Fonts.Lookup(current, current.Size), string(pending)
		// SVG drops a leading space, so it becomes an offset.
		if visible := strings.TrimLeft(s, " "); visible != "" {
			spans = append(spans, span{visible, face, vg.Point{X: width + face.Width(s[:len(s)-len(visible)]), Y: rise}})
		}
		width, pending = width+face.Width(s), nil
	}
	for _, r := range line {
		switch string(r) {
		case sub:
			flush()
			current.Size, rise = 0.75*base.Size, -0.18*base.Size
		case sup:
			flush()
			current.Size, rise = 0.75*base.Size, 0.36*base.Size
		case end:
			flush()
			current.Size, rise = base.Size, 0
		default:
			style := xfont.StyleNormal
			if unicode.Is(unicode.Greek, r) {
				style = xfont.StyleItalic
			}
			if style != current.Style {
				flush()
				current.Style = style
			}
			pending = append(pending, r)
		}
	}
	flush()
	return spans, width
}

// Box implements text.Handler.
func (t typesetter) Box(line string, base font.Font) (width, height, depth vg.Length) {
	_, width = t.spans(line, base)
	extents := t.Extents(base)
	return width, extents.Ascent, extents.Descent
}

// Draw implements text.Handler.
func (t typesetter) Draw(c vg.Canvas, line string, style text.Style, at vg.Point) {
	spans, width := t.spans(line, style.Font)
	extents := t.Extents(style.Font)
	start := vg.Point{X: vg.Length(style.XAlign) * width, Y: vg.Length(style.YAlign)*(extents.Ascent+extents.Descent) + extents.Descent}
	c.SetColor(style.Color)
	if style.Rotation != 0 {
		c.Push()
		defer c.Pop()
		c.Translate(at)
		c.Rotate(style.Rotation)
		at = vg.Point{}
	}
	for _, s := range spans {
		c.FillString(s.face, at.Add(start).Add(s.at), s.text)
	}
}

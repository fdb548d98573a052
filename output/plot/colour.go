package plot

import (
	"image/color"

	"gonum.org/v1/plot/palette/moreland"
	"gonum.org/v1/plot/vg/draw"
)

// Okabe and Ito's colours stay distinct under the common kinds of colour blindness.
var (
	blue       = color.NRGBA{0, 114, 178, 255}
	vermilion  = color.NRGBA{213, 94, 0, 255}
	green      = color.NRGBA{0, 158, 115, 255}
	pink       = color.NRGBA{204, 121, 167, 255}
	orange     = color.NRGBA{230, 159, 0, 255}
	skyBlue    = color.NRGBA{86, 180, 233, 255}
	black      = color.NRGBA{0, 0, 0, 255}
	grey       = color.NRGBA{110, 110, 110, 255}
	categories = [...]color.NRGBA{blue, vermilion, green, pink, orange, skyBlue, black, grey}
)

// markers tell series apart in grey print.
var markers = [...]draw.GlyphDrawer{draw.CircleGlyph{}, draw.PyramidGlyph{}, draw.BoxGlyph{}, draw.RingGlyph{}, draw.TriangleGlyph{}, draw.SquareGlyph{}, draw.CrossGlyph{}, draw.PlusGlyph{}}

// ramp gives n colours for ordered series. They follow viridis, short of its
// palest yellow, and grow lighter throughout, so the order needs no hue.
func ramp(n int) []color.Color {
	if n <= 2 {
		return []color.Color{blue, vermilion}[:n]
	}
	scale, err := moreland.NewLuminance([]color.Color{
		color.NRGBA{68, 1, 84, 255}, color.NRGBA{59, 82, 139, 255}, color.NRGBA{33, 145, 140, 255},
		color.NRGBA{94, 201, 98, 255}, color.NRGBA{226, 208, 30, 255},
	})
	if err != nil {
		panic(err) // the colours above do grow lighter
	}
	scale.SetMax(1)
	colours := make([]color.Color, n)
	for i := range colours {
		// Rounding may put a colour a hair outside sRGB, which At clamps and reports.
		colours[i], _ = scale.At(float64(i) / float64(n-1))
	}
	return colours
}

// faded is a colour for a band, through which others show.
func faded(c color.Color, opacity float64) color.Color {
	paint := color.NRGBAModel.Convert(c).(color.NRGBA)
	paint.A = uint8(255 * opacity)
	return paint
}

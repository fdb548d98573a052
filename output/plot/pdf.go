package plot

import (
	"bytes"
	"errors"
	"image"
	"image/color"
	"io"
	"math"
	"time"

	"codeberg.org/go-pdf/fpdf"
	"gonum.org/v1/plot/font"
	"gonum.org/v1/plot/vg"
)

// pdfProducer tells the PDFs drawn here from other documents.
const pdfProducer = "mcsgd plot"

// pdfCanvas is a vg.Canvas whose text is Unicode. Gonum's own PDF canvas has
// only Windows-1252, which lacks α.
type pdfCanvas struct {
	doc *fpdf.Fpdf
	// fpdf measures y down from the top of the page, and vg up from its foot.
	height float64
	fonts  map[string]bool
}

func newPDFCanvas(width, height vg.Length) *pdfCanvas {
	doc := fpdf.NewCustom(&fpdf.InitType{UnitStr: "pt", Size: fpdf.SizeType{Wd: width.Points(), Ht: height.Points()}})
	doc.SetProducer(pdfProducer, false)
	// The same picture gives the same bytes.
	doc.SetCatalogSort(true)
	doc.SetCreationDate(time.Unix(0, 0).UTC())
	doc.SetModificationDate(time.Unix(0, 0).UTC())
	doc.AddPage()
	doc.SetLineJoinStyle("round")
	return &pdfCanvas{doc, height.Points(), map[string]bool{}}
}

func (c *pdfCanvas) SetLineWidth(width vg.Length) { c.doc.SetLineWidth(width.Points()) }

func (c *pdfCanvas) SetLineDash(pattern []vg.Length, offset vg.Length) {
	dashes := make([]float64, len(pattern))
	for i, length := range pattern {
		dashes[i] = length.Points()
	}
	c.doc.SetDashPattern(dashes, offset.Points())
}

func (c *pdfCanvas) SetColor(paint color.Color) {
	p := color.NRGBAModel.Convert(paint).(color.NRGBA)
	r, g, b := int(p.R), int(p.G), int(p.B)
	c.doc.SetDrawColor(r, g, b)
	c.doc.SetFillColor(r, g, b)
	c.doc.SetTextColor(r, g, b)
	if alpha, _ := c.doc.GetAlpha(); alpha != float64(p.A)/255 {
		c.doc.SetAlpha(float64(p.A)/255, "Normal")
	}
}

func (c *pdfCanvas) Push() { c.doc.TransformBegin() }
func (c *pdfCanvas) Pop()  { c.doc.TransformEnd() }

func (c *pdfCanvas) Rotate(angle float64) {
	sin, cos := math.Sincos(angle)
	c.doc.Transform(fpdf.TransformMatrix{A: cos, B: sin, C: -sin, D: cos})
}

func (c *pdfCanvas) Translate(by vg.Point) {
	c.doc.Transform(fpdf.TransformMatrix{A: 1, D: 1, E: by.X.Points(), F: by.Y.Points()})
}

func (c *pdfCanvas) Scale(x, y float64) { c.doc.Transform(fpdf.TransformMatrix{A: x, D: y}) }

func (c *pdfCanvas) Stroke(path vg.Path) { c.paint(path, "D") }
func (c *pdfCanvas) Fill(path vg.Path)   { c.paint(path, "F") }

func (c *pdfCanvas) paint(path vg.Path, style string) {
	for _, part := range path {
		x, y := part.Pos.X.Points(), c.height-part.Pos.Y.Points()
		switch part.Type {
		case vg.MoveComp:
			c.doc.MoveTo(x, y)
		case vg.LineComp:
			c.doc.LineTo(x, y)
		case vg.ArcComp:
			const degrees = 180 / math.Pi
			c.doc.ArcTo(x, y, part.Radius.Points(), part.Radius.Points(), 0, part.Start*degrees, (part.Start+part.Angle)*degrees)
		case vg.CloseComp:
			c.doc.ClosePath()
		default:
			c.doc.SetError(errors.ErrUnsupported)
		}
	}
	c.doc.DrawPath(style)
}

func (c *pdfCanvas) FillString(face font.Face, at vg.Point, s string) {
	name := face.Name()
	if !c.fonts[name] {
		var source bytes.Buffer
		_, err := face.Face.WriteSourceTo(nil, &source)
		c.doc.SetError(err)
		c.doc.AddUTF8FontFromBytes(name, "", source.Bytes())
		c.fonts[name] = true
	}
	c.doc.SetFont(name, "", face.Font.Size.Points())
	c.doc.Text(at.X.Points(), c.height-at.Y.Points(), s)
}

// DrawImage fails the document: every picture is made of vectors.
func (c *pdfCanvas) DrawImage(vg.Rectangle, image.Image) { c.doc.SetError(errors.ErrUnsupported) }

func (c *pdfCanvas) write(w io.Writer) error { return c.doc.Output(w) }

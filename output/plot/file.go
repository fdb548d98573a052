package plot

import (
	"bytes"
	"cmp"
	"errors"
	"image/png"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
	"gonum.org/v1/plot/vg/vgimg"
	"gonum.org/v1/plot/vg/vgsvg"

	"github.com/mcsgd/mcsgd/output"
	"github.com/mcsgd/mcsgd/usage"
)

// A format gives a canvas of some size, and the function that then encodes it.
type format func(width, height vg.Length, dpi int) (vg.Canvas, func(io.Writer) error)

func formatOf(path string) (format, error) {
	switch strings.ToLower(filepath.Ext(path)) {
	case ".png":
		return pngFormat, nil
	case ".svg":
		return svgFormat, nil
	case ".pdf":
		return pdfFormat, nil
	default:
		return nil, usage.Errorf("cannot draw to %q: end the name in .png, .svg or .pdf", path)
	}
}

func pngFormat(width, height vg.Length, dpi int) (vg.Canvas, func(io.Writer) error) {
	c := vgimg.NewWith(vgimg.UseWH(width, height), vgimg.UseDPI(dpi))
	return c, func(w io.Writer) error { return png.Encode(w, c.Image()) }
}

func svgFormat(width, height vg.Length, _ int) (vg.Canvas, func(io.Writer) error) {
	c := vgsvg.New(width, height)
	return c, func(w io.Writer) error {
		var svg strings.Builder
		if _, err := c.WriteTo(&svg); err != nil {
			return err
		}
		// A viewer without our font has one of these, whose letters are as wide.
		const family = `style="font-family:` + fontFamily
		_, err := strings.NewReplacer(family, family+",Arial,Helvetica,sans-serif").WriteString(w, svg.String())
		return err
	}
}

func pdfFormat(width, height vg.Length, _ int) (vg.Canvas, func(io.Writer) error) {
	c := newPDFCanvas(width, height)
	return c, c.write
}

// CheckPath refuses a path that names no format or cannot be written and, unless
// force is set, one that holds anything but a picture. It lets a command fail
// before it does any work.
func CheckPath(path string, force bool) error {
	if _, err := formatOf(path); err != nil {
		return err
	}
	if err := output.CheckWritable(path); err != nil || force || replaceable(path) {
		return err
	}
	return usage.Errorf("%s exists and is not a picture: name another file, or add --force to replace it", path)
}

// replaceable reports whether path holds nothing, a PNG, an SVG, or a PDF drawn
// here. Any other PDF may be the user's paper.
func replaceable(path string) bool {
	file, err := os.Open(path)
	if err != nil {
		return errors.Is(err, fs.ErrNotExist)
	}
	defer file.Close()
	size, err := file.Seek(0, io.SeekEnd)
	if err != nil {
		return false
	}
	head, tail := make([]byte, min(size, 1024)), make([]byte, min(size, 4096))
	_, headErr := file.ReadAt(head, 0)
	_, tailErr := file.ReadAt(tail, size-int64(len(tail)))
	starts := func(prefix string) bool { return bytes.HasPrefix(head, []byte(prefix)) }
	return headErr == nil && tailErr == nil && (size == 0 || starts("\x89PNG\r\n\x1a\n") ||
		starts("<svg") || starts("<?xml") && bytes.Contains(head, []byte("<svg")) ||
		starts("%PDF-") && bytes.Contains(tail, []byte("/Producer ("+pdfProducer+")")))
}

// save puts the figure in place. It checks the path again, since a file may have
// appeared during the work.
func (f *figure) save(path string, options Options) error {
	if err := options.Check(path); err != nil {
		return err
	}
	if options.Title != nil {
		f.title = literal(*options.Title)
	}
	width := vg.Length(cmp.Or(options.Width, f.usualWidth())) * vg.Inch
	page := f.layOut(width)
	dpi := cmp.Or(options.DPI, DefaultDPI)
	if pixels := width.Dots(float64(dpi)) * page.height.Dots(float64(dpi)); pixels > maxPixels && strings.EqualFold(filepath.Ext(path), ".png") {
		return usage.Errorf("%s would have %.0f million pixels, past the limit of %.0f: lower --dpi or --width", path, pixels/1e6, maxPixels/1e6)
	}
	open, _ := formatOf(path) // checked above
	canvas, encode := open(width, page.height, dpi)
	page.draw(draw.NewCanvas(canvas, width, page.height))
	return output.WriteAtomic(path, encode)
}

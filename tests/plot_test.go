package tests

import (
	"bytes"
	"encoding/xml"
	"errors"
	"image/png"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// plotFolder is a test's folder, with the ways to fill and read it.
type plotFolder struct {
	*testing.T
	dir string
}

func newPlotFolder(t *testing.T) plotFolder { return plotFolder{t, t.TempDir()} }

// do runs a command line that has no quoting, and requires success.
func (f plotFolder) do(line string, more ...string) {
	f.Helper()
	if got := run(f.T, f.dir, append(strings.Fields(line), more...)...); got.status != 0 {
		f.Fatalf("mcsgd %s: %+v", line, got)
	}
}

func (f plotFolder) read(name string) []byte {
	f.Helper()
	data, err := os.ReadFile(filepath.Join(f.dir, name))
	if err != nil {
		f.Fatal(err)
	}
	return data
}

func (f plotFolder) write(name string, data []byte) {
	f.Helper()
	if err := os.WriteFile(filepath.Join(f.dir, name), data, 0o600); err != nil {
		f.Fatal(err)
	}
}

// requireText draws an SVG, and requires valid XML that shows every phrase. Spaces are ignored.
func (f plotFolder) requireText(args []string, phrases ...string) {
	f.Helper()
	f.do("", append(args, "--out", "text.svg")...)
	var text strings.Builder
	for decoder := xml.NewDecoder(bytes.NewReader(f.read("text.svg"))); ; {
		token, err := decoder.Token()
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			f.Fatal(err)
		}
		if data, ok := token.(xml.CharData); ok {
			text.WriteString(strings.Join(strings.Fields(string(data)), ""))
		}
	}
	for _, phrase := range phrases {
		if !strings.Contains(text.String(), strings.ReplaceAll(phrase, " ", "")) {
			f.Errorf("%v lacks %q in %s", args, phrase, &text)
		}
	}
	if svg := string(f.read("text.svg")); strings.Contains(svg, "NaN") || strings.Contains(svg, "Inf") {
		f.Errorf("%v draws something that is not finite", args)
	}
}

const smallRun = "--spectrum 1,2 --trials 2e4 --steps 20 --typical 500 --out run.arrow --alpha "

func TestPlotDrawsEveryKind(t *testing.T) {
	f := newPlotFolder(t)
	f.do(smallRun + "0.1,0.3,0.32")
	f.do("--spectrum 1,2 --batch 4 --tolerance 5% --out batch.arrow")
	f.do("theory --spectrum 1,2 --out theory.arrow")
	f.do("theory --spectrum flat --dim 5 --out flat.arrow")
	f.do("--spectrum 1,2 --trials 2e3 --steps 300 --alpha 0.1,100 --out overflow.arrow")
	f.do("theory --spectrum 1,2 --alpha-grid 0.01:0.64:64 --out many.arrow")
	for args, phrases := range map[string][]string{
		"run.arrow":                            {"spectrum (1, 2)", "step", "α = 0.1", "exact", "αm = 0.285714", "αa = 0.304806"},
		"batch.arrow --kind growth":            {"measured αa:", "(95%)"},
		"run.arrow --kind LOSS --alpha 0.3":    {"excess loss", "α = 0.3"},
		"run.arrow --kind typical":             {"median run", "α = 0.32", "all rates"},
		"theory.arrow":                         {"0.99 αa", "1.01 αa", "eigenvalue of H", "batch size"},
		"theory.arrow --kind decay,error,loss": {"rank k", "step", "excess loss"},
		"theory.arrow batch.arrow":             {"αgd", "measured αa"},
		"theory.arrow flat.arrow":              {"spectrum (1, 2)", "flat spectrum", "eigenvector of H"},
		"run.arrow overflow.arrow":             {"run.arrow", "overflow.arrow", "leave the top"},
		"overflow.arrow --alpha 100":           {"101000"},
		"many.arrow --kind error,growth,shape": {"0.01", "0.64", "peak, above"},
	} {
		f.requireText(strings.Fields("plot "+args), phrases...)
	}
}

func TestPlotSetsMethodsBesideTheirCertificates(t *testing.T) {
	f := newPlotFolder(t)
	for _, method := range []string{"saga", "sag", "sgd"} {
		f.do("--l2 0.1 --dim 5 --trials 64 --steps 4000 --method " + method + " --out " + method + ".arrow")
	}
	f.requireText(strings.Fields("plot saga.arrow sag.arrow sgd.arrow"), "saga, α =", "sag, α =", "λ = 0.1", "certified bound", "certified rate", "without its noise")
	f.requireText(strings.Fields("plot saga.arrow"), "4000", "certified rate")
	f.requireText(strings.Fields("plot saga.arrow --kind growth,loss"), "certified", "excess loss")
	requireRefusal(t, run(t, f.dir, strings.Fields("plot saga.arrow --kind batch --out p.png")...), "saga.arrow", "finite-sum")
}

func TestPlotKeepsATitleAsText(t *testing.T) {
	f := newPlotFolder(t)
	f.do("theory --spectrum 1,2 --out theory.arrow")
	const title = `<b>&amp; $x_1^2$ \(%d) "é"`
	f.requireText([]string{"plot", "theory.arrow", "--title", title + "\x01😀"}, title+"?")
	f.do("plot theory.arrow --out title.pdf --title", title+"\x01😀")
	if _, err := exec.LookPath("pdftotext"); err != nil {
		t.Skip("reading the PDF back needs pdftotext")
	}
	text, err := exec.Command("pdftotext", filepath.Join(f.dir, "title.pdf"), "-").Output()
	if err != nil || !bytes.Contains(text, []byte(title)) || !bytes.Contains(text, []byte("α")) {
		t.Errorf("the PDF reads %q, %v", text, err)
	}
}

func TestPlotFormatsAreSizedAndRepeatable(t *testing.T) {
	f := newPlotFolder(t)
	f.do(smallRun + "0.1,0.3")
	for _, name := range []string{"p.PNG", "p.svg", "p.pdf"} {
		f.do("plot run.arrow --width 6 --dpi 100 --out " + name)
		first := f.read(name)
		f.do("plot run.arrow --width 6 --dpi 100 --out " + name)
		if !bytes.Equal(first, f.read(name)) {
			t.Errorf("%s differs when drawn again", name)
		}
	}
	if config, err := png.DecodeConfig(bytes.NewReader(f.read("p.PNG"))); err != nil || config.Width != 600 {
		t.Errorf("6 inches at 100 dpi gave %+v, %v", config, err)
	}
}

func TestPlotReplacesOnlyPictures(t *testing.T) {
	f := newPlotFolder(t)
	f.do("theory --spectrum 1,2 --out theory.arrow")
	for name, content := range map[string]string{"notes.png": "notes", "page.svg": "<?xml version='1.0'?><html/>", "thesis.pdf": "%PDF-1.5\n/Producer (pdfTeX)\n%%EOF"} {
		f.write(name, []byte(content))
		requireRefusal(t, run(t, f.dir, "plot", "theory.arrow", "--out", name), name, "--force")
		requireRefusal(t, run(t, f.dir, "figures", "--out", name), name, "--force")
		if string(f.read(name)) != content {
			t.Errorf("%s was replaced", name)
		}
		if f.do("plot theory.arrow --dpi 50 --force --out " + name); string(f.read(name)) == content {
			t.Errorf("--force left %s as it was", name)
		}
	}
}

func TestPlotRefusesBadInput(t *testing.T) {
	f := newPlotFolder(t)
	f.do(smallRun + "0.1,0.3")
	f.do("theory --spectrum 1,2 --out theory.arrow")
	whole := f.read("theory.arrow")
	f.write("cut.arrow", whole[:len(whole)/2])
	whole[len(whole)/2] ^= 1
	f.write("flipped.arrow", whole)
	f.write("table.csv", []byte("a,b\n1,2\n"))
	for args, phrase := range map[string]string{
		"--out p.png":                                 "Arrow files",
		"run.arrow":                                   "--out",
		"run.arrow --out p.jpg":                       ".png, .svg or .pdf",
		"run.arrow --out no/p.png":                    "no/p.png",
		"absent.arrow --out p.png":                    "absent.arrow",
		"table.csv --out p.png":                       "table.csv",
		"cut.arrow --out p.png":                       "damaged",
		"flipped.arrow --out p.png":                   "damaged",
		"run.arrow --out p.png --kind pie":            "growth",
		"run.arrow --out p.png --kind methods":        "--method",
		"run.arrow --out p.png --kind shape":          "mcsgd theory --out",
		"theory.arrow --out p.png --kind typical":     "--typical",
		"run.arrow --out p.png --alpha 0.2":           "0.1, 0.3",
		"run.arrow --out p.png --alpha 0.1,0.2":       "0.2",
		"run.arrow --out p.png --width NaN":           "--width",
		"run.arrow --out p.png --dpi 0":               "--dpi",
		"run.arrow --out p.png --width 40 --dpi 1200": "million pixels",
	} {
		requireRefusal(t, run(t, f.dir, strings.Fields("plot "+args)...), phrase)
	}
	if _, err := os.Stat(filepath.Join(f.dir, "p.png")); err == nil {
		t.Error("a refused command left a picture")
	}
}

func TestFiguresNeedOnlyTheProgram(t *testing.T) {
	newPlotFolder(t).requireText([]string{"figures"}, "α = 0.3", "median run", "0.99 αa", "1.01 αa", "1/k spectrum")
}

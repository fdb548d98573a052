package plot_test

import (
	"context"
	"fmt"
	"image/png"
	"log"
	"os"
	"path/filepath"

	"github.com/mcsgd/mcsgd/experiment"
	"github.com/mcsgd/mcsgd/output/plot"
	"github.com/mcsgd/mcsgd/problem"
	"github.com/mcsgd/mcsgd/study"
)

func ExampleDraw() {
	must := func(err error) {
		if err != nil {
			log.Panic(err)
		}
	}
	dir, err := os.MkdirTemp("", "pictures")
	must(err)
	defer os.RemoveAll(dir)

	p, err := problem.FromEigenvalues([]float64{1, 2})
	must(err)
	config := experiment.Config{Rates: []float64{0.1, 0.2}, Trials: 20_000, Steps: 20, Seed: 1}
	result, err := study.Run(context.Background(), study.Request{Problem: p, Config: config, NoFile: true})
	must(err)

	path := filepath.Join(dir, "growth.png")
	must(plot.Draw(path, []plot.Input{{Result: result}}, plot.Options{Kinds: []plot.Kind{plot.Growth}, Width: 3, DPI: 100}))

	file, err := os.Open(path)
	must(err)
	defer file.Close()
	picture, err := png.DecodeConfig(file)
	must(err)
	fmt.Println(picture.Width, "pixels wide")
	// Output: 300 pixels wide
}

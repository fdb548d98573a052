package main

import (
	"fmt"
	"io"
	"os"
	"time"

	"github.com/schollz/progressbar/v3"
	"golang.org/x/term"
)

// progress shows a bar on a terminal, and ever rarer plain lines in a log.
type progress struct {
	out      io.Writer
	terminal bool
	bar      *progressbar.ProgressBar

	began    time.Time
	first    float64 // the share that was done at the start
	nextLine time.Duration
}

const barSteps = 10_000

func newProgress(out io.Writer) *progress {
	file, isFile := out.(*os.File)
	return &progress{out: out, terminal: isFile && term.IsTerminal(int(file.Fd())), nextLine: 5 * time.Second}
}

func (p *progress) show(share float64) {
	if p.began.IsZero() {
		p.began, p.first = time.Now(), share
		if p.terminal {
			p.bar = progressbar.NewOptions(barSteps,
				progressbar.OptionSetWriter(p.out), progressbar.OptionSetWidth(30), progressbar.OptionSetPredictTime(false),
				progressbar.OptionSetElapsedTime(false), progressbar.OptionShowDescriptionAtLineEnd(), progressbar.OptionClearOnFinish())
			p.nextLine = 0
		}
		return
	}
	elapsed := time.Since(p.began)
	if elapsed < p.nextLine {
		return
	}
	left := time.Duration(min(float64(elapsed)*(1-share)/(share-p.first), 1e18)).Round(time.Second)
	if p.terminal {
		p.bar.Describe(fmt.Sprint(left, " left"))
		_ = p.bar.Set(int(share * barSteps)) // a terminal that has gone away must not end the run
		p.nextLine = elapsed + 100*time.Millisecond
		return
	}
	fmt.Fprintf(p.out, "mcsgd: %.0f%% done, about %v left\n", 100*share, left)
	p.nextLine = elapsed + min(elapsed, 10*time.Minute)
}

func (p *progress) clear() {
	if p.bar != nil {
		_ = p.bar.Clear()
	}
}

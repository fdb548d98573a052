// Package dense multiplies tall row-major matrices on all cores.
//
// The work is cut by the shapes alone and every sum is taken in one order, so
// the bits of a result do not depend on the number of cores.
package dense

import (
	"runtime"
	"sync"
	"sync/atomic"

	"github.com/mcsgd/mcsgd/kernel"
)

// A panel is up to depth rows of width neighbouring columns, stored together.
// Two panels fit in the first-level cache.
const (
	width = kernel.ProductCols
	depth = 128
)

func ceilDiv(a, b int) int { return (a + b - 1) / b }

// each calls work for the tasks 0 to count − 1, giving each worker its own scratch space.
func each(count, scratch int, work func(task int, scratch []float64)) {
	var next atomic.Int64
	worker := func() {
		own := kernel.Aligned[float64](scratch)
		for task := int(next.Add(1)) - 1; task < count; task = int(next.Add(1)) - 1 {
			work(task, own)
		}
	}
	var others sync.WaitGroup
	for range min(count, runtime.GOMAXPROCS(0)) - 1 {
		others.Go(worker)
	}
	worker()
	others.Wait()
}

// pack copies the rows of x, times their weights unless those are nil, into
// panels that are panelRows apart. What lies past the last column is left alone.
func pack(panels []float64, panelRows int, x []float64, cols int, weights []float64) {
	for i := range len(x) / cols {
		row, at, w := x[i*cols:(i+1)*cols], i*width, 1.0
		if weights != nil {
			w = weights[i]
		}
		for ; len(row) >= width; row, at = row[width:], at+panelRows*width {
			to, from := (*[width]float64)(panels[at:]), (*[width]float64)(row)
			to[0], to[1], to[2], to[3] = w*from[0], w*from[1], w*from[2], w*from[3]
			to[4], to[5], to[6], to[7] = w*from[4], w*from[5], w*from[6], w*from[7]
			to[8], to[9], to[10], to[11] = w*from[8], w*from[9], w*from[10], w*from[11]
		}
		for j, v := range row {
			panels[at+j] = w * v
		}
	}
}

// Command certify times a certificate against the same bisection in cvxpy with
// Clarabel. It takes the interpreter from $PYTHON (default python3).
package main

import (
	"bytes"
	_ "embed"
	"encoding/json"
	"fmt"
	"log"
	"os"
	"text/tabwriter"
	"time"

	"github.com/mcsgd/mcsgd/bench/internal/harness"
	"github.com/mcsgd/mcsgd/certify"
)

//go:embed peer.py
var peerScript string

const repeats = 7

type task struct {
	certify.Problem
	LMI     certify.LMI `json:"lmi"`
	Repeats int         `json:"repeats"`
}

// timing is the time of each repeat, and the gap found (0 for none).
type timing struct {
	Seconds []float64
	Gap     float64
}

func (t timing) medianMilliseconds() float64 {
	return 1e3 * harness.Median(t.Seconds)
}

func tasks() []task {
	var list []task
	add := func(method certify.Method, n int64, alpha float64, lmi certify.LMI) {
		p := certify.Problem{Method: method, Assumption: certify.Convex, N: n, M: 0.01, L: 1, Alpha: alpha}
		p.Momentum = p.UsualMomentum()
		list = append(list, task{p, lmi, repeats})
	}
	for _, n := range []int64{2, 1e2, 1e4, 1e6, 1e9} {
		add(certify.SAGA, n, 1.0/3, certify.Static)
	}
	add(certify.SDCA, 1000, 1.0/21, certify.Static)
	add(certify.Finito, 1000, 1.0/8, certify.Static)
	add(certify.SAG, 1000, 1.0/16, certify.OffByOne)
	add(certify.Nesterov, 1, 1, certify.OffByOne)
	return list
}

func timeOurs(t task) (timing, error) {
	var result timing
	for range repeats {
		start := time.Now()
		c, err := certify.Rate(t.Problem, t.LMI)
		if err != nil {
			return result, err
		}
		result = timing{append(result.Seconds, time.Since(start).Seconds()), c.Gap}
	}
	return result, nil
}

func timePeer(list []task) ([]timing, error) {
	input, err := json.Marshal(list)
	if err != nil {
		return nil, err
	}
	cmd := harness.Script(peerScript)
	cmd.Stdin = bytes.NewReader(input)
	text, err := cmd.Output()
	if err != nil {
		return nil, fmt.Errorf("running the peer, which needs cvxpy and clarabel in $PYTHON: %w", err)
	}
	var results []timing
	err = json.Unmarshal(text, &results)
	return results, err
}

func main() {
	list := tasks()
	peer, err := timePeer(list)
	if err != nil {
		log.Fatal(err)
	}
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "method\tLMI\tn\tmcsgd ms\tcvxpy ms\tratio\tmcsgd gap\tcvxpy gap")
	for i, t := range list {
		ours, err := timeOurs(t)
		if err != nil {
			log.Fatal(err)
		}
		fast, slow := ours.medianMilliseconds(), peer[i].medianMilliseconds()
		fmt.Fprintf(table, "%s\t%s\t%g\t%.2f\t%.1f\t%.0f\t%.6g\t%.6g\n",
			t.Method, t.LMI, float64(t.N), fast, slow, slow/fast, ours.Gap, peer[i].Gap)
	}
	if err := table.Flush(); err != nil {
		log.Fatal(err)
	}
}

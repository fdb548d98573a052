package problem_test

import (
	"fmt"
	"log"

	"github.com/mcsgd/mcsgd/problem"
	"github.com/mcsgd/mcsgd/problem/table"
)

func ExampleFromRows() {
	p, err := problem.FromRows([]float64{1, 0, 0, 0, 2, 0}, 3)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%v: %.3g\n", p.Source, p.Spectrum)
	// Output: data, n = 2, d = 3: [2 0.5]
}

func ExampleReadDataset() {
	d, err := problem.ReadDataset("../examples/flats.csv", problem.DataOptions{
		Options:   table.Options{Target: "price"},
		Intercept: true,
	})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(d)
	// Output: CSV, 40 rows, 4 columns: area, rooms, age, (intercept); target price
}

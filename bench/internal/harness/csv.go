package harness

import (
	"bufio"
	"errors"
	"fmt"
	"os"
	"strconv"
)

// WriteCSV writes a table with the columns x0, x1 and so on. With −1 decimals, its
// numbers have all their digits.
func WriteCSV(path string, rows, cols, decimals int, value func(row, col int) float64) error {
	out, err := os.Create(path)
	if err != nil {
		return err
	}
	w := bufio.NewWriterSize(out, 1<<20)
	var line []byte
	for row := -1; row < rows; row++ {
		line = line[:0]
		for col := range cols {
			if row < 0 {
				line = fmt.Appendf(line, "x%d,", col)
			} else {
				line = append(strconv.AppendFloat(line, value(row, col), 'f', decimals, 64), ',')
			}
		}
		line[len(line)-1] = '\n'
		_, _ = w.Write(line) // Flush reports a failure
	}
	return errors.Join(w.Flush(), out.Close())
}

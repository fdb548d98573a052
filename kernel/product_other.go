//go:build !amd64 || purego

package kernel

func fastestProduct(c []float64, cRow int, a []float64, aRow, aStep int, b []float64, depth int) {
	product(c, cRow, a, aRow, aStep, b, depth)
}

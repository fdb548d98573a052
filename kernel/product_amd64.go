//go:build !purego

package kernel

func fastestProduct(c []float64, cRow int, a []float64, aRow, aStep int, b []float64, depth int) {
	switch {
	case hasAVX512:
		productWide64(c, cRow, a, aRow, aStep, b, depth)
	case hasAVX2:
		product64(c, cRow, a, aRow, aStep, b, depth)
	default:
		product(c, cRow, a, aRow, aStep, b, depth)
	}
}

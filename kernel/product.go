package kernel

// The tile of a matrix product that one call of Product makes.
const (
	ProductRows = 4
	ProductCols = 12
)

// Product adds a tile of a matrix product to c, on the fastest kernel:
//
//	c[i·cRow + j] += Σ a[i·aRow + k·aStep] · b[k·ProductCols + j]
//
// for i < ProductRows and j < ProductCols, summed over k < depth. The strides
// and depth are positive. Unlike the other routines it checks its bounds.
func Product(c []float64, cRow int, a []float64, aRow, aStep int, b []float64, depth int) {
	_ = c[(ProductRows-1)*cRow+ProductCols-1]
	_ = a[(ProductRows-1)*aRow+(depth-1)*aStep]
	_ = b[depth*ProductCols-1]
	fastestProduct(c, cRow, a, aRow, aStep, b, depth)
}

// product works on 4 × 2 entries at a time, whose sums fit in registers.
func product(c []float64, cRow int, a []float64, aRow, aStep int, b []float64, depth int) {
	for j := 0; j < ProductCols; j += 2 {
		var s00, s01, s10, s11, s20, s21, s30, s31 float64
		for k := range depth {
			b0, b1 := b[k*ProductCols+j], b[k*ProductCols+j+1]
			a0, a1, a2, a3 := a[k*aStep], a[k*aStep+aRow], a[k*aStep+2*aRow], a[k*aStep+3*aRow]
			s00, s01, s10, s11 = s00+a0*b0, s01+a0*b1, s10+a1*b0, s11+a1*b1
			s20, s21, s30, s31 = s20+a2*b0, s21+a2*b1, s30+a3*b0, s31+a3*b1
		}
		for i, sums := range [ProductRows][2]float64{{s00, s01}, {s10, s11}, {s20, s21}, {s30, s31}} {
			c[i*cRow+j] += sums[0]
			c[i*cRow+j+1] += sums[1]
		}
	}
}

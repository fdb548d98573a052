//go:build !purego

package kernel

func rowAssembly() *RowSet { return &RowSet{rowDots64, push64, move64, exchange64, logistic64} }

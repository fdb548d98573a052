//go:build !amd64 || purego

package kernel

func rowAssembly() *RowSet { return nil }

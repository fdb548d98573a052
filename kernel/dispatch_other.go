//go:build !amd64 || purego

package kernel

const hasAVX2, hasAVX512 = false, false

func assembly[T Real](Name) *Set[T] { return nil }

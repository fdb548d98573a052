//go:build !amd64 || purego

package kernel

const hasAVX2 = false

func assembly[T Real]() *Set[T] { return nil }

package kernel

import (
	"slices"

	"github.com/mcsgd/mcsgd/usage"
)

// Name identifies an implementation of the kernels.
type Name string

// The implementations.
const (
	Auto    Name = "auto" // the fastest that this CPU runs
	AVX512  Name = "avx512"
	AVX2    Name = "avx2"
	Generic Name = "generic"
)

// Available lists the implementations that run here, from the fastest to Generic.
func Available() []Name {
	switch {
	case hasAVX512:
		return []Name{AVX512, AVX2, Generic}
	case hasAVX2:
		return []Name{AVX2, Generic}
	}
	return []Name{Generic}
}

// Resolve turns Auto into an implementation, and refuses one that cannot run here.
func Resolve(name Name) (Name, error) {
	if name == Auto {
		return Available()[0], nil
	}
	if slices.Contains(Available(), name) {
		return name, nil
	}
	if needs, ok := map[Name]string{AVX512: "AVX-512", AVX2: "AVX2 and FMA"}[name]; ok {
		return "", usage.Errorf("--kernel %s needs %s, which this CPU or build lacks; use --kernel auto", name, needs)
	}
	return "", usage.Errorf("--kernel %q is unknown; use auto, avx512, avx2 or generic", name)
}

func (n Name) isAssembly() bool { return n != Generic && slices.Contains(Available(), n) }

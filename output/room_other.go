//go:build !(linux || darwin || freebsd || windows)

package output

func freeBytes(string) (free uint64, known bool) { return 0, false }

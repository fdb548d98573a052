//go:build linux || darwin || freebsd

package output

import "syscall"

func freeBytes(folder string) (free uint64, known bool) {
	var disk syscall.Statfs_t
	err := syscall.Statfs(folder, &disk)
	// Some network and user-space file systems report no size at all.
	return uint64(disk.Bavail) * uint64(disk.Bsize), err == nil && disk.Blocks > 0 //nolint:unconvert // the types differ between systems
}

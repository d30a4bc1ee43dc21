//go:build !windows

package disk

import "golang.org/x/sys/unix"

// Measure gives the space of the file system that holds a directory.
func Measure(dir string) (Space, error) {
	var fs unix.Statfs_t
	err := unix.Statfs(dir, &fs)
	block := int64(fs.Bsize) //nolint:unconvert // its type differs by system
	return Space{Total: int64(fs.Blocks) * block, Free: int64(fs.Bavail) * block}, err
}

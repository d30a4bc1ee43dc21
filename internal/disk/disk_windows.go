package disk

import "golang.org/x/sys/windows"

// Measure gives the space of the file system that holds a directory.
func Measure(dir string) (Space, error) {
	name, err := windows.UTF16PtrFromString(dir)
	if err != nil {
		return Space{}, err
	}
	var free, total uint64
	err = windows.GetDiskFreeSpaceEx(name, &free, &total, nil)
	return Space{Total: int64(total), Free: int64(free)}, err
}

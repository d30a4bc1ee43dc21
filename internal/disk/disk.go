// Package disk tells how full a file system is.
package disk

// Space is a file system's size, and the part of it that this process may still fill, in bytes.
type Space struct{ Total, Free int64 }

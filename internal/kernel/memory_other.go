//go:build !linux

package kernel

// AdviseHugePages does nothing on this system.
func AdviseHugePages([]byte, bool) {}

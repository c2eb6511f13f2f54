//go:build !linux

package kernel

// AdviseHugePages does nothing on this system.
func AdviseHugePages([]byte, bool) {}

// Reserve returns n zeros.
func Reserve[T, Owner any](_ *Owner, n int) []T { return MakeAny[T](n) }

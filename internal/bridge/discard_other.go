//go:build !linux

package bridge

// discard does nothing where the request's file is on a disk, since the system can take its pages back.
func discard([]byte) {}

//go:build !unix

package kernel

import "testing"

func atPageEdge[T number](_ *testing.T, n int) []T { return make([]T, n) }

//go:build !unix

package kernel

import "testing"

func atPageEdge[T Number](_ *testing.T, n int) []T { return make([]T, n) }

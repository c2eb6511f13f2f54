//go:build !purego

package kernel

import "testing"

// MulAdd does not reach these tiles on a processor that has AVX-512.
func TestMulAddAVX2(t *testing.T) {
	if !hasAVX2 {
		t.Skip("this processor has no AVX2")
	}
	checkSingleProduct(t, singleAVX2.mulAddWithin)
	checkProduct(t, func(c, a, b Matrix) {
		if c.Rows*c.Columns > 0 {
			doubleAVX2.mulAddWithin(c, a, b)
		}
	})
}

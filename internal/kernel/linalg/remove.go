package linalg

import (
	"math"

	"github.com/descent/descent/internal/kernel"
)

// Remove returns, in the same memory, the factor of the matrix without its row and column k.
// Taking out a column leaves one diagonal under the triangle, which Givens rotations clear.
func Remove(u kernel.Matrix, k int) kernel.Matrix {
	n := u.Rows
	for i := range n {
		row, from := u.Row(i), max(k+1, i)
		copy(row[from-1:], row[from:])
	}
	for i := k; i < n-1; i++ {
		upper, lower := u.Row(i)[i:n-1], u.Row(i + 1)[i:n-1]
		length := math.Hypot(upper[0], lower[0])
		cos, sin := upper[0]/length, lower[0]/length
		for j, a := range upper {
			upper[j], lower[j] = cos*a+sin*lower[j], cos*lower[j]-sin*a
		}
	}
	return u.Slice(0, n-1, 0, n-1)
}

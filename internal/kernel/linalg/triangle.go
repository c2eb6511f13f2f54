package linalg

import (
	"github.com/descent/descent/internal/kernel"
)

// tile is the side of a square whose rows and columns both stay in the first-level cache.
const tile = 32

// Mirror copies the upper triangle of a square matrix to the lower.
func Mirror(a kernel.Matrix) {
	for top := 0; top < a.Rows; top += tile {
		for j := top; j < a.Rows; j++ {
			row := a.Row(j)
			for i := top; i < min(top+tile, j); i++ {
				row[i] = a.Row(i)[j]
			}
		}
	}
}

// Fold adds the transpose of a square matrix to its upper triangle, diagonal included.
func Fold(a kernel.Matrix) {
	for top := 0; top < a.Rows; top += tile {
		for j := top; j < a.Rows; j++ {
			row := a.Row(j)
			for i := top; i < min(top+tile, j+1); i++ {
				a.Row(i)[j] += row[i]
			}
		}
	}
}

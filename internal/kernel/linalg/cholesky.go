// Package linalg is the dense linear algebra of Newton's method, built on the
// matrix product of package kernel, which is many times faster than gonum's.
package linalg

import (
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/descent/descent/internal/base/parallel"
	"github.com/descent/descent/internal/kernel"
)

// AddGram adds aᵀ·b to the upper triangle of c, where aᵀ·b is symmetric. It
// also writes to some entries just under the diagonal.
func AddGram[T kernel.Float](c, a, b kernel.MatrixOf[T], threads int) {
	const worthWhile = 1 << 21        // multiplications that repay waking a thread
	strip := 192 / kernel.SizeOf[T]() // as wide as the product's register tile
	n := c.Columns
	if n*n*a.Rows < worthWhile {
		threads = 1
	}
	strips := (n + strip - 1) / strip
	parallel.For(threads, strips, func(_, k int) {
		left := (strips - 1 - k) * strip // the tallest first, for an even finish
		right := min(left+strip, n)
		kernel.MulAdd(c.Slice(0, right, left, right), a.Slice(0, a.Rows, 0, right).T(), b.Slice(0, b.Rows, left, right))
	})
}

// Factor overwrites the upper triangle of a positive semidefinite matrix A with
// the U for which UᵀU = A. A singular A factors too, as a nearby definite matrix:
// the diagonal is first raised by a little more than its rounding. Raising only the
// pivots that cancel would not do, since the rounding in the rest of their rows can
// be far larger, and would be squared at each step.
func Factor(a kernel.Matrix, threads int) {
	const (
		panel = 48
		noise = 1e-14 // of a diagonal entry
	)
	n := a.Rows
	least := make([]float64, n)
	for j := range least {
		least[j] = noise * a.Row(j)[j]
		if least[j] <= 0 {
			least[j] = 1
		}
		a.Row(j)[j] += least[j]
	}
	negated := kernel.NewMatrix(min(panel, n), n)
	for top := 0; top < n; top += panel {
		bottom := min(top+panel, n)
		for j := top; j < bottom; j++ {
			kernel.MulAdd(a.Slice(j, j+1, j, n), negated.Slice(0, j-top, j, j+1).T(), a.Slice(top, j, j, n))
			row := a.Row(j)[j:]
			row[0] = max(math.Abs(row[0]), least[j])
			floats.Scale(1/math.Sqrt(row[0]), row)
			floats.ScaleTo(negated.Row(j - top)[j:], -1, row)
		}
		AddGram(a.Slice(bottom, n, bottom, n),
			negated.Slice(0, bottom-top, bottom, n), a.Slice(top, bottom, bottom, n), threads)
	}
}

// Solve overwrites x with (UᵀU)⁻¹·x, for a U from Factor.
func Solve(u kernel.Matrix, x []float64) {
	for j := range x {
		row := u.Row(j)
		x[j] /= row[j]
		floats.AddScaled(x[j+1:], -x[j], row[j+1:])
	}
	for j := len(x) - 1; j >= 0; j-- {
		row := u.Row(j)
		x[j] = (x[j] - floats.Dot(row[j+1:], x[j+1:])) / row[j]
	}
}

// SolveMany is Solve for each column of x.
func SolveMany(u, x kernel.Matrix) {
	n, k := x.Rows, x.Columns
	if k == 1 {
		Solve(u, x.Data[:n])
		return
	}
	known := kernel.NewMatrix(1, k)
	eliminate := func(j int, coefficients, solved kernel.Matrix) {
		clear(known.Data)
		kernel.MulAdd(known, coefficients, solved)
		floats.Sub(x.Row(j), known.Row(0))
		floats.Scale(1/u.Row(j)[j], x.Row(j))
	}
	for j := range n {
		eliminate(j, u.Slice(0, j, j, j+1).T(), x.Slice(0, j, 0, k))
	}
	for j := n - 1; j >= 0; j-- {
		eliminate(j, u.Slice(j, j+1, j+1, n), x.Slice(j+1, n, 0, k))
	}
}

package matrix

import (
	"gonum.org/v1/gonum/floats"

	"github.com/descent/descent/internal/kernel"
)

// This file makes a pass in float32, as two matrix products straight from dense rows.

// singleScratch is one thread's.
type singleScratch struct{ z, sum []float32 }

// farthest is how far from 1 a square may be, for products to stay well within the range of a float32.
const farthest = 1e12

// FitsSingle reports whether products of the rows with each other can be made in float32.
func (m *Matrix) FitsSingle() bool {
	return !m.double && 1/farthest < m.MeanNorm && m.MeanNorm < farthest
}

// suitsSingle reports whether the products are worth making in float32, and stay well within its range.
func (m *Matrix) suitsSingle(w []float64) bool {
	const fewestScores = 3
	size := floats.Dot(w, w)
	return m.Scores >= fewestScores && m.FitsSingle() && size < farthest && (size == 0 || size > 1/farthest/farthest)
}

// sweepInSingle is sweepPart, and reports whether the part's rows allowed it.
func (m *Matrix) sweepInSingle(l *worker, pass *Pass, at int, out []float64) bool {
	p, k, s := &m.Parts[at], m.Scores, &l.single
	p.Gather(&l.batch, l.all[:p.Len()])
	x, isMatrix := l.batch.AsSingles()
	if !isMatrix {
		return false
	}
	if len(s.z) < x.Rows*k {
		s.z, s.sum = make([]float32, x.Rows*k), make([]float32, m.Size())
	}
	z, sum := kernel.AsMatrix(s.z, x.Rows, k), kernel.AsMatrix(s.sum, x.Columns, k)
	kernel.PrefetchSlice(x.Data) // in order, which the product's own loads are not
	clear(z.Data)
	kernel.MulAdd(z, x, kernel.AsMatrix(pass.singleIn, x.Columns, k))
	for from := 0; from < x.Rows; from += kernel.BatchRows {
		rows := l.all[from:min(from+kernel.BatchRows, x.Rows)]
		singles, doubles := z.Data[from*k:][:len(rows)*k], l.z[:len(rows)*k]
		kernel.Expand(doubles, 1, kernel.DenseRow(singles))
		for place := range rows {
			kernel.AddScaled(doubles[place*k:][:k], 1, m.Intercepts(pass.In))
		}
		pass.Visit(Batch{Part: p, At: at, Rows: rows, Z: doubles})
		for place := range rows {
			kernel.AddScaled(m.Intercepts(out), 1, doubles[place*k:])
		}
		const floor = 1e-25 // keeps out subnormal numbers, which some processors are very slow at
		floats.AddConst(floor, doubles)
		kernel.Narrow(singles, doubles)
	}
	clear(sum.Data)
	kernel.MulAdd(sum, x.T(), z)
	kernel.Axpy(1, kernel.DenseRow(sum.Data), out)
	return true
}

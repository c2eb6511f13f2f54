package matrix

import (
	"context"
	"slices"
)

// Borrow returns the matrix for the length of one fit, which spares measuring the rows again.
// What the fit takes of the memory, and its count of work, end with it. The matrix must not be paged.
func (m *Matrix) Borrow(ctx context.Context) *Matrix {
	borrowed := *m
	borrowed.ctx = ctx
	borrowed.work = new(float64)
	borrowed.Parts = append([]Part(nil), m.Parts...) // which UseDouble changes
	return &borrowed
}

// WithMetric returns a view whose rows have the norms Σ metricⱼ·xⱼ².
func (m *Matrix) WithMetric(metric []float64) *Matrix {
	norms, view := m.NewPerRow(1), *m
	view.Parts = slices.Clone(m.Parts)
	view.Each(func(at int, p *Part) {
		p.norms = norms[at]
		for i := range p.norms {
			x := p.Row(i)
			for k := range x.Len() {
				j, value := x.Entry(k)
				p.norms[i] += metric[j*m.Scores] * value * value
			}
		}
	})
	return &view
}

// AmpleBytes returns the memory, besides the data, with which a fit of the source has no need to save any.
func (s Source) AmpleBytes(scores, threads int) int64 {
	const (
		copies = 2 // one that is centred, and one of some columns
		// someFeatures stands for a working set, where Hessians of all the features are out of proportion.
		someFeatures = 1024
	)
	m := Matrix{Shape: Shape{Features: s.Data.Schema().Len(), Scores: scores}, Threads: threads, memory: memory{fitsHessians: true}}
	for _, b := range s.Data.Blocks() {
		m.Entries += b.Entries()
	}
	hessians := m.hessianBytes(m.Features)
	if !m.CanHoldHessians() {
		hessians = m.hessianBytes(min(someFeatures, m.Features))
	}
	perRow := int64(s.Data.Rows()) * int64(bytesPerRow+bytesPerScore*scores)
	return copies*s.Data.HeapBytes() + perRow + m.vectorBytes(reservedVectors+threads) + hessians
}

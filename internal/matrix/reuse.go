package matrix

import "context"

// Borrow returns the matrix for the length of one fit, which spares measuring the rows again.
// What the fit takes of the memory, and its count of work, end with it. The matrix must not be paged.
func (m *Matrix) Borrow(ctx context.Context) *Matrix {
	borrowed := *m
	borrowed.ctx = ctx
	borrowed.work = new(float64)
	borrowed.Parts = append([]Part(nil), m.Parts...) // which UseDouble changes
	return &borrowed
}

// MostBytes bounds what a fit of the source keeps, besides its data and its Hessians.
func (s Source) MostBytes(scores int) int64 {
	const copies = 2 // one that is centred, and one of some columns
	perRow := int64(s.Data.Rows()) * int64(bytesPerRow+bytesPerScore*scores)
	vectors := 8 * reservedVectors * int64(s.Data.Schema().Len()+1) * int64(scores)
	return copies*s.Data.HeapBytes() + perRow + vectors
}

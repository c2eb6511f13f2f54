package matrix

// Select returns a copy that has only some features, which must ascend. It has the same parts and adds to the same count of
// work. The caller, which keeps a given number of vectors of this matrix's weights meanwhile, must call free when it is done
// with the copy.
func (m *Matrix) Select(features []uint32, vectors int) (narrow *Matrix, free func()) {
	return m.selectFor(m.Scores, features, vectors, m.double)
}

// SelectAsRead is Select for a copy in double precision, which lasts until it is dropped.
func (m *Matrix) SelectAsRead(features []uint32) *Matrix {
	narrow, _ := m.selectFor(m.Scores, features, reservedVectors, true)
	return narrow
}

// SelectForOneScore is Select for a copy whose weights give one score.
func (m *Matrix) SelectForOneScore(features []uint32, vectors int) (narrow *Matrix, free func()) {
	return m.selectFor(1, features, vectors, m.double)
}

func (m *Matrix) selectFor(scores int, features []uint32, vectors int, double bool) (narrow *Matrix, free func()) {
	source := m.source
	source.Budget.Reserved += m.sharers() * (m.vectorBytes(vectors) + m.heapBytes)
	source.Budget.Lasting = false
	isCopy := len(features) < m.Features || double != m.double
	if isCopy {
		source = source.WithCopy(source.Data.Columns(features, double, source.Spare(), m.Threads))
		m.AddWork(m.PassCost())
	}
	narrow = &Matrix{
		Shape: Shape{Features: len(features), Scores: scores}, Rows: m.Rows, Threads: m.Threads,
		source: source, ctx: m.ctx, double: double, work: m.work, partRows: m.partRows,
	}
	for b := range narrow.pieces() {
		narrow.Parts = append(narrow.Parts, Part{Block: b, Y: m.Parts[len(narrow.Parts)].Y})
		narrow.Entries += b.Entries()
	}
	narrow.paged = m.paged // its y may be on disk
	narrow.shareMemory()
	narrow.measureRows()
	return narrow, func() {
		narrow.Close()
		if isCopy {
			source.Data.Free()
		}
	}
}

// First lists the first n features.
func First(n int) []uint32 {
	features := make([]uint32, n)
	for j := range features {
		features[j] = uint32(j)
	}
	return features
}

package stochastic

import (
	"slices"
	"sync/atomic"

	"github.com/descent/descent/internal/base/parallel"
	"github.com/descent/descent/internal/kernel"
	"github.com/descent/descent/internal/matrix"
)

// A split deals the features into shares, each for one thread to read and write.
//
// A share is a range of the indices that the features had in the file. Rows are in the
// order of those, so each row falls into one segment for each share, and nothing is copied.
// Features of like frequency keep that order too, so a share is a few dozen spans of features.
type split struct {
	m      *matrix.Matrix
	shares int
	// cuts has, for each row, the entry at which each share but the first begins.
	cuts [][]uint32
	// spans has each share's features.
	spans [][]span
	// vectors has scratch space for each share but the first, which uses the matrix's. The
	// most frequent features lie side by side, so in one vector threads would fight over
	// their cache lines. Only a share's own spans are ever touched.
	vectors [][]float64
}

// A span is some consecutive features.
type span struct{ from, to int }

const (
	// entriesPerShare is the shortest segment of a typical row that repays a thread's waiting.
	entriesPerShare = 64
	// workPerShare is the least work in a pass that repays it.
	workPerShare = 1 << 18
	// featuresPerThread repay waking one to deal them.
	featuresPerThread = 1 << 16
	// mostShares fit in a byte.
	mostShares = 256
	// The shares are balanced on about balancingEntries, from balancingRows.
	balancingEntries, balancingRows = 1 << 12, 1 << 9
)

// isSparse reports whether all rows are sparse and in float32.
func isSparse(m *matrix.Matrix) bool {
	return !m.IsDouble() && !slices.ContainsFunc(m.Parts, func(p matrix.Part) bool { return p.Dense() })
}

// splitFeatures splits sparse rows among the threads, as far as that pays and they allow it.
func splitFeatures(m *matrix.Matrix) *split {
	whole := &split{m: m, shares: 1, spans: [][]span{{{0, m.Features}}}}
	shares := min(m.Threads, mostShares, m.Entries/m.Rows/entriesPerShare, m.Entries/workPerShare)
	if shares < 2 || m.IsPaged() || !m.IsRoomy() {
		return whole
	}
	owners, cuts := dealFeatures(m, shares), matrix.MakePerRow[uint32](m, shares-1)
	var unordered atomic.Bool
	m.Each(func(at int, p *matrix.Part) {
		for i := 0; i < p.Len() && !unordered.Load(); i++ {
			if !cut(cuts[at][i*(shares-1):][:shares-1], p.Row(i).Features(), owners) {
				unordered.Store(true)
			}
		}
	})
	if unordered.Load() {
		return whole
	}
	s := &split{m: m, shares: shares, cuts: cuts, spans: spansOf(owners, shares), vectors: make([][]float64, shares)}
	m.Combine = s.sumByShares
	return s
}

// dealFeatures returns each feature's share, such that all have about as many entries.
func dealFeatures(m *matrix.Matrix, shares int) []uint8 {
	indices := m.Indices()
	var sampled []uint32
	rows := make([]int, min(m.Rows, balancingRows))
	for k := range rows {
		rows[k] = k * m.Rows / len(rows)
	}
	stride, entry := 1+m.Entries/m.Rows*len(rows)/balancingEntries, 0
	for _, row := range NewLocator(m).Append(nil, rows) {
		features := row.X.Features()
		for ; entry < len(features); entry += stride {
			sampled = append(sampled, indices[features[entry]])
		}
		entry -= len(features)
	}
	slices.Sort(sampled)
	firsts := make([]uint32, shares)
	for share := 1; share < shares && len(sampled) > 0; share++ {
		firsts[share] = sampled[share*len(sampled)/shares]
	}

	owners := make([]uint8, m.Features)
	parallel.Ranges(m.Threads, m.Features, featuresPerThread, func(from, to int) {
		share := 0
		for j := from; j < to; j++ {
			for indices[j] < firsts[share] {
				share--
			}
			for share+1 < shares && indices[j] >= firsts[share+1] {
				share++
			}
			owners[j] = uint8(share)
		}
	})
	return owners
}

// cut finds where a row passes from each share to the next, and reports whether it goes through them in order.
func cut(cuts, features []uint32, owners []uint8) bool {
	entry := 0
	for share := range cuts {
		entry += ownedRun(features[entry:], owners, uint8(share))
		cuts[share] = uint32(entry)
	}
	return entry+ownedRun(features[entry:], owners, uint8(len(cuts))) == len(features)
}

// ownedRun returns how many of the first features are in a share.
func ownedRun(features []uint32, owners []uint8, share uint8) int {
	rest := features
	for len(rest) >= 4 && (owners[rest[0]]^share)|(owners[rest[1]]^share)|(owners[rest[2]]^share)|(owners[rest[3]]^share) == 0 {
		rest = rest[4:]
	}
	for len(rest) > 0 && owners[rest[0]] == share {
		rest = rest[1:]
	}
	return len(features) - len(rest)
}

func spansOf(owners []uint8, shares int) [][]span {
	spans := make([][]span, shares)
	for from := 0; from < len(owners); {
		share := owners[from]
		to := from + 1
		for to < len(owners) && owners[to] == share {
			to++
		}
		spans[share] = append(spans[share], span{from, to})
		from = to
	}
	return spans
}

// eachShare calls do for every share of the split, in parallel, with the share's scratch vector.
func (s *split) eachShare(do func(share int, vector []float64)) {
	m, first := s.m, s.m.Scratch()
	parallel.Each(s.shares, func(share int) {
		if share == 0 {
			do(share, first)
			return
		}
		if s.vectors[share] == nil {
			s.vectors[share] = make([]float64, m.Features) // in small pages, most of which stay unused
		}
		do(share, s.vectors[share])
	})
}

// sumByShares sets the Scratch vector to Xᵀz, for the z that visit sets. Each thread goes through
// its own segment of every row, so none has a whole vector to clear or to add to the others.
func (s *split) sumByShares(visit func(b matrix.Batch)) {
	m, result := s.m, s.m.Scratch()
	s.eachShare(func(share int, sum []float64) {
		for _, own := range s.spans[share] {
			clear(sum[own.from:own.to])
		}
		var places [kernel.BatchRows]int32
		var z [kernel.BatchRows]float64
		var segments [kernel.BatchRows]kernel.Row
		intercept := 0.0
		for at := 0; at < len(m.Parts) && m.Err() == nil; at++ {
			p := &m.Parts[at]
			for from := 0; from < p.Len(); from += kernel.BatchRows {
				rows := min(kernel.BatchRows, p.Len()-from)
				for k := range rows {
					places[k] = int32(from + k)
				}
				visit(matrix.Batch{Part: p, At: at, Rows: places[:rows], Z: z[:rows]})
				moving := 0
				for k, factor := range z[:rows] {
					if factor != 0 {
						segments[moving] = s.segment(p.Row(from+k), at, from+k, share)
						z[moving] = factor
						intercept += factor
						moving++
					}
				}
				kernel.Doubles(sum).AxpysAhead(z[:moving], segments[:moving])
			}
		}
		if share == 0 {
			result[m.Features] = intercept
			return
		}
		for _, own := range s.spans[share] {
			copy(result[own.from:own.to], sum[own.from:own.to])
		}
	})
}

// segment returns a share of x, which is row i of a part.
func (s *split) segment(x kernel.Row, at, i, share int) kernel.Row {
	from, to := 0, x.Len()
	place := i*(s.shares-1) + share
	if share > 0 {
		from = int(s.cuts[at][place-1])
	}
	if share < s.shares-1 {
		to = int(s.cuts[at][place])
	}
	return x.Segment(from, to)
}

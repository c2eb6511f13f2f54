package columns

import (
	"math"
	"slices"

	"github.com/descent/descent/internal/base/parallel"
	"github.com/descent/descent/internal/kernel"
	"github.com/descent/descent/internal/matrix"
)

// A Field is features that share no row, as the categories of a column do.
type Field struct {
	Features []uint32
	// Code has each row's feature. That of a row with none is the number of features.
	Code []uint32
	// Value has each row's entry. It is nil if all are 1.
	Value []float32
}

// mostCells is the size of the fields' table, as a multiple of the entries, beyond which too much of it is empty.
const mostCells = 1.5

// Fields returns a copy of the matrix by fields, or nil if it is not made of a few. A field is a range of the indices that
// the features had in the file.
func Fields(m *matrix.Matrix) []Field {
	most := int(mostCells * float64(m.Entries) / float64(m.Rows))
	if !CanTranspose(m) || slices.ContainsFunc(m.Parts, func(p matrix.Part) bool { return p.Dense() || p.Row(0).Len() > most }) {
		return nil
	}
	m.AddWork(2 * m.PassCost())
	order := inOrderOfIndex(m.Indices())
	fieldOf, fields := make([]uint16, m.Features), []Field{{}}
	latest, first := latestBefore(m, order), 0
	for rank, j := range order {
		if int(latest[j]) > rank {
			return nil // some row is out of order
		}
		if int(latest[j]) > first {
			fields, first = append(fields, Field{}), rank
		}
		if len(fields) > min(most, math.MaxUint16) {
			return nil
		}
		fieldOf[j], fields[len(fields)-1].Features = uint16(len(fields)-1), order[first:rank+1]
	}
	fill(m, fields, fieldOf)
	return fields
}

// inOrderOfIndex lists the features by their indices. Those come in a few ascending runs, which it merges.
func inOrderOfIndex(indices []uint32) []uint32 {
	order, merged := matrix.First(len(indices)), make([]uint32, len(indices))
	endOfRun := func(from int) int {
		for from++; from < len(order) && indices[order[from-1]] < indices[order[from]]; from++ {
		}
		return min(from, len(order))
	}
	for ; endOfRun(0) < len(order); order, merged = merged, order {
		for from := 0; from < len(order); {
			middle := endOfRun(from)
			left, right := order[from:middle], order[middle:endOfRun(middle)]
			for ; len(left)+len(right) > 0; from++ {
				if len(right) == 0 || len(left) > 0 && indices[left[0]] < indices[right[0]] {
					merged[from], left = left[0], left[1:]
				} else {
					merged[from], right = right[0], right[1:]
				}
			}
		}
	}
	return order
}

// latestBefore returns, for each feature, one more than the greatest rank that comes just before it in any row.
func latestBefore(m *matrix.Matrix, order []uint32) []uint32 {
	tables := make([][][2]uint32, m.Workers()) // with each feature's own rank, in the same cache line
	m.InWorkers(len(tables), func(worker, _ int, p *matrix.Part) {
		if tables[worker] == nil {
			tables[worker] = kernel.MakeAny[[2]uint32](m.Features)
			for rank, j := range order {
				tables[worker][j][0] = uint32(rank + 1)
			}
		}
		table := tables[worker]
		for i := range p.Len() {
			before := uint32(0)
			for _, j := range p.Row(i).Features() {
				own := &table[j]
				own[1], before = max(own[1], before), own[0]
			}
		}
	})
	latest := make([]uint32, m.Features)
	for _, table := range tables {
		for j := range table {
			latest[j] = max(latest[j], table[j][1])
		}
	}
	return latest
}

func fill(m *matrix.Matrix, fields []Field, fieldOf []uint16) {
	hasValues := !m.IsBinary()
	codes, values := kernel.Make[uint32](len(fields)*m.Rows), []float32(nil)
	if hasValues {
		values = kernel.Make[float32](len(codes))
	}
	firstRows := FirstRows(m)
	m.Each(func(at int, p *matrix.Part) {
		for i := range p.Len() {
			row := firstRows[at] + i
			features, entries := p.Row(i).Arrays()
			for cell := row; len(features) < len(fields) && cell < len(codes); cell += m.Rows {
				codes[cell] = uint32(m.Features)
			}
			for k, j := range features {
				field := k
				if len(features) < len(fields) {
					field = int(fieldOf[j])
				}
				if codes[field*m.Rows+row] = j; entries != nil {
					values[field*m.Rows+row] = entries[k]
				} else if hasValues {
					values[field*m.Rows+row] = 1
				}
			}
		}
	})
	parallel.For(m.Threads, len(fields), func(_, k int) {
		f := &fields[k]
		f.Code = codes[k*m.Rows:][:m.Rows]
		for i := 0; hasValues && f.Value == nil && i < m.Rows; i++ {
			if values[k*m.Rows+i] != 1 && int(f.Code[i]) < m.Features {
				f.Value = values[k*m.Rows:][:m.Rows]
			}
		}
	})
}

// Add adds to the slope of each row in [from, to) its curvature, times the shift plus its entry's change. It then adds the
// slope, times the row's entry in the next field, to that entry's sum. The two tables have a last element for no feature.
func (f *Field) Add(from, to int, slope, curvature, change []float64, shift float64, next *Field, sums []float64) {
	slope = slope[from:to]
	curvature, code, nextCode := curvature[from:][:len(slope)], f.Code[from:][:len(slope)], next.Code[from:][:len(slope)]
	if f.Value == nil && next.Value == nil {
		kernel.PassField(slope, curvature, code, nextCode, change, sums, shift)
		return
	}
	for i := range slope {
		slope[i] += curvature[i] * (change[code[i]]*f.valueOf(from+i) + shift)
		sums[nextCode[i]] += slope[i] * next.valueOf(from+i)
	}
}

func (f *Field) valueOf(row int) float64 {
	if f.Value == nil {
		return 1
	}
	return float64(f.Value[row])
}

package block

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/descent/descent/internal/base/parallel"
	"github.com/descent/descent/internal/feature"
	"github.com/descent/descent/internal/kernel"
)

// Labelling is what a matrix's rows have besides features.
type Labelling struct {
	// Labels has one for each row. If Names is not nil, they are positions in it.
	Labels []float64
	Names  []string
	// LendsLabels says that they will not change while the set is in use.
	LendsLabels bool
	// Weights is nil if every row has weight 1.
	Weights []float64
	// Offsets is nil if the rows have none.
	Offsets []float64
}

// Set returns the matrix, whose shape has been checked, as rows under a schema. If that is
// nil, they get their own.
//
// The set goes on using the matrix. It shares float32 values where it can, and goes back
// for float64 values if a fit needs them.
func (m *Matrix[T, I]) Set(rows Labelling, schema *feature.Schema, threads int) (*Set, error) {
	ranges := m.cut()
	summaries, counts, err := m.survey(ranges, schema == nil, threads)
	if err != nil {
		return nil, err
	}
	if schema == nil {
		schema = m.learnSchema(counts, summaries)
	}
	places, err := placeColumns(schema, m.Columns)
	if err != nil {
		return nil, err
	}
	blocks := make([]*Block, len(ranges))
	packers := make([]packer[T, I], threads)
	arena := &kernel.Arena{}
	parallel.For(threads, len(ranges), func(worker, at int) {
		r := ranges[at]
		b := packers[worker].pack(m, r, summaries[at], places, arena)
		if b.Label = slices.Clip(rows.Labels[r.from:r.to]); !rows.LendsLabels {
			b.Label = clone(arena, b.Label)
		}
		if rows.Weights != nil && !allOnes(rows.Weights[r.from:r.to]) {
			b.Weight = clone(arena, rows.Weights[r.from:r.to])
		}
		if rows.Offsets != nil {
			b.Offset = clone(arena, rows.Offsets[r.from:r.to])
		}
		b.Place("row", r.from)

		blocks[at] = b
	})
	return NewSet(blocks, schema, rows.Names), nil
}

// survey checks the entries and summarises each range of rows. If asked, it also counts
// each column's nonzeros.
func (m *Matrix[T, I]) survey(ranges []rowRange, count bool, threads int) ([]valueSummary, []uint32, error) {
	if count { // each thread has its own counts, which should not outweigh the matrix
		threads = min(threads, 1+len(m.Values)/m.Columns)
	}
	counts := make([][]uint32, threads)
	for worker := 0; count && worker < threads; worker++ {
		counts[worker] = kernel.Make[uint32](m.Columns)
	}
	summaries := make([]valueSummary, len(ranges))
	faults := make([]error, len(ranges))
	scratch := make([][]T, threads)
	parallel.For(threads, len(ranges), func(worker, at int) {
		b := m.band(ranges[at], &scratch[worker])
		if faults[at] = b.checkColumns(); faults[at] != nil {
			return
		}
		summaries[at], faults[at] = b.summarise()
		if count {
			b.countColumns(counts[worker], summaries[at])
		}
	})
	for _, others := range counts[1:] {
		for j, n := range others {
			counts[0][j] += n
		}
	}
	return summaries, counts[0], cmp.Or(faults...)
}

// learnSchema numbers the columns that are in use as [Number] would: in their own order
// if the rows are dense, and otherwise the most frequent first.
func (m *Matrix[T, I]) learnSchema(columnCounts []uint32, summaries []valueSummary) *feature.Schema {
	var indices, counts []uint32
	nonzeros := 0
	for _, summary := range summaries {
		nonzeros += summary.nonzeros
	}
	for j, count := range columnCounts {
		if count > 0 {
			indices = append(indices, uint32(j+1))
			counts = append(counts, count)

		}
	}
	if !isDense(nonzeros, m.Rows, len(indices)) {
		sortByFrequency(indices, counts)
	}
	return feature.NewSchema(slices.Clip(indices), feature.Coding{Span: ColumnSpan(m.Columns)})
}

// ColumnSpan returns the Span of a matrix's coding, by which a model remembers all
// its columns, used or not.
func ColumnSpan(columns int) []uint32 { return []uint32{1, uint32(columns)} }

// A placement says which feature each column of a matrix is.
type placement struct {
	// feature has, for each column, one more than its feature, or 0 if it has none.
	feature []uint32
	// width is the length of a dense row.
	width int
	// keepsOrder is set if every column j is feature j.
	keepsOrder bool
	// copies is set if blocks must not refer to the matrix, as a stream's must not.
	copies bool
}

func placeColumns(schema *feature.Schema, columns int) (*placement, error) {
	if coding := schema.Coding(); coding.HashBits > 0 && int64(columns) >= coding.Size() {
		return nil, fmt.Errorf("the model is hashed to %d features, too few for %d columns", coding.Size()-1, columns)
	}
	p := &placement{feature: kernel.Make[uint32](columns), copies: schema.IsOpen()}
	for j, index := range schema.Indices() {
		if 1 <= index && int64(index) <= int64(columns) {
			p.feature[index-1] = uint32(j + 1)
			p.width = j + 1
		}
	}
	if schema.IsOpen() { // a stream's rows hold indices
		p.width = columns + 1
		for j := range p.feature {
			p.feature[j] = uint32(j + 2)
		}
	}
	p.keepsOrder = p.width == columns && !slices.Contains(p.feature, 0) && slices.IsSorted(p.feature)
	return p, nil
}

// A packer turns bands into blocks, on one thread.
type packer[T Float, I Index] struct {
	transposed []T
	// denseBounds are shared by the dense blocks, whose rows all start at the same places.
	denseBounds []uint32
	index       []uint32
	value       []float32
}

func (p *packer[T, I]) pack(m *Matrix[T, I], rows rowRange, summary valueSummary, places *placement, arena *kernel.Arena) *Block {
	from := m.band(rows, &p.transposed)
	n := from.len()
	dense := places.width > 0 && isDense(summary.nonzeros, n, places.width)
	bounds := p.denseBounds
	if !dense || len(bounds) <= n {
		bounds = kernel.Carve[uint32](arena, n+1)
	}
	if dense {
		copy(bounds, p.denseBounds)
	}
	b := &Block{start: bounds[:n], end: bounds[1 : n+1]}
	// The matrix's own memory can serve if it has the block's values, in order.
	shared, canShare := any(from.values).([]float32)
	canShare = canShare && !m.ColumnMajor && !places.copies

	if dense {
		for i := len(p.denseBounds); i <= n; i++ {
			bounds[i] = uint32(i * places.width)
		}
		p.denseBounds = bounds
		b.entries = n * places.width
		if canShare && m.Starts == nil && places.keepsOrder {
			b.value = slices.Clip(shared)
		} else {
			b.value = kernel.Carve[float32](arena, b.entries)
			fillDense(b.value, from, places)
		}
	} else if b.index = p.renumber(from, summary, places, arena); b.index != nil {
		b.entries = len(b.index)
		for i := range b.end {
			b.end[i] = uint32(m.start(rows.from+i+1) - m.start(rows.from))
		}
		switch {
		case !summary.rounded && allOnes(from.values):
			return b
		case canShare:
			b.value = slices.Clip(shared)
		default:
			b.value = kernel.Carve[float32](arena, b.entries)
			narrow(b.value, from.values)
		}
	} else {
		p.index = slices.Grow(p.index[:0], summary.nonzeros+1)[:summary.nonzeros+1]
		p.value = slices.Grow(p.value[:0], len(p.index))[:len(p.index)]
		b.entries = fillSparse(p.index, p.value, b.end, from, places)
		b.index = clone(arena, p.index[:b.entries])
		if values := p.value[:b.entries]; b.entries > 0 && (summary.rounded || !allOnes(values)) {
			b.value = clone(arena, values)
		} else {
			return b
		}
	}
	if summary.rounded {
		b.rounding = Float32Rounding
		b.origin = func() []float64 { return m.exactValues(rows, dense, summary, places) }
		if summary.tiny {
			b.keepTinyValues(b.origin())
		}
	}
	if places.copies {
		b.precision = precision{} // a learner works in float32
	}
	return b
}

// renumber returns the features of a sparse band's entries, or nil if any entry is to be left
// out. Unlike in fillSparse, no lookup waits for the one before, so their cache misses overlap.
func (p *packer[T, I]) renumber(from band[T, I], summary valueSummary, places *placement, arena *kernel.Arena) []uint32 {
	if from.Starts == nil || summary.nonzeros == 0 || summary.nonzeros < len(from.values) {
		return nil
	}
	columns := from.columns()
	p.index = slices.Grow(p.index[:0], len(columns))[:len(columns)]
	index, features, least := p.index, places.feature, uint32(1)
	for k, column := range columns {
		j := features[column]
		index[k], least = j-1, min(least, j)
	}
	if least == 0 {
		return nil
	}
	return clone(arena, index)
}

func narrow[V, T Float](to []V, from []T) {
	if same, is := any(from).([]V); is {
		copy(to, same)
	} else if singles, is := any(to).([]float32); is {
		kernel.Narrow(singles, any(from).([]float64))
	} else {
		kernel.Expand(any(to).([]float64)[:len(from)], 1, kernel.DenseRow(any(from).([]float32)))
	}
}

// exactValues returns in float64 the values of the block that was packed from some rows.
func (m *Matrix[T, I]) exactValues(rows rowRange, dense bool, summary valueSummary, places *placement) []float64 {
	if m.NeedDigits != nil {
		m.NeedDigits()
	}
	from := m.band(rows, new([]T))
	if dense {
		values := make([]float64, from.len()*places.width)
		fillDense(values, from, places)
		return values
	}
	values := make([]float64, summary.nonzeros+1)
	entries := fillSparse(make([]uint32, len(values)), values, make([]uint32, from.len()), from, places)
	return values[:entries]
}

// fillDense writes a band's values into dense rows, which start as zeros.
func fillDense[V, T Float, I Index](to []V, from band[T, I], places *placement) {
	if from.Starts == nil && places.keepsOrder {
		narrow(to, from.values)
		return
	}
	for i := range from.len() {
		row := to[i*places.width:][:places.width]
		columns, values := from.row(i)
		for k, value := range values {
			column := k
			if columns != nil {
				column = int(columns[k])
			}
			if j := places.feature[column]; j > 0 {
				row[j-1] = V(value)
			}
		}
	}
}

// fillSparse writes a band's nonzeros and the end of each row, and returns their number.
// The arrays need one entry to spare: to avoid a branch, each value is written and then
// either kept or overwritten.
func fillSparse[V, T Float, I Index](index []uint32, value []V, ends []uint32, from band[T, I], places *placement) (entries int) {
	for i := range ends {
		columns, values := from.row(i)
		for k, x := range values {
			column := k
			if columns != nil {
				column = int(columns[k])
			}
			j := places.feature[column]
			index[entries], value[entries] = j-1, V(x)
			entries += int(min(j, oneIfNonzero(x)))
		}
		ends[i] = uint32(entries)
	}
	return entries
}

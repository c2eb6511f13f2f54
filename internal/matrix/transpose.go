package matrix

import (
	"github.com/descent/descent/internal/base/parallel"
	"github.com/descent/descent/internal/base/spill"
	"github.com/descent/descent/internal/kernel"
)

// Columns are a copy of some of a matrix's features, column by column. The vectors that
// they multiply have one number for each row of the whole matrix.
type Columns struct {
	m     *Matrix
	first int // the first feature
	tiles []tile
	// Entries is the number stored.
	Entries int
}

// A tile has the columns of some consecutive parts. Column k is entries start[k] to start[k+1].
type tile struct {
	start, row []uint32
	value      []float32 // nil if every value is 1, or if double is not
	double     []float64
}

const (
	// mostTiles is how many threads make tiles in memory. Each tile slows every use of a column.
	mostTiles = 4
	// bytesPerEntry is the most that an entry takes, and mostEntries the most that a tile can count.
	bytesPerEntry, mostEntries = 12, 1 << 31
)

// ColumnCounts returns how many rows have each feature.
func (m *Matrix) ColumnCounts() []uint32 {
	counts := make([][]uint32, min(m.Lanes(), mostTiles))
	for lane := range counts {
		counts[lane] = make([]uint32, m.Features)
	}
	m.InLanes(len(counts), func(lane, _ int, p *Part) {
		for i := range p.Len() {
			kernel.CountEntries(counts[lane], p.Row(i))
		}
	})
	for _, other := range counts[1:] {
		for j, count := range other {
			counts[0][j] += count
		}
	}
	return counts[0]
}

// FirstRows returns the place of each part's first row in the whole matrix, and then the number of rows.
func (m *Matrix) FirstRows() []int {
	firsts := make([]int, len(m.Parts)+1)
	for at, p := range m.Parts {
		firsts[at+1] = firsts[at] + p.Len()
	}
	return firsts
}

// Transpose returns the columns of the features from first on. They go on disk if the heap lacks room.
func (m *Matrix) Transpose(first int) *Columns {
	m.AddWork(2 * m.PassCost())
	c, threads := &Columns{m: m, first: first}, min(m.Lanes(), mostTiles)
	entriesPerTile := min(mostEntries, m.Entries/threads+1)
	var space *spill.Space
	if bytes := bytesPerEntry * int64(m.Entries); bytes <= m.room {
		m.room -= bytes
	} else {
		if m.space == nil {
			m.space = m.store.NewSpace()
		}
		m.paged, space, threads = true, m.space, 1
		entriesPerTile = min(entriesPerTile, int(m.store.Allowance()/m.sharers()/bytesPerEntry/4))
	}
	bounds, entries := []int{0}, 0 // of the tiles, in parts
	for at, p := range m.Parts {
		if entries += p.Entries(); entries >= entriesPerTile || at == len(m.Parts)-1 {
			bounds, entries = append(bounds, at+1), 0
		}
	}
	c.tiles = make([]tile, len(bounds)-1)
	firstRows := m.FirstRows()
	parallel.For(threads, len(c.tiles), func(_, k int) {
		t := c.newTile(bounds[k], bounds[k+1], firstRows)
		c.tiles[k] = tile{spill.Move(space, t.start), spill.Move(space, t.row), spill.Move(space, t.value), spill.Move(space, t.double)}
	})
	for _, t := range c.tiles {
		c.Entries += len(t.row)
	}
	return c
}

// newTile is a counting sort of the entries of the parts in [from, to).
func (c *Columns) newTile(from, to int, firstRows []int) (t tile) {
	m, binary := c.m, true
	next := make([]uint32, m.Features)
	for at := from; at < to; at++ {
		m.Touch(at)
		p := &m.Parts[at]
		binary = binary && p.Binary()
		for i := range p.Len() {
			kernel.CountEntries(next, p.Row(i))
		}
	}
	t.start = make([]uint32, m.Features-c.first+1)
	for k, count := range next[c.first:] {
		next[c.first+k] = t.start[k]
		t.start[k+1] = t.start[k] + count
	}
	entries := int(t.start[len(t.start)-1])
	t.row = kernel.Make[uint32](entries)
	switch {
	case binary:
	case m.double:
		t.double = make([]float64, entries)
	default:
		t.value = kernel.Make[float32](entries)
	}
	for at := from; at < to; at++ {
		m.Touch(at)
		for i := range m.Parts[at].Len() {
			t.add(m.Parts[at].Row(i), uint32(firstRows[at]+i), c.first, next)
		}
	}
	return t
}

// add puts each of a row's entries, from some feature on, in its column's next place.
func (t *tile) add(x kernel.Row, row uint32, first int, next []uint32) {
	for k := range x.Len() {
		j, value := x.Entry(k)
		if j < first || value == 0 {
			continue
		}
		place := next[j]
		next[j]++
		t.row[place] = row
		if t.value != nil {
			t.value[place] = float32(value)
		} else if t.double != nil {
			t.double[place] = value
		}
	}
}

func (t *tile) column(k int) kernel.Row {
	from, to := t.start[k], t.start[k+1]
	switch {
	case t.value != nil:
		return kernel.SparseRow(t.row[from:to], t.value[from:to])
	case t.double != nil:
		return kernel.DoubleRow(t.row[from:to], t.double[from:to])
	}
	return kernel.OnesRow(t.row[from:to])
}

// each calls do for each piece of a feature's column, and counts the work.
func (c *Columns) each(feature int, do func(piece kernel.Row)) {
	for k := range c.tiles {
		piece := c.tiles[k].column(feature - c.first)
		if c.m.paged {
			c.touch(piece)
		}
		*c.m.work += float64(piece.Len() + RowOverhead)
		do(piece)
	}
}

// touch allows for the neighbours that the system maps with a piece. Columns are used in
// order, and most of them, so those are few.
func (c *Columns) touch(piece kernel.Row) {
	const withNeighbours, least = 4, 1 << 10
	c.m.store.Touch(max(least, withNeighbours*bytesPerEntry*piece.Len()))
}

// Dot returns Σᵢ xᵢⱼ·vᵢ for feature j.
func (c *Columns) Dot(feature int, v []float64) (sum float64) {
	c.each(feature, func(piece kernel.Row) { sum += kernel.Dot(piece, v) })
	return sum
}

// DotSquares returns Σᵢ xᵢⱼ²·hᵢ.
func (c *Columns) DotSquares(feature int, h []float64) (sum float64) {
	c.each(feature, func(piece kernel.Row) { sum += kernel.DotSquares(piece, h) })
	return sum
}

// AddWeighted adds a·xᵢⱼ·hᵢ to each vᵢ.
func (c *Columns) AddWeighted(feature int, a float64, h, v []float64) {
	c.each(feature, func(piece kernel.Row) { kernel.AxpyWeighted(a, piece, h, v) })
}

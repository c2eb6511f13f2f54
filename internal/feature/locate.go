package feature

// A CellFinder recovers some columns' cells from a row's entries, on one thread. The columns
// are of numbers, dates or listed categories.
type CellFinder struct {
	table   *Table
	columns []int
	// ofIndex has 1 + the column of each index that is wanted, and else 0.
	ofIndex []int32
	cells   []foundCell // by column
}

// A foundCell is a standardised number, or the offset of a category.
type foundCell struct {
	value     float64
	isMissing bool
	// ahead is the days by which a date's clock is ahead of UTC.
	ahead float64
}

// hints say what a row's cells show, but its entries may not.
type hints struct {
	// missing lists the columns of numbers whose cell has no value and no indicator.
	missing []int
	zones   []zone
}

type zone struct {
	column int
	ahead  float64
}

// NewCellFinder returns the finder for some columns of a prepared table.
func NewCellFinder(t *Table, columns []int) *CellFinder {
	f := &CellFinder{table: t, columns: columns, cells: make([]foundCell, len(t.Columns))}
	watch := func(at int, first, end uint32) {
		f.ofIndex = append(f.ofIndex, make([]int32, max(0, int(end)-len(f.ofIndex)))...)
		for index := first; index < end; index++ {
			f.ofIndex[index] = int32(at + 1)
		}
	}
	for _, at := range columns {
		watch(at, t.Columns[at].first, t.Columns[at].end)
	}
	for k, at := range t.Expansion.Zones {
		watch(at, t.firstZone+uint32(k), t.firstZone+uint32(k)+1)
	}
	return f
}

// Find moves to the last row of some entries, which starts at a given place.
func (f *CellFinder) Find(rows *Entries, start int) {
	for _, at := range f.columns {
		f.cells[at] = foundCell{isMissing: f.table.Columns[at].Categories != nil} // a number with no entry is 0
	}
	for k, index := range rows.Index[start:] {
		if int(index) >= len(f.ofIndex) || f.ofIndex[index] == 0 {
			continue
		}
		at := f.ofIndex[index] - 1
		switch c := &f.table.Columns[at]; {
		case c.Categories != nil:
			f.cells[at] = foundCell{value: float64(index - c.first), isMissing: rows.Value[start+k] != 1} // it may be a share
		case index >= c.end:
			f.cells[at].ahead = rows.Value[start+k]
		case index == c.first+indicatorOffset:
			f.cells[at].isMissing = true
		default:
			f.cells[at].value = rows.Value[start+k]
		}
	}
}

// Value returns a column's number in the file's units, or the offset of its category.
func (f *CellFinder) Value(column int) (value float64, isPresent bool) {
	found, c := f.cells[column], &f.table.Columns[column]
	if c.Categories == nil {
		found.value = found.value*c.Scale + c.Centre
	}
	return found.value, !found.isMissing
}

// A Locator finds a row's position on each of some factors, on one thread.
type Locator struct {
	cells     *CellFinder
	factors   []Factor
	expanders []expander
	positions []float64
}

// NewLocator returns the locator for some factors of a prepared table.
func NewLocator(t *Table, factors []Factor) *Locator {
	var columns []int
	var owners []expander
	for _, f := range factors {
		columns, owners = append(columns, f.Column), append(owners, f.expander())
	}
	return &Locator{NewCellFinder(t, columns), factors, owners, make([]float64, len(factors))}
}

// Locate returns the positions of the last row of some entries, in a slice that the next call overwrites.
func (l *Locator) Locate(rows *Entries, start int) []float64 { return l.locate(rows, start, hints{}) }

func (l *Locator) locate(rows *Entries, start int, h hints) []float64 {
	l.cells.Find(rows, start)
	for _, at := range h.missing {
		l.cells.cells[at].isMissing = true
	}
	for _, z := range h.zones {
		l.cells.cells[z.column].ahead = z.ahead
	}
	return l.placeAll()
}

func (l *Locator) placeAll() []float64 {
	for k := range l.factors {
		l.positions[k] = Nowhere
		if value, isPresent := l.cells.Value(l.factors[k].Column); isPresent {
			l.positions[k] = l.expanders[k].place(&l.factors[k], l.cells, value)
		}
	}
	return l.positions
}

package feature

import "slices"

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
}

// NewCellFinder returns the finder for some columns of a prepared table.
func NewCellFinder(t *Table, columns []int) *CellFinder {
	f := &CellFinder{table: t, columns: columns, cells: make([]foundCell, len(t.Columns))}
	for _, at := range columns {
		c := &t.Columns[at]
		f.ofIndex = append(f.ofIndex, make([]int32, max(0, int(c.end)-len(f.ofIndex)))...)
		for index := c.first; index < c.end; index++ {
			f.ofIndex[index] = int32(at + 1)
		}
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
			f.cells[at] = foundCell{value: float64(index - c.first)}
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
	positions []float64
}

// NewLocator returns the locator for some factors of a prepared table.
func NewLocator(t *Table, factors []Factor) *Locator {
	var columns []int
	for _, f := range factors {
		columns = append(columns, f.Column)
	}
	return &Locator{NewCellFinder(t, columns), factors, make([]float64, len(factors))}
}

// Locate returns the positions of the last row of some entries, in a slice that the next call
// overwrites. The columns in missing have no value, even though the entries do not show that.
func (l *Locator) Locate(rows *Entries, start int, missing []int) []float64 {
	l.cells.Find(rows, start)
	for _, at := range missing {
		l.cells.cells[at].isMissing = true
	}
	for k := range l.factors {
		l.positions[k] = l.place(&l.factors[k])
	}
	return l.positions
}

func (l *Locator) place(f *Factor) float64 {
	value, isPresent := l.cells.Value(f.Column)
	if !isPresent {
		return Nowhere
	}
	if f.Categories == nil {
		return f.Place(value)
	}
	if node, isNode := slices.BinarySearch(f.Categories, uint32(value)); isNode {
		return float64(node)
	}
	return Nowhere
}

package parquet

import (
	"io"

	"github.com/descent/descent/internal/read/records"
)

// A cursor reads the wanted columns side by side.
type cursor struct {
	*Table
	groups    []rowGroup // those not yet begun
	readers   []*columnReader
	left      int64 // rows in this group
	batchRows int   // likewise
}

// newCursor starts at the first row. From within a pass, the rows are read again only to
// see how the file writes numbers and dates; so that reads just the columns of text.
func (t *Table) newCursor(wanted []bool) *cursor {
	c := &cursor{Table: t, groups: t.groups, readers: make([]*columnReader, len(t.columns))}
	for at := range c.readers {
		if column := &t.columns[at]; wanted[at] && column.Column != nil && (t.passes.Load() == 0 || column.isText() && !column.isVector()) {
			c.readers[at] = &columnReader{column: column}
		}
	}
	return c
}

// mostRows returns the number of rows in a batch.
func (t *Table) mostRows() int {
	const (
		cells       = 1 << 15  // so that a batch's memory does not grow with the table's width
		least, most = 16, 2048 // the first batch is the sample, which needs some rows to judge by
	)
	return min(most, max(least, cells/max(1, len(t.columns))))
}

// nextGroup starts on a row group, in batches of fewer rows if its cells are long.
func (c *cursor) nextGroup() error {
	group := c.groups[0]
	c.groups, c.left = c.groups[1:], group.NumRows()
	var rowBytes int64
	for at, r := range c.readers {
		if r == nil {
			continue
		}
		longestEntry, err := r.start(group.ColumnChunks()[r.Index()], group.chunks[at].nulls)
		if err != nil {
			return err
		}
		rowBytes += max(group.chunks[at].cell, longestEntry)
	}
	c.batchRows = int(max(1, min(int64(c.mostRows()), batchText/max(1, rowBytes))))
	return c.store.Reserve(longCells, costOfRow(rowBytes))
}

func (c *cursor) close() {
	for _, r := range c.readers {
		if r != nil {
			r.close()
		}
	}
}

// next fills a batch, or returns io.EOF.
func (c *cursor) next(b *records.Batch) error {
	for c.left <= 0 {
		if len(c.groups) == 0 {
			c.close()
			return io.EOF
		}
		if err := guard(c.nextGroup); err != nil {
			return err
		}
	}
	rows := int(min(c.left, int64(c.batchRows)))
	b.Blank(rows)
	for at, r := range c.readers {
		if r == nil {
			continue
		}
		if r.value != nil || r.isList() {
			b.AddValues(at)
		}
		row := 0
		err := guard(func() (err error) {
			row, err = r.fill(b, at)
			return err
		})
		if err != nil {
			return b.Fault(row, at, "%w", err)
		}
	}
	c.left -= int64(rows)

	return nil
}

package workbook

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/descent/descent/internal/read/delimited"
	"github.com/descent/descent/internal/read/fault"
	"github.com/descent/descent/internal/read/input"
	"github.com/descent/descent/internal/read/records"
)

// Table finds the sheet's header and its rows of data, from how it would look as CSV.
func (s *Sheet) Table(ctx context.Context, name string, hints delimited.Hints) (records.Source, error) {
	const copies = 8 // as it grows, and as its layout is sought
	look := s.look()
	if err := s.store.Reserve("the sheet's text", copies*int64(len(look))); err != nil {
		return nil, err
	}
	hints.Sheet = true
	layout, err := delimited.Open(ctx, input.Of(name, look), hints, 1)
	if err != nil {
		return nil, err
	}
	layout.Layout().OtherSheets, layout.Layout().LeftOut[records.OtherSheets] = s.Others, len(s.Others)
	return &table{Table: layout, sheet: s}, nil
}

// look returns the sheet as CSV, with a line for each row. Below any header it cuts long texts short.
func (s *Sheet) look() (csv []byte) {
	const mostHeaderRows, longestText = 100, 100
	for row, cells := range s.rows {
		for column := 0; column < s.width && len(cells) > 0; column++ {
			if column > 0 {
				csv = append(csv, ',')
			}
			if column >= len(cells) || cells[column].isCovered {
				continue
			}
			shown := s.text[cells[column].text.Start:cells[column].text.End]
			if row > mostHeaderRows && len(shown) > longestText {
				shown = bytes.ToValidUTF8(shown[:longestText], nil)
			}
			if bytes.ContainsAny(shown, ",\"\r\n") {
				shown = slices.Concat([]byte(`"`), bytes.ReplaceAll(shown, []byte(`"`), []byte(`""`)), []byte(`"`))
			}
			csv = append(csv, shown...)
		}
		csv = append(csv, '\n')
	}
	return csv
}

// A table takes its rows from the layout, and their cells from the sheet.
type table struct {
	*delimited.Table
	sheet  *Sheet
	sample *records.Batch
}

func (t *table) Sample() *records.Batch {
	const mostRows = 2048
	if t.sample == nil {
		rows := t.Table.Sample()
		rows.Lines = rows.Lines[:min(rows.Len(), mostRows)]
		t.sample, _ = t.cellsOf(rows, t.FirstLine(), make([]bool, len(rows.Names)))
	}
	return new(*t.sample)
}

func (t *table) Each(ctx context.Context, wanted []bool, newWorker func() records.Worker) error {
	return t.Table.Each(ctx, wanted, func() records.Worker { return &filler{Worker: newWorker(), table: t, wanted: wanted} })
}

// cellsOf returns a batch with the sheet's cells for some rows, and an error if a wanted one has no value.
func (t *table) cellsOf(rows *records.Batch, firstLine int, wanted []bool) (b *records.Batch, err error) {
	width := len(rows.Names)
	b = &records.Batch{
		Layout: rows.Layout, Text: t.sheet.text, Lines: rows.Lines, Empty: rows.Empty, LeftOut: rows.LeftOut,
		Spans: make([]records.Span, rows.Len()*width), Values: make([][]records.Value, width),
	}
	for column := range b.Values {
		b.Values[column] = make([]records.Value, rows.Len())
	}
	for row, line := range rows.Lines {
		cells := t.sheet.rows[firstLine-1+int(line)]
		for column, c := range cells[:min(len(cells), width)] {
			if c.isFormula && wanted[column] {
				return nil, b.Fault(row, column, "the cell is a formula whose value the workbook does not store.\nOpen it in a spreadsheet program, and save it again.")
			}
			b.Spans[row*width+column], b.Values[column][row] = c.text, c.Value
		}
	}
	return b, nil
}

// A filler waits with a batch until it is known which rows of the sheet those are.
type filler struct {
	records.Worker
	*table
	wanted []bool
	rows   *records.Batch
}

func (f *filler) Work(rows *records.Batch) error {
	f.rows = rows
	return nil
}

func (f *filler) Deliver(firstLine int) error {
	b, err := f.cellsOf(f.rows, firstLine, f.wanted)
	if err == nil {
		err = f.Worker.Work(b)
		err = cmp.Or(f.Worker.Deliver(firstLine), err)
	}
	if _, isPlaced := errors.AsType[*fault.Error](err); isPlaced {
		return fault.Locate(err, f.Layout().Source, firstLine)
	}
	return err
}

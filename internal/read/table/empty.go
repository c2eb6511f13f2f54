package table

import (
	"math"

	"github.com/descent/descent/internal/feature"
	"github.com/descent/descent/internal/matrix/block"
	"github.com/descent/descent/internal/read/cell"
	"github.com/descent/descent/internal/read/format"
	"github.com/descent/descent/internal/read/records"
)

// In a file to predict that has no target, a row of empty cells is a case of which
// nothing is known. Leaving it out would put each later prediction beside the wrong row.
// Those that end the file are a spreadsheet's leftovers, and are ignored.

// emptyRows holds a file's empty rows back until another row follows them.
type emptyRows struct {
	*worker
	// waiting is the number of rows, of which the first is on firstLine.
	waiting, firstLine int
}

// newEmptyRows returns nil for a file whose empty rows are all ignored.
func (r *Reader) newEmptyRows(file File, places, kept []int) *emptyRows {
	t := r.Coding.Table
	layout := file.Layout()
	hasTarget := len(layout.Names) == len(t.Columns)
	if t.HasHeader && layout.HasHeader {
		hasTarget = cell.NewMatcher(layout.Names).Match(t.Columns[t.Target].Name) != nil
	}
	if !r.Unlabelled || r.Training || hasTarget || len(layout.Names) == 1 || layout.IsFastText {
		return nil
	}
	encoder := feature.NewEncoder(feature.NewNamer(r.Coding, false), places)
	e := &emptyRows{worker: &worker{Reader: r, file: file, places: places, kept: kept, encoder: encoder}}
	e.empty = e
	return e
}

// addEmptyBefore adds the batch's empty rows that come before a line.
func (w *worker) addEmptyBefore(line uint32) error {
	for ; w.empty != nil && len(w.lastEmpty) > 0 && w.lastEmpty[0] < line; w.lastEmpty = w.lastEmpty[1:] {
		layout := w.file.Layout()
		blank := &records.Batch{Layout: layout, Spans: make([]records.Span, len(layout.Names)), Lines: w.lastEmpty[:1]}
		if err := w.add(blank, 0); err != nil {
			return err
		}
	}
	return nil
}

// release delivers the rows that were waiting, since another follows them.
func (e *emptyRows) release() error {
	const mostAtOnce = 4096 // to keep memory constant
	for e.waiting > 0 {
		count := min(e.waiting, mostAtOnce)
		e.piece = format.Piece{}
		for line := range uint32(count) {
			e.lastEmpty = append(e.lastEmpty, line)
		}
		if err := e.addEmptyBefore(math.MaxUint32); err != nil {
			return err
		}
		if err := e.send(); err != nil {
			return err
		}
		e.waiting -= count
		e.firstLine += count
	}
	return nil
}

// hold makes the empty rows that end a batch wait.
func (e *emptyRows) hold(lines []uint32, firstLine int) {
	if e.waiting == 0 && len(lines) > 0 {
		e.firstLine = firstLine + int(lines[0])
	}
	e.waiting += len(lines)
}

// end counts the rows that nothing followed.
func (e *emptyRows) end() error {
	if e.waiting == 0 {
		return nil
	}
	e.piece = format.Piece{Notes: block.Notes{Empty: e.waiting}}
	return e.send()
}

func (e *emptyRows) send() error {
	e.piece.Raw = e.Sink.Pack(&e.rows)
	e.piece.Place(e.file.Layout().Source, e.firstLine)
	return e.Sink.Take(e.piece)
}

package delimited

import (
	"bytes"
	"slices"
	"unicode/utf8"

	"github.com/descent/descent/internal/read/cell"
	"github.com/descent/descent/internal/read/lines"
	"github.com/descent/descent/internal/read/records"
)

// A report may have several blocks of rows, each under its own titles and header, and notes at its
// end. Such a line starts with a word, and has only one cell or too few. It is no row if the header follows it, or if it is a
// lone cell with no separators, after a blank line.

// A titleRun is the latest lines of a chunk, all of which may be titles.
type titleRun struct {
	// rows counts those that have been taken for rows, since they are as wide as one, and ragged the others.
	rows, ragged int
	// fault is that of the first ragged one, should they be no titles after all.
	fault      error
	afterBlank bool
}

// mayBeTitle takes a row that is not empty, and its first cell that is not.
func (p *parser) mayBeTitle(row []records.Span, lead []byte) bool {
	width := len(p.layout.Names)
	if width == 1 || len(row) >= width && row[width-1].Start < row[width-1].End { // as nearly every row has
		return false
	}
	filled := 0
	for _, s := range row {
		if len(p.cell(s)) > 0 {
			filled++
		}
	}
	return (filled == 1 || len(row) < width) && !isQuantity(string(lead))
}

// noteTitle adds a line to the run, and reports whether it is left out of the batch.
func (p *parser) noteTitle(line int, row []records.Span, isRagged bool) bool {
	switch run := &p.titles; {
	case !isRagged:
		run.rows++
	case len(row) == 1 && run.afterBlank:
		p.batch.LeftOut[records.Titles]++
	default:
		run.ragged++
		if run.fault == nil {
			run.fault = p.ragged(line, row)
		}
	}
	return isRagged
}

// repeatsHeader reports whether a row is the header again, or the row of units. If so, it leaves out the titles before it.
func (p *parser) repeatsHeader(row []records.Span) bool {
	b := &p.batch
	switch {
	case p.isRow(row, p.header):
		b.LeftOut[records.RepeatedHeaders]++
	case p.isRow(row, p.units):
		b.LeftOut[records.UnitRows]++
	default:
		return false
	}
	b.LeftOut[records.Titles] += p.titles.rows + p.titles.ragged
	kept := b.Len() - p.titles.rows
	b.Lines, b.Spans = b.Lines[:kept], b.Spans[:kept*len(b.Names)]
	p.totalRows = slices.DeleteFunc(p.totalRows, func(row int) bool { return row >= kept })
	p.titles = titleRun{}
	return true
}

func (p *parser) isRow(row []records.Span, cells []string) bool {
	return len(cells) > 1 && slices.EqualFunc(row, cells, func(s records.Span, c string) bool { return string(p.cell(s)) == c })
}

// cut is a lines.Job's Cut. It keeps lines that may be titles for the next chunk, where it can be seen what follows them.
func (t *Table) cut(text []byte) int {
	end := len(text)
	for held := 0; held < mostTitles && !t.file.Live() && len(t.layout.Names) > 1 && end > 0; held++ {
		start := lines.Whole(bytes.TrimSuffix(text[:end-1], []byte("\r")))
		if !t.hasFewCells(text[start:end]) {
			return t.dialect.cut(text[:end])
		}
		end = start
	}
	return t.dialect.cut(text)
}

// hasFewCells judges a line roughly, with no heed of quotes.
func (t *Table) hasFewCells(line []byte) bool {
	isSeparator := func(r rune) bool { return r < utf8.RuneSelf && t.dialect.ends(byte(r)) }
	filled := 0
	for c := range bytes.FieldsFuncSeq(line, isSeparator) {
		if len(cell.Trim(c)) > 0 {
			filled++
		}
	}
	return filled < len(t.layout.Names)
}

package delimited

import (
	"context"
	"slices"

	"github.com/descent/descent/internal/read/cell"
	"github.com/descent/descent/internal/read/input"
	"github.com/descent/descent/internal/read/lines"
	"github.com/descent/descent/internal/read/records"
)

// This file reads a file that has been cut between lines. Each part is read as the file's head
// says, since a part's own first lines could suggest another dialect or header.

// A Part is some lines of a file. The text that holds them starts with a copy of that file's Head.
type Part struct {
	Head    []byte
	IsFirst bool
}

// A PartTable is an open part. It implements records.Source.
type PartTable struct {
	*Table
	head *Table
}

// OpenPart is Open for a text that holds a part.
func OpenPart(ctx context.Context, text *input.File, part Part, hints Hints) (*PartTable, error) {
	head, err := Open(ctx, input.Of(text.Name, part.Head), hints, 1)
	if err != nil {
		return nil, err
	}
	if d := &head.dialect; d.hasBareQuotes { // a quote that is open at the head's end may yet be closed
		d.hasBareQuotes = hasBareQuotes(head.file.Head(), d.separator, false)
	}
	t := &Table{file: text, threads: 1, layout: head.layout, dialect: head.dialect, header: head.header, units: head.units, offset: len(part.Head)}
	if part.IsFirst {
		t.offset, t.skipped = t.offset+head.offset, head.skipped
	} else {
		t.layout.LeftOut = records.LeftOut{}
	}
	// No part shows whether a row sums up those above it. Tallies do.
	t.totals.sought.Do(func() {})
	head.totals.sought.Do(func() {})
	return &PartTable{t, head}, nil
}

// Sample returns the first rows of the whole file.
func (t *PartTable) Sample() *records.Batch { return t.head.Sample() }

// Each goes through the part's rows.
func (t *PartTable) Each(ctx context.Context, _ []bool, newWorker func() records.Worker) error {
	return t.parse(ctx, func() lines.Parser { return &rowParser{parser: t.newParser(ctx, &totalsWatch{}), worker: newWorker()} })
}

// A Tally is what some consecutive parts show of whether their file can be read in parts. Gob can carry it.
type Tally struct {
	// CutsCell says that a part ends inside quotes, and CutsTitles that one may end between titles and their header.
	CutsCell, CutsTitles bool
	// Named counts the rows that start with a word such as "total".
	Named int
	// Sums and Addends are a ledger of all the rows but the Last.
	Sums        [][2]float64
	Addends     []int
	Last        []cell.Readings
	LastIsNamed bool
}

// Tally goes through the part. It returns what it has seen up to any fault.
func (t *PartTable) Tally(ctx context.Context) (*Tally, error) {
	all := newLedger(len(t.layout.Names))
	tally := &Tally{Sums: all.sums, Addends: all.addends}
	return tally, t.parse(ctx, func() lines.Parser { return &tallier{t.newParser(ctx, nil), tally} })
}

// A tallier needs no lock, since a part has one thread.
type tallier struct {
	*parser
	tally *Tally
}

func (t *tallier) Parse(chunk []byte) (int, error) {
	if !t.dialect.hasBareQuotes && t.dialect.cut(chunk) < len(chunk) {
		t.tally.CutsCell = true
	}
	return t.split(chunk)
}

func (t *tallier) Deliver(int) error {
	b, tally := &t.batch, t.tally
	hasHeader := b.LeftOut[records.RepeatedHeaders]+b.LeftOut[records.UnitRows] > 0
	if hasHeader && tally.Last == nil && (b.Len() == 0 || b.Lines[0] > 0) {
		tally.CutsTitles = true
	}
	tally.Named += len(t.totalRows)
	for row := range b.Len() {
		tally.ledger().add(tally.Last)
		tally.Last, tally.LastIsNamed = tally.Last[:0], false
		for column := range b.Names {
			tally.Last = append(tally.Last, cell.Number(b.Cell(row, column)))
			tally.LastIsNamed = tally.LastIsNamed || isTotal(b.Cell(row, column))
		}
	}
	return nil
}

func (t *Tally) ledger() ledger { return ledger{t.Sums, t.Addends} }

// Merge adds the tally of the parts that come next.
func (t *Tally) Merge(later *Tally) {
	t.CutsCell = t.CutsCell || later.CutsCell
	t.CutsTitles = t.CutsTitles || later.CutsTitles || len(later.Sums) != len(t.Sums)
	t.Named += later.Named
	if later.Last == nil || len(later.Sums) != len(t.Sums) {
		return
	}
	t.ledger().add(t.Last)
	for column, sums := range later.Sums {
		t.Sums[column][0] += sums[0]
		t.Sums[column][1] += sums[1]
		t.Addends[column] += later.Addends[column]
	}
	t.Last, t.LastIsNamed = slices.Clone(later.Last), later.LastIsNamed
}

// Obstacle takes the tally of a whole file, and names what keeps it from being read in parts, if anything does.
func (t *Tally) Obstacle() string {
	isCategory := t.Named > mostTotals
	switch {
	case t.CutsCell:
		return "line breaks inside quotes"
	case t.CutsTitles:
		return "a header that recurs"
	case !isCategory && (t.Named > 0 || t.LastIsNamed), t.ledger().isSummedBy(t.Last):
		return "what may be a row of totals"
	}
	return ""
}

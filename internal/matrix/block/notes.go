package block

import (
	"slices"

	"github.com/descent/descent/internal/feature"
	"github.com/descent/descent/internal/read/fault"
	"github.com/descent/descent/internal/read/records"
)

// Notes are what a reader has to tell besides the rows.
type Notes struct {
	// Skipped counts the rows that had no label, and Empty those of a table that had nothing.
	Skipped, Empty int
	LeftOut        records.LeftOut
	// PassedOver names the hidden files in a folder that may be data.
	PassedOver []string
	// Queries counts the LIBSVM rows that had a qid.
	Queries int
	// Odd tells of each kind of odd cell.
	Odd [feature.OddityKinds]OddCells
	// Kept has the cells to copy to the output, row after row.
	Kept []string
	// HashedNames, if they were asked for, has each row's own names for its hashes. Add leaves them out.
	HashedNames []map[uint32]string
}

// OddCells are the cells that are odd in one way.
type OddCells struct {
	// Rows counts those that have any.
	Rows    int
	Columns []string
	// Example is the first, which is in the first of the Columns.
	Example string
	Source  fault.Source
	Line    int
}

// Add appends the notes on later rows.
func (n *Notes) Add(later Notes) {
	n.Skipped += later.Skipped
	n.Empty += later.Empty
	n.LeftOut.Add(later.LeftOut)
	n.PassedOver = append(n.PassedOver, later.PassedOver...)
	n.Queries += later.Queries
	for kind := range n.Odd {
		n.Odd[kind].add(later.Odd[kind])
	}
	n.Kept = append(n.Kept, later.Kept...)
}

func (o *OddCells) add(later OddCells) {
	if o.Rows == 0 {
		o.Example, o.Source, o.Line = later.Example, later.Source, later.Line
	}
	o.Rows += later.Rows
	for _, column := range later.Columns {
		o.addColumn(column)
	}
}

func (o *OddCells) addColumn(name string) {
	const most = 100 // more than a message lists
	if len(o.Columns) < most && !slices.Contains(o.Columns, name) {
		o.Columns = append(o.Columns, name)
	}
}

// AddOddities notes those of one row. Its line counts from the batch's first, until Place is called.
func (n *Notes) AddOddities(oddities []feature.Oddity, b *records.Batch, row int) {
	var counted [feature.OddityKinds]bool
	for _, oddity := range oddities {
		o := &n.Odd[oddity.Kind]
		if o.Rows == 0 {
			o.Example, o.Line = string(b.Cell(row, oddity.Place)), int(b.Lines[row])
		}
		if !counted[oddity.Kind] {
			o.Rows++
		}
		counted[oddity.Kind] = true
		o.addColumn(b.Names[oddity.Place])
	}
}

// Place says where the batch that the notes are of came from.
func (n *Notes) Place(source fault.Source, firstLine int) {
	for kind := range n.Odd {
		if o := &n.Odd[kind]; o.Rows > 0 {
			o.Source, o.Line = source, firstLine+o.Line
		}
	}
}

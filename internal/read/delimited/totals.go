package delimited

import (
	"bytes"
	"cmp"
	"context"
	"math"
	"slices"
	"strings"
	"sync"

	"github.com/descent/descent/internal/read/cell"
	"github.com/descent/descent/internal/read/records"
)

// A row of totals is known by its arithmetic: its numbers are the sums of the rows above. Adding up every
// column would slow the reading. So that is done, in a pass of its own, only once some row is suspect: it
// starts with a word such as "total", or ends a chunk and outweighs the rows before it.

// totals are the rows of a file that sum up others.
type totals struct {
	sought sync.Once
	// rows has the text of each.
	rows map[string]bool
}

const (
	// A suspect must outweigh rowsOutweighed.
	rowsOutweighed = 64
	// fewestSummed is how many rows one must sum up if it has no such word. With fewer it could be chance.
	fewestSummed = 5
	// mostTotals bounds the memory. With more, "total" is taken for a category.
	mostTotals = 1 << 14
)

func isTotal(value []byte) bool {
	const longest = len("grand totals:")
	if len(value) == 0 || len(value) > longest || value[0]|0x20 != 't' && value[0]|0x20 != 'g' && value[0]|0x20 != 's' {
		return false
	}
	switch string(bytes.TrimSuffix(cell.Fold(make([]byte, 0, longest), value), []byte(":"))) {
	case "total", "totals", "grand total", "subtotal", "sum":
		return true
	}
	return false
}

func textOf(b *records.Batch, row int) string {
	var text strings.Builder
	for column := range b.Names {
		text.Write(b.Cell(row, column))
		text.WriteByte(0)
	}
	return text.String()
}

// dropTotals takes the rows of totals out of the batch.
func (p *parser) dropTotals() {
	b := &p.batch
	last := b.Len() - 1
	if last < 0 || p.keepsTotals || !p.file.Repeatable() || len(p.totalRows) == 0 && !outweighsEarlier(b) {
		return
	}
	p.totals.sought.Do(func() { p.totals.rows = p.findTotals(p.ctx) })
	if len(p.totals.rows) == 0 {
		return
	}
	width := len(b.Names)
	for _, row := range slices.Backward(slices.Compact(append(p.totalRows, last))) {
		if p.totals.rows[textOf(b, row)] {
			b.Spans, b.Lines = slices.Delete(b.Spans, row*width, (row+1)*width), slices.Delete(b.Lines, row, row+1)
			b.LeftOut[records.TotalRows]++
		}
	}
	p.totalRows = p.totalRows[:0]
}

// outweighsEarlier reports whether a batch's last row has such a word, or in half of its numbers
// at least the sum of the rows just before it.
func outweighsEarlier(b *records.Batch) bool {
	last := b.Len() - 1
	outweighed, numbers := 0, 0
	for column := range b.Names {
		if isTotal(b.Cell(last, column)) {
			return true
		}
		own, sum := b.Number(last, column).Either(), 0.0
		if math.IsNaN(own) || own == 0 {
			continue
		}
		for row := last - 1; row >= max(0, last-rowsOutweighed) && math.Abs(sum) <= 2*math.Abs(own); row-- {
			if x := b.Number(row, column).Either(); !math.IsNaN(x) {
				sum += x
			}
		}
		if numbers++; math.Abs(own) >= 0.99*math.Abs(sum) {
			outweighed++
		}
	}
	return 2*outweighed >= numbers && numbers > 0
}

// A ledger has the sums of some rows, for each column and each convention of decimals.
type ledger struct {
	sums [][2]float64
	// addends counts those that are not 0.
	addends []int
}

func newLedger(width int) ledger { return ledger{make([][2]float64, width), make([]int, width)} }

func (l ledger) add(row []cell.Readings) {
	for column, r := range row {
		if r.Valid() && r.Either() != 0 {
			l.addends[column]++
			for convention, x := range [2]float64{r.First, r.Second} {
				l.sums[column][convention] += cmp.Or(orZero(x), r.Either())
			}
		}
	}
}

func orZero(x float64) float64 {
	if math.IsNaN(x) {
		return 0
	}
	return x
}

// match counts the columns in which a row has the sum of at least a given number of addends, and those in which it has any
// number but 0.
func (l ledger) match(row []cell.Readings, addends int) (sums, numbers int) {
	const rounding = 1e-4 // of addends that are shown with fewer digits than they have
	for column, r := range row {
		if !r.Valid() || r.Either() == 0 {
			continue
		}
		numbers++
		isSum := func(k int) bool { return math.Abs(r.Under(k)-l.sums[column][k]) <= rounding*math.Abs(r.Under(k)) }
		if l.addends[column] >= addends && (isSum(0) || isSum(1)) {
			sums++
		}
	}
	return sums, numbers
}

// isSummedBy reports whether most of a row's numbers are the sums, which marks a total even with no such word.
func (l ledger) isSummedBy(row []cell.Readings) bool {
	sums, numbers := l.match(row, fewestSummed)
	return 2*sums > numbers
}

// An audit goes through a file's rows in order.
type audit struct {
	// all has every row but the totals, and block those since the last total.
	all, block ledger
	found      map[string]bool
	// isCategory is set once a row says "total" and is none.
	isCategory bool
	// The latest row waits here, in case it is the last.
	row     []cell.Readings
	text    string
	isNamed bool
}

// findTotals returns the text of each row of totals.
func (t *Table) findTotals(ctx context.Context) map[string]bool {
	width := len(t.layout.Names)
	a := audit{all: newLedger(width), block: newLedger(width), found: map[string]bool{}}
	err := t.scan(ctx, func(b *records.Batch, _ int) {
		for row := range b.Len() {
			a.settle()
			a.hold(b, row)
		}
	})
	if err != nil { // which will stop the reading that is under way
		return nil
	}
	if a.isCategory {
		clear(a.found)
	}
	if a.isNamed && a.isSum() || a.all.isSummedBy(a.row) {
		a.found[a.text] = true
	}
	return a.found
}

func (a *audit) hold(b *records.Batch, row int) {
	a.row, a.isNamed = a.row[:0], false
	for column := range b.Names {
		value := b.Cell(row, column)
		a.row = append(a.row, cell.Number(value))
		a.isNamed = a.isNamed || isTotal(value)
	}
	if a.isNamed || row == b.Len()-1 {
		a.text = textOf(b, row)
	}
}

func (a *audit) isSum() bool {
	ofAll, _ := a.all.match(a.row, 1)
	ofBlock, _ := a.block.match(a.row, 1)
	return ofAll+ofBlock > 0
}

// settle takes in the row that was waiting, which is not the last.
func (a *audit) settle() {
	if a.isNamed && a.isSum() && len(a.found) < mostTotals {
		a.found[a.text] = true
		a.block = newLedger(len(a.row))
		return
	}
	a.isCategory = a.isCategory || a.isNamed
	a.all.add(a.row)
	a.block.add(a.row)
}

// A totalsWatch counts the rows that start with a word such as "total", and were not shown to be
// totals. Alone and last, such a row is still unlikely to be data.
type totalsWatch struct {
	rows     int
	lastLine int // if the last row is one
}

func (w *totalsWatch) add(b *records.Batch, totalRows []int, firstLine int) {
	if b.Len() == 0 {
		return
	}
	w.rows, w.lastLine = w.rows+len(totalRows), 0
	if slices.Contains(totalRows, b.Len()-1) {
		w.lastLine = firstLine + int(b.Lines[b.Len()-1])
	}
}

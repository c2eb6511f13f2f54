package delimited

import (
	"bytes"
	"errors"
	"fmt"
	"math/bits"

	"github.com/descent/descent/internal/read/digits"
	"github.com/descent/descent/internal/read/lines"
	"github.com/descent/descent/internal/read/records"
)

// A dialect says how to split a file into cells. Quoting is as in RFC 4180, but
// spaces may surround the quotes, and a quote inside a bare cell is just a quote.
type dialect struct {
	separator byte // or one of the constants below
	// A lenient dialect takes as text an opening quote that is not properly closed,
	// or that would swallow what look like rows of the given width.
	lenient bool
	width   int
	// hasBareQuotes says that the file is known not to quote its cells, so one swallowed row is enough.
	hasBareQuotes bool
	// escapes says that it writes a quote inside quotes as \", as Spark does. Without this, only
	// a cell that makes no sense otherwise is read so.
	escapes bool
	// isSheet says that a line break inside a cell does not count as a line.
	isSheet bool
}

const (
	// none is the separator of a file with one column.
	none = '\n'
	// blanks stands for any run of spaces and tabs, and gaps for a run that is more than one space.
	blanks, gaps = ' ', '_'
)

func (d *dialect) isAligned() bool { return d.separator == blanks || d.separator == gaps }

func isBlank(c byte) bool { return c == ' ' || c == '\t' }

func isBreak(c byte) bool { return c == '\n' || c == '\r' }

func (d *dialect) ends(c byte) bool {
	if d.isAligned() {
		return isBlank(c) || isBreak(c)
	}
	return c == d.separator || isBreak(c)
}

// A quoting is what follows an opening quote.
type quoting int

const (
	closed quoting = iota
	// escaped is closed, with backslashes inside.
	escaped
	malformed
	unclosed // within this text
)

// quoted looks for the quote that closes text[open], and the end of that cell.
func (d *dialect) quoted(text []byte, open int) (q quoting, closing, end int) {
	q, closing, end = d.quotedByRFC(text, open)
	if inner := bytes.IndexByte(text[open+1:], '"'); inner > 0 && text[open+inner] == '\\' && (q != closed || d.escapes) {
		if other, closing, end := d.quotedWithEscapes(text, open); other == escaped || other == unclosed && d.escapes {
			return other, closing, end
		}
	}
	if d.lenient && d.width > 1 && q != malformed && d.swallowsRows(text[open:closing]) {
		q = malformed
	}
	return q, closing, end
}

func (d *dialect) quotedByRFC(text []byte, open int) (q quoting, closing, end int) {
	for closing = open + 1; ; closing += 2 {
		next := bytes.IndexByte(text[closing:], '"')
		if next < 0 {
			return unclosed, len(text), 0
		}
		if closing += next; text[closing+1] != '"' {
			return d.closedAt(text, closing, closed)
		}
	}
}

func (d *dialect) quotedWithEscapes(text []byte, open int) (q quoting, closing, end int) {
	for closing = open + 1; closing < len(text); closing++ {
		switch text[closing] {
		case '\\':
			closing++
		case '"':
			return d.closedAt(text, closing, escaped)
		}
	}
	return unclosed, len(text), 0
}

// closedAt returns q if a closing quote ends its cell, and else malformed.
func (d *dialect) closedAt(text []byte, closing int, q quoting) (_ quoting, _, end int) {
	for end = closing + 1; text[end] == ' ' && !d.isAligned(); {
		end++
	}
	if !d.ends(text[end]) {
		q = malformed
	}
	return q, closing, end
}

// swallowsRows reports whether the later lines of a quoted text look like rows of their own.
func (d *dialect) swallowsRows(quoted []byte) bool {
	_, later, spans := bytes.Cut(quoted, []byte("\n"))
	separators := bytes.Count(later, []byte{d.separator})
	if d.hasBareQuotes {
		return spans && separators >= d.width-1
	}
	whole := later[:bytes.LastIndexByte(later, '\n')+1]
	rows := bytes.Count(whole, []byte("\n"))
	return rows > 0 && bytes.Count(whole, []byte{d.separator}) == rows*(d.width-1)
}

// cut is a lines.Job's Cut.
func (d *dialect) cut(text []byte) int {
	for at := 0; ; at++ {
		next := bytes.IndexByte(text[at:], '"')
		if next < 0 {
			return len(text)
		}
		at += next
		if !d.opensCell(text, at) {
			continue
		}
		switch q, _, end := d.quoted(text, at); {
		case q == closed || q == escaped:
			at = end
		case q == unclosed && len(text)-at <= records.MaxCell: // past that, splitting will refuse it
			text = text[:lines.Whole(text[:at])]
			at = -1
		}
	}
}

// bareEnd returns the place of the next separator or line break.
func (d *dialect) bareEnd(padded []byte, at int) int {
	if d.isAligned() {
		for !d.ends(padded[at]) || d.separator == gaps && padded[at] == ' ' && !d.ends(padded[at+1]) {
			at++
		}
		return at
	}
	const ones, tops = 0x0101010101010101, 0x8080808080808080
	for {
		word := digits.Load(padded, uint(at))
		other := word ^ ones*uint64(d.separator)
		// A top bit marks each byte that is the separator, or no greater than a carriage return.
		// A borrow can mark a later byte wrongly, but never the first.
		found := ((word-ones*('\r'+1))&^word | (other-ones)&^other) & tops
		if found == 0 {
			at += 8
			continue
		}
		at += bits.TrailingZeros64(found) / 8
		if c := padded[at]; c == d.separator || isBreak(c) {
			return at
		}
		at++
	}
}

var (
	// ErrUnclosed says that the text ends inside a quoted cell.
	ErrUnclosed  = errors.New("the quote that opens this cell is never closed; close it or remove it")
	errMalformed = errors.New(`the quote that opens this cell is not closed at the cell's end; close it, and write a quote inside as ""`)
	errLongCell  = fmt.Errorf("the cell is longer than the limit of %d MiB, or its quote is never closed", records.MaxCell>>20)
	errWide      = errors.New("the row has more cells than the limit of 1,048,576")
)

// record appends the cells of the record at text[at:], undoing their quoting in
// place. It returns where the next starts, and how many lines it has.
func (d *dialect) record(spans []records.Span, text []byte, at int) (_ []records.Span, next, count int, err error) {
	padded := text[:len(text)+lines.Slack]
	limit := len(spans) + records.MaxColumns
	for {
		start := at
		stop := 0
		for text[at] == ' ' || text[at] == '\t' && d.isAligned() {
			at++
		}
		q := malformed
		if text[at] == '"' {
			var end int
			q, stop, end = d.quoted(text, at)
			switch {
			case q == closed || q == escaped:
				inside := text[at+1 : stop]
				if !d.isSheet && (bytes.IndexByte(inside, '\n') >= 0 || bytes.IndexByte(inside, '\r') >= 0) {
					count += lines.Count(inside)
				}
				start, at = at+1, end
				if q == escaped || d.escapes && !bytes.Contains(inside, []byte(`"`)) {
					stop, q = start+unescape(inside), closed
				} else {
					stop = start + undouble(inside)
				}
			case d.lenient:
			case q == malformed:
				return spans, at, count, errMalformed
			case stop-at > records.MaxCell:
				return spans, at, count, errLongCell
			default:
				return spans, at, count, ErrUnclosed
			}
		}
		if q != closed {
			at = d.bareEnd(padded, at)
			stop = at
		}
		if stop-start > records.MaxCell {
			return spans, at, count, errLongCell
		}
		spans = append(spans, records.Span{Start: uint32(start), End: uint32(stop)})
		if len(spans) > limit {
			return spans, at, count, errWide
		}
		for d.isAligned() && isBlank(text[at]) && d.ends(text[at+1]) { // up to the last blank, or the line's end
			at++
		}
		at++
		if isBreak(text[at-1]) {
			if text[at-1] == '\r' && at < len(text) && text[at] == '\n' {
				at++
			}
			return spans, at, count + 1, nil
		}
	}
}

// undouble turns each pair of quotes into one, and returns the new length.
func undouble(text []byte) int {
	n := bytes.IndexByte(text, '"')
	if n < 0 {
		return len(text)
	}
	for at := n; at < len(text); at, n = at+1, n+1 {
		text[n] = text[at]
		if text[at] == '"' {
			at++
		}
	}
	return n
}

// unescape drops the backslash before each quote or backslash, and returns the new length.
func unescape(text []byte) (n int) {
	for at := 0; at < len(text); at, n = at+1, n+1 {
		if text[at] == '\\' && at+1 < len(text) && (text[at+1] == '"' || text[at+1] == '\\') {
			at++
		}
		text[n] = text[at]
	}
	return n
}

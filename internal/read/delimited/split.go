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
	separator byte // none, if there is one column
	// A lenient dialect takes as text an opening quote that is not properly closed,
	// or that would swallow what looks like a row of the given width.
	lenient bool
	width   int
}

const none = '\n'

func isBreak(c byte) bool { return c == '\n' || c == '\r' }

func (d dialect) ends(c byte) bool { return c == d.separator || isBreak(c) }

// A quoting is what follows an opening quote.
type quoting int

const (
	closed quoting = iota
	malformed
	unclosed // within this text
)

// quoted looks for the quote that closes text[open], and the end of that cell.
func (d dialect) quoted(text []byte, open int) (q quoting, closing, end int) {
	for q, closing = unclosed, open+1; ; closing += 2 {
		next := bytes.IndexByte(text[closing:], '"')
		if next < 0 {
			closing = len(text)
			break
		}
		closing += next
		if text[closing+1] != '"' {
			for end = closing + 1; text[end] == ' '; {
				end++
			}
			q = malformed
			if d.ends(text[end]) {
				q = closed
			}
			break
		}
	}
	if d.lenient && d.width > 1 && q != malformed {
		if _, later, spans := bytes.Cut(text[open:closing], []byte("\n")); spans && bytes.Count(later, []byte{d.separator}) >= d.width-1 {
			q = malformed
		}
	}
	return q, closing, end
}

// cut is a lines.Job's Cut.
func (d dialect) cut(text []byte) int {
	for at := 0; ; at++ {
		next := bytes.IndexByte(text[at:], '"')
		if next < 0 {
			return len(text)
		}
		at += next
		before := at - 1
		for before >= 0 && text[before] == ' ' {
			before--
		}
		if before >= 0 && !d.ends(text[before]) {
			continue
		}
		switch q, _, end := d.quoted(text, at); {
		case q == closed:
			at = end
		case q == unclosed && len(text)-at <= records.MaxCell: // past that, splitting will refuse it
			text = text[:lines.Whole(text[:at])]
			at = -1
		}
	}
}

// bareEnd returns the place of the next separator or line break.
func (d dialect) bareEnd(padded []byte, at int) int {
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
		if d.ends(padded[at]) {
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
func (d dialect) record(spans []records.Span, text []byte, at int) (_ []records.Span, next, count int, err error) {
	padded := text[:len(text)+lines.Slack]
	limit := len(spans) + records.MaxColumns
	for {
		start := at
		stop := 0
		for text[at] == ' ' {
			at++
		}
		q := malformed
		if text[at] == '"' {
			var end int
			q, stop, end = d.quoted(text, at)
			switch {
			case q == closed:
				if inside := text[at+1 : stop]; bytes.IndexByte(inside, '\n') >= 0 || bytes.IndexByte(inside, '\r') >= 0 {
					count += lines.Count(inside)
				}
				start = at + 1
				stop = at + 1 + undouble(text[at+1:stop])
				at = end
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

package delimited

import (
	"bytes"
	"iter"
	"slices"
)

// This file finds, from a file's head, how it uses quotes.

// usesEscapes reports whether a file writes quotes as Spark does: some cell makes sense only so, and every cell does.
func usesEscapes(head []byte, separator byte) bool {
	if !bytes.Contains(head, []byte(`\"`)) {
		return false
	}
	return slices.Contains(slices.Collect(dialect{separator: separator}.quotings(head)), escaped) &&
		!slices.Contains(slices.Collect(dialect{separator: separator, escapes: true}.quotings(head)), malformed)
}

// quotings yields how each quote outside a quoted cell is closed. One inside a bare cell is malformed.
func (d dialect) quotings(text []byte) iter.Seq[quoting] {
	return func(yield func(quoting) bool) {
		for at := 0; ; at++ {
			next := bytes.IndexByte(text[at:], '"')
			if next < 0 {
				return
			}
			at += next
			q, end := malformed, at
			if d.opensCell(text, at) {
				q, _, end = d.quoted(text, at)
			}
			if !yield(q) || q == unclosed {
				return
			}
			if q != malformed {
				at = end
			}
		}
	}
}

// opensCell reports whether only spaces stand between the start of a cell and some place.
func (d *dialect) opensCell(text []byte, at int) bool {
	for at > 0 && text[at-1] == ' ' && !d.isAligned() {
		at--
	}
	return at == 0 || d.ends(text[at-1])
}

// hasBareQuotes reports whether some quote in a head is plainly text. The head may end inside a quoted
// cell, unless it is the whole file.
func hasBareQuotes(head []byte, separator byte, isWhole bool) bool {
	for q := range (dialect{separator: separator}).quotings(head) {
		if q == malformed || q == unclosed && isWhole {
			return true
		}
	}
	return false
}

// quotesAsARule tells a tab-separated file that quotes its text from one that has
// no quoting, in which a few texts happen to start with a quote.
func quotesAsARule(head []byte, rows []record) bool {
	// Over three rows in four must open a quote, and there must be enough rows to tell.
	const leastRows, leastShare = 5, 0.75
	head = head[rows[0].start:rows[len(rows)-1].end]
	opened := bytes.Count(head, []byte("\t\"")) + bytes.Count(head, []byte("\n\""))
	return len(rows) >= leastRows && float64(opened) > leastShare*float64(len(rows))
}

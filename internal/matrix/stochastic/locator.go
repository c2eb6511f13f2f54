package stochastic

import "github.com/descent/descent/internal/matrix"

// A Locator finds rows from their places in the whole matrix.
type Locator struct {
	matrix *matrix.Matrix
	firsts []int   // each part's first row, then the number of rows
	coarse []int32 // the part that holds row k<<shift
	shift  int
}

// NewLocator returns a locator of the matrix's rows.
func NewLocator(m *matrix.Matrix) *Locator {
	const marksPerPart = 8 // so that a mark is nearly always in the right part
	l := &Locator{matrix: m, firsts: []int{0}}
	for m.Rows>>l.shift > marksPerPart*len(m.Parts) {
		l.shift++
	}
	for at, p := range m.Parts {
		l.firsts = append(l.firsts, l.firsts[at]+p.Len())
		for len(l.coarse)<<l.shift < l.firsts[at+1] {
			l.coarse = append(l.coarse, int32(at))
		}
	}
	return l
}

// Append appends the examples of some rows.
func (l *Locator) Append(examples []Example, rows []int) []Example {
	for _, row := range rows {
		at := l.coarse[row>>l.shift]
		for row >= l.firsts[at+1] {
			at++
		}
		var e Example
		e.fill(&l.matrix.Parts[at], row-l.firsts[at])
		l.matrix.TouchRow(e.X)
		examples = append(examples, e)
	}
	return examples
}

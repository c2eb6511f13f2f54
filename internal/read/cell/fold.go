package cell

import (
	"slices"
	"sync"
	"unicode/utf8"

	"golang.org/x/text/cases"
)

// caseFolder has no state, so goroutines may share it.
var caseFolder = cases.Fold()

// foldBuffers hold a text and its folded form. Whatever caseFolder is given must be
// on the heap, and with these the callers' buffers need not be.
var foldBuffers = sync.Pool{New: func() any { return new([]byte) }}

// appendCaseFolded appends a text under Unicode's case folding. The two may overlap.
func appendCaseFolded(dst, source []byte) []byte {
	const mostGrowth = 3 // ΐ, of two bytes, folds to six
	buffer := foldBuffers.Get().(*[]byte)
	defer foldBuffers.Put(buffer)
	size := (1+mostGrowth)*len(source) + utf8.UTFMax
	*buffer = slices.Grow((*buffer)[:0], size)[:size]
	copied, folded := (*buffer)[:len(source)], (*buffer)[len(source):]
	copy(copied, source)
	n, _, _ := caseFolder.Transform(folded, copied, true) // it fails only for lack of room
	return append(dst, folded[:n]...)
}

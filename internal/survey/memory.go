package survey

import (
	"unsafe"

	"github.com/descent/descent/internal/spill"
	"github.com/descent/descent/internal/text"
)

const tallyBytes = int64(unsafe.Sizeof(Tally{}))

// AffordColumns refuses a table too wide to survey on so many threads, before any
// of its columns is allocated for.
func AffordColumns(store *spill.Store, columns, threads int) error {
	// besides is a column's share of the plan, of its copies, and of the maps that
	// match headers. It was measured on a table of 100,000 columns.
	const besides = 1024
	surveys := int64(threads + 1) // one for each thread, and one for the whole
	each := surveys*int64(unsafe.Sizeof(Column{})) + besides
	return store.Afford("a survey of "+text.Plural(columns, "column"), int64(columns)*each)
}

// Afford refuses a survey that has outgrown the memory.
func (s *Survey) Afford(store *spill.Store) error {
	var growing, fixed int64
	for at := range s.Columns {
		c := &s.Columns[at]
		growing += c.Values.Bytes() + 8*int64(len(c.Counts)) + c.Terms.Words.Bytes() + c.Terms.Pairs.Bytes()
		growing += tallyBytes * int64(len(c.Terms.OfWords)+len(c.Terms.OfPairs))
		fixed += tallyBytes * int64(len(c.Terms.OfBuckets))
	}
	if err := store.AffordNames(growing); err != nil {
		return err
	}
	return store.Afford("a count for every hash", fixed+2*growing)
}

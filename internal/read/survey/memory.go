package survey

import (
	"unsafe"

	"github.com/descent/descent/internal/base/spill"
	"github.com/descent/descent/internal/feature"
)

const tallyBytes, countBytes = int64(unsafe.Sizeof(Tally{})), int64(unsafe.Sizeof(Count{}))

// Afford refuses a survey that has outgrown the memory.
func (s *Survey) Afford(store *spill.Store) error {
	var growing, fixed int64
	for at := range s.Columns {
		c := &s.Columns[at]
		growing += c.Values.Bytes() + countBytes*int64(len(c.Counts)) + c.Terms.Words.Bytes() + c.Terms.Pairs.Bytes()
		growing += tallyBytes * int64(len(c.Terms.OfWords)+len(c.Terms.OfPairs))
		fixed += tallyBytes * int64(len(c.Terms.OfBuckets))
		fixed += 2 * feature.BinBytes * int64(len(c.Quantiles.Bins)) // the workers have as many
	}
	if err := store.AffordNames(growing); err != nil {
		return err
	}
	return store.Afford("the counts of hashes and quantiles", fixed+2*growing)
}

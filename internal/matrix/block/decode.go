package block

import (
	"iter"

	"github.com/descent/descent/internal/feature"
	"github.com/descent/descent/internal/kernel"
)

// Decoded yields each row's block and place, after setting row to its entries as the coding gave them.
func (s *Set) Decoded(row *feature.Entries) iter.Seq2[*Block, int] {
	return s.decoded(row, func(b *Block) *Block {
		exact := b.Double()
		s.home.Store.Touch(exact.Footprint())
		return exact
	})
}

// DecodedAsStored is Decoded with any rounding to float32, which leaves the exact values on disk.
func (s *Set) DecodedAsStored(row *feature.Entries) iter.Seq2[*Block, int] {
	return s.decoded(row, func(b *Block) *Block { return b })
}

func (s *Set) decoded(row *feature.Entries, valuesOf func(*Block) *Block) iter.Seq2[*Block, int] {
	return func(yield func(*Block, int) bool) {
		for _, b := range s.All() {
			values := valuesOf(b)
			for i := range b.Len() {
				row.Index, row.Value = row.Index[:0], row.Value[:0]
				AppendDecoded(row, values.Row(i), s.schema.Indices())
				if !yield(b, i) {
					return
				}
			}
		}
	}
}

// AppendDecoded adds a row's nonzeros to some entries, each under the index that a schema gives its feature.
func AppendDecoded(rows *feature.Entries, x kernel.Row, indices []uint32) {
	for k := range x.Len() {
		if j, value := x.Entry(k); value != 0 {
			rows.Add(indices[j], value)
		}
	}
}

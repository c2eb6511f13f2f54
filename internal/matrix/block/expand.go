package block

import (
	"iter"

	"github.com/descent/descent/internal/feature"
)

// An Expanding says how to give a table's rows another expansion.
type Expanding struct {
	// Expansion has the rows' own characters, or none.
	feature.Expansion
	// Rough rounds every value to float32 for good, which is enough for a fit with no proof.
	Rough bool
	// Reserved is the bytes that others have a use for, and that the copy must leave them.
	Reserved int64
	Threads  int
}

// Expand returns the rows with another expansion, and a schema of their own, unless there is
// nothing to change.
func (s *Set) Expand(e Expanding) (*Set, error) {
	own := s.schema.Coding()
	if own.Table == nil || e.IsZero() && !own.IsExpanded() {
		return s, nil
	}
	coding, err := own.Expanded(e.Expansion)
	if err != nil {
		return nil, err
	}
	r := reexpansion(own.Table, coding.Table)
	r.coding, r.reserved = coding, e.Reserved
	if exact := r.newEdit; e.Rough {
		r.newEdit = func() edit { return rounding(exact()) }
	}
	return s.recode(r, e.Threads)
}

func reexpansion(from, to *feature.Table) recoding {
	return recoding{newEdit: func() edit { return feature.Reexpansion(from, to) }, growth: to.Expansion.MostEntries()}
}

func rounding(change edit) edit {
	return func(rows *feature.Entries, start int) error {
		err := change(rows, start)
		for k := start; k < len(rows.Value); k++ {
			rows.Value[k] = float64(float32(rows.Value[k]))
		}
		return err
	}
}

// asExpanded is As, where the rows or the schema have an expansion.
func (s *Set) asExpanded(schema *feature.Schema, threads int) (*Set, error) {
	own, wanted := s.schema.Coding(), schema.Coding()
	if own.Table == nil || wanted.Table == nil {
		return nil, ErrSchema
	}
	x := wanted.Table.Expansion
	if x.Characters != nil {
		x.Characters = own.Table.Expansion.Characters
	}
	if coding, err := own.Expanded(x); err == nil && sameFeatures(coding, *wanted) {
		r := reexpansion(own.Table, wanted.Table)
		r.schema = schema
		return s.recode(r, threads)
	}
	if !s.needsUncentring() || wanted.IsCentred() {
		return nil, ErrSchema
	}
	uncentred, err := s.Uncentred(threads)
	if err != nil {
		return nil, ErrSchema
	}
	return uncentred.asExpanded(schema, threads)
}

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

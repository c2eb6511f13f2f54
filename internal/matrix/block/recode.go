package block

import (
	"cmp"
	"slices"

	"github.com/descent/descent/internal/base/parallel"
	"github.com/descent/descent/internal/feature"
	"github.com/descent/descent/internal/kernel"
)

// As returns the rows under a schema that came from their own, as [feature.Schema.Converting] has it. So a
// model can score the data that it was trained on.
func (s *Set) As(schema *feature.Schema, threads int) (*Set, error) {
	if feature.Same(s.schema, schema) {
		return s, nil
	}
	if s.labelNames == nil && schema.Coding().NamesLabels() && !s.schema.IsOpen() {
		s = s.withNamedLabels()
	}
	r, err := s.schema.Converting(schema)
	if err != nil {
		return nil, err
	}
	return s.Recode(r, Copying{Threads: threads})
}

// Products returns the same rows with their scores as their features, which a schema lists. The weights are laid out as a model's.
func (s *Set) Products(weights []float64, schema *feature.Schema, double bool) *Set {
	var batch kernel.Batch
	var rows Builder
	k, scores := schema.Len(), make([]float64, kernel.BatchRows*schema.Len())
	products := s.derive(1, func(_ int, b *Block) *Block {
		if double {
			b = b.Double()
		}
		for first := 0; first < b.Len(); first += kernel.BatchRows {
			batch.Reset()
			end := min(first+kernel.BatchRows, b.Len())
			for i := first; i < end; i++ {
				batch.Add(b.Row(i))
			}
			batch.Scores(scores, weights, k)
			for at, score := range scores[:(end-first)*k] {
				if rows.Add(uint32(at%k), score); at%k == k-1 {
					rows.DropZeros()
					rows.EndRow(0, 1, rows.Rows())
				}
			}
		}
		made := rows.Block(Allocator{})
		made.shareRowsOf(b)
		return made
	})
	products.schema = schema
	return products
}

// Entries returns the number of values that the rows store.
func (s *Set) Entries() (n int) {
	for _, b := range s.blocks {
		n += b.entries
	}
	return n
}

// Copying says how to make a copy of some rows.
type Copying struct {
	// Rough rounds every value to float32 for good, which is enough for a fit with no proof.
	Rough bool
	// Reserved is the bytes that others have a use for, and that the copy must leave them.
	Reserved int64
	Threads  int
}

// Recode returns an edited copy of the rows, or the rows themselves if the recoding is nil.
func (s *Set) Recode(r *feature.Recoding, how Copying) (*Set, error) {
	threads := how.Threads
	switch {
	case r == nil:
		return s, nil
	case r.NewEdit == nil:
		same := s.derive(1, func(_ int, b *Block) *Block { return b }).At(s.home.fresh())
		same.schema = r.Schema
		return same, nil
	case r.InOrder:
		threads = 1
	}
	const (
		entryBytes = 8
		// mostAdded to one block keeps a thread's scratch space to a few megabytes.
		mostAdded = 1 << 17
	)
	grown := entryBytes * int64(r.Growth) * int64(s.Rows())
	home := s.copyHome((s.home.Store.Room()-how.Reserved)/2 - s.HeapBytes() - grown)
	allocator := Allocator{ColdStore: home.Store.NewColdStore()}
	var pieces []*Block
	for _, b := range s.All() {
		pieces = slices.AppendSeq(pieces, b.Pieces(1+mostAdded/max(1, r.Growth)))
	}
	builders, edits := make([]Builder, threads), make([]feature.Edit, threads)
	raw := make([]Raw, len(pieces))
	faults := make([]error, len(pieces))
	parallel.For(threads, len(raw), func(worker, at int) {
		if edits[worker] == nil {
			edits[worker] = r.NewEdit()
		}
		from, rows := pieces[at].Double(), &builders[worker]
		s.home.Store.Touch(from.Footprint())
		faults[at] = rows.addEdited(from, s.schema.Indices(), edits[worker])
		for k := 0; how.Rough && k < len(rows.Value); k++ {
			rows.Value[k] = float64(float32(rows.Value[k]))
		}
		if r.Schema == nil {
			raw[at] = rows.Raw(allocator)
		} else {
			rows.Translate(r.Schema)
			raw[at] = Raw{Block: rows.Block(allocator)}
		}
		home.Adopt(raw[at].Block)
		raw[at].shareRowsOf(from)
	})
	if err := cmp.Or(faults...); err != nil {
		return nil, err
	}
	schema := r.Schema
	if schema == nil {
		var err error
		if _, schema, err = Number(raw, r.Coding, home, threads); err != nil {
			return nil, err
		}
		schema = schema.WithEnds()
	}
	recoded := NewSet(Blocks(raw), schema, s.labelNames).At(home)
	recoded.parent = s
	return recoded, home.Store.Err()
}

// addEdited gathers a block's rows, with each feature's index in place of the feature.
func (b *Builder) addEdited(from *Block, indices []uint32, change feature.Edit) error {
	for i := range from.Len() {
		start := len(b.Index)
		AppendDecoded(&b.Entries, from.Row(i), indices)
		if err := change(&b.Entries, start); err != nil {
			b.DiscardRow()
			return from.Fault(i, err)
		}
		b.DropZeros()
		b.EndRow(0, 1, i)
	}
	return nil
}

// shareRowsOf gives a block everything that another has for each row, but its features.
func (b *Block) shareRowsOf(from *Block) {
	b.Label, b.Weight, b.Offset, b.Group = from.Label, from.Weight, from.Offset, from.Group
	b.Frequency, b.spelling, b.spellings = from.Frequency, from.spelling, from.spellings
	b.source, b.firstLine, b.line = from.source, from.firstLine, from.line
}

// Blocks returns the block of each Raw.
func Blocks(raw []Raw) []*Block {
	blocks := make([]*Block, len(raw))
	for k := range raw {
		blocks[k] = raw[k].Block
	}
	return blocks
}

package block

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"slices"

	"github.com/descent/descent/internal/base/option"
	"github.com/descent/descent/internal/base/parallel"
	"github.com/descent/descent/internal/feature"
	"github.com/descent/descent/internal/kernel"
)

// ErrSchema refuses rows whose features mean something else to the model.
var ErrSchema = errors.New("the data was read with another schema than the model's; read it with the model's Schema")

// As returns the rows under a schema that came from their own: by [Set.AsClasses], by
// [Set.Uncentred], by [Set.Expand], or by saving a model without its zero weights. So a model can score
// the data that it was trained on. Any other schema is refused with [ErrSchema].
func (s *Set) As(schema *feature.Schema, threads int) (*Set, error) {
	if feature.Same(s.schema, schema) {
		return s, nil
	}
	if s.schema.IsOpen() || schema.IsOpen() {
		return nil, ErrSchema
	}
	if s.labelNames == nil && namesLabels(schema.Coding()) {
		s = s.withNamedLabels()
	}
	own, wanted := *s.schema.Coding(), *schema.Coding()
	if own.IsExpanded() || wanted.IsExpanded() {
		return s.asExpanded(schema, threads)
	}
	if sameFeatures(own, wanted) {
		switch {
		case slices.Equal(s.schema.Indices(), schema.Indices()):
			same := s.derive(1, func(_ int, b *Block) *Block { return b }).At(s.home.fresh())
			same.schema = schema
			return same, nil
		case wanted.Span != nil && includes(s.schema, schema):
			return s.recode(recoding{schema: schema, newEdit: shared(func(*feature.Entries, int) error { return nil })}, threads)
		}
	}
	if !s.needsUncentring() {
		return nil, ErrSchema
	}
	change, err := s.newUncentring()
	if err != nil {
		return nil, ErrSchema
	}
	change.coding.Names = wanted.Names
	if sameFeatures(change.coding, wanted) {
		return s.recode(recoding{schema: schema, newEdit: shared(change.edit)}, threads)
	}
	if wanted.Table != nil && !wanted.IsCentred() { // these rows were read without the constant columns
		return nil, option.Errorf("%w.\nTo validate a model with no intercept, read its training data with %s", ErrSchema, option.Name("Uncentred"))
	}
	return nil, ErrSchema
}

// sameFeatures reports whether two codings give a record the same entries.
func sameFeatures(a, b feature.Coding) bool {
	first, err := describeFeatures(a)
	second, _ := describeFeatures(b)
	return err == nil && bytes.Equal(first, second)
}

// describeFeatures returns a coding as JSON, without what it says of labels and unused indices.
func describeFeatures(c feature.Coding) ([]byte, error) {
	c.Span = nil
	c.NamedLabels = false
	if c.Table != nil {
		c.Table = cloneTable(c.Table)
		target := &c.Table.Columns[c.Table.Target]
		*target = feature.Column{Name: target.Name}
	}
	return json.Marshal(c)
}

func cloneTable(t *feature.Table) *feature.Table {
	clone := *t
	clone.Columns = slices.Clone(t.Columns)
	return &clone
}

// includes reports whether a schema has every index of another.
func includes(whole, part *feature.Schema) bool {
	return !slices.ContainsFunc(part.Indices(), func(index uint32) bool {
		_, known := whole.Feature(index)
		return !known
	})
}

// An edit changes the last row of some entries, which starts at a given place and holds
// a coding's indices.
type edit func(rows *feature.Entries, start int) error

// shared is the newEdit of an edit that all threads can use.
func shared(e edit) func() edit { return func() edit { return e } }

// A recoding says how to change rows.
type recoding struct {
	// The features are those of the schema or, if that is nil, the coding's indices that turn out to be used.
	schema *feature.Schema
	coding feature.Coding
	// newEdit is called for each thread.
	newEdit func() edit
	// growth bounds the entries that an edit adds, and reserved is the bytes that others have a use for.
	growth   int
	reserved int64
}

// recode returns an edited copy of the rows.
func (s *Set) recode(r recoding, threads int) (*Set, error) {
	const (
		entryBytes = 8
		// mostAdded to one block keeps a thread's scratch space to a few megabytes.
		mostAdded = 1 << 17
	)
	grown := entryBytes * int64(r.growth) * int64(s.Rows())
	home := s.copyHome((s.home.Store.Room()-r.reserved)/2 - s.HeapBytes() - grown)
	shelf := Shelf{Attic: home.Store.NewAttic()}
	var pieces []*Block
	for _, b := range s.All() {
		pieces = slices.AppendSeq(pieces, b.Pieces(1+mostAdded/max(1, r.growth)))
	}
	builders, edits := make([]Builder, threads), make([]edit, threads)
	raw := make([]Raw, len(pieces))
	faults := make([]error, len(pieces))
	parallel.For(threads, len(raw), func(worker, at int) {
		if edits[worker] == nil {
			edits[worker] = r.newEdit()
		}
		from, rows := pieces[at].Double(), &builders[worker]
		s.home.Store.Touch(from.Footprint())
		faults[at] = rows.addEdited(from, s.schema.Indices(), edits[worker])
		if r.schema == nil {
			raw[at] = rows.Raw(shelf)
		} else {
			rows.Translate(r.schema)
			raw[at] = Raw{Block: rows.Block(shelf)}
		}
		home.Adopt(raw[at].Block)
		raw[at].shareRowsOf(from)
	})
	if err := cmp.Or(faults...); err != nil {
		return nil, err
	}
	schema := r.schema
	if schema == nil {
		var err error
		if _, schema, err = Number(raw, r.coding, home, threads); err != nil {
			return nil, err
		}
		schema = schema.WithEnds()
	}
	recoded := NewSet(Blocks(raw), schema, s.labelNames).At(home)
	recoded.parent = s
	return recoded, home.Store.Err()
}

// addEdited gathers a block's rows, with each feature's index in place of the feature.
func (b *Builder) addEdited(from *Block, indices []uint32, change edit) error {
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

// AppendDecoded adds a row's nonzeros to some entries, each under the index that a schema gives its feature.
func AppendDecoded(rows *feature.Entries, x kernel.Row, indices []uint32) {
	for k := range x.Len() {
		if j, value := x.Entry(k); value != 0 {
			rows.Add(indices[j], value)
		}
	}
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

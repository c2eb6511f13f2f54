package feature

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"math"
	"slices"

	"github.com/descent/descent/internal/base/option"
)

// ErrSchema refuses rows whose features mean something else to the model.
var ErrSchema = errors.New("the data was read with another schema than the model's; read it with the model's Schema")

// An Edit changes the last row of some entries, which starts at a given place and holds a coding's indices.
type Edit func(rows *Entries, start int) error

// A Recoding says how to turn rows of one schema into those of another.
type Recoding struct {
	// The new features are those of the Schema or, if that is nil, the Coding's indices that turn out to be used.
	Schema *Schema
	Coding Coding
	// NewEdit is called for each thread. If it is nil, the rows stay as they are.
	NewEdit func() Edit
	// Growth bounds the entries that an edit adds.
	Growth int
	// InOrder says that the edit numbers names as they appear, so it needs the rows in order.
	InOrder bool
}

// Expanding returns the recoding that gives a table another expansion, which has its own characters
// or none. It returns nil if there is nothing to change.
func (s *Schema) Expanding(x Expansion) (*Recoding, error) {
	if s.coding.Table == nil || x.IsZero() && !s.coding.IsExpanded() {
		return nil, nil
	}
	coding, err := s.coding.Expanded(x)
	r := reexpanding(s.coding.Table, coding.Table)
	r.Coding = coding
	return r, err
}

func reexpanding(from, to *Table) *Recoding {
	return &Recoding{NewEdit: func() Edit { return reexpansion(from, to) }, Growth: to.Expansion.MostEntries()}
}

// Converting returns the recoding to a schema that came from this one: by uncentring, by expanding, by
// naming its labels, by counting unseen features, or by leaving out some. Any other is refused with [ErrSchema].
func (s *Schema) Converting(to *Schema) (*Recoding, error) {
	if s.open || to.open {
		return nil, ErrSchema
	}
	switch r := conversion(s.coding, to); {
	case r != nil && r.NewEdit != nil, r != nil && slices.Equal(s.indices, to.indices):
		return r, nil
	case r != nil && (to.coding.Span != nil && includes(s, to) || to.coding.CountsUnseen && includes(to, s)):
		r.NewEdit = func() Edit { return func(*Entries, int) error { return nil } }
		return r, nil
	case !s.coding.needsUncentring() || to.coding.Table == nil || to.coding.IsCentred():
		return nil, ErrSchema
	}
	u, err := s.newUncentring()
	if err != nil {
		return nil, ErrSchema
	}
	u.coding.Names = to.coding.Names
	r := conversion(u.coding, to)
	if r == nil { // these rows were read without the constant columns
		return nil, option.Errorf("%w.\nTo validate a model with no intercept, read its training data with %s", ErrSchema, option.Name("Uncentred"))
	}
	r.NewEdit = func() Edit {
		expand := reexpansion(u.coding.Table, to.coding.Table)
		return func(rows *Entries, start int) error { return cmp.Or(u.edit(rows, start), expand(rows, start)) }
	}
	return r, nil
}

// conversion returns nil unless a schema's coding differs from another in its expansion at most.
func conversion(from Coding, to *Schema) *Recoding {
	r, wanted := &Recoding{}, to.coding.Table
	if from.Table != nil && wanted != nil && (from.IsExpanded() || to.coding.IsExpanded()) {
		x := wanted.Expansion
		if x.Characters != nil {
			x.Characters = from.Table.Expansion.Characters
		}
		var err error
		r = reexpanding(from.Table, wanted)
		if from, err = from.Expanded(x); err != nil {
			return nil
		}
	}
	if from.Names != nil && to.coding.Names != nil && from.Names != to.coding.Names && to.coding.Span != nil {
		r.NewEdit = renaming(from, to.coding, r.NewEdit)
		from.Names = to.coding.Names
	}
	if r.Schema = to; !sameFeatures(from, to.coding) {
		return nil
	}
	return r
}

// renaming follows any other edit with one that numbers the open indices as a coding that has dropped some names does.
func renaming(from, to Coding, newEdit func() Edit) func() Edit {
	return func() Edit {
		edit := func(*Entries, int) error { return nil }
		if newEdit != nil {
			edit = newEdit()
		}
		return func(rows *Entries, start int) error {
			err := edit(rows, start)
			for k, index := range rows.Index[start:] {
				if index < to.firstOpen() {
					continue
				}
				open, known := to.Names.Find(from.Names.Name(index - to.firstOpen()))
				if rows.Index[start+k] = to.firstOpen() + open; !known {
					rows.Index[start+k] = math.MaxUint32 // which no schema of names has
				}
			}
			return err
		}
	}
}

// reexpansion returns the edit that turns a row of one table into that of the same table with another
// expansion, which has the same characters or none.
func reexpansion(from, to *Table) Edit {
	s := newShaper(from, to)
	return func(rows *Entries, start int) error {
		s.locate(rows, start, hints{})
		kept := start
		for k := start; k < len(rows.Index); k++ {
			index := rows.Index[k]
			if index >= from.size {
				index += to.size - from.size
			} else if index >= to.firstShape {
				continue
			}
			rows.Index[kept], rows.Value[kept] = index, rows.Value[k]
			kept++
		}
		rows.truncate(kept)
		s.encode(rows)
		return nil
	}
}

// sameFeatures reports whether two codings give a record the same entries.
func sameFeatures(a, b Coding) bool {
	first, err := describeFeatures(a)
	second, _ := describeFeatures(b)
	return err == nil && bytes.Equal(first, second)
}

// describeFeatures returns a coding as JSON, without what it says of labels and unused indices.
func describeFeatures(c Coding) ([]byte, error) {
	c.Span, c.NamedLabels, c.CountsUnseen = nil, false, false
	if c.Table != nil {
		c.Table = c.Table.clone()
		target := &c.Table.Columns[c.Table.Target]
		*target = Column{Name: target.Name}
	}
	return json.Marshal(c)
}

func (t *Table) clone() *Table {
	clone := *t
	clone.Columns = slices.Clone(t.Columns)
	return &clone
}

// includes reports whether a schema has every index of another.
func includes(whole, part *Schema) bool {
	return !slices.ContainsFunc(part.Indices(), func(index uint32) bool {
		_, known := whole.Feature(index)
		return !known
	})
}

// NamingLabels returns a coding that reads labels as the names of classes.
func (c Coding) NamingLabels(classes []string) Coding {
	if c.Table == nil {
		c.NamedLabels = true
		return c
	}
	table := c.Table.clone()
	target := &table.Columns[table.Target]
	target.Kind, target.Categories = Category, &Categories{}
	target.Mean, target.Scale, target.Flagged = 0, 0, false
	c.Table = table.WithClasses(slices.Sorted(slices.Values(classes)))
	_ = c.Table.Prepare(c.HashBits > 0) // its checks passed before, and the target has its classes
	return c
}

// NamesLabels reports whether a coding reads labels as the names of classes.
func (c *Coding) NamesLabels() bool {
	return c.NamedLabels || c.Table != nil && c.Table.Columns[c.Table.Target].Categories != nil
}

package feature

import (
	"github.com/descent/descent/internal/read/records"
)

// A Kind says how a column's cells are read.
type Kind string

// The kinds.
const (
	Number   Kind = "number"
	Date     Kind = "date"
	Category Kind = "category"
	Text     Kind = "text"
	Tags     Kind = "tags"
	Vector   Kind = "vector"
	Omitted  Kind = "omitted"
)

// transforms has, for each kind that gives features, its transform in a coding that
// lists its features and in one that hashes them.
var transforms = map[Kind]struct{ listed, hashed transform }{
	Number:   {numberTransform{}, numberTransform{}},
	Date:     {dateTransform{}, dateTransform{}},
	Category: {categoryTransform{}, hashedCategoryTransform{}},
	Text:     {textTransform{}, hashedTextTransform{}},
	Tags:     {tagsTransform{}, hashedTagsTransform{}},
	Vector:   {vectorTransform{}, vectorTransform{}},
}

// transform returns nil for a kind that gives no features.
func (k Kind) transform(hashed bool) transform {
	if hashed {
		return transforms[k].hashed
	}
	return transforms[k].listed
}

// A transform turns the cells of one kind of column into features. It has no state:
// what training learned is in the Column, which the model file stores.
//
// A column has width indices to itself, and an offset counts from the first of them.
type transform interface {
	// statistic is what the survey of the training data must gather.
	statistic() Statistic
	// isValid reports whether a column, which may come from a damaged file, has all
	// that the other methods rely on.
	isValid(c *Column) bool
	width(c *Column) int
	// encode appends the entries of the cell at a row and a place of a batch.
	encode(c *Column, e *Encoder, out *Entries, b *records.Batch, row, place int) error

	name(c *Column, offset uint32, n Naming) string
	// units says how a feature was standardised: its value is (x − centre)/scale.
	units(c *Column, offset uint32) (centre, scale float64)
	// cases restates a feature in terms of what a row of the file has.
	cases(c *Column, offset uint32, n Naming) []Case

	// summary says in a few words how the column is used, with counts if they are wanted.
	summary(c *Column, counts bool) string
	// describe adds to a description what is particular to this kind.
	describe(c *Column, d *Description, hashed bool)
	// onnx adds the column's input to a graph. It reports false if a graph cannot compute its features.
	onnx(c *Column, g columnGraph) (_ columnNodes, ok bool)
}

// A Statistic is what a survey gathers from a column.
type Statistic int

// The statistics. All but NoStatistic include the evidence of the column's kind.
const (
	NoStatistic Statistic = iota
	EvidenceOnly
	NumberMoments
	DateMoments
	ValueCounts
	TermCounts
	TagCounts
	VectorMoments
)

// Statistic returns what must be gathered from a column of this kind.
func (k Kind) Statistic(hashed bool) Statistic {
	if t := k.transform(hashed); t != nil {
		return t.statistic()
	}
	return EvidenceOnly
}

// HasTerms reports whether a cell of this kind has any number of features, and none if it is missing.
func (k Kind) HasTerms() bool { return k == Text || k == Tags }

// AreMoments reports whether the statistic is of numbers or dates.
func (s Statistic) AreMoments() bool { return s == NumberMoments || s == DateMoments }

// unscaled is part of the transforms whose features are not standardised.
type unscaled struct{}

func (unscaled) units(*Column, uint32) (centre, scale float64) { return 0, 1 }

func (unscaled) cases(c *Column, offset uint32, n Naming) []Case {
	return []Case{{Name: c.transform.name(c, offset, n), Value: 1}}
}

// hashing is part of the transforms whose features all take open indices.
type hashing struct{ unscaled }

func (hashing) width(*Column) int { return 0 }

// name is never called, since the width is 0.
func (hashing) name(*Column, uint32, Naming) string { return "" }

func (hashing) onnx(*Column, columnGraph) (_ columnNodes, ok bool) { return columnNodes{}, false }

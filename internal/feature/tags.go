package feature

import (
	"github.com/descent/descent/internal/base/text"
	"github.com/descent/descent/internal/read/records"
)

// tagsTransform gives an indicator to each item of a list such as Action|Comedy. The tags are the
// Words of the column's Vocabulary.
type tagsTransform struct{ textTransform }

func (tagsTransform) statistic() Statistic { return TagCounts }

func (tagsTransform) encode(c *Column, e *Encoder, out *Entries, b *records.Batch, row, place int) error {
	addTags(c, e, out, b.Cell(row, place), func(tag []byte) (uint32, bool) {
		offset, known := c.Vocabulary.Words.Find(tag)
		if !known && e.coding.LaterHashBits > 0 {
			return e.hashOf(c, tag), true
		}
		return c.first + offset, known
	})
	return nil
}

// addTags appends a 1 for each index that a cell's tags have, however often.
func addTags(c *Column, e *Encoder, out *Entries, list []byte, indexOf func(tag []byte) (uint32, bool)) {
	if c.missing.IsMissing(list) {
		return
	}
	from := len(out.Index)
	e.words.SplitTags(list)
	for k := range e.words.Len() {
		if index, known := indexOf(e.words.At(k)); known {
			out.Add(index, 1)
		}
	}
	out.Merge(from)
	for k := range out.Value[from:] {
		out.Value[from+k] = 1
	}
}

func (tagsTransform) name(c *Column, offset uint32, n Naming) string {
	return n.column(c) + "=" + n.escape(tableEscapes, c.Vocabulary.Term(offset))
}

func (tagsTransform) summary(c *Column, counts bool) string {
	if !counts {
		return "tags"
	}
	return "tags, " + text.Plural(c.Vocabulary.Len(), "value")
}

func (tagsTransform) describe(c *Column, d *Description, _ bool) {
	for tag := range uint32(c.Vocabulary.Len()) {
		d.Tags = append(d.Tags, c.Vocabulary.Term(tag))
	}
}

// hashedTagsTransform hashes each tag as a category would be.
type hashedTagsTransform struct{ hashing }

func (hashedTagsTransform) statistic() Statistic                       { return EvidenceOnly }
func (hashedTagsTransform) isValid(*Column) bool                       { return true }
func (hashedTagsTransform) summary(*Column, bool) string               { return "tags" }
func (hashedTagsTransform) describe(c *Column, d *Description, _ bool) { d.Seed = c.seed }

func (hashedTagsTransform) encode(c *Column, e *Encoder, out *Entries, b *records.Batch, row, place int) error {
	addTags(c, e, out, b.Cell(row, place), func(tag []byte) (uint32, bool) { return e.hashOf(c, tag), true })
	return nil
}

package feature

import (
	"math"

	"github.com/descent/descent/internal/base/text"
	"github.com/descent/descent/internal/read/records"
)

// textTransform is TF-IDF: each term has the value (1 + ln count)·IDF, and a cell's
// values are scaled to unit length. They are defined in float32, so storing them loses nothing.
type textTransform struct{ unscaled }

func (textTransform) statistic() Statistic { return TermCounts }

func (textTransform) isValid(c *Column) bool { return c.Vocabulary != nil && c.Vocabulary.isValid() }

func (textTransform) width(c *Column) int { return c.Vocabulary.Len() }

func (textTransform) encode(c *Column, e *Encoder, out *Entries, b *records.Batch, row, place int) error {
	value := b.Cell(row, place)
	if c.missing.IsMissing(value) {
		return nil
	}
	e.words.Split(value)
	from := len(out.Index)
	out.Index = c.Vocabulary.appendTerms(out.Index, &e.words)
	c.Vocabulary.weighTerms(out, from, c.first)
	return nil
}

// weighTerms turns the last indices, which are terms with no values yet, into TF-IDF entries
// whose indices start at first.
func (v *Vocabulary) weighTerms(out *Entries, from int, first uint32) {
	countRepeats(out, from)
	for k := from; k < len(out.Index); k++ {
		out.Value[k] = float64(termFrequency(out.Value[k]) * v.idf(out.Index[k]))
		out.Index[k] += first
	}
	scaleToUnitLength(out.Value[from:])
}

func (textTransform) name(c *Column, offset uint32, n Naming) string {
	return n.column(c) + ":" + c.Vocabulary.Term(offset) // a term has none of the characters to escape
}

func (textTransform) summary(c *Column, counts bool) string {
	if !counts || c.Vocabulary == nil {
		return "text"
	}
	return "text, " + text.Plural(c.Vocabulary.Len(), "term")
}

func (textTransform) describe(c *Column, d *Description, _ bool) { d.IDF = c.Vocabulary.IDFs(false) }

// No ONNX operator splits words as cell.Words does.
func (textTransform) onnx(*Column, columnGraph) (_ columnNodes, ok bool) { return columnNodes{}, false }

// hashedTextTransform is textTransform with hashes for terms. A stream's column has
// no Vocabulary: it keeps every term, with an IDF of 1.
type hashedTextTransform struct{ hashing }

func (hashedTextTransform) statistic() Statistic { return TermCounts }

func (hashedTextTransform) isValid(c *Column) bool {
	return c.Vocabulary == nil || c.Vocabulary.isValid()
}

func (hashedTextTransform) encode(c *Column, e *Encoder, out *Entries, b *records.Batch, row, place int) error {
	value := b.Cell(row, place)
	if c.missing.IsMissing(value) {
		return nil
	}
	e.words.Split(value)
	from := len(out.Index)
	out.Index = AppendBuckets(out.Index, &e.words, c.seed, e.coding.HashBits)
	if e.hashed != nil {
		e.noteTerms(c, out.Index[from:])
	}
	countRepeats(out, from)
	firstOpen := e.coding.firstOpen()
	kept := from
	for k := from; k < len(out.Index); k++ {
		weight := termFrequency(out.Value[k])
		if v := c.Vocabulary; v != nil {
			name := BucketName(out.Index[k])
			term, known := v.Words.Find(name[:])
			if !known {
				continue
			}
			weight *= v.idf(term)
		}
		out.Index[kept] = firstOpen + out.Index[k]
		out.Value[kept] = float64(weight)
		kept++
	}
	out.truncate(kept)
	scaleToUnitLength(out.Value[from:])
	return nil
}

// noteTerms keeps the names of the buckets that AppendBuckets gave the words in hand.
func (e *Encoder) noteTerms(c *Column, buckets []uint32) {
	for k, bucket := range buckets {
		word := (k + 1) / 2
		term := string(e.words.At(word))
		if k > 0 && k%2 == 0 {
			term = string(e.words.At(word-1)) + " " + term
		}
		e.hashed[e.coding.firstOpen()+bucket] = c.Name + ":" + term
	}
}

func (hashedTextTransform) summary(c *Column, counts bool) string {
	return textTransform{}.summary(c, counts)
}

func (hashedTextTransform) describe(c *Column, d *Description, _ bool) {
	d.Seed = c.seed
	if c.Vocabulary != nil {
		d.IDF = c.Vocabulary.IDFs(true)
	}
}

// countRepeats turns the last indices, which have no values yet, into one entry
// for each distinct index, whose value is its count.
func countRepeats(out *Entries, from int) {
	for len(out.Value) < len(out.Index) {
		out.Value = append(out.Value, 1)
	}
	out.Merge(from)
}

func termFrequency(count float64) float32 {
	if count == 1 {
		return 1
	}
	return float32(1 + math.Log(count))
}

func scaleToUnitLength(values []float64) {
	squares := 0.0
	for _, x := range values {
		squares += x * x
	}
	factor := float32(1 / math.Sqrt(squares))
	for k, x := range values {
		values[k] = float64(float32(x) * factor)
	}
}

package feature

import (
	"iter"
	"unicode/utf8"

	"github.com/descent/descent/internal/read/records"
)

// Characters is the expansion that gives a column of text its Grams. It has no factors, since it needs the cells themselves.
const Characters = "characters"

// Grams are the character n-grams of a column of text, which let words that share a stem, or are
// misspelt, count alike. They are weighed as its words are, and scaled to unit length apart from those.
type Grams struct {
	Column int `json:"column"`
	// Vocabulary has the n-grams as its Words.
	Vocabulary *Vocabulary `json:"vocabulary"`

	first uint32
}

// The lengths of n-grams, in characters.
const shortestGram, longestGram = 2, 5

// GramsOf yields the n-grams of a word with a space at each end. It keeps that in scratch.
func GramsOf(word []byte, scratch *[]byte) iter.Seq[[]byte] {
	*scratch = append(append(append((*scratch)[:0], ' '), word...), ' ')
	padded := *scratch
	return func(yield func([]byte) bool) {
		for start := range padded {
			end := start
			for n := 1; n <= longestGram && end < len(padded) && utf8.RuneStart(padded[start]); n++ {
				_, size := utf8.DecodeRune(padded[end:])
				end += size
				if n >= shortestGram && !yield(padded[start:end]) {
					return
				}
			}
		}
	}
}

func (g *Grams) isValid(t *Table) bool {
	return t.hasColumn(g.Column) && t.IsFeature(g.Column) && t.Columns[g.Column].Kind == Text && g.Vocabulary != nil && g.Vocabulary.isValid()
}

func (g *Grams) encode(c *Column, e *Encoder, out *Entries, b *records.Batch, row, place int) {
	value := b.Cell(row, place)
	if c.missing.IsMissing(value) {
		return
	}
	e.words.Split(value)
	from := len(out.Index)
	for k := range e.words.Len() {
		for gram := range GramsOf(e.words.At(k), &e.key) {
			if term, known := g.Vocabulary.Words.Find(gram); known {
				out.Index = append(out.Index, term)
			}
		}
	}
	g.Vocabulary.weighTerms(out, from, g.first)
}

// name puts an n-gram in brackets, which no word has.
func (g *Grams) name(t *Table, index uint32, n Naming) string {
	return n.column(&t.Columns[g.Column]) + ":[" + g.Vocabulary.Term(index-g.first) + "]"
}

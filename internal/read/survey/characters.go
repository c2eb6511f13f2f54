package survey

import (
	"math"

	"github.com/descent/descent/internal/feature"
	"github.com/descent/descent/internal/feature/names"
)

// mostWordsToTry is the mean number of distinct words in a cell beyond which a search does not try
// characters unasked. Longer texts have words enough, and their n-grams would be ten times as many.
const mostWordsToTry = 40

// characters returns the character n-grams that the request wants of each column of text.
func (p *Plan) characters(t *feature.Table, s *Survey) (all []feature.Grams) {
	if !t.Request.Has(feature.Characters) || p.HashBits > 0 {
		return nil
	}
	for at := range t.Columns {
		terms := &s.Columns[at].Terms
		if !t.IsFeature(at) || t.Columns[at].Kind != feature.Text || t.Request.Optional && terms.wordsPerRow(s.Weight) > mostWordsToTry {
			continue
		}
		if v := terms.grams(s.Weight, s.rowsPerWeight()); v.Len() > 0 {
			all = append(all, feature.Grams{Column: at, Vocabulary: v})
		}
	}
	return all
}

func (t *Terms) wordsPerRow(totalWeight float64) (mean float64) {
	for _, rows := range t.OfWords {
		mean += rows.Weight / totalWeight
	}
	return mean
}

// grams returns the n-grams of the words that are in two rows, and those that two words share. It
// estimates the rows that have each from those that have its words, taken as independent.
func (t *Terms) grams(totalWeight, rowsPerWeight float64) *feature.Vocabulary {
	var seen names.Table
	// The Weight of each tally is −ln of the share of the rows that lack the n-gram.
	var tallies []Tally
	var scratch []byte
	for word, rows := range t.OfWords {
		own := Tally{-math.Log1p(-min(1, rows.Weight/totalWeight)), rows.Rows, uint32(word)}
		for gram := range feature.GramsOf(t.Words.Name(uint32(word)), &scratch) {
			note(&seen, &tallies, gram, own)
		}
	}
	v := &feature.Vocabulary{}
	for gram, rows := range tallies {
		if rows.Rows >= 2 {
			v.Words.Add(seen.Name(uint32(gram)))
			v.AppendIDF(-math.Expm1(-rows.Weight)*rowsPerWeight*totalWeight, rowsPerWeight*totalWeight)
		}
	}
	return v
}

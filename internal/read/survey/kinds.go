package survey

import (
	"cmp"
	"slices"
	"strings"

	"github.com/descent/descent/internal/feature"
	"github.com/descent/descent/internal/read/cell"
	"github.com/descent/descent/internal/read/records"
)

// This file judges a column's kind from its evidence.

// judge returns a column's kind and, if it is omitted, why.
func (p *Plan) judge(at int, e *Evidence) (kind feature.Kind, why string) {
	switch forced := p.Forced[at]; {
	case forced == feature.Number && e.Dates+e.Forms[cell.CalendarMonth] > e.Numbers && at != p.Table.Target:
		return feature.Date, ""
	case forced == feature.Number && e.areLists() && at != p.Table.Target:
		return feature.Vector, ""
	case forced != "":
		return forced, ""
	}
	return p.judgeCells(at, e)
}

// judgeCells is judge, had the user said nothing.
func (p *Plan) judgeCells(at int, e *Evidence) (kind feature.Kind, why string) {
	quantity := cmp.Or(e.writtenQuantity(at == p.Table.Target), e.quantity())
	if e.areQualified() && e.areFew() {
		quantity = ""
	}
	named := p.Table.HasHeader && cell.NamesIdentifier(p.Table.Columns[at].Name)
	switch {
	case at == p.Table.Target && quantity == feature.Number && !p.NamedLabels:
		return feature.Number, ""
	case at == p.Table.Target:
		return feature.Category, ""
	case e.present()+e.Vague == 0 && !p.Unending:
		return feature.Omitted, "empty"
	case quantity == feature.Date, quantity == feature.Number && (e.Fractions+e.clocks() > 0 || e.Padded == 0 && !named):
		return quantity, ""
	case e.areVectors():
		return feature.Vector, ""
	case e.areTags():
		return feature.Tags, ""
	case 2*e.Lists > e.present():
		return feature.Omitted, records.Nested
	case e.isText():
		return feature.Text, ""
	case e.isIdentifier(named) && (!p.Unending || e.Distinct.count() >= unendingIdentifierShare*float64(e.present())):
		return feature.Omitted, feature.Identifier
	}
	return feature.Category, ""
}

// The thresholds for judging a kind, which are rules of thumb.
const (
	// A column of quantities may have mostStrays other cells, or one in cellsPerStray, as typing mistakes.
	mostStrays, cellsPerStray = 2, 10
	// leastMeasurements is how many fractions, large numbers or dates show a column to hold measurements, not ratings.
	leastMeasurements = 10
	// mostPlaceholders is how many distinct words among measurements are placeholders, such as "unknown", however often they
	// occur.
	mostPlaceholders = 2
	// With more ranges than this for each measurement, the cells are bands, and so categories.
	mostRangesPerNumber = 2
	// Cells are lists if they average leastTagsInList, and each tag is in leastUsesOfTag of the distinct ones.
	leastTagsInList, leastUsesOfTag = 1.1, 2
	// Names of categories have a word or two; text has more on average.
	leastWordsInText = 2.5
	// Shorter cells are text if they average leastWordsInShortText, and each word is in leastUsesOfWord of the distinct ones.
	leastWordsInShortText, leastUsesOfWord = 1.5, 1.5
	// Long cells with more distinct values than this are text, even if most are repeats.
	mostLongCategories = 200
	// An identifier is distinct in this share of its cells, which allows for some repeated rows.
	identifierShare = 0.9
	// A stream's first 1,000 rows have 95% distinct cells of a category with 10,000 values, and more than this of one with 100,000.
	unendingIdentifierShare = 0.995
	// Fewer cells than this may all differ by chance.
	leastIdentifierCells = 20
)

// quantity returns Number or Date if the cells are meant as such, and else "".
// Any other cells in the column are then mistakes, to be reported.
func (e *Evidence) quantity() feature.Kind {
	kind := feature.Number
	quantities := e.Numbers
	measurements := e.Fractions + e.Large
	if e.Dates > e.Numbers {
		kind = feature.Date
		quantities = e.Dates
		measurements = e.Dates
	}
	others := e.present() - quantities
	words := len(e.FewWords)
	areStrays := quantities > others && e.areStrays(others)
	arePlaceholders := others == e.Words && measurements >= leastMeasurements &&
		(words <= mostPlaceholders || words < manyWords && measurements > others)
	areFewerThanFractions := kind == feature.Number && e.Fractions > 0 && e.Fractions >= others
	ranges := e.Forms[cell.Range]
	areRanges := ranges > 0 && e.areStrays(others-ranges) && measurements >= max(leastMeasurements, ranges/mostRangesPerNumber)
	if areStrays || arePlaceholders || areFewerThanFractions || areRanges {
		return kind
	}
	return ""
}

func (e *Evidence) areStrays(cells int) bool {
	return cells <= max(mostStrays, e.present()/cellsPerStray)
}

// writtenQuantity returns Number or Date if the cells are numbers with a unit in words, durations or
// months, and else "". A few such values may be names instead, as 2010-11 and 1st are. They count only if no other
// cell is among them and, for a target, not at all.
func (e *Evidence) writtenQuantity(isTarget bool) feature.Kind {
	kind, written, plain := feature.Number, max(e.measures(), e.clocks()), e.Numbers
	if months := e.Forms[cell.CalendarMonth]; months > written {
		kind, written, plain = feature.Date, months, e.Dates
	}
	if 2*e.Durations > e.present() {
		return feature.Number
	}
	if written == 0 || written < plain && e.areStrays(written) {
		return ""
	}
	others := e.present() - written - plain
	areMany := e.Distinct.count() > largestRating
	areStrays := e.areStrays(others) && areMany && kind == feature.Number
	// Some mixed units are for the user to convert, but many are no units at all, as in addresses and seat numbers.
	units := e.units()
	isLetter := func(u Unit) bool { return len(u.Name) == 1 && !strings.Contains(u.Example, " ") }
	areUnits := len(units) <= 1 || areMany && len(units) < manyUnits && slices.ContainsFunc(units, func(u Unit) bool { return !isLetter(u) })
	if (others == 0 || areStrays) && areUnits && (areMany || written >= plain && !isTarget) {
		return kind
	}
	return ""
}

// areFew reports whether the values repeat as categories do.
func (e *Evidence) areFew() bool {
	return e.Distinct.count() <= max(largestRating, min(mostLongCategories, float64(e.present())/2))
}

// areTags reports whether cells are lists of items that recur. Text with few combinations is left as categories, which lose nothing.
func (e *Evidence) areTags() bool {
	distinct, tags, tagsInCell := e.Distinct.count(), e.DistinctTags.count(), float64(e.Tags)/float64(max(1, e.Words))
	if 2*e.Lists > e.present() {
		return float64(e.Tags) >= leastUsesOfTag*tags
	}
	return 2*e.Words > e.present() && distinct > largestRating && tags <= distinct && tagsInCell >= leastTagsInList && distinct*tagsInCell >= leastUsesOfTag*tags
}

// isText reports whether cells are several words long, and too varied to be categories.
func (e *Evidence) isText() bool {
	cells := float64(e.present())
	distinct := e.Distinct.count()
	areLong := e.Words > 0 && e.WordCount >= leastWordsInText*cells
	areShort := cells >= leastIdentifierCells && float64(e.ShortWords) >= leastWordsInShortText*cells
	wordsRecur := areShort && distinct*float64(e.ShortWords)/cells >= leastUsesOfWord*e.Vocabulary.count()
	// Where nearly every cell differs, the words are all that could carry anything. One word alone does not, as in Order 17.
	wordsRecur = wordsRecur || e.isIdentifier(false) && e.WordCount >= leastWordsInShortText*cells && e.Vocabulary.count() > 1
	return (areLong || wordsRecur) && 2*distinct > cells || areLong && distinct > mostLongCategories
}

// codes returns the cells on the usual list of missing ones that are values here,
// because most of the column's values are codes of their shape: NA among EU and AS.
func (e *Evidence) codes() []string {
	if e.Words <= e.Numbers+e.Dates {
		return nil
	}
	counts := map[cell.CodeShape]int{}
	for _, word := range e.FewWords {
		counts[word.Shape]++
		if 2*counts[word.Shape] > len(e.FewWords) {
			return word.Shape.Lookalikes()
		}
	}
	return nil
}

// isIdentifier reports whether nearly every cell is different, and that is no accident.
func (e *Evidence) isIdentifier(namedSo bool) bool {
	return e.Distinct.count() >= identifierShare*float64(e.present()+e.Vague) && (e.present() >= leastIdentifierCells || namedSo && e.present() > 1)
}

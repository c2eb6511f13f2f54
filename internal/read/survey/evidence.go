package survey

import (
	"bytes"
	"encoding/binary"
	"math"
	"slices"
	"unicode"

	"github.com/zeebo/xxh3"

	"github.com/descent/descent/internal/read/cell"
	"github.com/descent/descent/internal/read/records"
)

// Evidence counts what a column's cells look like.
type Evidence struct {
	Missing, Vague        int
	Numbers, Dates, Words int
	// Of the numbers: those that are not whole, those with a zero in front, and
	// those too large to be the steps of a rating.
	Fractions, Padded, Large int
	// WordCount is the estimated number of words in all the cells.
	WordCount float64
	// FewWords has the first manyWords distinct Words.
	FewWords []Word
	// Distinct leaves out the cells that were gathered as moments.
	Distinct Sketch
	// ShortWords counts the words that have a letter, in cells of two or three, and Vocabulary the distinct ones.
	ShortWords int
	Vocabulary Sketch

	// Units are those of numbers, and of the Words that are numbers with a unit. Bare is the largest number with none.
	Units Units
	Bare  float64
	// Of the Words: those in each form of a quantity, and those that the file has as durations and as lists.
	Forms            [cell.Other]int
	Durations, Lists int
	// Tags counts the items of the Words taken as lists, and DistinctTags the distinct ones.
	Tags         int
	DistinctTags Sketch
	// Clocks counts each way of writing a cell.Clock.
	Clocks [cell.ClockForms]int
	Years  YearEvidence
	// Vectors is of the Words.
	Vectors VectorEvidence
	// Zonings counts the dates that were gathered as moments, and AheadOfUTC says that some clock is not UTC's.
	Zonings    [cell.WithZone + 1]int
	AheadOfUTC bool
}

const (
	// manyWords is more distinct words than the placeholders among numbers ever are.
	manyWords = 8
	// largestRating is the top of the longest common scale of ratings.
	largestRating = 20
)

// A Word is what is kept of a cell that is neither a number nor a date.
type Word struct {
	Hash  uint64
	Shape cell.CodeShape
}

func (e *Evidence) present() int { return e.Numbers + e.Dates + e.Words }

// observeCell takes in a cell of a batch. Only text is guessed at.
func (e *Evidence) observeCell(b *records.Batch, row, place int, missing *cell.MissingRule) {
	v := b.Value(row, place)
	if v.Type == records.List {
		e.Lists++
	}
	if v.Type == records.Vector {
		items, _ := b.Vector(row, place)
		e.Vectors.observe(items, true, 1)
		e.Words++
		return
	}
	isQuantity := v.IsNumber() && !math.IsInf(v.Number, 0) || v.Type == records.Instant || v.Type == records.Duration
	if !isQuantity || missing.HasOwnWords() && missing.IsMissing(b.Cell(row, place)) {
		e.observe(b.Cell(row, place), 1, missing)
		return
	}
	if written := b.Written(row, place); len(written) > 0 {
		e.Distinct.add(xxh3.Hash(written))
	} else {
		e.Distinct.add(xxh3.HashSeed(binary.LittleEndian.AppendUint64(make([]byte, 0, 8), math.Float64bits(v.Number)), uint64(v.Nanoseconds)))
	}
	if !v.IsNumber() {
		e.observeTime(v)
	} else if e.observeNumber(v.Number, false, 1); v.Type == records.Percentage {
		e.Units.add([]byte(cell.Percent), b.Cell(row, place), false)
	} else {
		e.observeBare(v.Number)
	}
}

func (e *Evidence) observeTime(v records.Value) {
	if v.Type == records.Instant {
		e.Dates++
		e.observeZone(v.Zone.Zoning, float64(v.Zone.MinutesAhead))
	} else {
		e.Words++
		e.Durations++
	}
}

// observe takes in n cells that have one trimmed text.
func (e *Evidence) observe(value []byte, n int, missing *cell.MissingRule) {
	if missing.IsMissing(value) {
		e.Missing += n
		return
	}
	hash := xxh3.Hash(value)
	if e.Distinct.add(hash); e.Vectors.observeText(value, n) {
		e.Words += n
		return
	}
	switch form, r, unit := cell.Guess(value); {
	case form == cell.Numeral:
		e.observeNumber(r.Either(), cell.IsPadded(value), n)
		if unit != nil {
			e.Units.add(unit, value, false)
		} else {
			e.observeBare(r.Either())
		}
	case e.Years.observe(value, n) || form == cell.CalendarDate:
		e.Dates += n
	case missing.IsVague(value):
		e.Vague += n
	default:
		e.Words += n
		e.noteWord(Word{hash, cell.ShapeOf(value)})
		e.observeForm(form, unit, value, n)
		e.observeWords(value, n)
		e.observeTags(value, hash, n)
	}
}

func (e *Evidence) observeForm(form cell.Form, unit, value []byte, n int) {
	if form == cell.Other {
		return
	}
	if e.Forms[form] += n; form == cell.Clock {
		_, clock := cell.Duration(value, "")
		e.Clocks[clock] += n
	} else if unit != nil {
		e.Units.add(unit, value, form == cell.WithUnit)
	}
}

// observeTags takes a cell for a list, or for one tag if any of its items is too long for that.
func (e *Evidence) observeTags(value []byte, hash uint64, n int) {
	const longestTag = 48 // bytes
	if !bytes.ContainsAny(value[:min(len(value), longestTag)], "[|;,") {
		e.Tags += n
		e.DistinctTags.add(hash)
		return
	}
	for tag := range cell.Tags(value) {
		if e.Tags += n; len(tag) > longestTag {
			e.DistinctTags.add(hash)
			return
		}
		e.DistinctTags.add(xxh3.Hash(tag))
	}
}

func (e *Evidence) observeWords(value []byte, n int) {
	const mostShort = 3
	count := cell.CountWords(value)
	e.WordCount += float64(n) * count
	if count <= 1 || count > mostShort {
		return
	}
	for word := range bytes.FieldsSeq(value) {
		if bytes.ContainsFunc(word, unicode.IsLetter) {
			e.ShortWords += n
			e.Vocabulary.add(xxh3.Hash(word))
		}
	}
}

func (e *Evidence) observeZone(zoning cell.Zoning, ahead float64) {
	e.Zonings[zoning]++
	e.AheadOfUTC = e.AheadOfUTC || ahead != 0
}

// zoning returns that of most of the times of day.
func (e *Evidence) zoning() cell.Zoning {
	switch with, without := e.Zonings[cell.WithZone], e.Zonings[cell.WithoutZone]; {
	case with > without:
		return cell.WithZone
	case without > 0:
		return cell.WithoutZone
	}
	return cell.NoTimeOfDay
}

// observeBare takes in a number that has no unit.
func (e *Evidence) observeBare(x float64) {
	if x*x > e.Bare*e.Bare {
		e.Bare = x
	}
}

func (e *Evidence) observeNumber(x float64, padded bool, n int) {
	e.Numbers += n
	if x != math.Trunc(x) {
		e.Fractions += n
	}
	if padded {
		e.Padded += n
	}
	if x*x > largestRating*largestRating {
		e.Large += n
	}
}

func (e *Evidence) noteWord(word Word) {
	if len(e.FewWords) < manyWords && !slices.Contains(e.FewWords, word) {
		e.FewWords = append(e.FewWords, word)
	}
}

func (e *Evidence) merge(o *Evidence) {
	e.Missing += o.Missing
	e.Vague += o.Vague
	e.WordCount += o.WordCount
	e.Numbers += o.Numbers
	e.Dates += o.Dates
	e.Words += o.Words
	e.Fractions += o.Fractions
	e.Padded += o.Padded
	e.Large += o.Large
	e.ShortWords += o.ShortWords
	e.Durations += o.Durations
	e.Lists += o.Lists
	e.Tags += o.Tags
	for form, n := range o.Forms {
		e.Forms[form] += n
	}
	for form, n := range o.Clocks {
		e.Clocks[form] += n
	}
	e.observeBare(o.Bare)
	e.Units.merge(o.Units)
	e.Years.merge(o.Years)
	e.Vectors.merge(o.Vectors)
	for zoning, n := range o.Zonings {
		e.Zonings[zoning] += n
	}
	e.AheadOfUTC = e.AheadOfUTC || o.AheadOfUTC
	for _, word := range o.FewWords {
		e.noteWord(word)
	}
	e.Vocabulary.merge(o.Vocabulary)
	e.Distinct.merge(o.Distinct)
	e.DistinctTags.merge(o.DistinctTags)
}

// A Sketch counts distinct values by keeping their smallest hashes. It is exact up
// to sketchSize, within about 2% beyond, and does not depend on their order.
type Sketch struct {
	Hashes []uint64
	Limit  uint64 // if not 0, no larger hash can matter
}

// The relative error of the count is about 1/√sketchSize.
const sketchSize = 4096

func (s *Sketch) add(hash uint64) {
	if s.Limit == 0 || hash <= s.Limit {
		s.Hashes = append(s.Hashes, hash)
		if len(s.Hashes) >= 2*sketchSize {
			s.compact()
		}
	}
}

func (s *Sketch) merge(o Sketch) {
	for _, hash := range o.Hashes {
		s.add(hash)
	}
}

func (s *Sketch) compact() {
	slices.Sort(s.Hashes)
	s.Hashes = slices.Compact(s.Hashes)
	if len(s.Hashes) >= sketchSize {
		s.Hashes = s.Hashes[:sketchSize]
		s.Limit = s.Hashes[sketchSize-1]
	}
}

func (s *Sketch) count() float64 {
	s.compact()
	if s.Limit == 0 {
		return float64(len(s.Hashes))
	}
	return (sketchSize - 1) * 0x1p64 / float64(s.Limit)
}

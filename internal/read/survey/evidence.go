package survey

import (
	"bytes"
	"math"
	"slices"

	"github.com/zeebo/xxh3"

	"github.com/descent/descent/internal/read/cell"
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
	// ShortWords counts the words, without digits, in cells of two or three, and Vocabulary the distinct ones.
	ShortWords int
	Vocabulary Sketch

	// Units are those of numbers, and of the Words that are numbers with a unit. Bare is the largest number with none.
	Units Units
	Bare  float64
	// Of the Words, Months are months, and Clocks are durations or times of day in each form.
	Months int
	Clocks [cell.ClockForms]int
	Years  YearEvidence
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

// observe takes in n cells that have one trimmed value.
func (e *Evidence) observe(value []byte, n int, missing *cell.MissingRule) {
	if missing.IsMissing(value) {
		e.Missing += n
		return
	}
	hash := xxh3.Hash(value)
	e.Distinct.add(hash)
	if r := cell.Number(value); r.Valid() {
		e.observeNumber(r.Either(), cell.IsPadded(value), n)
		e.observeUnit(cell.SignOf(value), value, r.Either(), n)
		return
	}
	switch isShort := e.Years.observe(value, n); {
	case isShort || cell.Date(value).Valid():
		e.Dates += n
	case missing.IsVague(value):
		e.Vague += n
	default:
		e.Words += n
		e.noteWord(Word{hash, cell.ShapeOf(value)})
		e.observeWords(value, n)
	}
}

// observeWords looks further into cells that are neither numbers nor dates.
func (e *Evidence) observeWords(value []byte, n int) {
	const mostShort = 3
	count := cell.CountWords(value)
	e.WordCount += float64(n) * count
	if count > mostShort {
		return
	}
	for word := range bytes.FieldsSeq(value) {
		if count > 1 && !bytes.ContainsAny(word, "0123456789") {
			e.ShortWords += n
			e.Vocabulary.add(xxh3.Hash(word))
		}
	}
	if _, form := cell.Duration(value, ""); form != cell.NoClock {
		e.Clocks[form] += n
	} else if !math.IsNaN(cell.Month(value)) {
		e.Months += n
	} else if r, unit := cell.Measure(value); r.Valid() {
		e.Units.add(unit, value, n, true)
	}
}

func (e *Evidence) observeZone(date []byte) {
	zoning, ahead := cell.ZoneOf(date)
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

// observeUnit takes in the unit of a number, which may have none.
func (e *Evidence) observeUnit(unit, value []byte, x float64, n int) {
	if unit != nil {
		e.Units.add(unit, value, n, false)
	} else if size := math.Abs(x); size > math.Abs(e.Bare) {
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
	if math.Abs(x) > largestRating {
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
	e.Months += o.Months
	for form, n := range o.Clocks {
		e.Clocks[form] += n
	}
	e.observeUnit(nil, nil, o.Bare, 1)
	e.Units.merge(&o.Units)
	e.Years.merge(o.Years)
	for zoning, n := range o.Zonings {
		e.Zonings[zoning] += n
	}
	e.AheadOfUTC = e.AheadOfUTC || o.AheadOfUTC
	for _, hash := range o.Vocabulary.Hashes {
		e.Vocabulary.add(hash)
	}
	for _, word := range o.FewWords {
		e.noteWord(word)
	}
	for _, hash := range o.Distinct.Hashes {
		e.Distinct.add(hash)
	}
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

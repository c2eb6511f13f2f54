// Package survey learns how to read a table's columns from the whole of them.
//
// What is worth gathering from a column depends on its kind, and its kind on all
// its cells. So a Plan guesses from the first rows, and a Survey then gathers both
// the statistics for that guess and the evidence to check it. Only a wrong guess
// costs another pass. Surveys of consecutive parts merge into that of the whole.
package survey

import (
	"bytes"
	"math"

	"github.com/descent/descent/internal/base/option"
	"github.com/descent/descent/internal/base/text"
	"github.com/descent/descent/internal/feature"
	"github.com/descent/descent/internal/feature/names"
	"github.com/descent/descent/internal/read/cell"
	"github.com/descent/descent/internal/read/records"
)

// A Survey sums up some rows. Its zero value is of none, and gob can carry it.
type Survey struct {
	// Rows and Weight are of the rows that have a target and a weight above 0.
	Rows    int
	Weight  float64
	Columns []Column
	// Labels are the numbers of the target.
	Labels cell.NumericLabels

	rows           []int // scratch
	weights, items []float64
	words          cell.Words
	// recent are the last two labels that Labels took in. With two classes, they spare it nearly every row.
	recent [2][]byte
}

// A Column has the statistic that the plan asks for, of one column.
type Column struct {
	Evidence Evidence
	Moments  Moments
	Vectors  VectorMoments
	// Quantiles are gathered with the moments of a number, if the table needs knots.
	Quantiles feature.Quantiles
	// Values has each spelling, outer spaces included, and Counts its number of cells and their weight.
	Values names.Table
	Counts []Count
	Terms  Terms
}

// A Count is of the cells that have one spelling.
type Count struct {
	Cells  int
	Weight float64
}

// Reset empties the survey and keeps its memory.
func (s *Survey) Reset() {
	s.Rows = 0
	s.Weight = 0
	s.Labels = cell.NumericLabels{}
	s.recent = [2][]byte{}
	for at := range s.Columns {
		c := &s.Columns[at]
		c.Evidence = Evidence{Distinct: Sketch{Hashes: c.Evidence.Distinct.Hashes[:0]}, Vocabulary: Sketch{Hashes: c.Evidence.Vocabulary.Hashes[:0]}, DistinctTags: Sketch{Hashes: c.Evidence.DistinctTags.Hashes[:0]}}
		c.Moments, c.Vectors = Moments{}, VectorMoments{}
		c.Quantiles.Bins = c.Quantiles.Bins[:0]
		c.Counts = c.Counts[:0]
		c.Values.Reset()
		c.Terms.reset()
	}
}

// Add surveys a batch, whose columns are bound to the plan's table.
func (s *Survey) Add(p *Plan, b *records.Batch, places []int) error {
	if s.Columns == nil {
		s.Columns = make([]Column, len(p.Gather))
	}
	t := &p.Table
	missing := p.Table.MissingRules()
	s.rows = s.rows[:0]
	s.weights = s.weights[:0]
	for row := range b.Len() {
		s.rows = append(s.rows, row)
		s.weights = append(s.weights, 1)
	}
	s.gather(p, t.Target, b, places[t.Target], missing[t.Target])

	s.rows = s.rows[:0]
	s.weights = s.weights[:0]
	for row := range b.Len() {
		if !s.hasLabel(p, b, row, places[t.Target], missing[t.Target]) {
			continue
		}
		weight, _, err := t.ReadWeight(b, row, places)
		if err != nil {
			return err
		}
		offset, err := t.ReadOffset(b, row, places)
		if err != nil {
			return err
		}
		if weight > 0 && !math.IsInf(offset, -1) {
			s.rows = append(s.rows, row)
			s.weights = append(s.weights, weight)
			s.Weight += weight
		}
	}
	s.Rows += len(s.rows)
	for at := range p.Gather {
		if at != t.Target {
			s.gather(p, at, b, places[at], missing[at])
		}
	}
	return nil
}

// hasLabel reports whether a row has a target, and watches how that is written.
func (s *Survey) hasLabel(p *Plan, b *records.Batch, row, place int, missing *cell.MissingRule) bool {
	if p.Table.LabelSeparator != "" {
		return !p.Table.LacksLabels(b.Cell(row, place), missing)
	}
	gathered := p.Gather[p.Table.Target]
	isWatched := gathered != feature.ValueCounts && s.Labels.Watches(p.Labels)
	if b.Value(row, place).Type != records.Text && !missing.HasOwnWords() && !isWatched {
		return true
	}
	label := b.Cell(row, place)
	if missing.IsMissing(label) || gathered == feature.NumberMoments && missing.IsVague(label) {
		return false
	}
	if isWatched {
		s.watchLabel(label, p.Labels)
	}
	return true
}

func (s *Survey) watchLabel(label []byte, target cell.Target) {
	if bytes.Equal(label, s.recent[0]) || bytes.Equal(label, s.recent[1]) {
		return
	}
	s.recent = [2][]byte{append(s.recent[1][:0], label...), s.recent[0]}
	if r := cell.Number(label); r.Valid() {
		s.Labels.Add(label, r.Either(), target)
	}
}

func (s *Survey) gather(p *Plan, at int, b *records.Batch, place int, missing *cell.MissingRule) {
	c := &s.Columns[at]
	if p.Gather[at].AreMoments() {
		style := p.Table.Columns[at].Style()
		style.IsDate = p.Gather[at] == feature.DateMoments
		wantsQuantiles := at != p.Table.Target && p.Table.Request.NeedsKnots()
		s.gatherMoments(c, b, place, &style, missing, wantsQuantiles)
		return
	}
	switch p.Gather[at] {
	case feature.VectorMoments:
		s.gatherVectors(c, b, place, missing)
	case feature.ValueCounts:
		for k, row := range s.rows {
			c.count(b.Raw(row, place), Count{1, s.weights[k]})
		}
	case feature.EvidenceOnly, feature.TermCounts, feature.TagCounts:
		seed := feature.Seed(p.Table.Columns[at].Name)
		for k, row := range s.rows {
			c.Evidence.observeCell(b, row, place, missing)
			if p.Gather[at] == feature.EvidenceOnly {
				continue
			}
			switch value := b.Cell(row, place); {
			case missing.IsMissing(value):
			case p.Gather[at] == feature.TagCounts:
				s.words.SplitTags(value)
				c.Terms.addTags(&s.words, s.weights[k])
			default:
				s.words.Split(value)
				c.Terms.add(&s.words, s.weights[k], seed, p.HashBits)
			}
		}
	}
}

func (s *Survey) gatherMoments(c *Column, b *records.Batch, place int, style *cell.Style, missing *cell.MissingRule, wantsQuantiles bool) {
	sums := newShiftedSums()
	isPlain := !style.IsDate && !style.HasWordUnit() && !cell.IsClockUnit(style.Unit)
	values, usual := b.ValuesOf(place), records.TypeFor(*style)
	isQuick := values != nil && !missing.HasOwnWords() && !style.HasWordUnit()
	for k := 0; k < len(s.rows); k++ {
		if isQuick {
			if k = s.gatherValues(c, &sums, values, usual, k, wantsQuantiles); k == len(s.rows) {
				break
			}
		}
		row := s.rows[k]
		r, unit := b.Read(row, place, style)
		switch v := b.Value(row, place); {
		case !r.Valid(), missing.HasOwnWords() && missing.IsMissing(b.Cell(row, place)):
			c.Evidence.observeCell(b, row, place, missing)
			continue
		case isPlain && unit == nil:
			c.Evidence.observeNumber(r.Either(), v.Type == records.Text && cell.IsPadded(b.Cell(row, place)), 1)
			c.Evidence.observeBare(r.Either())
		case style.IsDate && v.Type == records.Text && math.IsNaN(cell.Month(b.Cell(row, place))):
			c.Evidence.Dates++
			c.Evidence.observeZone(b.Zone(row, place))
			c.Evidence.Years.observe(b.Cell(row, place), 1)
		default:
			c.Evidence.observeCell(b, row, place, missing)
		}
		// Encoding will report the cell, if the column does turn out to be numeric.
		x, err := b.Choose(r, row, place, style)
		if err != nil || math.Abs(x) > feature.MaxNumber {
			c.Moments.Unread++
			continue
		}
		if sums.isExtreme(x) {
			sums.addExtreme(x)
		}
		sums.powerSums = sums.plus(x, s.weights[k])
		if wantsQuantiles {
			c.Quantiles.Bins = append(c.Quantiles.Bins, feature.Bin{Weight: s.weights[k], Least: x})
		}
	}
	c.Moments.merge(sums.moments())
}

// gatherValues goes through the rows from some place on, while they have a value of one type, and returns where it stopped.
func (s *Survey) gatherValues(c *Column, sums *shiftedSums, values []records.Value, usual records.Type, k int, wantsQuantiles bool) int {
	rows, weights, from := s.rows, s.weights[:len(s.rows)], k
	fractions, large, own := 0, 0, sums.powerSums // in registers
	for ; k < len(rows); k++ {
		v := &values[rows[k]]
		x := v.Quantity()
		if v.Type != usual && (v.Type != records.Float32 || usual != records.Number) || !(x*x <= feature.MaxNumber*feature.MaxNumber) {
			break
		}
		if usual != records.Number {
			c.Evidence.observeTime(*v)
		}
		if x != math.Trunc(x) {
			fractions++
		}
		if x*x > largestRating*largestRating {
			large++
		}
		if sums.isExtreme(x) {
			sums.addExtreme(x)
			c.Evidence.observeBare(x)
		}
		if own = own.plus(x, weights[k]); wantsQuantiles {
			c.Quantiles.Bins = append(c.Quantiles.Bins, feature.Bin{Weight: weights[k], Least: x})
		}
	}
	if e := &c.Evidence; usual == records.Number {
		e.Numbers, e.Fractions, e.Large = e.Numbers+k-from, e.Fractions+fractions, e.Large+large
	}
	sums.powerSums = own
	return k
}

func (c *Column) count(value []byte, n Count) {
	if at := int(c.Values.Add(value)); at < len(c.Counts) {
		c.Counts[at].Cells += n.Cells
		c.Counts[at].Weight += n.Weight
	} else {
		c.Counts = append(c.Counts, n)
	}
}

// observeValues replaces the evidence by that of the counted values.
func (c *Column) observeValues(missing *cell.MissingRule) {
	c.Evidence = Evidence{}
	for k, n := range c.Counts {
		c.Evidence.observe(cell.Trim(c.Values.Name(uint32(k))), n.Cells, missing)
	}
}

// trimmed returns the counts of the values without their outer spaces.
func (c *Column) trimmed() *Column {
	hasSpaces := false
	for k := range uint32(c.Values.Len()) {
		value := c.Values.Name(k)
		hasSpaces = hasSpaces || len(cell.Trim(value)) < len(value)
	}
	if !hasSpaces {
		return c
	}
	trimmed := &Column{}
	for k, n := range c.Counts {
		trimmed.count(cell.Trim(c.Values.Name(uint32(k))), n)
	}
	return trimmed
}

// MaxCategories is the most distinct values that a column may have without hashing.
const MaxCategories = 1 << 24

// Merge adds the survey of the rows that come next.
func (s *Survey) Merge(p *Plan, later *Survey) error {
	if s.Columns == nil {
		s.Columns = make([]Column, len(p.Gather))
	}
	s.Rows += later.Rows
	s.Weight += later.Weight
	s.Labels.Merge(&later.Labels, p.Labels)
	for at := range later.Columns {
		c := &s.Columns[at]
		other := &later.Columns[at]
		c.Evidence.merge(&other.Evidence)
		c.Moments.merge(other.Moments)
		c.Vectors.merge(other.Vectors)
		c.Quantiles.Merge(&other.Quantiles)
		c.Terms.merge(&other.Terms, p.HashBits)
		for k, n := range other.Counts {
			c.count(other.Values.Name(uint32(k)), n)
		}
		limit := MaxCategories
		what := "values"
		if p.Table.Columns[at].Kind.HasTerms() {
			limit = names.MaxNames
			what = "terms"
		}
		if c.Values.Len() > MaxCategories || c.Values.Full() || c.Terms.Words.Full() || c.Terms.Pairs.Full() {
			name := p.Table.Columns[at].Name
			return option.Errorf("column %s has more distinct %s than the limit of %s, or 2 GiB of them.\nBound them with %s, or use %s",
				text.Quote(name), what, text.Count(limit), option.Name("HashBits"), option.Set("Ignore", text.Argument(name)))
		}
	}
	return nil
}

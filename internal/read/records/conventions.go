package records

import (
	"context"
	"errors"
	"math"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/descent/descent/internal/base/option"
	"github.com/descent/descent/internal/base/text"
	"github.com/descent/descent/internal/read/cell"
)

// A Kind is a kind of cell that two conventions read differently.
type Kind int

// The kinds.
const (
	Numbers Kind = iota
	Dates
	// measures are numbers that may have units in words. They follow the notation of Numbers, but
	// are no evidence for it.
	measures
	kinds
)

var styles = [kinds]cell.Style{Dates: {IsDate: true}, measures: {Unit: "any"}}

func kindOf(style *cell.Style) Kind {
	switch {
	case style.IsDate:
		return Dates
	case style.HasWordUnit():
		return measures
	}
	return Numbers
}

// notated returns the kind whose notation this one follows.
func (k Kind) notated() Kind {
	if k == measures {
		return Numbers
	}
	return k
}

// YearFirst is a notation of dates besides the Choices. It settles only those with years of two digits.
const YearFirst = "ymd"

// A Notation names a convention for each kind, or leaves it open.
type Notation [2]string

// Choices lists each kind's conventions, in the order of cell.Readings.
var Choices = [2][]string{Numbers: {"point", "comma"}, Dates: {"mdy", "dmy"}}

var wording = [2]struct {
	option, question string
	has              [2]string
}{
	Numbers: {"Decimal", "may have a decimal mark or a thousands separator", [2]string{"a decimal point", "a decimal comma"}},
	Dates:   {"DateOrder", "may have the month first or the day first", [2]string{"the month first", "the day first"}},
}

// Conventions works out how one file writes numbers and dates. In order of
// strength the evidence is: what the user states, the cells of the same column,
// those of other columns, and what the model's training data did.
type Conventions struct {
	source           Source
	stated, previous Notation
	ctx              context.Context // of the read that this serves

	counting [kinds]sync.Once
	verdicts [kinds][]verdict // by kind and column
	proofs   [kinds][][2]int  // by kind, column and convention
	overall  [kinds]verdict
	relied   [kinds]atomic.Bool
}

// A verdict is a convention, or none. A cell that breaks a firm one is a mistake.
type verdict struct {
	convention  int
	known, firm bool
}

// NewConventions returns the conventions of a file, which it looks into only if
// some cell calls for that.
func NewConventions(ctx context.Context, source Source, stated, previous Notation) *Conventions {
	return &Conventions{source: source, stated: stated, previous: previous, ctx: ctx}
}

// Years returns how to read a column's years: as in training, unless the user has stated an order.
func (c *Conventions) Years(trained cell.Years) cell.Years {
	if c != nil && c.stated[Dates] != "" {
		trained.First = c.stated[Dates] == YearFirst
	}
	return trained
}

// Learned returns what a later file from the same source may be assumed to do.
func (c *Conventions) Learned() Notation {
	n := c.stated
	for kind, v := range c.overall {
		// That a file has decimal points says nothing of a later one's 1,234.
		if c.relied[kind].Load() && v.known && (Kind(kind) == Dates || v.convention == 1) {
			n[Kind(kind).notated()] = Choices[Kind(kind).notated()][v.convention]
		}
	}
	return n
}

func (c *Conventions) choose(r cell.Readings, b *Batch, row, column int, kind Kind) (float64, error) {
	var v verdict
	if c != nil {
		c.counting[kind].Do(func() { c.settle(kind) })
		v = c.verdicts[kind][column]
	}
	own, proven := r.Proves()
	kind = kind.notated()
	words := wording[kind]
	isLikeDecimal := kind == Numbers && math.Abs(r.First) < math.Abs(r.Second) // as 1.234 is, and 1,234 is not
	switch {

	case v.known && !math.IsNaN(r.Under(v.convention)):
		return r.Under(v.convention), nil
	case proven && !v.firm:
		return r.Under(own), nil
	case proven && c.stated[kind] != "":
		return 0, b.Fault(row, column, "%s has %s, against %s", text.Quote(b.Cell(row, column)), words.has[own], option.Set(words.option, c.stated[kind]))
	case proven:
		return 0, b.Fault(row, column, "%s has %s, but other cells of the column have %s.\nWrite them all one way.",
			text.Quote(b.Cell(row, column)), words.has[own], words.has[1-own])
	case isLikeDecimal && b.Separator != ';':
		return r.First, nil
	}
	return 0, b.Fault(row, column, "%s %s, and no other cell shows which.\nSay which with %s or %s.",
		text.Quote(b.Cell(row, column)), words.question, option.Set(words.option, Choices[kind][0]), option.Set(words.option, Choices[kind][1]))
}

// forget readies the conventions for other rows, and keeps their memory.
func (c *Conventions) forget() {
	c.counting = [kinds]sync.Once{}
	c.overall = [kinds]verdict{}
}

// settle reaches the verdicts on one kind of cell.
func (c *Conventions) settle(kind Kind) {
	defer c.relied[kind].Store(true)
	columns := len(c.source.Layout().Names)
	verdicts := slices.Grow(c.verdicts[kind][:0], columns)[:columns]
	c.verdicts[kind] = verdicts
	if stated := slices.Index(Choices[kind.notated()], c.stated[kind.notated()]); stated >= 0 {
		for column := range verdicts {
			verdicts[column] = verdict{convention: stated, known: true, firm: true}
		}
		return
	}
	counts := countProofs(c.proofs[kind], c.source.Sample(), kind)
	c.proofs[kind] = counts
	if sum(counts) == [2]int{} && c.source.Repeatable() {
		counts = c.seekProofs(kind)
	}
	total := sum(counts)
	previous := slices.Index(Choices[kind.notated()], c.previous[kind.notated()])
	switch {
	case total[0] > 0 && total[1] == 0:
		c.overall[kind] = verdict{convention: 0, known: true}
	case total[1] > 0 && total[0] == 0:
		c.overall[kind] = verdict{convention: 1, known: true}
	case total == [2]int{} && previous >= 0:
		c.overall[kind] = verdict{convention: previous, known: true}
	}
	for column, n := range counts {
		switch {
		case n[0] > n[1]:
			verdicts[column] = verdict{convention: 0, known: true, firm: true}
		case n[1] > 0:
			verdicts[column] = verdict{convention: 1, known: true, firm: true}
		default:
			verdicts[column] = c.overall[kind]
		}
	}
}

// seekProofs returns the counts of the first batch of the file that proves anything.
func (c *Conventions) seekProofs(kind Kind) [][2]int {
	counts := c.proofs[kind]
	// Any fault here will stop the read that is under way.
	_ = c.source.Each(c.ctx, slices.Repeat([]bool{true}, len(counts)), func() Worker { return &proofSeeker{kind: kind, found: &counts} })
	return counts
}

// countProofs counts the cells that are valid under only one convention, in the
// columns that are mostly of the kind. It reuses the memory of counts.
func countProofs(counts [][2]int, b *Batch, kind Kind) [][2]int {
	counts = slices.Grow(counts[:0], len(b.Names))[:len(b.Names)]
	clear(counts)
	for column := range counts {
		lead := 0 // of the cells of this kind over the others
		for row := range b.Len() {
			r, _ := b.Read(row, column, &styles[kind])
			if convention, proven := r.Proves(); proven {
				counts[column][convention]++
			}
			if r.Valid() {
				lead++
			} else if !cell.IsAbsent(b.Cell(row, column)) {
				lead--
			}
		}
		if lead <= 0 {
			counts[column] = [2]int{}
		}
	}
	return counts
}

func sum(counts [][2]int) (total [2]int) {
	for _, n := range counts {
		total[0] += n[0]
		total[1] += n[1]
	}
	return total
}

// A proofSeeker stops at the first batch that proves anything.
type proofSeeker struct {
	kind   Kind
	counts [][2]int
	found  *[][2]int
}

func (s *proofSeeker) Work(b *Batch) error {
	s.counts = countProofs(nil, b, s.kind)
	return nil
}

func (s *proofSeeker) Deliver(int) error {
	if sum(s.counts) == [2]int{} {
		return nil
	}
	*s.found = s.counts
	return errors.New("found")
}

// Package expand chooses the expansions of a table: which columns get curves, which dates a
// calendar, and which pairs a surface. It goes by what a model without them leaves unexplained.
// Package feature has the features themselves.
package expand

import (
	"iter"
	"math"
	"slices"

	"github.com/descent/descent/internal/feature"
	"github.com/descent/descent/internal/matrix/block"
	"github.com/descent/descent/internal/model"
	"github.com/descent/descent/internal/problem"
)

// Trend is the curve in the rows' time, which a search tries apart from the other curves.
const Trend = "trend"

// A Menu is all that the rows of one table could be expanded with. It depends on no label.
type Menu struct {
	feature.Request
	table   *feature.Table
	factors []feature.Factor
	// pairable counts the first factors, which may be in pairs.
	pairable int
	// time, if not nil, is the place of the column that the folds go forward in.
	time *int
}

// NewMenu returns the menu of some rows, or nil if they have no expansion to add or to take away.
// Its Kinds are those that the table has a use for. The optional ones are only for a search.
// A column with a sign is offered only a monotone curve.
func NewMenu(rows *block.Set, signs *problem.Signs, isSearch bool) *Menu {
	t := rows.Schema().Coding().Table
	if t == nil || t.Request.Kinds == nil {
		return nil
	}
	m := &Menu{table: t}
	if t.Request.Optional && !isSearch {
		return m
	}
	m.factors, m.pairable = t.FindFactors(feature.Rows{Each: cellsOf(rows), HasSign: signs.Bind, Room: rows.Home().Store.Room()})
	m.Optional = t.Request.Optional
	m.Kinds = slices.DeleteFunc(slices.Clone(t.Request.Kinds), func(kind string) bool { return !m.offers(kind) })
	return m
}

// cellsOf returns the Each of some rows.
func cellsOf(rows *block.Set) func(*feature.CellFinder) iter.Seq[feature.RowWeight] {
	return func(cells *feature.CellFinder) iter.Seq[feature.RowWeight] {
		return func(yield func(feature.RowWeight) bool) {
			var row feature.Entries
			for b, i := range rows.Decoded(&row) {
				if cells.Find(&row, 0); !yield(feature.RowWeight{Weight: b.WeightOf(i), Frequency: b.FrequencyOf(i)}) {
					return
				}
			}
		}
	}
}

// SetTime names the column that the folds go forward in.
func (m *Menu) SetTime(column int) {
	m.time = &column
	for k, f := range m.factors {
		m.factors[k].StraightInPairs = f.StraightInPairs || f.Column == column && f.Knots != nil
	}
}

// Within returns the menu with its knots cut to the range of some rows. Their model then meets later rows
// beyond its knots, as the final model will.
func (m *Menu) Within(rows *block.Set) *Menu {
	within := *m
	within.factors = slices.Clone(m.factors)
	var columns, places []int
	for k, f := range m.factors {
		if f.Knots != nil {
			columns, places = append(columns, f.Column), append(places, k)
		}
	}
	ranges := slices.Repeat([][2]float64{{math.Inf(1), math.Inf(-1)}}, len(columns))
	cells := feature.NewCellFinder(m.table, columns)
	for range cellsOf(rows)(cells) {
		for k, at := range columns {
			if x, isPresent := cells.Value(at); isPresent {
				ranges[k] = [2]float64{min(ranges[k][0], x), max(ranges[k][1], x)}
			}
		}
	}
	for k, place := range places {
		within.factors[place] = m.factors[place].Within(ranges[k][0], ranges[k][1])
	}
	return &within
}

// offers reports whether the table has anything to expand in some way.
func (m *Menu) offers(kind string) bool {
	switch kind {
	case feature.Characters:
		return m.table.Expansion.Characters != nil
	case feature.Pairs:
		return m.pairable > 1
	}
	return m.singles(kind) != nil
}

// singles returns the factors that a kind other than pairs would each give a shape.
func (m *Menu) singles(kind string) (all []term) {
	for k, f := range m.factors {
		own := f.Kind()
		if own == feature.Curves && m.Optional && m.time != nil && *m.time == f.Column {
			own = Trend
		}
		if own == kind && !f.IsStraight() {
			all = append(all, term{k, none})
		}
	}
	return all
}

// NeedsResiduals reports whether Add looks at a model to choose the shapes of some kind.
func (m *Menu) NeedsResiduals(kind string) bool {
	return kind == feature.Pairs || m.Optional && kind != feature.Characters
}

// Residuals are what a model leaves unexplained of some rows, which have no expansion but characters.
type Residuals struct {
	Model *model.Model
	Rows  *block.Set
	// Sharers is how many are looked at side by side.
	Sharers int
}

// Add returns an expansion with more of some kind, and reports whether it found any. If the user
// named the kind, that is every curve or part of a date, or at least one pair. Otherwise it is
// only the shapes that would explain more of the residuals than chance could.
func (m *Menu) Add(x feature.Expansion, kind string, r Residuals) (_ feature.Expansion, found bool, err error) {
	if kind == feature.Characters {
		x.Characters = m.table.Expansion.Characters
		return x, x.Characters != nil, nil
	}
	terms := slices.DeleteFunc(m.singles(kind), func(t term) bool {
		codes := &m.factors[t.first] // which add nothing to a curve with a knot at each of them
		return codes.Codes != nil && slices.ContainsFunc(x.Factors, func(f feature.Factor) bool { return f.Column == codes.Column && len(f.Knots) >= len(codes.Codes) })
	})
	if m.NeedsResiduals(kind) {
		s, err := newScreen(m, r)
		if err != nil {
			return x, false, err
		}
		if kind == feature.Pairs {
			terms = s.choosePairs(m.IsNamed())
		} else {
			terms = s.choose(terms, len(terms), false)
		}
	}
	slices.SortFunc(terms, compareTerms)
	for _, t := range terms {
		if t.second == none {
			x = x.With(m.factors[t.first])
		} else {
			x = x.With(m.factors[t.first], m.factors[t.second])
		}
	}
	return x, len(terms) > 0, nil
}

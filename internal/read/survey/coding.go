package survey

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/descent/descent/internal/base/text"
	"github.com/descent/descent/internal/feature"
	"github.com/descent/descent/internal/feature/names"
	"github.com/descent/descent/internal/read/cell"
)

// Coding completes the plan from a survey that Revise accepted.
func (p *Plan) Coding(s *Survey) (feature.Coding, error) {
	t := p.Table
	missing := t.MissingRules()
	for at := range s.Columns {
		if p.Gather[at] == feature.NoStatistic {
			continue
		}
		if err := p.checkDoubts(at, &s.Columns[at]); err != nil {
			return feature.Coding{}, err
		}
		p.complete(&t.Columns[at], at, s, missing[at])
		if t.IsFeature(at) && t.Columns[at].Kind == feature.Date && s.Columns[at].Evidence.AheadOfUTC && t.Request.Has(feature.Calendar) {
			t.Expansion.Zones = append(t.Expansion.Zones, at)
		}
	}
	t.Expansion.Characters = p.characters(&t, s)
	coding := feature.Coding{Table: &t, HashBits: p.HashBits}
	for _, cross := range t.Crosses {
		for _, at := range cross {
			if c := t.Columns[at]; !t.IsFeature(at) {
				reason := ""
				if c.Why != "" {
					reason = ": it is " + c.Why
				}
				return coding, fmt.Errorf("column %s cannot be crossed, since it gives no features%s", text.Quote(c.Name), reason)
			}
		}
		if p.HashBits == 0 {
			coding.Names = &names.Table{}
		}
	}
	return coding, t.Prepare(p.HashBits > 0)
}

// checkDoubts refuses a column of quantities that can be read in two ways, unless an option has settled that.
func (p *Plan) checkDoubts(at int, seen *Column) error {
	switch c := &p.Table.Columns[at]; {
	case c.Kind == feature.Date:
		return seen.Evidence.Years.checkOrder(c, p.DateOrder)
	case c.Kind != feature.Number:
		return nil
	case at == p.Table.Target || p.Forced[at] != "":
		return seen.Evidence.checkUnits(c, p.Forced[at] != "")
	default:
		return cmp.Or(seen.Evidence.checkUnits(c, false), seen.Moments.checkSentinel(c, seen.Evidence.present()))
	}
}

// complete fills in a column from the statistic that its transform asked for, and
// omits it if it is constant.
func (p *Plan) complete(c *feature.Column, at int, s *Survey, missing *cell.MissingRule) {
	seen := &s.Columns[at]
	e := &seen.Evidence
	isTarget := at == p.Table.Target
	c.Present = e.present() + e.Vague
	c.Missing = e.Missing
	c.Overruled = !isTarget && p.isOverruled(at, seen)
	constant := false
	switch {
	case c.IsNumeric():
		constant = p.completeNumbers(c, seen, isTarget)
		if !isTarget && !p.Unending && c.Noise == 0 && seen.Moments.Least < seen.Moments.Most {
			c.Range = seen.Moments.usualRange(c.Present)
		}
		if c.Range != nil && p.Forced[at] != "" { // the user vouches for every number
			c.Range = []float64{seen.Moments.Least, seen.Moments.Most}
		}
	case c.Kind == feature.Vector:
		p.completeVector(c, seen)
	case p.Gather[at] == feature.ValueCounts:
		constant = p.completeCategories(c, seen, missing, isTarget)
	case p.Gather[at] == feature.TermCounts || p.Gather[at] == feature.TagCounts:
		c.Vocabulary = seen.Terms.vocabulary(s.Weight, s.rowsPerWeight())
	case c.Kind == feature.Category: // hashed, so its values were not counted
		constant = e.Distinct.count() == 1
		c.Undecided = e.present() == 0 && p.Forced[at] == ""
	}
	if constant && c.Missing == 0 && !isTarget && p.Forced[at] == "" && !p.Unending {
		*c = feature.Column{Name: c.Name, Kind: feature.Omitted, Why: feature.Constant}
	}
}

// isOverruled reports whether the user's word made a difference to a column.
func (p *Plan) isOverruled(at int, seen *Column) bool {
	if p.Forced[at] == "" {
		return false
	}
	c := &p.Table.Columns[at]
	kind, _ := p.judgeCells(at, &seen.Evidence)
	return kind != c.Kind || c.Kind == feature.Number && seen.Moments.checkSentinel(c, seen.Evidence.present()) != nil
}

// completeCategories lists a column's categories, and reports whether it has only one.
func (p *Plan) completeCategories(c *feature.Column, seen *Column, missing *cell.MissingRule, isTarget bool) (constant bool) {
	categories := seen.trimmed().categories(missing, isTarget)
	c.Categories = sortedCategories(categories)
	switch {
	case isTarget:
		c.MergedLabels = seen.mergedLabels(c.Categories, missing)
	case seen.Evidence.Missing > 0:
		c.Categories.Names.Add([]byte(cell.Missing))
	default:
		weights := make([]float64, len(categories))
		for k, g := range categories {
			weights[k] = g.weight
		}
		c.Categories.SetShares(weights)
	}
	if !p.Unending && !slices.ContainsFunc(categories, func(g group) bool { return cell.IsMissing(g.spelling) }) {
		c.Codes = nil // none occurred
	}
	if !isTarget {
		for k := range uint32(seen.Values.Len()) {
			c.Categories.NoteSpelling(seen.Values.Name(k))
		}
	}
	return len(categories) == 1
}

// completeNumbers sets how a column is standardised, and reports whether it is a
// constant that the model can do without.
func (p *Plan) completeNumbers(c *feature.Column, seen *Column, isTarget bool) (redundant bool) {
	e := &seen.Evidence
	m := seen.Moments
	c.Present = e.Numbers + e.measures() + e.clocks()
	c.IsTruths = c.Kind == feature.Number && c.Unit == "" && e.Fractions == 0 && m.Least == 0 && m.Most == 1
	c.IsWhole = c.Kind == feature.Number && c.Style() == cell.Style{} && e.Fractions == 0
	c.Zoning = e.zoning()
	c.Missing = e.Missing + e.Vague
	noise := m.noise(e.Fractions == 0)
	if c.Kind == feature.Date {
		c.Present = e.Dates + e.Forms[cell.CalendarMonth]
		noise = 0
	}
	oneValue := m.Most-m.Least <= noise
	if oneValue && !isTarget {
		c.Noise = noise
		m.Least = m.Mean
		m.Most = m.Mean
		m.Squares = 0
	}
	if !oneValue {
		c.Knots, c.KnotShares = seen.Quantiles.Knots(m.Most)
	}
	c.Mean = m.Mean
	c.Scale = m.scale()
	c.Flagged = c.Missing > 0 || p.Unending
	switch {
	case isTarget:
	case p.NoScale:
		c.Scale = 1
	case !p.Uncentred:
		c.Centre = centreFor(m.Mean, c.Knots)
	}
	// In a model with no intercept, a column of ones is the user's own.
	servesAsIntercept := p.Uncentred && c.Kind == feature.Number && m.Mean != 0
	return oneValue && m.Unread == 0 && c.Present == e.present() && !servesAsIntercept
}

// centreFor returns the mean, unless outliers have put that so far from most rows that subtracting it
// would round away the differences between knots. It then returns the middle knot.
func centreFor(mean float64, knots []float64) float64 {
	const mostGaps = 1e8 // which leave eight digits
	for k := 1; k < len(knots); k++ {
		if middle := knots[len(knots)/2]; math.Abs(mean-middle) > mostGaps*(knots[k]-knots[k-1]) {
			return middle
		}
	}
	return mean
}

package survey

import (
	"fmt"
	"slices"
	"strings"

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
		if p.Gather[at] != nothing {
			p.complete(&t.Columns[at], at, s, missing[at])
		}
	}
	coding := feature.Coding{Table: &t, HashBits: p.HashBits}
	for _, cross := range t.Crosses {
		for _, at := range cross {
			if c := t.Columns[at]; !t.IsFeature(at) {
				return coding, fmt.Errorf("column %s cannot be crossed, since it gives no features%s", text.Quote(c.Name), strings.TrimSuffix(": it is "+c.Why, ": it is "))
			}
		}
		if p.HashBits == 0 {
			coding.Names = &names.Table{}
		}
	}
	return coding, t.Prepare(p.HashBits > 0)
}

func (p *Plan) complete(c *feature.Column, at int, s *Survey, missing *cell.MissingRule) {
	seen, isTarget := &s.Columns[at], at == p.Table.Target
	e, constant := &seen.Evidence, false
	c.Present, c.Missing = e.present()+e.Vague, e.Missing
	switch {
	case c.IsNumeric():
		constant = p.completeNumbers(c, seen, isTarget)
	case p.Gather[at] == values:
		categories := seen.categories(missing, isTarget)
		constant, c.Categories = len(categories) == 1, sortedCategories(categories, e.Missing > 0 && !isTarget)
		if !p.Unending && !slices.ContainsFunc(categories, func(g group) bool { return cell.IsMissing(g.spelling) }) {
			c.Codes = nil // none occurred
		}
	case p.Gather[at] == terms:
		c.Vocabulary = seen.Terms.vocabulary(s.Weight)
	case c.Kind == feature.Category:
		constant, c.Undecided = e.Distinct.count() == 1, e.present() == 0 && p.Forced[at] == ""
	}
	if constant && c.Missing == 0 && !isTarget && p.Forced[at] == "" && !p.Unending {
		*c = feature.Column{Name: c.Name, Kind: feature.Omitted, Why: "constant"}
	}
}

// completeNumbers sets how a column is standardised, and reports whether it is a
// constant that the model can do without.
func (p *Plan) completeNumbers(c *feature.Column, seen *Column, isTarget bool) (redundant bool) {
	e, m := &seen.Evidence, seen.Moments
	c.Present, c.Missing = e.Numbers, e.Missing+e.Vague
	noise := m.noise(e.Fractions == 0)
	if c.Kind == feature.Date {
		c.Present, noise = e.Dates, 0
	}
	oneValue := m.Most-m.Least <= noise
	if oneValue && !isTarget {
		c.Noise = noise
		m.Least, m.Most, m.Squares = m.Mean, m.Mean, 0
	}
	c.Mean, c.Scale, c.Flagged = m.Mean, m.scale(), c.Missing > 0 || p.Unending
	switch {
	case isTarget:
	case p.NoScale:
		c.Scale = 1
	case !p.Uncentred:
		c.Centre = m.Mean
	}
	// In a model with no intercept, a column of ones is the user's own.
	servesAsIntercept := p.Uncentred && c.Kind == feature.Number && m.Mean != 0
	return oneValue && m.Unread == 0 && c.Present == e.present() && !servesAsIntercept
}

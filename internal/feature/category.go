package feature

import (
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/descent/descent/internal/base/text"
	"github.com/descent/descent/internal/feature/onnx"
	"github.com/descent/descent/internal/read/cell"
	"github.com/descent/descent/internal/read/records"
)

// categoryTransform is one-hot encoding. A category that training never saw gives no feature.
// If training had no missing cell, a later one is the mean of the rows: each category's share.
type categoryTransform struct{ unscaled }

func (categoryTransform) statistic() Statistic { return ValueCounts }

func (categoryTransform) isValid(c *Column) bool {
	return c.Categories != nil && c.Categories.hasValidShares()
}

func (categoryTransform) width(c *Column) int { return c.Categories.Len() }

func (categoryTransform) encode(c *Column, e *Encoder, out *Entries, b *records.Batch, row, place int) error {
	value := b.Cell(row, place)
	switch category, known := c.Categories.find(value, c.missing, &e.key); {
	case known:
		out.Add(c.first+category, 1)
	case c.missing.IsAbsent(value):
		for k, common := range c.Categories.Commonest {
			out.Add(c.first+common, float64(c.Categories.Shares[k]))
		}
	case e.coding.LaterHashBits > 0:
		e.key = cell.Fold(e.key[:0], value)
		out.Add(e.hashOf(c, e.key), 1)
	default:
		e.oddities = append(e.oddities, Oddity{UnseenCategory, place})
	}
	return nil
}

func (t categoryTransform) cases(c *Column, offset uint32, n Naming) []Case {
	all := t.unscaled.cases(c, offset, n)
	if k := slices.Index(c.Categories.Commonest, offset); k >= 0 {
		all = append(all, Case{Name: n.missing(c), Value: float64(c.Categories.Shares[k]), IsMissing: true})
	}
	return all
}

func (categoryTransform) name(c *Column, offset uint32, n Naming) string {
	return n.column(c) + "=" + n.escape(tableEscapes, c.Categories.Name(offset))
}

func (categoryTransform) summary(c *Column, counts bool) string {
	if !counts {
		return "category"
	}
	values := c.Categories.Len()
	if c.Missing > 0 {
		values-- // one category stands for the missing cells
	}
	return "category, " + text.Plural(values, "value")
}

func (categoryTransform) describe(c *Column, d *Description, _ bool) {
	d.Categories = make([]string, c.Categories.Len())
	for category := range d.Categories {
		d.Categories[category] = c.Categories.Name(uint32(category))
	}
	// A word such as None is missing unless the column has a category of that name.
	for _, word := range cell.UsualVague {
		category, known := c.Find([]byte(word))
		if (!known || c.Categories.Name(category) == cell.Missing) && c.missing.IsVague([]byte(word)) {
			d.Missing = append(d.Missing, word)
		}
	}
}

// onnx looks a cell up as it is written and, failing that, in lower case. The result
// picks a row of weights. After the categories' come one for an unseen category, and one for a missing cell.
func (categoryTransform) onnx(c *Column, g columnGraph) (_ columnNodes, ok bool) {
	const notListed = -1
	unseen := int64(c.Categories.Len())
	exact, lowered := c.lookupTables(unseen)

	cells := g.Flatten(g.Input(g.InputName, onnx.String, 1))
	row := g.Lookup(cells, exact, notListed)
	needsLowering := g.Op("Equal", row, g.Constant([]int64{notListed}))
	loweredRow := g.Lookup(g.LowerASCII(cells, needsLowering), lowered, unseen)
	row = g.Op("Where", needsLowering, loweredRow, row)

	mean := make([]float64, g.Scores)
	for k, common := range c.Categories.Commonest {
		floats.AddScaled(mean, float64(c.Categories.Shares[k]), g.Weights[int64(common)*g.Scores:][:g.Scores])
	}
	weights := slices.Concat(g.Weights, make([]float64, g.Scores), mean)
	return columnNodes{scores: g.Op("Gather", g.Constant(weights, unseen+2, g.Scores), row), value: row}, true
}

// hashedCategoryTransform is the hashing trick (Weinberger et al. 2009): a category's
// index is the hash of its folded name.
type hashedCategoryTransform struct{ hashing }

func (hashedCategoryTransform) statistic() Statistic { return EvidenceOnly }

func (hashedCategoryTransform) isValid(*Column) bool { return true }

func (hashedCategoryTransform) encode(c *Column, e *Encoder, out *Entries, b *records.Batch, row, place int) error {
	if c.Undecided && b.Number(row, place).Valid() && !c.isMarkedMissing(b, row, place) {
		x, err := c.Read(b, row, place)
		if err != nil {
			return err
		}
		// No category has this name: a missing cell is hashed as the empty one.
		e.key = append(e.key[:0], cell.Missing...)
		index := e.coding.hash(e.key, c.seed)
		if out.Add(index, x); e.hashed != nil {
			e.hashed[index] = c.Name
		}
		return nil
	}
	e.key = e.key[:0]
	if value := b.Cell(row, place); !c.missing.IsMissing(value) {
		e.key = cell.Fold(e.key, value)
	}
	out.Add(e.hashOf(c, e.key), 1)
	return nil
}

func (hashedCategoryTransform) summary(c *Column, _ bool) string {
	if c.Undecided {
		return "number or category, cell by cell"
	}
	return "category"
}

func (hashedCategoryTransform) describe(c *Column, d *Description, _ bool) {
	d.Seed = c.seed
	d.Undecided = c.Undecided
}

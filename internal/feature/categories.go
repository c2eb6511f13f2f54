package feature

import (
	"cmp"
	"slices"
	"sync"

	"gonum.org/v1/gonum/floats"

	"github.com/descent/descent/internal/feature/names"
	"github.com/descent/descent/internal/read/cell"
)

// Categories are the values of a column, each under its commonest spelling.
type Categories struct {
	Names names.Table `json:"names"`
	// Spellings, if not nil, are other ways in which the training data wrote them.
	// Prediction does without; they are for an ONNX graph, which can only match a list.
	Spellings *names.Table `json:"spellings,omitempty"`
	// Commonest and their Shares of the rows stand in for a missing cell. They are nil if that is a category.
	Commonest []uint32  `json:"commonest,omitempty"`
	Shares    []float32 `json:"shares,omitempty"`

	indexed        sync.Once
	tidied, folded respelling
}

var missingName = []byte(cell.Missing)

// A respelling finds a category by another form of its name.
type respelling struct {
	forms    names.Table
	category []int32 // −1 for a form that several share
}

func (r *respelling) add(form []byte, category uint32) {
	if at := r.forms.Add(form); int(at) < len(r.category) {
		r.category[at] = -1
	} else {
		r.category = append(r.category, int32(category))
	}
}

func (r *respelling) find(form []byte) (category uint32, known bool) {
	at, known := r.forms.Find(form)
	if !known || r.category[at] < 0 {
		return 0, false
	}
	return uint32(r.category[at]), true
}

// Commonest returns, in their own order, the MostCategories that have the most weight.
func Commonest(weights []float64) []uint32 {
	categories := make([]uint32, len(weights))
	for k := range categories {
		categories[k] = uint32(k)
	}
	if len(categories) > MostCategories {
		slices.SortFunc(categories, func(a, b uint32) int { return cmp.Or(cmp.Compare(weights[b], weights[a]), cmp.Compare(a, b)) })
		categories = slices.Sorted(slices.Values(categories[:MostCategories]))
	}
	return categories
}

// SetShares takes the weight of the rows that have each category.
func (c *Categories) SetShares(weights []float64) {
	total := floats.Sum(weights)
	c.Commonest = Commonest(weights)
	for _, category := range c.Commonest {
		c.Shares = append(c.Shares, float32(weights[category]/total))
	}
}

func (c *Categories) hasValidShares() bool {
	return len(c.Shares) == len(c.Commonest) && !slices.ContainsFunc(c.Commonest, func(k uint32) bool { return int(k) >= c.Len() })
}

// Len returns the number of categories.
func (c *Categories) Len() int { return c.Names.Len() }

// Name returns a category's name.
func (c *Categories) Name(category uint32) string { return string(c.Names.Name(category)) }

// Find returns the category that a trimmed cell means, if any, under the usual
// list of missing cells.
func (c *Categories) Find(value []byte) (category uint32, known bool) {
	return c.find(value, nil, new([]byte))
}

func (c *Categories) has(name string) bool {
	_, known := c.Names.Find([]byte(name))
	return known
}

func (c *Categories) bytes() int64 {
	if c.Spellings == nil {
		return c.Names.Bytes()
	}
	return c.Names.Bytes() + c.Spellings.Bytes()
}

// find tries a cell as it is, then tidied, then folded.
func (c *Categories) find(value []byte, missing *cell.MissingRule, scratch *[]byte) (category uint32, known bool) {
	if category, known = c.Names.Find(value); known {
		return category, true
	}
	if missing.IsMissing(value) {
		return c.Names.Find(missingName)
	}
	c.indexed.Do(func() {
		var form []byte
		for k := range uint32(c.Len()) {
			form = cell.Tidy(form[:0], c.Names.Name(k))
			c.tidied.add(form, k)
			form = cell.Fold(form[:0], c.Names.Name(k))
			c.folded.add(form, k)
		}
	})
	*scratch = cell.Tidy((*scratch)[:0], value)
	if category, known = c.tidied.find(*scratch); known {
		return category, true
	}
	*scratch = cell.Fold((*scratch)[:0], value)
	category, known = c.folded.find(*scratch)
	if truth, isTruth := cell.Truth(value); isTruth && !known {
		return c.findTruth(truth)
	}
	if known || !missing.IsVague(value) {
		return category, known
	}
	return c.Names.Find(missingName)
}

// findTruth finds true for 1 and false for 0, or the other way round, in a column that has no other values.
func (c *Categories) findTruth(truth bool) (category uint32, known bool) {
	for other := range uint32(c.Len()) {
		name := c.Names.Name(other)
		if own, isTruth := cell.Truth(name); isTruth && own == truth {
			category, known = other, true
		} else if !isTruth && string(name) != cell.Missing {
			return 0, false
		}
	}
	return category, known
}

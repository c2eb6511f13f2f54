package feature

import (
	"sync"

	"github.com/descent/descent/internal/feature/names"
	"github.com/descent/descent/internal/read/cell"
)

// Categories are the values of a column, each under its commonest spelling.
type Categories struct {
	Names names.Table `json:"names"`

	indexed        sync.Once
	tidied, folded respelling
}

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

// Len returns the number of categories.
func (c *Categories) Len() int { return c.Names.Len() }

// Name returns a category's name.
func (c *Categories) Name(category uint32) string { return string(c.Names.Name(category)) }

// Find returns the category that a trimmed cell means, if any, under the usual
// list of missing cells.
func (c *Categories) Find(value []byte) (category uint32, known bool) { return c.find(value, nil) }

func (c *Categories) find(value []byte, missing *cell.MissingRule) (category uint32, known bool) {
	if category, known = c.Names.Find(value); known {
		return category, true
	}
	if missing.IsMissing(value) {
		return c.Names.Find([]byte(cell.Missing))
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
	if category, known = c.tidied.find(cell.Tidy(nil, value)); known {
		return category, true
	}
	if category, known = c.folded.find(cell.Fold(nil, value)); known || !missing.IsVague(value) {
		return category, known
	}
	return c.Names.Find([]byte(cell.Missing))
}

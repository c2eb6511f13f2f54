package feature

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"sort"

	"github.com/zeebo/xxh3"

	"github.com/descent/descent/internal/base/text"
	"github.com/descent/descent/internal/read/cell"
	"github.com/descent/descent/internal/read/records"
)

// A Table is the coding of rows of cells.
type Table struct {
	// Columns are all those of the training data, in its order.
	Columns []Column `json:"columns"`
	// Target and Weight are places in Columns. Weight is −1 if there is none.
	Target  int      `json:"target"`
	Weight  int      `json:"weight"`
	Crosses [][2]int `json:"crosses,omitempty"`
	// Group is the place of the column that groups the training rows, if one does.
	// No model stores it.
	Group *int `json:"-"`
	// MissingWords, if there are any, replace the usual list of cells with no value.
	MissingWords []string `json:"missing_words,omitempty"`

	// How the training data was written.
	HasHeader bool             `json:"has_header"`
	Separator byte             `json:"separator"`
	Notation  records.Notation `json:"notation"`

	size uint32
}

// A Kind says how a column's cells are read.
type Kind string

// The kinds.
const (
	Number   Kind = "number"
	Date     Kind = "date"
	Category Kind = "category"
	Text     Kind = "text"
	Omitted  Kind = "omitted"
)

// A Column is what training learned of one.
type Column struct {
	Name string `json:"name"`
	Kind Kind   `json:"kind"`
	// Why is the reason that it is omitted.
	Why string `json:"why,omitempty"`
	// Present counts the cells that were of its kind, and Missing those with no value.
	Present int `json:"present"`
	Missing int `json:"missing"`

	// A number x becomes (x − Centre)/Scale. A missing one is taken as Mean and,
	// if the column is Flagged, also sets an indicator.
	Mean    float64 `json:"mean,omitempty"`
	Centre  float64 `json:"centre,omitempty"`
	Scale   float64 `json:"scale,omitempty"`
	Flagged bool    `json:"flagged,omitempty"`
	// Noise is set if the column had one value. A number this near Mean is taken as Mean.
	Noise float64 `json:"noise,omitempty"`

	// Codes are cells such as NA that are values here, though on the usual list of missing ones.
	Codes []string `json:"codes,omitempty"`

	// Undecided is for a stream's category that had no cells to judge by. A number in it counts as one.
	Undecided bool `json:"undecided,omitempty"`

	// Under hashing only the target has Categories, and a Vocabulary is optional.
	Categories *Categories `json:"categories,omitempty"`
	Vocabulary *Vocabulary `json:"vocabulary,omitempty"`

	first, end uint32 // its indices
	seed       uint64
	missing    *cell.MissingRule
}

// MissingRule returns which of a column's cells have no value, once its table is laid.
func (c *Column) MissingRule() *cell.MissingRule { return c.missing }

// MissingRules returns, for each column, which cells have no value.
func (t *Table) MissingRules() []*cell.MissingRule {
	if len(t.MissingWords) > 0 {
		return slices.Repeat([]*cell.MissingRule{cell.MissingWords(t.MissingWords)}, len(t.Columns))
	}
	rules := make([]*cell.MissingRule, len(t.Columns))
	for at := range t.Columns {
		rules[at] = cell.MissingExcept(t.Columns[at].Codes)
	}
	return rules
}

// Find returns the category that a trimmed cell means, if any.
func (c *Column) Find(value []byte) (category uint32, known bool) {
	return c.Categories.find(value, c.missing)
}

// Indices returns the range that a column has to itself. It starts with a
// number's own index, and follows the order of Categories.
func (c *Column) Indices() (first, end uint32) { return c.first, c.end }

// IsNumeric reports whether a column holds numbers or dates.
func (c *Column) IsNumeric() bool { return c.Kind == Number || c.Kind == Date }

// CellKind returns how to read the cells of a numeric column.
func (c *Column) CellKind() records.Kind {
	if c.Kind == Date {
		return records.Dates
	}
	return records.Numbers
}

// IsFeature reports whether a column gives features.
func (t *Table) IsFeature(column int) bool {
	return t.Columns[column].Kind != Omitted && column != t.Target && column != t.Weight
}

// IsGroup reports whether a column groups the training rows.
func (t *Table) IsGroup(column int) bool { return t.Group != nil && *t.Group == column }

// Lay gives the columns their indices, once they are complete, and checks them.
func (t *Table) Lay(hashed bool) error {
	isColumn := func(at int) bool { return 0 <= at && at < len(t.Columns) }
	if !isColumn(t.Target) || !isColumn(t.Weight) && t.Weight != -1 {
		return errors.New("its target or its weight is not a column")
	}
	if target := t.Columns[t.Target]; target.Kind != Number && target.Categories == nil {
		return errors.New("its target has no classes")
	}
	for _, cross := range t.Crosses {
		if !isColumn(cross[0]) || !isColumn(cross[1]) || !t.IsFeature(cross[0]) || !t.IsFeature(cross[1]) {
			return errors.New("it crosses a column that gives no features")
		}
	}
	var size int64
	rules := t.MissingRules()
	for at := range t.Columns {
		c := &t.Columns[at]
		c.first, c.seed = uint32(size), Seed(c.Name)
		c.missing = rules[at]
		if t.IsFeature(at) {
			width, valid := c.width(hashed)
			if !valid {
				return fmt.Errorf("column %s is incomplete", text.Quote(c.Name))
			}
			size += int64(width)
		}
		if c.end = uint32(size); size > math.MaxInt32 {
			return errors.New("the columns have over two billion features; bound them with --hash-bits")
		}
	}
	t.size = uint32(size)
	return nil
}

// Seed returns the seed for hashing a column's categories and terms.
func Seed(column string) uint64 { return xxh3.Hash(cell.Fold(nil, []byte(column))) }

func (c *Column) width(hashed bool) (width int, valid bool) {
	switch {
	case c.IsNumeric() && c.Flagged:
		return 2, c.Scale > 0
	case c.IsNumeric():
		return 1, c.Scale > 0
	case hashed:
		return 0, c.Kind == Category || c.Kind == Text && (c.Vocabulary == nil || c.Vocabulary.valid())
	case c.Kind == Category && c.Categories != nil:
		return c.Categories.Len(), true
	case c.Kind == Text && c.Vocabulary != nil:
		return c.Vocabulary.Len(), c.Vocabulary.valid()
	}
	return 0, false
}

// ColumnOf returns the column that has an index below the first open one.
func (t *Table) ColumnOf(index uint32) *Column {
	return &t.Columns[sort.Search(len(t.Columns), func(at int) bool { return t.Columns[at].end > index })]
}

// WithClasses returns the table with the given names for its target's categories.
func (t *Table) WithClasses(classes []string) *Table {
	if t == nil || t.Columns[t.Target].Categories == nil {
		return t
	}
	changed, categories := *t, &Categories{}
	for _, class := range classes {
		categories.Names.Add([]byte(class))
	}
	changed.Columns = slices.Clone(t.Columns)
	changed.Columns[t.Target].Categories = categories
	return &changed
}

// Needs says which columns a file must have besides the features.
type Needs struct {
	Target bool
	// Weight is for training, which also needs the group.
	Weight bool
}

// Needed reports whether a file must have a column.
func (t *Table) Needed(column int, needs Needs) bool {
	return t.IsFeature(column) || column == t.Target && needs.Target || (column == t.Weight || t.IsGroup(column)) && needs.Weight
}

// Bind returns each column's place in a file, or −1 for one that it may lack.
func (t *Table) Bind(file *records.Layout, needs Needs) ([]int, error) {
	if !t.HasHeader || !file.HasHeader {
		return t.bindByPosition(file, needs)
	}
	header, places := cell.NewMatcher(file.Names), slices.Repeat([]int{-1}, len(t.Columns))
	own, taken := make([]string, len(t.Columns)), map[int]bool{}
	for at, c := range t.Columns {
		own[at] = c.Name
	}
	back := cell.NewMatcher(own)
	var absent []string
	for at, c := range t.Columns {
		// A loose match must be mutual, or a column a could stand in for an absent A.
		found := slices.DeleteFunc(slices.Clone(header.Match(c.Name)), func(place int) bool {
			return !slices.Contains(back.Match(file.Names[place]), at)
		})
		switch needed := t.Needed(at, needs); {
		case !needed && (at != t.Weight || len(found) != 1):
		case len(found) == 0 || taken[found[0]]:
			absent = append(absent, c.Name)
		case len(found) > 1:
			return nil, fmt.Errorf("%s: columns %d and %d are both called %s; rename one", file.File, found[0]+1, found[1]+1, text.Quote(c.Name))
		case file.Unreadable[found[0]] != "":
			return nil, fmt.Errorf("%s: column %s is %s, and cannot be read", file.File, text.Quote(c.Name), file.Unreadable[found[0]])
		default:
			places[at], taken[found[0]] = found[0], true
		}
	}
	if absent != nil {
		return nil, fmt.Errorf("%s lacks %s that the model needs: %s.\nIt has %s",
			file.File, text.Plural(len(absent), "column"), text.List(absent), text.LongList(file.Names))
	}
	return places, nil
}

func (t *Table) bindByPosition(file *records.Layout, needs Needs) ([]int, error) {
	lacksTarget := len(file.Names) == len(t.Columns)-1 && !needs.Target
	if len(file.Names) != len(t.Columns) && !lacksTarget {
		return nil, fmt.Errorf("%s has %s, but the training data had %d with the target.\nWithout headers, columns are matched by position",
			file.File, text.Plural(len(file.Names), "column"), len(t.Columns))
	}
	places := make([]int, len(t.Columns))
	for at := range places {
		if places[at] = at; lacksTarget && at > t.Target {
			places[at]--
		}
		if !t.Needed(at, needs) && at != t.Weight {
			places[at] = -1
		}
	}
	return places, nil
}

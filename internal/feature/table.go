package feature

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"sort"

	"github.com/zeebo/xxh3"

	"github.com/descent/descent/internal/base/option"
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
	// Offset and Exposure are the places of any columns that are added to the score: the first as it
	// is, and the second as its logarithm.
	Offset   *int `json:"offset,omitempty"`
	Exposure *int `json:"exposure,omitempty"`
	// Frequency is the place of any column that says how many rows each one stands for.
	Frequency *int `json:"frequency,omitempty"`
	// Group is the place of the column that groups the training rows, if one does.
	// No model stores it.
	Group *int `json:"-"`
	// LabelSeparator, if there is one, stands between the labels in the target's cell. In a fastText file it is a space.
	LabelSeparator string `json:"label_separator,omitempty"`
	IsFastText     bool   `json:"fasttext,omitempty"`
	// MissingWords, if there are any, replace the usual list of cells with no value.
	MissingWords []string `json:"missing_words,omitempty"`

	Expansion Expansion `json:"expansion,omitzero"`
	// Request is what a fit has yet to add to that. No model stores it.
	Request Request `json:"-"`

	// Constants has the columns of numbers that were left out for never varying, by place. A model with no
	// intercept needs them back. No model stores them.
	Constants map[int]Column `json:"-"`
	// KnowsUnits is false in a model from the first release, whose numbers may have any sign of a unit.
	KnowsUnits bool `json:"knows_units,omitempty"`

	// How the training data was written.
	HasHeader bool             `json:"has_header"`
	Separator byte             `json:"separator"`
	Notation  records.Notation `json:"notation"`

	// The columns' indices end, the zones' and the shapes' start, and all the table's own end.
	columnsEnd, firstZone, firstShape, size uint32
}

// Size returns the number of indices that the table has to itself.
func (t *Table) Size() uint32 { return t.size }

// These are some of the reasons why a column is omitted.
const (
	Constant   = "constant"
	Identifier = "an identifier"
	TheGroup   = "the group"
)

// A Column is what training learned of one.
type Column struct {
	Name string `json:"name"`
	Kind Kind   `json:"kind"`
	// Why is the reason that it is omitted.
	Why string `json:"why,omitempty"`
	// Overruled is set if the column has its kind only because the user named it.
	Overruled bool `json:"overruled,omitempty"`
	// Present counts the cells that were of its kind, and Missing those with no value.
	Present int `json:"present"`
	Missing int `json:"missing"`

	// A number x becomes (x − Centre)/Scale. A missing one is taken as Mean and,
	// if the column is Flagged, also sets an indicator.
	Mean    float64 `json:"mean,omitempty"`
	Centre  float64 `json:"centre,omitempty"`
	Scale   float64 `json:"scale,omitempty"`
	Flagged bool    `json:"flagged,omitempty"`
	// A vector has Means in place of Mean and, if it IsCentred, of Centre.
	Means     []float64 `json:"means,omitempty"`
	IsCentred bool      `json:"centred,omitempty"`
	// Noise is set if the column had one value. A number this near Mean is taken as Mean.
	Noise float64 `json:"noise,omitempty"`

	// Range, if not nil, has the least and the greatest number, apart from a few that are far from all the others.
	Range []float64 `json:"range,omitempty"`
	// Zoning is that of most of a date's times of day.
	Zoning cell.Zoning `json:"zoning,omitempty"`
	// Unit is the one that a number's cells have, if they have any, and Years says how to read a date's.
	Unit  string     `json:"unit,omitempty"`
	Years cell.Years `json:"years,omitzero"`

	// IsAbbreviated says that a letter after a number, such as K or M, multiplies it.
	IsAbbreviated bool `json:"abbreviated,omitempty"`
	// IsTruths marks a column of 0 and 1, in which a later cell may be false or true.
	IsTruths bool `json:"truths,omitempty"`

	// Knots, if the survey was asked for them, are quantiles of a number, with their shares as
	// in a Factor. A model stores only those that its expansion uses.
	Knots      []float64 `json:"-"`
	KnotShares []float64 `json:"-"`

	// IsWhole marks a column of whole numbers, and MergedLabels has two spellings that a target takes for one class.
	// No model stores them.
	IsWhole      bool     `json:"-"`
	MergedLabels []string `json:"-"`
	// Codes are cells such as NA that are values here, though on the usual list of missing ones.
	Codes []string `json:"codes,omitempty"`

	// Undecided marks a stream's column that was empty in the first rows. Each later cell
	// is a number if it reads as one, and otherwise a category.
	Undecided bool `json:"undecided,omitempty"`

	// Under hashing only the target has Categories, and a Vocabulary is optional.
	Categories *Categories `json:"categories,omitempty"`
	Vocabulary *Vocabulary `json:"vocabulary,omitempty"`

	// Table.Prepare sets the rest.
	transform  transform // nil unless it gives features
	place      int       // in the table
	first, end uint32    // its indices
	style      cell.Style
	knowsUnit  bool
	seed       uint64
	missing    *cell.MissingRule
}

// MissingRule returns which of a column's cells have no value, once its table is prepared.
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
	return c.Categories.find(value, c.missing, new([]byte))
}

// Indices returns the range that a column has to itself. It starts with a
// number's own index, and follows the order of Categories.
func (c *Column) Indices() (first, end uint32) { return c.first, c.end }

// IsNumeric reports whether a column's cells are read as quantities, as numbers and dates are.
func (c *Column) IsNumeric() bool { return c.Kind.Statistic(false).AreMoments() }

// LacksMissingFeature reports whether a missing cell is taken as the column's mean, since training had none.
func (c *Column) LacksMissingFeature() bool {
	return c.IsNumeric() && !c.Flagged || c.Categories != nil && c.Categories.Commonest != nil
}

// Style returns how a numeric column's cells are written.
func (c *Column) Style() cell.Style {
	return cell.Style{IsDate: c.Kind == Date, IsAbbreviated: c.IsAbbreviated, Years: c.Years, Unit: c.Unit}
}

// IsFeature reports whether a column gives features.
func (t *Table) IsFeature(column int) bool {
	return t.Columns[column].Kind != Omitted && column != t.Target && !t.IsWeight(column) && !t.IsOffset(column)
}

// IsWeight reports whether a column is the weight or the frequency.
func (t *Table) IsWeight(column int) bool { return column == t.Weight || isAt(t.Frequency, column) }

// IsGroup reports whether a column groups the training rows.
func (t *Table) IsGroup(column int) bool { return isAt(t.Group, column) }

func isAt(place *int, column int) bool { return place != nil && *place == column }

func (t *Table) hasColumn(at int) bool { return 0 <= at && at < len(t.Columns) }

// Prepare gives the columns their transforms and indices, once they are complete, and checks them.
func (t *Table) Prepare(hashed bool) error {
	if !t.hasColumn(t.Target) || !t.hasColumn(t.Weight) && t.Weight != -1 {
		return errors.New("its target or its weight is not a column")
	}
	if slices.ContainsFunc([]*int{t.Offset, t.Exposure, t.Frequency}, func(at *int) bool { return at != nil && !t.hasColumn(*at) }) {
		return errors.New("its offset, exposure or frequency is not a column")
	}
	if target := t.Columns[t.Target]; target.Kind != Number && target.Categories == nil {
		return errors.New("its target has no classes")
	}
	if err := t.checkCrosses(); err != nil {
		return err
	}
	var size int64
	rules := t.MissingRules()
	for at := range t.Columns {
		c := &t.Columns[at]
		c.place, c.first = at, uint32(size)
		c.seed = Seed(c.Name)
		c.missing = rules[at]
		c.style, c.knowsUnit = c.Style(), t.KnowsUnits
		if t.IsFeature(at) {
			c.transform = c.Kind.transform(hashed)
			if c.transform == nil || !c.transform.isValid(c) {
				return fmt.Errorf("column %s is incomplete", text.Quote(c.Name))
			}
			size += int64(c.transform.width(c))
		}
		c.end = uint32(size)
	}
	t.columnsEnd = uint32(size)
	size, err := t.prepareExpansion(size, hashed)
	if size > math.MaxInt32 {
		return option.Errorf("the columns have over two billion features; bound them with %s", option.Name("HashBits"))
	}
	t.size = uint32(size)
	return err
}

// Seed returns the seed for hashing a column's categories and terms.
func Seed(column string) uint64 { return xxh3.Hash(cell.Fold(nil, []byte(column))) }

// PlaceOf returns the place of the column that has an index among its own or its characters', if one does.
func (t *Table) PlaceOf(index uint32) (at int, found bool) {
	if g := t.gramsOf(index); g != nil {
		return g.Column, true
	}
	return sort.Search(len(t.Columns), func(at int) bool { return t.Columns[at].end > index }), index < t.columnsEnd
}

// columnOf returns the column that has an index among its own, or nil.
func (c *Coding) columnOf(index uint32) *Column {
	if c.Table == nil || index >= c.Table.columnsEnd {
		return nil
	}
	at, _ := c.Table.PlaceOf(index)
	return &c.Table.Columns[at]
}

// WithClasses returns the table with the given names for its target's categories.
func (t *Table) WithClasses(classes []string) *Table {
	if t == nil || t.Columns[t.Target].Categories == nil {
		return t
	}
	changed := *t
	categories := &Categories{}
	for _, class := range classes {
		categories.Names.Add([]byte(class))
	}
	changed.Columns = slices.Clone(t.Columns)
	changed.Columns[t.Target].Categories = categories
	return &changed
}

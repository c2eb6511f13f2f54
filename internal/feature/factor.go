package feature

import (
	"math"
	"slices"
	"sort"
	"strconv"
	"time"
)

// A Factor gives each row a position among some nodes, by one of its cells. The nodes are the
// knots of a number, the values of a part of a date, or a column's commonest categories. Only
// a number can lie between two nodes.
type Factor struct {
	Column int `json:"column"`
	// Exactly one of these three is set.
	Knots      []float64 `json:"knots,omitempty"`
	Part       DatePart  `json:"part,omitempty"`
	Categories []uint32  `json:"categories,omitempty"`
	// Monotone gives a curve ramps for features, so that weights of one sign make it so.
	Monotone bool `json:"monotone,omitempty"`
	// Shares has each node's share of the training rows that have a position.
	Shares []float64 `json:"shares"`
}

const (
	// MostIntervals lie between a number's knots.
	MostIntervals = 32
	// MostCategories are the nodes of a column of categories, which bounds the size of a pair.
	MostCategories = 32
	// Nowhere is the position of a missing cell, and of a category that is not a node.
	Nowhere = -1.0
)

// Nodes returns their number.
func (f *Factor) Nodes() int { return len(f.Shares) }

// Place returns the position of a number or a date. Beyond the knots it is that of the nearest.
func (f *Factor) Place(x float64) float64 {
	if f.Part != "" {
		return float64(f.Part.Of(x))
	}
	above := sort.SearchFloat64s(f.Knots, x)
	if above == 0 || above == len(f.Knots) {
		return float64(max(0, above-1))
	}
	// Standardising has rounded x. Rounding to a coarser grid puts a tie back on its knot.
	const grid = 1 << 30
	low, high := f.Knots[above-1], f.Knots[above]
	return float64(above-1) + math.RoundToEven((x-low)/(high-low)*grid)/grid
}

// Name returns what the user would call the factor.
func (f *Factor) Name(t *Table) string {
	if f.Part != "" {
		return t.Columns[f.Column].Name + " (" + string(f.Part) + ")"
	}
	return t.Columns[f.Column].Name
}

// Labels returns the names of the nodes, or nil if they are knots.
func (f *Factor) Labels(t *Table) (labels []string) {
	for node := range f.Part.Values() {
		labels = append(labels, f.Part.label(node))
	}
	for _, category := range f.Categories {
		labels = append(labels, t.Columns[f.Column].Categories.Name(category))
	}
	return labels
}

func (f *Factor) isValid(t *Table, hashed bool) bool {
	if !t.hasColumn(f.Column) || !t.IsFeature(f.Column) || f.Nodes() < 2 || len(f.Knots)+f.Part.Values()+len(f.Categories) != f.Nodes() {
		return false
	}
	switch c := &t.Columns[f.Column]; {
	case f.Part != "":
		return c.Kind == Date && f.Nodes() == f.Part.Values()
	case f.Knots != nil:
		return c.IsNumeric() && f.Nodes() == len(f.Knots) && f.Nodes() <= MostIntervals+1 && isAscending(f.Knots)
	default:
		return c.Kind == Category && !hashed && f.Nodes() <= MostCategories && isAscending(f.Categories) &&
			int(slices.Max(f.Categories)) < c.Categories.Len()
	}
}

func isAscending[T float64 | uint32](values []T) bool {
	return slices.IsSorted(values) && len(slices.Compact(slices.Clone(values))) == len(values)
}

// A DatePart is one of the cycles of the calendar, in UTC.
type DatePart string

// The parts.
const (
	Hour    DatePart = "hour"
	Weekday DatePart = "weekday"
	Month   DatePart = "month"
)

// DateParts lists them.
var DateParts = []DatePart{Hour, Weekday, Month}

// Values returns how many the part has.
func (p DatePart) Values() int {
	switch p {
	case Hour:
		return 24
	case Weekday:
		return 7
	case Month:
		return 12
	}
	return 0
}

// Of returns the part of a date, given in days, counted from midnight, Monday or January.
func (p DatePart) Of(days float64) int {
	const millisecondsPerDay = 86_400_000
	t := time.UnixMilli(int64(math.Round(days * millisecondsPerDay))).UTC()
	switch p {
	case Hour:
		return t.Hour()
	case Weekday:
		return (int(t.Weekday()) + 6) % 7
	}
	return int(t.Month()) - 1
}

func (p DatePart) label(value int) string {
	switch p {
	case Hour:
		return strconv.Itoa(value)
	case Weekday:
		return time.Weekday((value + 1) % 7).String()[:3]
	}
	return time.Month(value + 1).String()[:3]
}

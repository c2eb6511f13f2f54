package feature

import (
	"math"
	"slices"
	"sort"
	"strconv"
	"time"

	"gonum.org/v1/gonum/floats"
)

// A Factor gives each row a position among some nodes, by one of its cells. The nodes are the
// knots of a number, the values of a part of a date, a column's commonest categories, or its
// whole numbers taken as codes. Only between two knots is there a position.
type Factor struct {
	Column int `json:"column"`
	// Exactly one of these four is set.
	Knots      []float64 `json:"knots,omitempty"`
	Part       DatePart  `json:"part,omitempty"`
	Categories []uint32  `json:"categories,omitempty"`
	Codes      []float64 `json:"codes,omitempty"`
	// Local says that the Part is of the clock as it is written. Otherwise it is of UTC.
	Local bool `json:"local,omitempty"`
	// Averaged says that every training row had a position, so a row with none gets the mean over the nodes.
	// Otherwise it gets nothing.
	Averaged bool `json:"averaged,omitempty"`
	// StraightInPairs is for a time. A pair then has its trend alone, and not what happened in the last few weeks.
	StraightInPairs bool `json:"straight_in_pairs,omitempty"`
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
	// MostCodes are the nodes of a column of codes. They are enough for a country's postcodes.
	MostCodes = 50_000
	// Nowhere is the position of a missing cell, and of a category or a code that is not a node.
	Nowhere = -1.0
)

// Nodes returns their number.
func (f *Factor) Nodes() int { return len(f.Shares) }

// Place returns the position of a number or a date. Beyond the knots it is that of the nearest.
func (f *Factor) Place(x float64) float64 {
	if f.Part != "" {
		return float64(f.Part.Of(x))
	}
	if f.Codes != nil {
		const rounding = 0.01 // from standardising x
		if node, isNode := slices.BinarySearch(f.Codes, math.Round(x)); isNode && math.Abs(x-f.Codes[node]) < rounding {
			return float64(node)
		}
		return Nowhere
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

// Within returns the factor of the rows whose numbers lie in a range, or else f if that is empty.
func (f Factor) Within(low, high float64) Factor {
	first, last := int(f.Place(low)), int(math.Ceil(f.Place(high)))
	if !(low < high) || first >= last {
		return f
	}
	within := f
	within.Knots, within.Shares = slices.Clone(f.Knots[first:last+1]), slices.Clone(f.Shares[first:last+1])
	if f.Place(low) > float64(first) {
		within.Knots[0] = low
	}
	if f.Place(high) < float64(last) {
		within.Knots[last-first] = high
	}
	floats.Scale(1/floats.Sum(within.Shares), within.Shares)
	return within
}

// Aspect tells the factor from the others of its column. It is a part of a date, or "codes", or
// empty for the column's own knots or categories.
func (f *Factor) Aspect() string {
	if f.Codes != nil {
		return Codes
	}
	return string(f.Part)
}

// Name returns what the user would call the factor.
func (f *Factor) Name(t *Table) string { return t.NameOfAspect(f.Column, f.Aspect()) }

// NameOfAspect returns a name such as "age" or "time (hour)".
func (t *Table) NameOfAspect(column int, aspect string) string {
	if aspect == "" {
		return t.Columns[column].Name
	}
	return t.Columns[column].Name + " (" + aspect + ")"
}

// Labels returns the names of the nodes, or nil if they are knots.
func (f *Factor) Labels(t *Table) (labels []string) {
	for node := range f.Part.Values() {
		labels = append(labels, f.Part.label(node))
	}
	for _, category := range f.Categories {
		labels = append(labels, t.Columns[f.Column].Categories.Name(category))
	}
	for _, code := range f.Codes {
		labels = append(labels, strconv.FormatFloat(code, 'f', -1, 64))
	}
	return labels
}

func (f *Factor) isValid(t *Table, hashed bool) bool {
	if !t.hasColumn(f.Column) || !t.IsFeature(f.Column) || f.Nodes() < 2 || len(f.Knots)+f.Part.Values()+len(f.Categories)+len(f.Codes) != f.Nodes() {
		return false
	}
	switch c := &t.Columns[f.Column]; {
	case f.Part != "":
		return c.Kind == Date && f.Nodes() == f.Part.Values()
	case f.Codes != nil:
		return c.Kind == Number && f.Nodes() == len(f.Codes) && f.Nodes() <= MostCodes && isAscending(f.Codes) && !f.Averaged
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

// A DatePart is one of the cycles of the calendar.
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

package feature

import (
	"slices"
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

// Nowhere is the position of a missing cell, and of a category or a code that is not a node.
const Nowhere = -1.0

// expander returns the factor's, or nil unless exactly one owns it.
func (f *Factor) expander() (owner expander) {
	for _, e := range expanders {
		if e.owns(f) && owner != nil {
			return nil
		} else if e.owns(f) {
			owner = e
		}
	}
	return owner
}

// Kind names the expansion that the factor is from.
func (f *Factor) Kind() string { return f.expander().name() }

// IsStraight reports whether it is a number with no knot to bend at.
func (f *Factor) IsStraight() bool { return len(f.Knots) == 2 }

// Nodes returns their number.
func (f *Factor) Nodes() int { return len(f.Shares) }

// Aspect tells the factor from the others of its column. It is a part of a date, or "codes", or
// empty for the column's own knots or categories.
func (f *Factor) Aspect() string { return f.expander().aspect(f) }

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
func (f *Factor) Labels(t *Table) []string { return f.labels(&t.Columns[f.Column]) }

func (f *Factor) labels(c *Column) (labels []string) {
	for node := 0; f.Knots == nil && node < f.Nodes(); node++ {
		labels = append(labels, f.expander().label(f, c, node))
	}
	return labels
}

// An Axis is a factor as the JSON export has it.
type Axis struct {
	Column     string    `json:"column"`
	Knots      []float64 `json:"knots,omitempty"`
	Part       DatePart  `json:"part,omitempty"`
	Clock      DatePart  `json:"clock,omitempty"`
	Categories []string  `json:"categories,omitempty"`
	Codes      []float64 `json:"codes,omitempty"`
	Shares     []float64 `json:"shares,omitempty"`
}

// Describe returns the factor's axis.
func (f *Factor) Describe(t *Table) Axis {
	a := Axis{Column: t.Columns[f.Column].Name}
	if f.expander().describe(f, &t.Columns[f.Column], &a); f.Averaged {
		a.Shares = f.Shares
	}
	return a
}

func (f *Factor) isValid(t *Table, hashed bool) bool {
	return t.hasColumn(f.Column) && t.IsFeature(f.Column) && f.Nodes() >= 2 && f.expander() != nil && f.expander().suits(f, &t.Columns[f.Column], hashed)
}

func isAscending[T float64 | uint32](values []T) bool {
	return slices.IsSorted(values) && len(slices.Compact(slices.Clone(values))) == len(values)
}

package feature

// An Oddity is a cell that gives a usable row, but that the user should hear of.
type Oddity struct {
	Kind OddityKind
	// Place is that of its column in the file.
	Place int
}

// An OddityKind says what is odd about a cell.
type OddityKind int

// The kinds.
const (
	// UnseenCategory is one that training never saw.
	UnseenCategory OddityKind = iota
	// FarNumber lies outside its column's Range, by more than that is wide.
	FarNumber
	// OtherZoning is a time with a zone in a column of times without one, or the reverse.
	OtherZoning
	OddityKinds
)

func (c *Column) isFar(x float64) bool {
	if len(c.Range) != 2 {
		return false
	}
	width := c.Range[1] - c.Range[0]
	return x < c.Range[0]-width || x > c.Range[1]+width
}

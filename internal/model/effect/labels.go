package effect

import (
	"math"
	"time"

	"github.com/descent/descent/internal/base/text"
	"github.com/descent/descent/internal/feature"
)

// Nodes returns their number.
func (a Axis) Nodes() int { return len(a.Numbers) + len(a.Labels) }

// Label returns a node of one of the effect's axes as a person would write it.
func (e Effect) Label(axis, node int) string {
	switch a := e.Axes[axis]; {
	case a.Labels != nil:
		return a.Labels[node]
	case e.Kind == string(feature.Date):
		return DateLabel(a.Numbers[node])
	default:
		return text.Round(a.Numbers[node])
	}
}

// DateLabel writes the day that is so many after 1970 began.
func DateLabel(days float64) string {
	return time.Unix(int64(math.Round(days*86400)), 0).UTC().Format(time.DateOnly)
}

// Labels returns the label on each axis of one of a score's Values.
func (e Effect) Labels(cell int) []string {
	if len(e.Axes) == 1 {
		return []string{e.Label(0, cell)}
	}
	columns := e.Axes[1].Nodes()
	return []string{e.Label(0, cell/columns), e.Label(1, cell%columns)}
}

// Common returns the places among a score's Values of the nodes that a fair share of the rows are
// near. It leaves out rare categories, and a curve's outermost knots, which may be far outliers.
func (e Effect) Common() (cells []int) {
	cells = []int{0}
	for _, a := range e.Axes {
		var wider []int
		for _, cell := range cells {
			for _, node := range a.common() {
				wider = append(wider, cell*a.Nodes()+node)
			}
		}
		cells = wider
	}
	return cells
}

func (a Axis) common() (nodes []int) {
	// An outermost knot has at most half an even share, unless rows are tied there.
	const ofEvenShare = 0.6
	for node := range a.Nodes() {
		isInner := a.Numbers != nil && 0 < node && node < a.Nodes()-1
		if a.Shares == nil || isInner || a.Shares[node] >= ofEvenShare/(feature.MostIntervals+1) {
			nodes = append(nodes, node)
		}
	}
	if nodes == nil {
		return []int{0}
	}
	return nodes
}

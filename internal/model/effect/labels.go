package effect

import (
	"github.com/descent/descent/internal/base/text"
	"github.com/descent/descent/internal/feature"
)

// Nodes returns their number.
func (a Axis) Nodes() int { return len(a.Numbers) + len(a.Labels) }

// Label returns a node as a person would write it.
func (a Axis) Label(node int) string {
	switch {
	case a.Labels != nil:
		return a.Labels[node]
	case a.IsDate:
		return text.Day(a.Numbers[node])
	}
	return text.Round(a.Numbers[node])
}

// Labels returns the label on each axis of one of a score's Values.
func (e Effect) Labels(cell int) []string {
	if len(e.Axes) == 1 {
		return []string{e.Axes[0].Label(cell)}
	}
	columns := e.Axes[1].Nodes()
	return []string{e.Axes[0].Label(cell / columns), e.Axes[1].Label(cell % columns)}
}

// Common returns the places among a score's Values of the nodes that a fair share of the rows are
// near. It leaves out rare categories, and a curve's outermost knots, which may be far outliers.
func (e Effect) Common() (cells []int) {
	cells = []int{0}
	for _, a := range e.Axes {
		var wider []int
		for _, cell := range cells {
			for _, node := range a.Common() {
				wider = append(wider, cell*a.Nodes()+node)
			}
		}
		cells = wider
	}
	return cells
}

// Common is Effect.Common for one axis.
func (a Axis) Common() (nodes []int) {
	// An outermost knot has at most half an even share, unless rows are tied there.
	const ofEvenShare = 0.6
	for node := range a.Nodes() {
		isInner := a.Numbers != nil && 0 < node && node < a.Nodes()-1
		if a.Shares == nil || isInner || a.Shares[node] >= ofEvenShare/float64(max(a.Nodes(), feature.MostIntervals+1)) {
			nodes = append(nodes, node)
		}
	}
	if nodes == nil {
		return []int{0}
	}
	return nodes
}

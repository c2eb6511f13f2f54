package report

import (
	"math"
	"slices"

	"github.com/descent/descent/internal/model/effect"
	"github.com/descent/descent/spec"
)

const (
	// A heat map shows at most mostKnotsShown of a number, and mostLabelsShown of a category, so that each cell can be seen.
	mostKnotsShown, mostLabelsShown = 17, 12
	// An axis of numbers or hours has about labelsOnAxis.
	labelsOnAxis = 5
)

// A heatMap shows what two columns do together, beyond what each does alone.
type heatMap struct {
	Title, Caption string
	// Across names the horizontal axis.
	Across string
	Rows   []heatRow
	Labels []string // of the columns
}

type heatRow struct {
	Label string
	Cells []bar
}

func newHeatMap(e effect.Effect, classes []string) heatMap {
	values, caption := strongestScore(e, classes)
	across, up := e.Axes[0], e.Axes[1]
	columns, rows := shownNodes(across), shownNodes(up)
	if up.Numbers != nil {
		slices.Reverse(rows) // so that they rise
	}
	largest := 0.0
	for _, column := range columns {
		for _, row := range rows {
			largest = max(largest, math.Abs(values[column*up.Nodes()+row]))
		}
	}
	h := heatMap{Title: across.Name + " × " + up.Name, Across: across.Name, Labels: labelsOf(across, columns)}
	h.Caption = caption + "From " + signed(-largest, largest) + " in orange to " + signed(largest, largest) + " in blue."
	for k, label := range labelsOf(up, rows) {
		row := heatRow{Label: label}
		for _, column := range columns {
			value := values[column*up.Nodes()+rows[k]]
			row.Cells = append(row.Cells, bar{
				Feature: across.Label(column) + ", " + up.Label(rows[k]), Weight: signed(value, largest),
				Percent: percent(math.Abs(value) / largest), Negative: value < 0,
			})
		}
		h.Rows = append(h.Rows, row)
	}
	return h
}

// shownNodes returns evenly spaced knots, or the commonest categories.
func shownNodes(a spec.Axis) (nodes []int) {
	switch n := a.Nodes(); {
	case isHours(a):
		return commonest(a.Shares, n)
	case a.Numbers == nil:
		return slices.DeleteFunc(commonest(a.Shares, mostLabelsShown), func(node int) bool { return a.Shares[node] == 0 })
	}
	common := a.Common()
	count := min(len(common), mostKnotsShown)
	for k := range count {
		nodes = append(nodes, common[k*(len(common)-1)/max(1, count-1)])
	}
	return nodes
}

func isHours(a spec.Axis) bool {
	return len(a.Labels) == 24 && a.Labels[0] == "0" && a.Labels[23] == "23"
}

// labelsOf labels every category, but only some numbers.
func labelsOf(a spec.Axis, nodes []int) []string {
	every := 1
	if a.Numbers != nil || isHours(a) {
		every = max(1, (len(nodes)+labelsOnAxis-3)/(labelsOnAxis-1))
	}
	labels := make([]string, len(nodes))
	for k := 0; k < len(nodes); k += every {
		labels[k] = a.Label(nodes[k])
	}
	return labels
}

package report

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/descent/descent/internal/base/text"
)

// mostConfusionClasses still fit across a page.
const mostConfusionClasses = 20

// A confusion has a row for each actual class, and a column for each predicted one.
type confusion struct {
	Classes []string
	Rows    [][]confusionCell
	// LeftOut counts the rarest classes, which are not shown.
	LeftOut int
}

type confusionCell struct {
	Count   string
	Percent int // of its row
}

func newConfusion(classes []string, counts map[outcome]float64) *confusion {
	totals := make([]float64, len(classes))
	for actual := range classes {
		for predicted := range classes {
			totals[actual] += counts[outcome{actual, predicted}]
		}
	}
	shown := commonest(totals, mostConfusionClasses)
	c := &confusion{LeftOut: len(classes) - len(shown)}
	for _, actual := range shown {
		var row []confusionCell
		for _, predicted := range shown {
			count := counts[outcome{actual, predicted}]
			cell := confusionCell{Count: formatCount(count)}
			if count > 0 {
				cell.Percent = int(100 * count / totals[actual])
			}
			row = append(row, cell)
		}
		c.Classes = append(c.Classes, classes[actual])
		c.Rows = append(c.Rows, row)
	}
	return c
}

// commonest returns the indices of the n largest totals, in their original order.
func commonest(totals []float64, n int) []int {
	indices := make([]int, len(totals))
	for k := range indices {
		indices[k] = k
	}
	slices.SortStableFunc(indices, func(a, b int) int { return cmp.Compare(totals[b], totals[a]) })
	indices = indices[:min(n, len(indices))]
	slices.Sort(indices)
	return indices
}

// formatCount writes a sum of row weights, which need not be whole.
func formatCount(count float64) string {
	if count == math.Trunc(count) && count <= math.MaxInt32 {
		return text.Count(int(count))
	}
	return fmt.Sprintf("%.4g", count)
}

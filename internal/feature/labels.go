package feature

import (
	"slices"
	"strings"

	"github.com/descent/descent/internal/read/cell"
)

// LacksLabels reports whether a target's cell of labels is missing. An empty one says that the row has none, except in a fastText file.
func (t *Table) LacksLabels(list []byte, missing *cell.MissingRule) bool {
	if t.IsFastText {
		return len(list) == 0
	}
	return len(list) > 0 && missing.IsMissing(list)
}

// NameOfLabels returns that of such a cell's labels together. A fastText file with one on every line is of plain classes.
func (t *Table) NameOfLabels(list []byte) string {
	if !t.IsFastText {
		return cell.JoinLabels(cell.SplitLabels(list, t.LabelSeparator))
	}
	labels := slices.Compact(strings.Fields(string(list)))
	if len(labels) == 1 {
		return labels[0]
	}
	return cell.JoinLabels(labels)
}

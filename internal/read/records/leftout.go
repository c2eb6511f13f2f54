package records

import (
	"strings"

	"github.com/descent/descent/internal/base/text"
)

// LeftOut counts what a file has that is not data, by kind.
type LeftOut [notDataKinds]int

// The kinds.
const (
	Titles = iota
	RepeatedHeaders
	UnitRows
	TotalRows
	OtherSheets
	// Unexposed rows have an exposure and a target of 0, which every model predicts.
	Unexposed
	notDataKinds
)

// Add counts more.
func (l *LeftOut) Add(more LeftOut) {
	for kind := range l {
		l[kind] += more[kind]
	}
}

// Lines returns how many lines were left out.
func (l LeftOut) Lines() int { return l[Titles] + l[RepeatedHeaders] + l[UnitRows] + l[TotalRows] }

// String lists them, and is empty if there are none.
func (l LeftOut) String() string {
	var parts []string
	for kind, words := range [notDataKinds][2]string{
		{"line", " of titles or notes"},
		{"repeat", " of the header"},
		{"row", " of units"},
		{"row", " of totals"},
		{"other sheet", ""},
		{"row", " whose exposure and target are both 0"},
	} {
		if l[kind] > 0 {
			parts = append(parts, text.Plural(l[kind], words[0])+words[1])
		}
	}
	return strings.Join(parts, ", ")
}

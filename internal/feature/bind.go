package feature

import (
	"fmt"
	"slices"

	"github.com/descent/descent/internal/base/text"
	"github.com/descent/descent/internal/read/cell"
	"github.com/descent/descent/internal/read/records"
)

// Needs says which columns a file must have besides the features.
type Needs struct {
	Target bool
	// Weight is for training, which also needs the group.
	Weight bool
}

// Needed reports whether a file must have a column.
func (t *Table) Needed(column int, needs Needs) bool {
	return t.IsFeature(column) || t.IsOffset(column) || column == t.Target && needs.Target || (t.IsWeight(column) || t.IsGroup(column)) && needs.Weight
}

// Bind returns each column's place in a file, or −1 for one that it may lack.
func (t *Table) Bind(file *records.Layout, needs Needs) ([]int, error) {
	bind := t.bindByName
	if !t.HasHeader || !file.HasHeader {
		bind = t.bindByPosition
	}
	places, err := bind(file, needs)
	return places, file.OrOtherSheet(err)
}

func (t *Table) bindByName(file *records.Layout, needs Needs) ([]int, error) {
	header := cell.NewMatcher(file.Names)
	places := slices.Repeat([]int{-1}, len(t.Columns))
	taken := map[int]bool{}
	own := make([]string, len(t.Columns))
	for at, c := range t.Columns {
		own[at] = c.Name
	}
	back := cell.NewMatcher(own)
	var absent []string
	for at, c := range t.Columns {
		// A loose match must be mutual, or a column a could stand in for an absent A.
		found := slices.DeleteFunc(slices.Clone(header.Match(c.Name)), func(place int) bool {
			return !slices.Contains(back.Match(file.Names[place]), at)
		})
		switch needed := t.Needed(at, needs); {
		case !needed && (!t.IsWeight(at) || len(found) != 1):
		case len(found) == 0 || taken[found[0]]:
			absent = append(absent, c.Name)
		case len(found) > 1:
			return nil, fmt.Errorf("%s: columns %d and %d are both called %s; rename one", file.File, found[0]+1, found[1]+1, text.Quote(c.Name))
		case file.Unreadable[found[0]] == records.Nested:
			return nil, fmt.Errorf("%s: column %s is %s, and cannot be read", file.File, text.Quote(c.Name), file.Unreadable[found[0]])
		default:
			places[at] = found[0]
			taken[found[0]] = true
		}
	}
	if absent != nil {
		return nil, fmt.Errorf("%s lacks %s that the model needs: %s.\nIt has %s",
			file.File, text.Plural(len(absent), "column"), text.List(absent), text.LongList(file.Names))
	}
	return places, nil
}

func (t *Table) bindByPosition(file *records.Layout, needs Needs) ([]int, error) {
	lacksTarget := len(file.Names) == len(t.Columns)-1 && !needs.Target
	if len(file.Names) != len(t.Columns) && !lacksTarget {
		return nil, fmt.Errorf("%s has %s, but the training data had %d with the target.\nWithout headers, columns are matched by position",
			file.File, text.Plural(len(file.Names), "column"), len(t.Columns))
	}
	places := make([]int, len(t.Columns))
	for at := range places {
		places[at] = at
		if lacksTarget && at > t.Target {
			places[at]--
		}
		if !t.Needed(at, needs) && !t.IsWeight(at) {
			places[at] = -1
		}
	}
	return places, nil
}

// Layout returns the columns of the training data.
func (t *Table) Layout() *records.Layout {
	file := &records.Layout{File: "the training data", HasHeader: t.HasHeader}
	for _, column := range t.Columns {
		file.Names = append(file.Names, column.Name)
	}
	return file
}

// Find returns the places of the columns that a user has listed, by name or by position.
func (t *Table) Find(lists []string) ([]int, error) { return records.NewFinder(t.Layout()).List(lists) }

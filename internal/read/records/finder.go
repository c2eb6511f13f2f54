package records

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/descent/descent/internal/base/text"
	"github.com/descent/descent/internal/read/cell"
)

// A Finder finds the columns that a user names.
type Finder struct {
	file   *Layout
	header *cell.Matcher
}

// NewFinder returns the finder for a file.
func NewFinder(file *Layout) Finder { return Finder{file, cell.NewMatcher(file.Names)} }

// One finds a column by its name or, failing that, its position.
func (f Finder) One(column string) (int, error) {
	found := f.header.Match(column)
	position, err := strconv.Atoi(column)
	switch {
	case len(found) == 1:
		return found[0], nil
	case len(found) > 1:
		return 0, fmt.Errorf("%s: columns %d and %d are both called %s; give a position", f.file.File, found[0]+1, found[1]+1, text.Quote(column))
	case err == nil && 1 <= position && position <= len(f.file.Names):
		return position - 1, nil
	}
	return 0, fmt.Errorf("%s has no column %s. %s", f.file.File, text.Quote(column), f.Describe())
}

// List finds columns, of which one entry may name several with commas between. An object's name stands for all its members.
func (f Finder) List(entries []string) (columns []int, err error) {
	for _, entry := range entries {
		pieces := []string{entry}
		if f.header.Match(entry) == nil {
			pieces = strings.Split(entry, ",")
		}
		for _, piece := range pieces {
			if at, err := f.One(piece); err == nil {
				columns = append(columns, at)
			} else if members := f.membersOf(piece); members != nil {
				columns = append(columns, members...)
			} else {
				return nil, err
			}
		}
	}
	return columns, nil
}

func (f Finder) membersOf(object string) (columns []int) {
	for at, name := range f.file.Names {
		if strings.HasPrefix(name, object+".") {
			columns = append(columns, at)
		}
	}
	return columns
}

// Describe says what columns there are to choose from.
func (f Finder) Describe() string {
	switch n := len(f.file.Names); {
	case n == 1 && f.file.Separator != 0:
		return "It has no comma, semicolon or tab between columns."
	case !f.file.HasHeader:
		return fmt.Sprintf("It has no header, so its columns are 1 to %d.", n)
	}
	return "Its columns are " + text.LongList(f.file.Names) + "."
}

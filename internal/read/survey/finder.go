package survey

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/descent/descent/internal/base/option"
	"github.com/descent/descent/internal/base/text"
	"github.com/descent/descent/internal/read/cell"
	"github.com/descent/descent/internal/read/records"
)

// A Finder finds the columns that a user names.
type Finder struct {
	file   *records.Layout
	header *cell.Matcher
}

// NewFinder returns the finder for a file.
func NewFinder(file *records.Layout) Finder { return Finder{file, cell.NewMatcher(file.Names)} }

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
	return 0, fmt.Errorf("%s has no column %s. %s", f.file.File, text.Quote(column), f.describe())
}

// List finds columns, of which one entry may name several with commas between.
func (f Finder) List(entries []string) (columns []int, err error) {
	for _, entry := range entries {
		pieces := []string{entry}
		if f.header.Match(entry) == nil {
			pieces = strings.Split(entry, ",")
		}
		for _, piece := range pieces {
			at, err := f.One(piece)
			if err != nil {
				return nil, err
			}
			columns = append(columns, at)
		}
	}
	return columns, nil
}

func (f Finder) describe() string {
	switch n := len(f.file.Names); {
	case n == 1 && f.file.Separator != 0:
		return "It has no comma, semicolon or tab between columns."
	case !f.file.HasHeader:
		return fmt.Sprintf("It has no header, so its columns are 1 to %d.", n)
	}
	return "Its columns are " + text.LongList(f.file.Names) + "."
}

func (f Finder) target(named string) (int, error) {
	if named != "" {
		return f.One(named)
	}
	var found []int
	for _, name := range DefaultTargets {
		for at, column := range f.file.Names {
			if string(cell.Fold(nil, []byte(column))) == name {
				found = append(found, at)
			}
		}
	}
	if len(found) != 1 {
		return 0, option.Errorf("name the column of %s to predict with %s. %s", f.file.File, option.Name("Target"), f.describe())
	}
	return found[0], nil
}

package table

import (
	"context"
	"errors"

	"github.com/descent/descent/internal/base/spill"
	"github.com/descent/descent/internal/feature"
	"github.com/descent/descent/internal/read/cell"
	"github.com/descent/descent/internal/read/delimited"
	"github.com/descent/descent/internal/read/input"
	"github.com/descent/descent/internal/read/parquet"
	"github.com/descent/descent/internal/read/records"
	"github.com/descent/descent/internal/read/survey"
)

// An Opening is what is known of a table before it is opened.
type Opening struct {
	Parquet, Tabs, Header, NoHeader bool
	Target                          string
	Notation                        records.Notation
	// Like, if not nil, is a table whose columns it should have, as Needs says.
	Like  *feature.Table
	Needs feature.Needs

	Threads int
	Store   *spill.Store
}

// Open finds a file's columns.
func (o Opening) Open(ctx context.Context, in *input.File) (file File, err error) {
	if o.Parquet {
		in.Keep(o.Store)
		bytes, size, err := in.Random(ctx)
		if err != nil {
			return file, err
		}
		if file.Source, err = parquet.Open(in.Name, bytes, size, o.Threads, o.Store); err != nil {
			return file, err
		}
	} else if file.Source, err = delimited.Open(ctx, in, o.hints(), o.Threads); err != nil {
		return file, err
	}
	var previous records.Notation
	if o.Like != nil && (o.Like.Separator == file.Layout().Separator || len(file.Layout().Names) == 1) {
		previous = o.Like.Notation
	}
	file.Store = o.Store
	file.Conventions = records.NewConventions(ctx, file.Source, o.Notation, previous)
	return file, nil
}

func (o Opening) hints() delimited.Hints {
	h := delimited.Hints{Tabs: o.Tabs, Header: o.Header, NoHeader: o.NoHeader}
	like := o.Like
	switch {
	case like == nil && o.Target == "":
		h.Targets = survey.DefaultTargets
	case like == nil:
		h.Targets = []string{o.Target}
	case o.NoHeader || !like.HasHeader && !o.Header:
		h.Separator = like.Separator
		h.Widths = []int{len(like.Columns)}
		if !o.Needs.Target {
			h.Widths = append(h.Widths, len(like.Columns)-1)
			h.HasTarget = o.hasTarget
		}
	default:
		h.Columns = []string{}
		for at, c := range like.Columns {
			if like.Needed(at, o.Needs) {
				h.Columns = append(h.Columns, c.Name)
			}
		}
	}
	return h
}

// hasTarget judges a row that ends in a separator: either its last cell is empty,
// or it lacks the target and its later cells have moved up.
func (o Opening) hasTarget(cells []string) (bool, error) {
	t := o.Like
	if t.Target >= min(len(cells), len(t.Columns)-1) {
		return true, nil // both ways, the features are the same
	}
	label := []byte(cells[t.Target])
	classes := t.Columns[t.Target].Categories
	switch {
	case cell.IsMissing(label):
		return true, nil
	case classes != nil:
		_, known := classes.Find(label)
		return known, nil
	case !cell.Number(label).Valid():
		return false, nil
	}
	return false, errors.New("the lines end in a separator, so either the last column is empty or the target is absent.\n" +
		"Write NA in the last column, or remove those separators")
}

package table

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/descent/descent/internal/base/spill"
	"github.com/descent/descent/internal/base/text"
	"github.com/descent/descent/internal/feature"
	"github.com/descent/descent/internal/read/cell"
	"github.com/descent/descent/internal/read/delimited"
	"github.com/descent/descent/internal/read/fasttext"
	"github.com/descent/descent/internal/read/folder"
	"github.com/descent/descent/internal/read/format"
	"github.com/descent/descent/internal/read/input"
	"github.com/descent/descent/internal/read/jsonl"
	"github.com/descent/descent/internal/read/npy"
	"github.com/descent/descent/internal/read/parquet"
	"github.com/descent/descent/internal/read/records"
	"github.com/descent/descent/internal/read/survey"
	"github.com/descent/descent/internal/read/workbook"
)

// An Opening is what is known of a table before it is opened.
type Opening struct {
	// Format is a table's, of those in package format.
	Format string
	// Sheet, if it is not empty, names a workbook's.
	Sheet                  string
	Tabs, Header, NoHeader bool
	Target                 string
	Notation               records.Notation
	// Like, if not nil, is a table whose columns it should have, as Needs says.
	Like  *feature.Table
	Needs feature.Needs
	// Place says what the folders above the file add to it.
	Place folder.File
	// Keys, if not nil, are those of all the JSON Lines that are being trained on.
	Keys *jsonl.Keys
	// Part, if not nil, says that the text holds only a part of a delimited file.
	Part *delimited.Part

	Threads int
	Store   *spill.Store
}

// Open finds a file's columns.
func (o Opening) Open(ctx context.Context, in *input.File) (file File, err error) {
	switch o.Format {
	case format.Parquet, format.NumPy, format.Workbook:
		file.Source, err = o.openBinary(ctx, in)
	case format.FastText:
		file.Source = fasttext.Open(in, o.Threads)
	case format.JSONL:
		file.Source, err = o.openJSONL(ctx, in)
	default:
		file.Source, err = o.openDelimited(ctx, in)
	}
	if err != nil {
		return file, err
	}
	var previous records.Notation
	if o.Like != nil && (o.Like.Separator == file.Layout().Separator || len(file.Layout().Names) == 1) {
		previous = o.Like.Notation
	}
	// Without a header, a column that the table was not written with would move the others.
	columns := o.Place.Partition
	if file.Layout().HasHeader {
		columns = slices.Concat(o.Place.Above, columns)
	}
	file.Source = folder.WithColumns(file.Source, columns)
	file.Store = o.Store
	file.Conventions = records.NewConventions(ctx, file.Source, o.Notation, previous)
	return file, nil
}

func (o Opening) openBinary(ctx context.Context, in *input.File) (records.Source, error) {
	in.Keep(o.Store)
	bytes, size, err := in.Random(ctx)
	switch {
	case err != nil:
		return nil, err
	case o.Format == format.Parquet:
		return parquet.Open(in.Name, bytes, size, o.Threads, o.Store)
	case o.Format == format.NumPy:
		return npy.Open(in.Name, bytes, size, o.Threads, o.Store)
	}
	sheet, err := workbook.Read(ctx, bytes, size, o.Sheet, o.Store)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", in.Name, err)
	}
	return sheet.Table(ctx, fmt.Sprintf("%s, sheet %s,", in.Name, text.Quote(sheet.Name)), o.hints())
}

// openJSONL takes a key that a model needs, and that no line has, for a column of missing cells. That
// is how Spark writes one. But if training had no missing cell there, it is more likely a slip.
func (o Opening) openJSONL(ctx context.Context, in *input.File) (records.Source, error) {
	if o.Keys != nil {
		return jsonl.Open(in, o.Keys, o.Threads)
	}
	keys := &jsonl.Keys{}
	keys.AddHead(in)
	if len(o.absent(keys)) > 0 && in.Repeatable() {
		if err := keys.AddAll(ctx, in, o.Threads); err != nil {
			return nil, err
		}
	}
	for _, c := range o.absent(keys) {
		if len(keys.Names()) > 0 && (c.Missing > 0 || !in.Repeatable()) {
			keys.Add([]byte(c.Name))
		}
	}
	t, err := jsonl.Open(in, keys, o.Threads)
	if err == nil {
		t.IgnoresNewKeys = o.Like != nil
	}
	return t, err
}

// absent returns the columns that are needed, and are neither among some keys nor given by a folder.
func (o Opening) absent(keys *jsonl.Keys) (columns []feature.Column) {
	present := cell.NewMatcher(keys.Names())
	for at := 0; o.Like != nil && at < len(o.Like.Columns); at++ {
		if c := o.Like.Columns[at]; o.Like.Needed(at, o.Needs) && present.Match(c.Name) == nil && !o.isOfFolder(c.Name) {
			columns = append(columns, c)
		}
	}
	return columns
}

func (o Opening) isOfFolder(column string) bool {
	return slices.ContainsFunc(slices.Concat(o.Place.Above, o.Place.Partition), func(c folder.Column) bool { return c.Name == column })
}

func (o Opening) hints() delimited.Hints {
	h := delimited.Hints{Tabs: o.Tabs, Header: o.Header, NoHeader: o.NoHeader, KeepsTotals: o.Like != nil && !o.Needs.Target}
	like := o.Like
	switch {
	case like == nil && o.Target == "":
		h.Targets = survey.DefaultTargets
	case like == nil:
		h.Targets = []string{o.Target}
	case o.NoHeader || !like.HasHeader && !o.Header:
		h.Separator = like.Separator
		h.Widths = []int{len(like.Columns) - len(o.Place.Partition)}
		if !o.Needs.Target {
			h.Widths = append(h.Widths, h.Widths[0]-1)
			h.HasTarget = o.hasTarget
		}
	default:
		h.Columns = []string{}
		for at, c := range like.Columns {
			if like.Needed(at, o.Needs) && !o.isOfFolder(c.Name) {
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

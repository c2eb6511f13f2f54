// Package datafile reads data sets from files, pipes and readers: delimited text, Parquet,
// JSON Lines, Excel workbooks, and the formats of LIBSVM and Vowpal Wabbit. Text may be compressed, and a
// path may be a folder of files. [FromRecords] reads
// a table that is already in memory.
package datafile

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/descent/descent/dataset"
	"github.com/descent/descent/internal/base/option"
	"github.com/descent/descent/internal/base/text"
	"github.com/descent/descent/internal/read/input"
	"github.com/descent/descent/internal/read/survey"
)

// Read reads the file at path, or standard input if path is "-". An error in the
// data names its file, line and column.
func Read(ctx context.Context, path string, opts Options) (*dataset.Dataset, error) {
	return ReadAll(ctx, []string{path}, opts)
}

// ReadAll reads several files, in order, as one data set. If that does not fit in
// memory it is kept on disk, which changes nothing in its use.
func ReadAll(ctx context.Context, paths []string, opts Options) (*dataset.Dataset, error) {
	return newCollector(opts).collect(ctx, paths)
}

func (c *collector) collect(ctx context.Context, paths []string) (*dataset.Dataset, error) {
	if err := c.run(ctx, paths); err != nil {
		return nil, blame(err)
	}
	return c.dataset(paths)
}

// Scan reads a file in constant memory, and passes its rows to visit in order: a
// few thousand at a time or, from a pipe, as they come. It needs a schema. An
// error from visit ends it.
func Scan(ctx context.Context, path string, opts Options, visit func(*dataset.Dataset) error) error {
	return newVisitor(opts, visit).scan(ctx, path)
}

func (v *visitor) scan(ctx context.Context, path string) error {
	if v.Schema == nil {
		return errors.New("scanning needs the schema of a model")
	}
	err := v.run(ctx, []string{path})
	if err == nil && v.rows == 0 {
		return errNoRows([]string{path}, v.skipped)
	}
	return blame(err)
}

// DefaultStreamBits is the HashBits of a stream that names none.
const DefaultStreamBits = 22

// Stream is Scan for a descent.Learner, which new features may reach at any point.
// So it hashes names, judges a table's columns from its first dataset.FirstRows,
// and gives text no IDF. A schema must be that of a streamed model.
//
// When the context ends, it passes on the lines that it has and returns nil.
func Stream(ctx context.Context, paths []string, opts Options, learn func(*dataset.Dataset) error) error {
	return newVisitor(opts, learn).stream(ctx, paths)
}

func (v *visitor) stream(ctx context.Context, paths []string) error {
	if v.request().IsNamed() {
		return invalid("%s is not available for a stream, since an expansion is made from all the rows", option.Set("Expand", strings.Join(v.Expand, ",")))
	}
	v.until = ctx
	v.training = true
	if v.Schema == nil {
		v.HashBits = cmp.Or(v.HashBits, DefaultStreamBits)
	} else {
		if err := v.checkAgainst(v.schema().Coding()); err != nil {
			return err
		}
		v.adopt(v.schema().Coding())
	}
	switch err := v.run(context.WithoutCancel(ctx), paths); {
	case errors.Is(err, input.ErrStopped):
		return nil
	case err == nil && v.rows == 0:
		return errNoRows(paths, v.skipped)
	default:
		return blame(err)
	}
}

// blame marks the errors that come of the choice of columns.
func blame(err error) error {
	if choice, wrong := errors.AsType[survey.ChoiceError](err); wrong {
		return optionsError{choice}
	}
	return err
}

func errNoRows(paths []string, skipped int) error {
	name := "the input"
	if len(paths) == 1 {
		name = input.DisplayName(paths[0])
	}
	if skipped > 0 {
		return fmt.Errorf("%s %w: it has %s, but none with a label (in a VW file, a space must follow it)", name, input.ErrEmpty, text.Plural(skipped, "row"))
	}
	return fmt.Errorf("%s %w: it has no rows of data", name, input.ErrEmpty)
}

// Package ingest takes files through the readers of their formats to rows. Package datafile is its public face.
package ingest

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/descent/descent/dataset"
	"github.com/descent/descent/internal/base/option"
	"github.com/descent/descent/internal/base/text"
	"github.com/descent/descent/internal/feature"
	"github.com/descent/descent/internal/read/folder"
	"github.com/descent/descent/internal/read/input"
	"github.com/descent/descent/internal/read/survey"
	"github.com/descent/descent/internal/read/table"
	"github.com/descent/descent/spec"
)

// An Input is some paths, or a program's own reader with a path that only names it.
type Input struct {
	Paths    []string
	reader   io.Reader
	isReader bool
}

// From returns the input of a reader.
func From(r io.Reader) Input {
	return Input{[]string{"the input"}, r, true}
}

// Read returns all the rows.
func (o Options) Read(ctx context.Context, in Input) (*dataset.Dataset, error) {
	c := newCollector(o)
	if err := c.run(ctx, in); err != nil {
		return nil, blame(err)
	}
	return c.dataset(in.Paths)
}

// Scan passes the rows to visit, for the schema of a model.
func (o Options) Scan(ctx context.Context, in Input, visit func(*dataset.Dataset) error) error {
	if o.Schema == nil {
		return errors.New("scanning needs the schema of a model")
	}
	v := newVisitor(o, visit)
	return v.end(v.run(ctx, in), in)
}

// ScanTable is Scan for a table that the caller has opened.
func (o Options) ScanTable(ctx context.Context, file table.File, visit func(*dataset.Dataset) error) error {
	return newVisitor(o, visit).table.Read(ctx, file)
}

// Open opens a file and finds its format. A coding, if there is one, says what to expect.
func (o Options) Open(ctx context.Context, path string, expected *feature.Coding) (Source, error) {
	return newReading(o, nil).open(ctx, folder.File{Path: path}, expected)
}

// Stream passes the rows to a learner, until they or the context end.
func (o Options) Stream(ctx context.Context, in Input, learn func(*dataset.Dataset) error) error {
	if o.request().IsNamed() {
		return option.Invalid("%s is not available for a stream, since an expansion is made from all the rows", option.Set("Expand", strings.Join(o.Expand, ",")))
	}
	v := newVisitor(o, learn)
	v.until, v.training = ctx, true
	if v.Schema == nil {
		v.HashBits = cmp.Or(v.HashBits, spec.DefaultStreamBits)
	} else {
		coding, err := v.schema().ForStream(cmp.Or(v.HashBits, spec.DefaultStreamBits))
		if err := cmp.Or(err, v.checkAgainst(&coding)); err != nil {
			return err
		}
		v.adopt(&coding)
	}
	if err := v.run(context.WithoutCancel(ctx), in); !errors.Is(err, input.ErrStopped) {
		return v.end(err, in)
	}
	return nil
}

func (v *visitor) end(err error, in Input) error {
	if err == nil && v.rows == 0 {
		return errNoRows(in.Paths, v.skipped)
	}
	return blame(err)
}

// blame marks the errors that come of the choice of columns.
func blame(err error) error {
	if choice, wrong := errors.AsType[survey.ChoiceError](err); wrong {
		return option.Invalid("%w", choice)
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

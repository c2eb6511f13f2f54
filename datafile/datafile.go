// Package datafile reads data sets from files and pipes: delimited text, Parquet,
// and the formats of LIBSVM and Vowpal Wabbit. Text may be compressed.
package datafile

import (
	"context"
	"errors"
	"fmt"

	"github.com/descent/descent/dataset"
	"github.com/descent/descent/internal/block"
	"github.com/descent/descent/internal/format"
	"github.com/descent/descent/internal/input"
	"github.com/descent/descent/internal/text"
)

// Read reads the file at path, or standard input if path is "-". An error in the
// data names its file, line and column.
func Read(ctx context.Context, path string, opts Options) (*dataset.Dataset, error) {
	return ReadAll(ctx, []string{path}, opts)
}

// ReadAll reads several files, in order, as one data set.
func ReadAll(ctx context.Context, paths []string, opts Options) (*dataset.Dataset, error) {
	all := &collector{packer: packer{opts.Schema}}
	r := newReading(opts, all)
	if err := r.run(ctx, paths); err != nil {
		return nil, err
	}
	if all.rows == 0 {
		return nil, errNoRows(paths, all.notes.Skipped)
	}
	schema, blocks := opts.Schema, make([]*block.Block, len(all.raw))
	for k, raw := range all.raw {
		blocks[k] = raw.Block
	}
	if schema == nil {
		blocks, schema = block.Number(all.raw, *r.coding, r.settings.Threads)
	}
	set := block.NewSet(blocks, schema, all.labelNames)
	*set.Notes() = all.notes
	return (*dataset.Dataset)(set), nil
}

// Scan reads a file in constant memory, and passes its rows to visit in order: a
// few thousand at a time or, from a pipe, as they come. It needs a schema. An
// error from visit ends it.
func Scan(ctx context.Context, path string, opts Options, visit func(*dataset.Dataset) error) error {
	if opts.Schema == nil {
		return errors.New("scanning needs the schema of a model")
	}
	each := &visitor{packer: packer{opts.Schema}, visit: visit}
	r := newReading(opts, each)
	r.live = true
	err := r.run(ctx, []string{path})
	if err == nil && each.rows == 0 {
		return errNoRows([]string{path}, each.skipped)
	}
	return err
}

func errNoRows(paths []string, skipped int) error {
	name := "the input"
	if len(paths) == 1 {
		name = input.DisplayName(paths[0])
	}
	if skipped > 0 {
		return fmt.Errorf("%s has %s, but none with a label; in a VW file, a space must follow the label", name, text.Plural(skipped, "row"))
	}
	return fmt.Errorf("%s is empty: it has no rows of data", name)
}

// A packer stores rows under a schema or, if it has none, with their indices.
type packer struct{ schema dataset.Schema }

func (p packer) Pack(rows *block.Builder) block.Raw {
	if p.schema == nil {
		return rows.Raw()
	}
	rows.Translate(p.schema)
	return block.Raw{Block: rows.Block()}
}

type collector struct {
	packer
	raw        []block.Raw
	rows       int
	labelNames []string
	notes      block.Notes
}

func (c *collector) Take(p format.Piece) error {
	c.raw, c.rows, c.labelNames = append(c.raw, p.Raw), c.rows+p.Len(), p.LabelNames
	c.notes.Add(p.Notes)
	return nil
}

type visitor struct {
	packer
	visit         func(*dataset.Dataset) error
	rows, skipped int
}

func (v *visitor) Take(p format.Piece) error {
	v.rows, v.skipped = v.rows+p.Len(), v.skipped+p.Notes.Skipped
	set := block.NewSet([]*block.Block{p.Block}, v.schema, p.LabelNames)
	*set.Notes() = p.Notes
	return v.visit((*dataset.Dataset)(set))
}

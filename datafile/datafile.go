// Package datafile reads data sets from files and pipes.
package datafile

import (
	"context"
	"errors"
	"fmt"

	"github.com/descent/descent/dataset"
	"github.com/descent/descent/internal/block"
	"github.com/descent/descent/internal/feature"
	"github.com/descent/descent/internal/format/libsvm"
	"github.com/descent/descent/internal/parallel"
)

// Options says how to read. The zero value reads data to train on.
type Options struct {
	// Schema, from a model, reads data for that model to score. Features that
	// the model never saw count for nothing.
	Schema dataset.Schema
	// Unlabelled ignores the labels, and lets rows go without.
	Unlabelled bool
	// Threads limits the threads that parse; 0 means one for each processor.
	// The result does not depend on it.
	Threads int
}

// Read reads the LIBSVM file at path, or standard input if path is "-".
// An error in the data names its file and line.
func Read(ctx context.Context, path string, opts Options) (*dataset.Dataset, error) {
	return ReadAll(ctx, []string{path}, opts)
}

// ReadAll reads several files, in order, as one data set.
func ReadAll(ctx context.Context, paths []string, opts Options) (*dataset.Dataset, error) {
	read := learn
	if opts.Schema != nil {
		read = collect
	}
	set, err := read(ctx, paths, opts)
	if err != nil {
		return nil, err
	}
	if set.Rows() == 0 {
		return nil, errNoRows(paths)
	}
	return (*dataset.Dataset)(set), nil
}

// Scan reads a file in constant memory, and passes its rows to visit in order,
// a few thousand at a time. It needs a schema. An error from visit ends it.
func Scan(ctx context.Context, path string, opts Options, visit func(*dataset.Dataset) error) error {
	rows := 0
	err := scan(ctx, []string{path}, opts, func(set *block.Set) error {
		rows += set.Rows()
		return visit((*dataset.Dataset)(set))
	})
	if err == nil && rows == 0 {
		return errNoRows([]string{path})
	}
	return err
}

func errNoRows(paths []string) error {
	if len(paths) != 1 {
		return errors.New("the files are empty: they have no rows of data")
	}
	return fmt.Errorf("%s is empty: it has no rows of data", displayName(paths[0]))
}

func (o Options) reader() *libsvm.Reader {
	return &libsvm.Reader{Threads: parallel.Threads(o.Threads), SkipLabels: o.Unlabelled}
}

func learn(ctx context.Context, paths []string, opts Options) (*block.Set, error) {
	reader := opts.reader()
	if err := eachSource(paths, func(s source) error { return reader.Gather(ctx, s.name, s.text) }); err != nil {
		return nil, err
	}
	return reader.Learn()
}

func scan(ctx context.Context, paths []string, opts Options, visit func(*block.Set) error) error {
	schema, ok := opts.Schema.(*feature.IndexMap)
	if !ok {
		return errors.New("scanning needs the schema of a model")
	}
	reader := opts.reader()
	return eachSource(paths, func(s source) error { return reader.Scan(ctx, s.name, s.text, schema, visit) })
}

func collect(ctx context.Context, paths []string, opts Options) (*block.Set, error) {
	var blocks []*block.Block
	var labelNames []string
	err := scan(ctx, paths, opts, func(set *block.Set) error {
		blocks, labelNames = append(blocks, set.Blocks()...), set.LabelNames()
		return nil
	})
	return block.NewSet(blocks, opts.Schema, labelNames), err
}

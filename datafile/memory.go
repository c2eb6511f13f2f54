package datafile

import (
	"context"
	"errors"
	"io"

	"github.com/descent/descent/dataset"
)

// readerName is what errors call an io.Reader.
const readerName = "the input"

var errNilReader = errors.New("the reader is nil")

// ReadFrom is [Read] for a reader, in any format and compressed or not. A table is gone
// through more than once, so its text is kept meanwhile: on disk, if it is large.
//
// If ReadFrom returns an error, one last call of r.Read may still be under way.
func ReadFrom(ctx context.Context, r io.Reader, opts Options) (*dataset.Dataset, error) {
	if r == nil {
		return nil, errNilReader
	}
	all := newCollector(opts)
	all.reader = r
	return all.collect(ctx, []string{readerName})
}

// ScanFrom is [Scan] for a reader.
func ScanFrom(ctx context.Context, r io.Reader, opts Options, visit func(*dataset.Dataset) error) error {
	if r == nil {
		return errNilReader
	}
	each := newVisitor(opts, visit)
	each.reader = r
	return each.scan(ctx, readerName)
}

// StreamFrom is [Stream] for a reader.
func StreamFrom(ctx context.Context, r io.Reader, opts Options, learn func(*dataset.Dataset) error) error {
	if r == nil {
		return errNilReader
	}
	each := newVisitor(opts, learn)
	each.reader = r
	return each.stream(ctx, []string{readerName})
}

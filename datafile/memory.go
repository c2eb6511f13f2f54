package datafile

import (
	"context"
	"io"

	"github.com/descent/descent/dataset"
	"github.com/descent/descent/internal/ingest"
)

// ReadFrom is [Read] for a reader, in any format and compressed or not. A table is gone
// through more than once, so its text is kept meanwhile: on disk, if it is large.
//
// If ReadFrom returns an error, one last call of r.Read may still be under way.
func ReadFrom(ctx context.Context, r io.Reader, opts Options) (*dataset.Dataset, error) {
	return ingest.Options(opts).Read(ctx, ingest.From(r))
}

// ScanFrom is [Scan] for a reader.
func ScanFrom(ctx context.Context, r io.Reader, opts Options, visit func(*dataset.Dataset) error) error {
	return ingest.Options(opts).Scan(ctx, ingest.From(r), visit)
}

// StreamFrom is [Stream] for a reader.
func StreamFrom(ctx context.Context, r io.Reader, opts Options, learn func(*dataset.Dataset) error) error {
	return ingest.Options(opts).Stream(ctx, ingest.From(r), learn)
}

// FromRecords reads a table that is in memory: the names of its columns, and rows with a
// cell for each. The cells are read just as those of a CSV file are, so the model can
// later score files, and single records. Errors count the rows from 1.
func FromRecords(ctx context.Context, columns []string, rows [][]string, opts Options) (*dataset.Dataset, error) {
	return ingest.Options(opts).FromRecords(ctx, columns, rows)
}

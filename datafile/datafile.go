// Package datafile reads data sets from files, pipes and readers: delimited text, Parquet,
// JSON Lines, Excel workbooks, and the formats of LIBSVM and Vowpal Wabbit. Text may be compressed, and a
// path may be a folder of files. [FromRecords] reads
// a table that is already in memory.
package datafile

import (
	"context"

	"github.com/descent/descent/dataset"
	"github.com/descent/descent/internal/ingest"
	"github.com/descent/descent/spec"
)

// Read reads the file at path, or standard input if path is "-". An error in the
// data names its file, line and column.
func Read(ctx context.Context, path string, opts Options) (*dataset.Dataset, error) {
	return ReadAll(ctx, []string{path}, opts)
}

// ReadAll reads several files, in order, as one data set. If that does not fit in
// memory it is kept on disk, which changes nothing in its use.
func ReadAll(ctx context.Context, paths []string, opts Options) (*dataset.Dataset, error) {
	return ingest.Options(opts).Read(ctx, ingest.Input{Paths: paths})
}

// Scan reads a file in constant memory, and passes its rows to visit in order: a
// few thousand at a time or, from a pipe, as they come. It needs a schema. An
// error from visit ends it.
func Scan(ctx context.Context, path string, opts Options, visit func(*dataset.Dataset) error) error {
	return ingest.Options(opts).Scan(ctx, ingest.Input{Paths: []string{path}}, visit)
}

// DefaultStreamBits is the HashBits of a stream that names none.
const DefaultStreamBits = spec.DefaultStreamBits

// Stream is Scan for a descent.Learner, which new features may reach at any point.
// So it hashes names, judges a table's columns from its first dataset.FirstRows,
// and gives text no IDF. A schema is that of a model to go on from.
//
// When the context ends, it passes on the lines that it has and returns nil.
func Stream(ctx context.Context, paths []string, opts Options, learn func(*dataset.Dataset) error) error {
	return ingest.Options(opts).Stream(ctx, ingest.Input{Paths: paths}, learn)
}

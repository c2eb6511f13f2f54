package dataset

import (
	"errors"
	"fmt"

	"github.com/descent/descent/internal/base/option"
	"github.com/descent/descent/internal/base/parallel"
	"github.com/descent/descent/internal/feature"
	"github.com/descent/descent/internal/matrix/block"
)

// A Matrix is features in memory, one row for each example: a [Dense] or a [CSR].
// Its numbers are used as they are, with no scaling.
//
// Column j is the feature with index j+1, as in a LIBSVM file or a [Builder].
// Errors count rows and columns from 0.
type Matrix interface {
	open() (array, error)
}

// An array is a Matrix whose shape has been checked.
type array struct {
	rows, columns int
	set           func(block.Labelling, *feature.Schema, int) (*block.Set, error)
}

func openMatrix[T block.Float, I block.Index](m *block.Matrix[T, I]) (array, error) {
	return array{rows: m.Rows, columns: m.Columns, set: m.Set}, m.CheckShape()
}

// A Dense matrix stores every value.
type Dense[T float32 | float64] struct {
	// Rows and Columns are the size of the matrix.
	Rows, Columns int
	// Values has the first row, then the second, and so on.
	Values []T
	// ColumnMajor says that Values has one column after another instead, as in Fortran and R.
	ColumnMajor bool
}

func (d Dense[T]) open() (array, error) {
	return openMatrix(&block.Matrix[T, int32]{Rows: d.Rows, Columns: d.Columns, Values: d.Values, ColumnMajor: d.ColumnMajor})
}

// A CSR matrix stores only its nonzeros, as compressed sparse rows. The arrays are
// those that SciPy calls indptr, indices and data.
type CSR[T float32 | float64, I int32 | int64 | int] struct {
	// Columns is the number of columns.
	Columns int
	// RowStarts has one more element than there are rows. Row i is the entries from
	// RowStarts[i] up to RowStarts[i+1].
	RowStarts []I
	// Indices has the column of each entry, from 0. A row may have its columns in any
	// order, but each only once.
	Indices []I
	// Values has the value of each entry.
	Values []T
}

func (c CSR[T, I]) open() (array, error) {
	if len(c.RowStarts) == 0 {
		return array{}, errors.New("the matrix has no RowStarts; there must be one more than there are rows")
	}
	return openMatrix(&block.Matrix[T, I]{Rows: len(c.RowStarts) - 1, Columns: c.Columns, Values: c.Values, Starts: c.RowStarts, Indices: c.Indices})
}

// Options has what a matrix's rows need besides their features. Each slice is nil, or
// has one element for each row.
type Options struct {
	// Labels are numbers to predict, or classes that are numbers.
	Labels []float64
	// Classes takes the place of Labels where the classes have names.
	Classes []string
	// LabelSets takes the place of both where a row may have any number of labels.
	LabelSets [][]string
	// Weights, if not nil, says how much each row counts, as in [Dataset.Weighted].
	Weights []float64
	// Offsets, if not nil, are added to the rows' scores, in training and in prediction. For
	// counts over an exposure, they are its logarithms.
	Offsets []float64
	// Schema, from a model, makes data for that model to score. Only then may the rows
	// go without labels.
	Schema Schema
	// Threads limits the threads to use; 0 means one for each processor.
	// The result does not depend on it.
	Threads int
}

// FromMatrix returns a data set with the rows of x.
//
// The data set goes on using x's arrays, so they must not change while it is in use.
// That spares copies: dense float32 rows are used where they lie, and float64 values are
// read again only by the few fits that float32 is too coarse for.
func FromMatrix(x Matrix, opts Options) (*Dataset, error) {
	a, err := openChecked(x)
	if err != nil {
		return nil, err
	}
	schema := feature.Of(opts.Schema)
	if err := a.checkAgainst(schema); err != nil {
		return nil, err
	}
	if schema != nil && schema.IsOpen() {
		return nil, errors.New("the schema is that of a stream's batch; use the model's")
	}
	unlabelled := schema != nil && opts.Labels == nil && opts.Classes == nil && opts.LabelSets == nil
	if unlabelled {
		opts.Labels = make([]float64, a.rows)
	}
	data, err := a.dataset(opts, schema, &classCodes{})
	if err == nil && unlabelled {
		data.set().MarkUnlabelled()
	}
	return data, err
}

func openChecked(x Matrix) (array, error) {
	if x == nil {
		return array{}, errors.New("the matrix is nil")
	}
	return x.open()
}

// checkAgainst refuses a schema, if there is one, that the matrix cannot be meant for.
func (a array) checkAgainst(schema *feature.Schema) error {
	if schema == nil {
		return nil
	}
	coding := schema.Coding()
	if coding.IsNamed() {
		return option.Errorf("the %s is of a table or a VW file, whose features have names; a matrix has only numbered columns", option.Name("Schema"))
	}
	// A file does not say how many columns it has, so a matrix may have more. But a model
	// of a matrix records them in its coding.
	span := schema.Span()
	if span == nil {
		return nil
	}
	if tooMany := coding.Span != nil && int64(a.columns) > int64(span[1]); tooMany || int64(a.columns) < int64(span[1]) {
		return fmt.Errorf("the matrix has %d columns, but the training data had %d", a.columns, span[1])
	}
	return nil
}

func (a array) dataset(opts Options, schema *feature.Schema, classes *classCodes) (*Dataset, error) {
	rows, err := opts.labelling(a.rows, classes)
	if err != nil {
		return nil, err
	}
	set, err := a.set(rows, schema, parallel.Threads(opts.Threads))
	if err != nil {
		return nil, err
	}
	return block.Wrap[Dataset](set), nil
}

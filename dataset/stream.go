package dataset

import (
	"cmp"
	"errors"
	"fmt"
	"math/bits"

	"github.com/descent/descent/internal/feature"
	"github.com/descent/descent/internal/matrix/block"
)

// A Stream makes batches of rows in memory for one descent.Learner. The zero value is
// ready to use, from one goroutine at a time.
type Stream struct {
	schema  *feature.Schema
	columns int
	classes classCodes
	// named is set if the first batch had Classes rather than Labels.
	named bool
}

// Batch returns the next rows to learn, as [FromMatrix] would. Every batch has the same
// columns. To go on from a model, give the first batch that model's Schema.
//
// A batch is a copy in float32, so x's arrays can be filled again at once.
func (s *Stream) Batch(x Matrix, opts Options) (*Dataset, error) {
	a, err := openChecked(x)
	if err != nil {
		return nil, err
	}
	schema, named := s.schema, opts.Labels == nil && (opts.Classes != nil || opts.LabelSets != nil)
	switch {
	case schema == nil:
		if schema, err = a.openSchema(feature.Of(opts.Schema)); err != nil {
			return nil, err
		}
	case a.columns != s.columns:
		return nil, fmt.Errorf("the batch has %d columns, but the first had %d", a.columns, s.columns)
	case named != s.named:
		return nil, errors.New("the labels of a stream must be all numbers or all names of classes")
	}
	batch, err := a.dataset(opts, schema, &s.classes)
	if err != nil {
		return nil, err
	}
	s.schema = schema
	s.columns = a.columns
	s.named = named
	return batch, nil
}

// openSchema returns the schema of a stream of such matrices, which may go on from a model's.
func (a array) openSchema(model *feature.Schema) (*feature.Schema, error) {
	if model == nil {
		// With this many bits, each column has a hash to itself: its index.
		hashBits := bits.Len(uint(a.columns))
		if hashBits > feature.MaxHashBits {
			return nil, fmt.Errorf("a stream can have at most %d columns", 1<<feature.MaxHashBits-1)
		}
		return feature.OpenSchema(feature.Coding{HashBits: hashBits, Span: block.ColumnSpan(a.columns)}), nil
	}
	coding, err := model.ForStream(bits.Len(uint(a.columns)))
	return feature.OpenSchema(coding), cmp.Or(a.checkAgainst(model), err)
}

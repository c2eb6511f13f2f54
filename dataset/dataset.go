// Package dataset holds labelled, weighted rows of features, ready to train on
// or to score. [FromMatrix] makes them from a dense or sparse matrix, a [Builder] from one
// row at a time, and a [Stream] in batches for online learning. Package datafile reads
// them from files, readers and records.
package dataset

import (
	"fmt"

	"github.com/zeebo/xxh3"

	"github.com/descent/descent/internal/feature"
	"github.com/descent/descent/internal/matrix/block"
)

// A Schema says what a data set's features mean. Training data has one of its
// own, and data for a model to score is read with the model's.
//
// A Schema is opaque: a program can only pass it on, or compare it with nil.
type Schema interface{ opaque }

type opaque = feature.Opaque

// FirstRows is how many rows of a stream are used to decide its task and the kinds of a table's columns.
const FirstRows = 1000

// A Dataset is rows with their schema. It never changes, so any number of
// goroutines may use it at once. One that is too large for memory is kept on disk until
// it is closed or unreachable.
type Dataset struct{ handle }

type handle = block.Handle

var _ = Dataset{}.handle // block.Of uses it, which a linter cannot see

func (d *Dataset) set() *block.Set { return block.Of(d) }

// Rows returns the number of rows.
func (d *Dataset) Rows() int { return d.set().Rows() }

// Schema returns the meaning of the features.
func (d *Dataset) Schema() Schema { return d.set().Schema() }

// Skipped returns how many of the file's rows were left out for having no label.
func (d *Dataset) Skipped() int { return d.set().Notes().Skipped }

// PassedOver returns the paths in a folder that were not read because their names start with _ or a dot, apart from known markers such as _SUCCESS.
func (d *Dataset) PassedOver() []string { return d.set().Notes().PassedOver }

// Unfamiliar returns how many rows have a category that training never saw.
func (d *Dataset) Unfamiliar() int { return d.set().Notes().Odd[feature.UnseenCategory].Rows }

// Far returns how many rows have a number far outside the usual range of the training data.
func (d *Dataset) Far() int { return d.set().Notes().Odd[feature.FarNumber].Rows }

// Kept returns the cells that the reader was asked to keep, row after row.
func (d *Dataset) Kept() []string { return d.set().Notes().Kept }

// Close frees at once any disk that the data set takes. It must not be in use, nor may
// those that Subset, Weighted and Grouped made from it. Afterwards they all have no rows,
// and training or scoring on them is an error. Models that were trained on it stay valid.
func (d *Dataset) Close() error {
	if set, err := block.Open(d); err == nil {
		set.Close()
	}
	return nil
}

// Subset returns the rows that keep accepts, given their positions from 0, with their
// kept cells. It shares their features instead of copying them.
func (d *Dataset) Subset(keep func(row int) bool) *Dataset {
	cells := d.Kept()
	width := len(cells) / max(1, d.Rows())
	var kept []string
	subset := d.set().Filter(func(_ *block.Block, _, row int) bool {
		if !keep(row) {
			return false
		}
		kept = append(kept, cells[row*width:][:width]...)
		return true
	})
	subset.Notes().Kept = kept
	return block.Wrap[Dataset](subset)
}

// sameRows wraps a view of all the rows, of which the notes still hold.
func (d *Dataset) sameRows(view *block.Set) *Dataset {
	*view.Notes() = *d.set().Notes()
	return block.Wrap[Dataset](view)
}

// Weighted returns the same rows with the given weights, one for each. A row
// of weight 2 counts exactly as two copies of it, and one of weight 0 not at all.
func (d *Dataset) Weighted(weights []float64) (*Dataset, error) {
	if len(weights) != d.Rows() {
		return nil, fmt.Errorf("there are %d weights for %d rows", len(weights), d.Rows())
	}
	var err error
	weighted := d.set().Reweigh(func(b *block.Block, i, row int) float64 {
		if fault := checkWeight(weights[row]); fault != nil && err == nil {
			err = b.Fault(i, fault)
		}
		return weights[row] * b.FrequencyOf(i)
	})
	if err != nil {
		return nil, err
	}
	return d.sameRows(weighted), nil
}

// Counted returns the same rows, each standing for as many as its frequency says. Unlike a weight,
// that holds in standard errors and in folds too. Any weight is that of each of those rows.
func (d *Dataset) Counted(frequencies []float64) (*Dataset, error) {
	counted, err := d.set().WithFrequencies(frequencies)
	if err != nil {
		return nil, err
	}
	return d.sameRows(counted), nil
}

// Grouped returns the same rows in the given groups, one for each, such as the
// patient that a visit was of. Tuning and calibration keep a group in one fold, so
// that a model is judged on groups that it has not seen. Standard errors take each group as a cluster.
func (d *Dataset) Grouped(groups []string) (*Dataset, error) {
	if len(groups) != d.Rows() {
		return nil, fmt.Errorf("there are %d groups for %d rows", len(groups), d.Rows())
	}
	return d.sameRows(d.set().Regroup(func(_ *block.Block, _, row int) uint64 { return xxh3.HashString(groups[row]) })), nil
}

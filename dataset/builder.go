package dataset

import (
	"errors"
	"fmt"
	"math"

	"github.com/descent/descent/internal/base/parallel"
	"github.com/descent/descent/internal/base/spill"
	"github.com/descent/descent/internal/feature"
	"github.com/descent/descent/internal/kernel"
	"github.com/descent/descent/internal/matrix/block"
)

// A Builder makes a data set from rows in memory. Features are named by index,
// as in a LIBSVM file. The zero value makes data to train on.
type Builder struct {
	// Schema, if set before the first row, makes data for the model that it
	// came from to score. Indices that it does not know count for nothing.
	Schema Schema

	open      block.Builder
	packed    []block.Raw
	rows      int
	allocator block.Allocator
	store     *spill.Store
}

// Add appends a row in which feature indices[k] has values[k], in any order.
// If indices is nil the row is dense: its indices are 1, 2, 3 and so on.
// A row that is refused leaves no trace.
func (b *Builder) Add(label float64, indices []uint32, values []float64) error {
	if err := b.gather(label, indices, values); err != nil {
		b.open.DiscardRow()
		return fmt.Errorf("row %d: %w", b.rows+1, err)
	}
	b.open.DropZeros()
	b.open.EndRow(label, 1, b.open.Rows())
	b.rows++
	const blockSize = 1 << 15
	if len(b.open.Index)+b.open.Rows() >= blockSize {
		b.pack()
	}
	return nil
}

func (b *Builder) gather(label float64, indices []uint32, values []float64) error {
	if b.Schema != nil && feature.Of(b.Schema).Coding().IsNamed() {
		return errors.New("the schema names its features instead of numbering them")
	}
	if math.IsNaN(label) || math.IsInf(label, 0) {
		return fmt.Errorf("the label is %v", label)
	}
	if indices != nil && len(indices) != len(values) {
		return fmt.Errorf("there are %d indices for %d values", len(indices), len(values))
	}
	sorted := true
	for k, value := range values {
		index := uint32(k + 1)
		if indices != nil {
			index, sorted = indices[k], sorted && (k == 0 || indices[k-1] < indices[k])
		}
		if !(math.Abs(value) <= math.MaxFloat32) {
			return fmt.Errorf("index %d has the value %v, which is not within ±3.4e38", index, value)
		}
		b.open.Index, b.open.Value = append(b.open.Index, index), append(b.open.Value, value)
	}
	if !sorted {
		if index, ok := b.open.SortRow(); !ok {
			return fmt.Errorf("index %d appears twice", index)
		}
	}
	if b.Schema != nil && feature.Of(b.Schema).Coding().HashBits > 0 && !b.open.Wrap(feature.Of(b.Schema).Coding().HashBits) {
		return errors.New("values that share a hash add up to more than ±3.4e38")
	}
	return nil
}

func (b *Builder) pack() {
	first := b.rows - b.open.Rows() + 1
	if b.store == nil {
		b.store = spill.NewStore("", 0)
		b.allocator = block.Allocator{Arena: &kernel.Arena{}, ColdStore: b.store.NewColdStore()}
	}
	var raw block.Raw
	if b.Schema != nil {
		b.open.Translate(feature.Of(b.Schema))
		raw.Block = b.open.Block(b.allocator)
	} else {
		raw = b.open.Raw(b.allocator)
	}
	raw.Place("row", first)
	b.packed = append(b.packed, raw)
}

// Dataset returns the rows added, and empties the builder.
func (b *Builder) Dataset() *Dataset {
	b.pack()
	packed, schema := b.packed, feature.Of(b.Schema)
	*b = Builder{Schema: b.Schema}
	if schema == nil {
		_, schema, _ = block.Number(packed, feature.Coding{}, block.Home{}, parallel.Threads(0)) // it fails only at a cap on memory, and there is none
	}
	return block.Wrap[Dataset](block.NewSet(block.Blocks(packed), schema, nil))
}

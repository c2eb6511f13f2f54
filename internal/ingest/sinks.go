package ingest

import (
	"sync/atomic"

	"github.com/descent/descent/dataset"
	"github.com/descent/descent/internal/base/spill"
	"github.com/descent/descent/internal/feature"
	"github.com/descent/descent/internal/kernel"
	"github.com/descent/descent/internal/matrix/block"
	"github.com/descent/descent/internal/read/format"
)

// A collector keeps rows: on the heap until they take half of it, and then all on disk.
type collector struct {
	*reading
	home  block.Home
	arena atomic.Pointer[kernel.Arena]
	cold  *spill.ColdStore
	bytes int64

	raw        []block.Raw
	rows       int
	labelNames []string
	// numbered counts the blocks whose labels are numbers. Any that follow them have names.
	numbered  int
	spellings block.Spellings
	notes     block.Notes
}

func newCollector(opts Options) *collector {
	c := &collector{}
	c.reading = newReading(opts, c)
	c.cold = c.store.NewColdStore()
	c.home.Store = c.store
	if c.store.Room() >= 512<<20 { // an arena's slabs are then small beside it
		c.arena.Store(&kernel.Arena{})
	}
	return c
}

func (c *collector) Pack(rows *block.Builder) block.Raw {
	allocator := block.Allocator{Arena: c.arena.Load(), ColdStore: c.cold}
	if c.Schema == nil {
		return rows.Raw(allocator)
	}
	rows.Translate(c.schema())
	return block.Raw{Block: rows.Block(allocator)}
}

func (c *collector) Take(p format.Piece) error {
	if c.raw = append(c.raw, p.Raw); p.LabelNames == nil {
		c.numbered = len(c.raw)
	}
	c.rows += p.Len()
	c.labelNames = p.LabelNames
	p.Notes.PassedOver, c.passedOver = c.passedOver, nil
	c.notes.Add(p.Notes)
	c.spellings.Adopt(p.Block)
	c.home.Adopt(p.Block)
	var names int64
	if c.coding.Names != nil {
		names = c.coding.Names.Bytes()
	}
	c.bytes += int64(p.Bytes())
	if !c.home.OnDisk() && c.bytes+2*names > c.store.Room()/2 {
		c.home = block.DiskHome(c.store)
		c.arena.Store(nil)
		for _, raw := range c.raw {
			c.home.Adopt(raw.Block)
		}
	}
	if err := c.store.Err(); err != nil {
		return err
	}
	return c.store.AffordNames(names)
}

// dataset returns all the rows that were read from some paths.
func (c *collector) dataset(paths []string) (*dataset.Dataset, error) {
	if c.rows == 0 {
		return nil, errNoRows(paths, c.notes.Skipped)
	}
	if c.labelNames != nil {
		c.nameNumbers()
	}
	schema, blocks := c.schema(), block.Blocks(c.raw)
	if schema == nil {
		var err error
		if blocks, schema, err = block.Number(c.raw, *c.coding, c.home, c.settings.Threads); err != nil {
			return nil, err
		}
	}
	set := block.NewSet(blocks, schema, c.labelNames).At(c.home)
	*set.Notes() = c.notes

	return block.Wrap[dataset.Dataset](set), c.store.Err()
}

// nameNumbers is for a LIBSVM file whose first row of several labels comes late.
func (c *collector) nameNumbers() {
	codes := map[float64]float64{}
	for _, raw := range c.raw[:c.numbered] {
		c.home.Touch(raw.Block)
		for i, number := range raw.Label {
			if _, known := codes[number]; !known {
				codes[number], c.labelNames = float64(len(c.labelNames)), append(c.labelNames, block.NumberName(number))
			}
			raw.Label[i] = codes[number]
		}
	}
}

// A visitor passes rows on as they come. The rows of a stream keep the coding's
// indices, since its features are not yet numbered.
type visitor struct {
	*reading
	visit         func(*dataset.Dataset) error
	open          *feature.Schema
	rows, skipped int
}

func newVisitor(opts Options, visit func(*dataset.Dataset) error) *visitor {
	v := &visitor{visit: visit}
	v.reading = newReading(opts, v)
	v.live = true
	return v
}

func (v *visitor) Pack(rows *block.Builder) block.Raw {
	if v.until == nil && !v.schema().IsOpen() {
		rows.Translate(v.schema())
	}
	return block.Raw{Block: rows.Block(block.Allocator{})}
}

func (v *visitor) Take(p format.Piece) error {
	v.rows += p.Len()
	v.skipped += p.Notes.Skipped
	schema := v.schema()
	if v.until != nil {
		if v.open == nil {
			v.open = feature.OpenSchema(*v.coding)
		}
		schema = v.open
	}
	set := block.NewSet([]*block.Block{p.Block}, schema, p.LabelNames).At(block.Home{Store: v.store})
	p.Notes.PassedOver, v.passedOver = v.passedOver, nil
	*set.Notes() = p.Notes
	return v.visit(block.Wrap[dataset.Dataset](set))
}

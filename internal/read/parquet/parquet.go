// Package parquet reads Parquet files.
package parquet

import (
	"context"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/format"

	"github.com/descent/descent/internal/base/spill"
	"github.com/descent/descent/internal/read/fault"
	"github.com/descent/descent/internal/read/records"
)

// A Table is an open file. It implements records.Source.
type Table struct {
	bytes   io.ReaderAt
	store   *spill.Store
	threads int
	layout  records.Layout
	columns []column
	groups  []rowGroup
	// workerBytes is the memory that a worker needs beyond the ordinary.
	workerBytes int64
	passes      atomic.Int32 // under way
}

type rowGroup struct {
	parquet.RowGroup
	chunks []chunkSizes // by column
}

// Open reads a file's footer, and reserves the memory for reading its rows.
func Open(name string, r io.ReaderAt, size int64, threads int, store *spill.Store) (*Table, error) {
	t := &Table{bytes: r, store: store, threads: threads, layout: records.Layout{
		File: name, Source: fault.Source(name + " row"), HasHeader: true, Unreadable: map[int]string{},
	}}
	if err := guard(func() error { return t.open(size) }); err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	return t, nil
}

func (t *Table) open(size int64) error {
	if err := t.reserveFooter(size); err != nil {
		return err
	}
	file, err := parquet.OpenFile(t.bytes, size, parquet.SkipPageIndex(true), parquet.SkipBloomFilters(true))
	if err != nil {
		return explainFooter(err)
	}
	s := schema{leafElements(file.Metadata().Schema), arrowTypes(file)}
	for _, c := range file.Root().Columns() {
		t.addColumns(c, s)
	}
	for _, group := range file.RowGroups() {
		t.groups = append(t.groups, rowGroup{group, make([]chunkSizes, len(t.columns))})
	}
	if err := t.reservePages(file.Metadata().RowGroups); err != nil {
		return err
	}
	t.groups = slices.DeleteFunc(t.groups, func(g rowGroup) bool { return g.NumRows() <= 0 })
	return nil
}

// A schema has what the library's columns do not say.
type schema struct {
	leaves []*format.SchemaElement
	arrow  map[string]arrowType
}

// unnamedIndex matches what pandas and Dask call an index that has no name.
var unnamedIndex = regexp.MustCompile(`^__(index_level_\d+|null_dask_index)__$`)

// addColumns adds a column or, if it is a struct, one for each of its members.
func (t *Table) addColumns(c *parquet.Column, s schema) {
	if !c.Leaf() && !c.Repeated() && !slices.ContainsFunc(c.Columns(), (*parquet.Column).Repeated) {
		for _, member := range c.Columns() {
			t.addColumns(member, s)
		}
		return
	}
	at, name := len(t.columns), strings.Clone(strings.Join(c.Path(), "."))
	t.layout.Names, t.columns = append(t.layout.Names, name), append(t.columns, column{})
	for len(c.Columns()) == 1 { // the wrappers of a list
		c = c.Columns()[0]
	}
	if !c.Leaf() || c.MaxRepetitionLevel() > 1 {
		t.layout.Unreadable[at] = records.Nested
		return
	}
	if _, isNull := s.leaves[c.Index()].LogicalType.Value.(*format.NullType); !isNull {
		t.columns[at] = column{c, meaningOf(c, s.leaves[c.Index()], s.arrow[name])}
	}
	if unnamedIndex.MatchString(name) {
		t.layout.Unreadable[at] = "a pandas index"
	}
}

// leafElements returns the parts of a schema that describe its leaves, in the order of their indices.
func leafElements(schema []format.SchemaElement) (leaves []*format.SchemaElement) {
	for k := 1; k < len(schema); k++ { // the first is the root
		if schema[k].Type.Valid && schema[k].NumChildren.V == 0 {
			leaves = append(leaves, &schema[k])
		}
	}
	return leaves
}

// guard words the errors of decoding, and the panics, which a damaged file can cause.
func guard(do func() error) (err error) {
	defer func() {
		cause := recover()
		_, capped := errors.AsType[*spill.CapError](err)
		_, limited := errors.AsType[limitError](err)
		if cause == nil && (err == nil || capped || limited) {
			return
		}
		if cause == nil {
			cause = err
		}
		err = fmt.Errorf("the Parquet data is cut short, damaged or of a kind that cannot be read (%v)", cause)
	}()
	return do()
}

// Layout describes the file.
func (t *Table) Layout() *records.Layout { return &t.layout }

// Repeatable is true.
func (t *Table) Repeatable() bool { return true }

// Sample returns the first rows.
func (t *Table) Sample() *records.Batch {
	c := t.newCursor(slices.Repeat([]bool{true}, len(t.columns)))
	defer c.close()
	b := &records.Batch{Layout: &t.layout}
	if c.next(b) != nil {
		b.Lines = nil
	}
	return b
}

// Each goes through the rows.
func (t *Table) Each(ctx context.Context, wanted []bool, newWorker func() records.Worker) error {
	c := t.newCursor(wanted)
	t.passes.Add(1)
	defer t.passes.Add(-1)
	return records.EachBatch(ctx, &t.layout, t.store.Threads(t.threads, t.workerBytes), c.next, newWorker)
}

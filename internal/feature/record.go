package feature

import (
	"errors"
	"fmt"
	"slices"

	"github.com/descent/descent/internal/base/text"
	"github.com/descent/descent/internal/read/fault"
	"github.com/descent/descent/internal/read/records"
)

// A Record is the entries of one record whose cells come by name. It keeps its
// memory from one use to the next, so that encoding allocates nothing once warm.
type Record struct {
	Cells *records.Single
	Entries
	// Unseen names the columns whose category training never saw, or the keys that a VW model does not know.
	Unseen []string
	// Far names the columns whose number is far outside the training data's range.
	Far []string
	// Offset is to be added to its score.
	Offset float64

	schema *Schema
	keys   []string // the record's, in order
	table  *tableRecord
	vw     *vwRecord
}

// EncodeRecord returns the entries of a record, for a table's schema or for VW's.
// Many goroutines may call it at once. The caller releases the result.
func (s *Schema) EncodeRecord(cells map[string]string) (*Record, error) {
	r, reused := s.spareRecords.Get().(*Record)
	if !reused {
		r = s.NewRecord()
	}
	r.keys = r.keys[:0]
	for key := range cells {
		r.keys = append(r.keys, key)
	}
	slices.Sort(r.keys)
	r.Cells.Reset()
	for _, key := range r.keys {
		records.Add(r.Cells, key, cells[key], records.Value{})
	}
	if err := r.Encode(); err != nil {
		r.Release()
		return nil, err
	}
	return r, nil
}

// Release ends the use of a record, and lets a later one have its memory.
func (r *Record) Release() { r.schema.spareRecords.Put(r) }

// NewRecord returns an empty record, for a table's schema or for VW's.
func (s *Schema) NewRecord() *Record {
	namer := NewNamer(&s.coding, false)
	if s.coding.VW != nil {
		return &Record{schema: s, vw: &vwRecord{Namer: namer}, Cells: records.NewSingle(records.Notation{})}
	}
	return &Record{schema: s, table: newTableRecord(namer), Cells: records.NewSingle(s.coding.Table.Notation)}
}

// Encode replaces the entries by those of the Cells.
func (r *Record) Encode() error {
	r.truncate(0)
	r.Unseen, r.Far = r.Unseen[:0], r.Far[:0]
	if r.vw != nil {
		return r.vw.encode(r, r.Cells.Sample())
	}
	return r.table.encode(r, r.Cells.Sample())
}

// A tableRecord encodes a record as the one row of a table whose header is its keys.
type tableRecord struct {
	*Encoder

	// places has each needed column's among boundKeys, if isBound.
	places    []int
	boundKeys []string
	isBound   bool
	// hasTwins says that two columns of features have one name, so that no record can tell them apart.
	hasTwins bool
}

func newTableRecord(n *Namer) *tableRecord {
	t := n.coding.Table
	r := &tableRecord{places: make([]int, len(t.Columns))}
	r.Encoder = NewEncoder(n, r.places)
	seen := map[string]bool{}
	for _, c := range r.columns {
		r.hasTwins = r.hasTwins || seen[c.Name]
		seen[c.Name] = true
	}
	return r
}

func (t *tableRecord) encode(r *Record, b *records.Batch) error {
	if err := t.bind(b.Layout); err != nil {
		return err
	}
	oddities, err := t.Encode(&r.Entries, b, 0)
	if err != nil {
		return withoutLine(err)
	}
	if r.Offset, err = t.coding.Table.ReadOffset(b, 0, t.places); err != nil {
		return withoutLine(err)
	}
	for _, c := range t.columns {
		if slices.Contains(oddities, Oddity{UnseenCategory, c.place}) {
			r.Unseen = append(r.Unseen, c.Name)
		}
		if slices.Contains(oddities, Oddity{FarNumber, c.place}) {
			r.Far = append(r.Far, c.Name)
		}
	}
	return nil
}

// withoutLine restates a fault for a record, which has no lines.
func withoutLine(err error) error {
	placed, ok := errors.AsType[*fault.Error](err)
	switch {
	case !ok:
		return err
	case placed.Column == "":
		return placed.Err
	}
	return fmt.Errorf("column %s: %w", text.Quote(placed.Column), placed.Err)
}

// bind finds each column among a record's keys. It allocates only if they differ
// from the last record's and are not spelled as in training.
func (t *tableRecord) bind(record *records.Layout) error {
	if t.isBound && slices.Equal(record.Names, t.boundKeys) {
		return nil
	}
	t.isBound = false
	if t.hasTwins || !areSortedAndDistinct(record.Names) || !t.bindExactly(record.Names) {
		places, err := t.coding.Table.bindByName(record, Needs{})
		if err != nil {
			return err
		}
		t.places = places
	}
	for k := range t.columns {
		t.columns[k].place = t.places[t.columns[k].at]
	}
	t.boundKeys = append(t.boundKeys[:0], record.Names...)
	t.isBound = true
	return nil
}

func (t *tableRecord) bindExactly(sortedKeys []string) bool {
	table := t.coding.Table
	for at := range table.Columns {
		place, found := slices.BinarySearch(sortedKeys, table.Columns[at].Name)
		if !found && table.Needed(at, Needs{}) {
			return false
		}
		t.places[at] = place
	}
	return true
}

func areSortedAndDistinct(keys []string) bool {
	for k := 1; k < len(keys); k++ {
		if keys[k-1] >= keys[k] {
			return false
		}
	}
	return true
}

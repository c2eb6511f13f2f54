package feature

import (
	"errors"

	"github.com/descent/descent/internal/base/option"
	"github.com/descent/descent/internal/feature/names"
)

func (c *Coding) needsUncentring() bool {
	return c.IsCentred() || c.Table != nil && len(c.Table.Constants) > 0
}

// Uncentring returns the recoding that a model with no intercept needs, or nil if there is nothing to change: a
// table's numbers are scaled but keep their means, and its constant columns are features.
func (s *Schema) Uncentring() (*Recoding, error) {
	if !s.coding.needsUncentring() {
		return nil, nil
	}
	u, err := s.newUncentring()
	if err != nil {
		return nil, err
	}
	if u.learnsProducts = u.coding.Names != nil; u.learnsProducts {
		u.coding.Names = &names.Table{}
	}
	return &Recoding{Coding: u.coding, NewEdit: func() Edit { return u.edit }, InOrder: u.learnsProducts}, nil
}

// An uncentring turns the entries of a centred table into those of the same table uncentred.
type uncentring struct {
	from   *Table
	coding Coding
	// added is what each row gains: the centres, and the constants.
	added Entries
	// The indices of hashes and products start here, before and after.
	oldFirstOpen, firstOpen uint32
	learnsProducts          bool
}

func (s *Schema) newUncentring() (*uncentring, error) {
	u := &uncentring{from: s.coding.Table, coding: s.coding}
	hashed := u.coding.HashBits > 0
	if s.open || hashed && len(u.from.Crosses) > 0 {
		return nil, option.Errorf("the means cannot be put back into a stream or into hashed products; for a model with no intercept, read the table with %s",
			option.Name("Uncentred"))
	}
	table := u.from.clone()
	table.Constants = nil
	for at := range table.Columns {
		table.Columns[at].Centre, table.Columns[at].IsCentred = 0, false
	}
	for at, column := range u.from.Constants {
		table.Columns[at] = column
	}
	if err := table.Prepare(hashed); err != nil {
		return nil, err
	}
	for at := range table.Columns {
		column := &table.Columns[at]
		first, _ := column.Indices()
		if _, constant := u.from.Constants[at]; constant {
			u.added.Add(first, column.Mean/column.Scale)
		} else if centre := u.from.Columns[at].Centre; centre != 0 {
			u.added.Add(first, centre/column.Scale)
		}
		for k := 0; k < len(column.Means) && u.from.Columns[at].IsCentred; k++ {
			u.added.Add(first+uint32(k), column.Means[k]/column.Scale)
		}
	}
	u.coding.Table = table
	u.oldFirstOpen, u.firstOpen = u.from.Size(), table.Size()
	return u, nil
}

func (u *uncentring) edit(rows *Entries, start int) error {
	end := start
	for k := start; k < len(rows.Index); k++ {
		isProduct := rows.Index[k] >= u.oldFirstOpen && u.coding.HashBits == 0
		if !isProduct {
			rows.Index[end], rows.Value[end] = u.move(rows.Index[k]), rows.Value[k]
			end++
		}
	}
	rows.Index = append(rows.Index[:end], u.added.Index...)
	rows.Value = append(rows.Value[:end], u.added.Value...)
	finite := rows.Merge(start)
	if finite && len(u.from.Crosses) > 0 {
		u.addProducts(rows, start)
		finite = rows.Merge(start)
	}
	if !finite {
		return errors.New("with its mean, a number or a product is beyond the limit of ±3.4e38; rescale it")
	}
	return nil
}

// move returns an index's new place, which is further on for each constant before it.
func (u *uncentring) move(index uint32) uint32 {
	if u.firstOpen == u.oldFirstOpen {
		return index
	}
	if _, columnsEnd := u.from.Columns[len(u.from.Columns)-1].Indices(); index >= columnsEnd {
		return index + u.firstOpen - u.oldFirstOpen
	}
	at, _ := u.from.PlaceOf(index)
	oldFirst, _ := u.from.Columns[at].Indices()
	first, _ := u.coding.Table.Columns[at].Indices()
	return index + first - oldFirst
}

// addProducts appends the products of the row's crossed columns.
func (u *uncentring) addProducts(rows *Entries, start int) {
	factors := rows.Index[start:]
	for _, cross := range u.from.Crosses {
		withItself := cross[0] == cross[1]
		for a, first := range factors {
			if !u.isOf(cross[0], first) {
				continue
			}
			for b, second := range factors {
				if u.isOf(cross[1], second) && (!withItself || first <= second) {
					u.addProduct(rows, start+a, start+b)
				}
			}
		}
	}
}

// isOf reports whether an index belongs to a column.
func (u *uncentring) isOf(column int, index uint32) bool {
	first, end := u.coding.Table.Columns[column].Indices()
	return first <= index && index < end
}

func (u *uncentring) addProduct(rows *Entries, a, b int) {
	product := rows.Value[a] * rows.Value[b]
	if product == 0 {
		return
	}
	name := names.Pair(rows.Index[a], rows.Index[b])
	if u.learnsProducts {
		rows.Add(u.firstOpen+u.coding.Names.Add(name[:]), product)
	} else if open, known := u.coding.Names.Find(name[:]); known {
		rows.Add(u.firstOpen+open, product)
	}
}

// Package feature holds schemas. A schema says which feature, and so which
// weight, each thing in a user's record stands for.
//
// It does so in two steps. A Coding gives each thing an index, and the indices
// that training saw are then numbered from 0 as the features. So memory follows
// what is in use, however large the indices are.
//
// Each kind of column in a table has a transform, in a file of its own. transform.go
// lists them.
package feature

import (
	"bytes"
	"encoding/json"
	"math"
	"slices"
	"sync"
)

// A Schema numbers the features of a data set from 0. It never changes.
type Schema struct {
	coding  Coding
	indices []uint32 // by feature
	open    bool

	// The inverse, built on first use. Both hold feature+1, so that 0 is "unknown".
	inverted sync.Once
	table    []uint32          // if the indices are crowded enough
	sparse   map[uint32]uint32 // otherwise

	spareRecords sync.Pool // of *Record
}

// NewSchema returns the schema whose feature j has the distinct index indices[j].
func NewSchema(indices []uint32, coding Coding) *Schema {
	return &Schema{coding: coding, indices: indices}
}

// MatrixColumns returns the indices that a matrix of numbered features has a column for. They start at 1, unless training saw index 0.
func (s *Schema) MatrixColumns() (first uint32, count int64) {
	span := s.Span()
	if span == nil {
		return 0, 0
	}
	first = min(1, span[0])
	return first, int64(span[1]) - int64(first) + 1
}

// WithEnds returns the schema with a feature for each end of its curves, though no row may have that yet.
func (s *Schema) WithEnds() *Schema {
	if s.coding.Table == nil {
		return s
	}
	absent := slices.DeleteFunc(s.coding.Table.EndIndices(), func(index uint32) bool { return slices.Contains(s.indices, index) })
	return NewSchema(append(slices.Clip(s.indices), absent...), s.coding)
}

// CountingUnseen returns the schema under which a row keeps its whole length. Its own features keep their numbers.
func (s *Schema) CountingUnseen() *Schema {
	c, indices := s.coding, slices.Clip(s.indices)
	for index := uint32(1); c.Span != nil && index <= c.Span[1]; index++ { // a matrix's columns of zeros
		if _, known := s.Feature(index); !known {
			indices = append(indices, index)
		}
	}
	c.CountsUnseen = true
	return NewSchema(indices, c)
}

// Translate moves a row's entries back to an earlier place or the same, with features for indices. It returns their new end.
func (s *Schema) Translate(e *Entries, from, end, to int) int {
	unseen := 0.0
	for k := from; k < end; k++ {
		if j, known := s.Feature(e.Index[k]); known {
			e.Index[to], e.Value[to] = j, e.Value[k]
			to++
		} else {
			unseen += e.Value[k] * e.Value[k]
		}
	}
	if s.coding.CountsUnseen && unseen > 0 {
		e.Index[to], e.Value[to] = uint32(s.Len()), min(math.Sqrt(unseen), math.MaxFloat32)
		to++
	}
	return to
}

// Coding returns how records become indices. The caller must not change it.
func (s *Schema) Coding() *Coding { return &s.coding }

// OpenSchema returns the schema of a stream, whose rows hold the coding's indices,
// since not all of those in use are known yet. It has no features.
func OpenSchema(coding Coding) *Schema { return &Schema{coding: coding, open: true} }

// IsOpen reports whether the schema is a stream's.
func (s *Schema) IsOpen() bool { return s.open }

// Bytes returns the memory that the schema takes.
func (s *Schema) Bytes() int64 { return 4*int64(len(s.indices)) + s.coding.Bytes() }

// Len returns the number of features.
func (s *Schema) Len() int { return len(s.indices) }

// Name returns what the user's file calls a feature.
func (s *Schema) Name(feature int) string { return s.coding.Name(s.indices[feature]) }

// FileOrder returns the features in order of index.
func (s *Schema) FileOrder() []int {
	keys := make([]uint64, len(s.indices))
	for j, index := range s.indices {
		keys[j] = uint64(index)<<32 | uint64(j)
	}
	slices.Sort(keys)
	order := make([]int, len(keys))
	for k, key := range keys {
		order[k] = int(uint32(key))
	}
	return order
}

// Distinct reports whether no two features have the same index.
func (s *Schema) Distinct() bool {
	for j, index := range s.indices {
		if feature, _ := s.Feature(index); int(feature) != j {
			return false
		}
	}
	return true
}

// Span returns the least and the largest index that training saw, if it saw any.
func (s *Schema) Span() []uint32 {
	ends := slices.Clone(s.coding.Span)
	if len(s.indices) > 0 {
		ends = append(ends, slices.Min(s.indices), slices.Max(s.indices))
	}
	if len(ends) == 0 {
		return nil
	}
	return []uint32{slices.Min(ends), slices.Max(ends)}
}

// Indices returns the index of each feature. The caller must not change it.
func (s *Schema) Indices() []uint32 { return s.indices }

// Same reports whether rows of one schema mean the same under the other.
func Same(a, b *Schema) bool {
	if a == b || a == nil || b == nil || a.open || b.open || !slices.Equal(a.indices, b.indices) {
		return a == b
	}
	first, err := json.Marshal(a.coding)
	second, _ := json.Marshal(b.coding)
	return err == nil && bytes.Equal(first, second)
}

// Feature returns the feature that an index stands for, if any.
func (s *Schema) Feature(index uint32) (feature uint32, known bool) {
	s.inverted.Do(s.invert)
	if int64(index) < int64(len(s.table)) {
		feature = s.table[index]
	} else if s.sparse != nil {
		feature = s.sparse[index]
	}
	return feature - 1, feature != 0
}

// Renumber replaces indices, all of which must be known, by their features.
func (s *Schema) Renumber(indices []uint32) {
	s.inverted.Do(s.invert)
	if s.sparse != nil {
		for k, index := range indices {
			indices[k] = s.sparse[index] - 1
		}
		return
	}
	table := s.table
	for k, index := range indices {
		indices[k] = table[index] - 1
	}
}

func (s *Schema) invert() {
	if len(s.indices) == 0 {
		return
	}
	// A map costs about as much as a table with this many slots per feature.
	const slotsPerFeature = 16
	largest := int64(slices.Max(s.indices))
	if largest > slotsPerFeature*int64(len(s.indices))+1<<16 {
		s.sparse = make(map[uint32]uint32, len(s.indices))
		for j, index := range s.indices {
			s.sparse[index] = uint32(j + 1)
		}
		return
	}
	s.table = make([]uint32, largest+1)
	for j, index := range s.indices {
		s.table[index] = uint32(j + 1)
	}
}

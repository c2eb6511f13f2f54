package feature

import (
	"slices"
	"strconv"
	"sync"
)

// An IndexMap is the schema of data that names its features by number, as
// LIBSVM files do. Only the indices in use are features, so memory does not
// depend on how large they are.
type IndexMap struct {
	indices []uint32 // by feature

	// The inverse, built on first use. Both hold feature+1, so that 0 is "unknown".
	inverted sync.Once
	table    []uint32          // if the indices are crowded enough
	sparse   map[uint32]uint32 // otherwise
}

// NewIndexMap returns the schema whose feature j has the distinct index indices[j].
func NewIndexMap(indices []uint32) *IndexMap { return &IndexMap{indices: indices} }

// Len returns the number of features.
func (m *IndexMap) Len() int { return len(m.indices) }

// Name returns a feature's index, in decimal.
func (m *IndexMap) Name(feature int) string {
	return strconv.FormatUint(uint64(m.indices[feature]), 10)
}

// FileOrder returns the features in order of index.
func (m *IndexMap) FileOrder() []int {
	keys := make([]uint64, len(m.indices))
	for j, index := range m.indices {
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
func (m *IndexMap) Distinct() bool {
	for j, index := range m.indices {
		if feature, _ := m.Feature(index); int(feature) != j {
			return false
		}
	}
	return true
}

// Indices returns the index of each feature. The caller must not change it.
func (m *IndexMap) Indices() []uint32 { return m.indices }

func (m *IndexMap) equal(other Schema) bool {
	o, ok := other.(*IndexMap)
	return ok && slices.Equal(m.indices, o.indices)
}

// Feature returns the feature that an index stands for, if any.
func (m *IndexMap) Feature(index uint32) (feature uint32, known bool) {
	m.inverted.Do(m.invert)
	if int64(index) < int64(len(m.table)) {
		feature = m.table[index]
	} else if m.sparse != nil {
		feature = m.sparse[index]
	}
	return feature - 1, feature != 0
}

// Renumber replaces indices, all of which must be known, by their features.
func (m *IndexMap) Renumber(indices []uint32) {
	m.inverted.Do(m.invert)
	if m.sparse != nil {
		for k, index := range indices {
			indices[k] = m.sparse[index] - 1
		}
		return
	}
	table := m.table
	for k, index := range indices {
		indices[k] = table[index] - 1
	}
}

func (m *IndexMap) invert() {
	if len(m.indices) == 0 {
		return
	}
	// A map costs about as much as a table with this many slots per feature.
	const slotsPerFeature = 16
	largest := int64(slices.Max(m.indices))
	if largest > slotsPerFeature*int64(len(m.indices))+1<<16 {
		m.sparse = make(map[uint32]uint32, len(m.indices))
		for j, index := range m.indices {
			m.sparse[index] = uint32(j + 1)
		}
		return
	}
	m.table = make([]uint32, largest+1)
	for j, index := range m.indices {
		m.table[index] = uint32(j + 1)
	}
}

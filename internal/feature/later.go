package feature

import (
	"fmt"
	"math"
	"math/bits"
	"slices"

	"github.com/descent/descent/internal/feature/names"
)

// A stream that goes on from a batch fit keeps that fit's features, and hashes the names that come later.

// TakesNewNames reports whether every name has an index, as a stream needs.
func (c *Coding) TakesNewNames() bool { return c.HashBits > 0 || c.LaterHashBits > 0 }

// ForStream returns the coding with which a stream goes on. If that needs hashes, it has at least some number of bits.
func (s *Schema) ForStream(hashBits int) (Coding, error) {
	c := s.coding
	switch span := s.Span(); {
	case c.TakesNewNames():
	case c.IsNamed():
		c.LaterHashBits = hashBits
	case span == nil:
		c.HashBits = hashBits
	default: // each index is its own hash
		c.HashBits = max(hashBits, bits.Len32(span[1]))
	}
	if c.HashBits > MaxHashBits || c.Size() > math.MaxUint32 {
		return c, fmt.Errorf("the model to go on from has indices beyond a stream's limit of 2^%d", MaxHashBits)
	}
	return c, nil
}

// GoesOnAs reports whether a coding came from ForStream.
func (s *Schema) GoesOnAs(later *Coding) bool {
	own, err := s.ForStream(later.HashBits + later.LaterHashBits)
	return err == nil && sameFeatures(own, *later)
}

// firstHash returns the first index that is a hash, if any is.
func (c *Coding) firstHash() uint32 {
	if c.Names == nil {
		return c.firstOpen()
	}
	return c.firstOpen() + uint32(c.Names.Len())
}

// IsHash reports whether an index is one.
func (c *Coding) IsHash(index uint32) bool { return c.TakesNewNames() && index >= c.firstHash() }

// Keeping returns the schema of some of the indices, in their order. If it may renumber them, it drops the names of the others.
func (s *Schema) Keeping(indices []uint32, mayRenumber bool) *Schema {
	c := s.coding
	// The hash of a product depends on the indices of its factors, which may be hashes themselves.
	if c.Span = s.Span(); c.Names == nil || !mayRenumber || c.Table != nil && c.LaterHashBits > 0 {
		return NewSchema(indices, c)
	}
	c.Names, indices = &names.Table{}, slices.Clone(indices)
	var hashes []int
	for k, index := range indices {
		if s.coding.IsHash(index) {
			hashes = append(hashes, k)
		} else if index >= c.firstOpen() {
			indices[k] = c.firstOpen() + c.Names.Add(s.coding.Names.Name(index-c.firstOpen()))
		}
	}
	for _, k := range hashes {
		indices[k] -= s.coding.firstHash() - c.firstHash()
	}
	return NewSchema(indices, c)
}

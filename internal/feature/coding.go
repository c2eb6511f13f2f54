package feature

import (
	"encoding/binary"
	"errors"
	"math/bits"

	"github.com/zeebo/xxh3"

	"github.com/descent/descent/internal/feature/names"
)

// A Coding gives an index to each thing in a record. The zero value is for
// records that come with indices, as LIBSVM's do.
//
// A table's columns, and then its expansion, take the first indices. The rest are open: they go to things
// that cannot be listed before the rows are read, by hashing or by name.
type Coding struct {
	Table *Table `json:"table,omitempty"`
	VW    *VW    `json:"vw,omitempty"`
	// HashBits, if not 0, says that there are 2^HashBits open indices.
	HashBits int `json:"hash_bits,omitempty"`
	// Names otherwise has the name of each open index.
	Names *names.Table `json:"names,omitempty"`
	// LaterHashBits, if not 0, adds 2^LaterHashBits indices after those, for the names that the coding lacks.
	LaterHashBits int `json:"later_hash_bits,omitempty"`
	// Span, in a schema that has lost features, is the least and the largest index that it had.
	Span []uint32 `json:"span,omitempty"`
	// NamedLabels says that the labels of a LIBSVM or VW file name classes, even if they are numbers.
	NamedLabels bool `json:"named_labels,omitempty"`
	// CountsUnseen gives a row one feature beyond the schema's: the length of the entries that it does not know. They bear on distances.
	CountsUnseen bool `json:"counts_unseen,omitempty"`
}

// MaxHashBits leaves room in 32 bits for a table's own indices.
const MaxHashBits = 30

// VW is the coding of Vowpal Wabbit's format. A feature is named namespace|name,
// and a product of two by their names with a space between.
type VW struct {
	Crosses [][2]string `json:"crosses,omitempty"`
	Ignored []string    `json:"ignored,omitempty"`
}

// IsNamed reports whether records name their features instead of numbering them.
func (c *Coding) IsNamed() bool { return c.Table != nil || c.VW != nil }

func (c *Coding) firstOpen() uint32 {
	if c.Table == nil {
		return 0
	}
	return c.Table.size
}

// Size returns one more than the largest possible index.
func (c *Coding) Size() int64 {
	switch first := int64(c.firstHash()); {
	case c.TakesNewNames():
		return first + 1<<(c.HashBits+c.LaterHashBits)
	case c.IsNamed():
		return first
	}
	return 1 << 32
}

// Bytes returns the memory that the coding takes.
func (c *Coding) Bytes() (bytes int64) {
	if c.Names != nil {
		bytes = c.Names.Bytes()
	}
	if c.Table == nil {
		return bytes
	}
	for _, g := range c.Table.Expansion.Characters {
		bytes += g.Vocabulary.bytes()
	}
	for at := range c.Table.Columns {
		if categories := c.Table.Columns[at].Categories; categories != nil {
			bytes += categories.bytes()
		}
		if v := c.Table.Columns[at].Vocabulary; v != nil {
			bytes += v.bytes()
		}
	}
	return bytes
}

// Restore readies a coding that has been decoded, and checks all that the use of
// it relies on.
func (c *Coding) Restore() error {
	if min(c.HashBits, c.LaterHashBits) != 0 || max(c.HashBits, c.LaterHashBits) > MaxHashBits || c.LaterHashBits > 0 && !c.IsNamed() || c.Table != nil && c.VW != nil {
		return errors.New("its schema is of no known kind")
	}
	if c.Table == nil {
		return nil
	}
	if err := c.Table.Prepare(c.HashBits > 0); err != nil {
		return err
	}
	return c.checkProducts()
}

// hash returns the open index of a name, under a seed.
func (c *Coding) hash(name []byte, seed uint64) uint32 {
	return c.firstHash() + uint32(Hash(name, seed))&(1<<(c.HashBits+c.LaterHashBits)-1)
}

// shortName is the length from which a name does not fit in a word.
const shortName = 8

// Hash is ShortHash for a short name, and XXH3 for a longer one.
func Hash(name []byte, seed uint64) uint64 {
	if len(name) >= shortName {
		return xxh3.HashSeed(name, seed)
	}
	if cap(name) >= shortName {
		return ShortHash(binary.LittleEndian.Uint64(name[:shortName])&(1<<(8*len(name))-1), seed)
	}
	var word uint64
	for k, c := range name {
		word |= uint64(c) << (8 * k)
	}
	return ShortHash(word, seed)
}

// ShortHash hashes a name that is given as a little-endian word.
func ShortHash(word, seed uint64) uint64 {
	high, low := bits.Mul64(word^seed^0xa0761d6478bd642f, 0x9e3779b97f4a7c15)
	return (high ^ low) * 0xe7037ed1a0b428db >> 32
}

package feature

import (
	"cmp"
	"strings"

	"github.com/zeebo/xxh3"

	"github.com/descent/descent/internal/base/option"
	"github.com/descent/descent/internal/base/text"
	"github.com/descent/descent/internal/feature/names"
	"github.com/descent/descent/internal/read/cell"
)

// A Namer finds open indices for one thread.
type Namer struct {
	coding   *Coding
	learning bool
	fresh    names.Table // the names since the last Publish
	numbers  []uint32
	// hashed, if not nil, has the name that the row in hand gave each of its hashes.
	hashed map[uint32]string
}

// TakeHashedNames returns the names that have been hashed since the last call, by their indices. None are kept before the first.
func (n *Namer) TakeHashedNames() map[uint32]string {
	taken := n.hashed
	n.hashed = map[uint32]string{}
	return taken
}

// hashOf returns the index of a column's category or tag.
func (n *Namer) hashOf(c *Column, name []byte) uint32 {
	index := n.coding.hash(name, c.seed)
	if n.hashed != nil {
		n.hashed[index] = c.Name + "=" + cmp.Or(string(name), cell.Missing)
	}
	return index
}

// nameOf is Coding.Name, with what is known of the row in hand.
func (n *Namer) nameOf(index uint32) string { return cmp.Or(n.hashed[index], n.coding.Name(index)) }

// NewNamer returns a namer. If it is learning, new names will join the coding.
func NewNamer(c *Coding, learning bool) *Namer {
	return &Namer{coding: c, learning: learning && c.Names != nil && c.LaterHashBits == 0}
}

// Provisional reports whether the indices are final only after Publish.
func (n *Namer) Provisional() bool { return n.learning }

// A Prefix is the start of some names. Under hashing it gives the seed with which the rest of each is hashed.
type Prefix struct {
	length int
	seed   uint64
}

// PrefixOf returns that of some bytes.
func PrefixOf(start []byte) Prefix { return Prefix{len(start), xxh3.Hash(start)} }

// NoPrefix has the whole of a name hashed.
var NoPrefix = PrefixOf(nil)

// Seed returns the seed for ShortHash.
func (p Prefix) Seed() uint64 { return p.seed }

// Index returns a name's index, if it has one.
func (n *Namer) Index(name []byte, prefix Prefix) (index uint32, known bool) {
	c := n.coding
	if n.learning {
		return c.firstOpen() + n.fresh.Add(name), true
	}
	if c.Names != nil {
		if index, known = c.Names.Find(name); known {
			return c.firstOpen() + index, true
		}
	}
	if !c.TakesNewNames() {
		return 0, false
	}
	if index = c.hash(name[prefix.length:], prefix.seed); n.hashed != nil && c.VW != nil {
		n.hashed[index] = vwSpelling.Replace(strings.TrimPrefix(string(name), "|"))
	}
	return index, true
}

// Publish adds the new names to the coding, and makes final the indices given out
// for them. Calls on one coding come one at a time.
func (n *Namer) Publish(indices []uint32) error {
	first := n.coding.firstOpen()
	all := n.coding.Names
	n.numbers = n.numbers[:0]
	for k := range uint32(n.fresh.Len()) {
		n.numbers = append(n.numbers, first+all.Add(n.fresh.Name(k)))
	}
	for k, index := range indices {
		if index >= first {
			indices[k] = n.numbers[index-first]
		}
	}
	n.fresh.Reset()
	if all.Full() {
		return option.Errorf("there are more distinct features than the limit of %s; bound them with %s", text.Count(names.MaxNames), option.Name("HashBits"))
	}
	return nil
}

package feature

import (
	"github.com/zeebo/xxh3"

	"github.com/descent/descent/internal/base/option"
	"github.com/descent/descent/internal/base/text"
	"github.com/descent/descent/internal/feature/names"
)

// A Namer finds open indices for one thread.
type Namer struct {
	coding   *Coding
	learning bool
	fresh    names.Table // the names since the last Publish
	numbers  []uint32
}

// NewNamer returns a namer. If it is learning, new names will join the coding.
func NewNamer(c *Coding, learning bool) *Namer {
	return &Namer{coding: c, learning: learning && c.Names != nil}
}

// Provisional reports whether the indices are final only after Publish.
func (n *Namer) Provisional() bool { return n.learning }

// Index returns a name's index, if it has one. Under hashing, name[:prefix] gives
// the seed with which the rest is hashed.
func (n *Namer) Index(name []byte, prefix int) (index uint32, known bool) {
	switch c := n.coding; {
	case c.HashBits > 0:
		return c.hash(name[prefix:], xxh3.Hash(name[:prefix])), true
	case n.learning:
		return c.firstOpen() + n.fresh.Add(name), true
	case c.Names != nil:
		index, known = c.Names.Find(name)
		return c.firstOpen() + index, known
	}
	return 0, false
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

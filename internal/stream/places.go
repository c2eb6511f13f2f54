package stream

import "github.com/descent/descent/internal/kernel"

// places finds the feature that each index has, or 0 if it has none. It is a hash table while that is
// smaller than a table with a place for every index.
type places struct {
	size int64 // above every index
	// A slot has an index in its upper half, and its feature in the lower.
	slots  []uint64
	direct []uint32
}

// slotsPerFeature keeps most searches to one slot.
const slotsPerFeature = 3

// placesBytes bounds their memory, as the table grows.
func placesBytes(size int64, features int) int64 {
	const bytesPerSlot, growth = 8, 3
	return min(2*4*size, growth*bytesPerSlot*slotsPerFeature*int64(features))
}

// slotOf returns the slot that holds an index, or would.
func (p *places) slotOf(index uint32) *uint64 {
	for at := uint64(index*0x9e3779b1) * uint64(len(p.slots)) >> 32; ; at++ {
		if slot := &p.slots[at&uint64(len(p.slots)-1)]; uint32(*slot>>32) == index || *slot == 0 {
			return slot
		}
	}
}

func (p *places) find(index uint32) uint32 {
	if p.direct != nil {
		return p.direct[index]
	}
	return uint32(*p.slotOf(index))
}

// add takes the index of every feature, of which only the last is new.
func (p *places) add(indices []uint32) {
	first := len(indices) - 1
	if p.direct == nil && slotsPerFeature*len(indices) > len(p.slots) {
		if first = 1; 8*2*int64(len(p.slots)) >= 4*p.size {
			p.slots, p.direct = nil, kernel.Make[uint32](int(p.size))
		} else {
			p.slots = kernel.Make[uint64](2 * len(p.slots))
		}
	}
	for j := first; j < len(indices); j++ {
		if p.direct != nil {
			p.direct[indices[j]] = uint32(j)
		} else {
			*p.slotOf(indices[j]) = uint64(indices[j])<<32 | uint64(j)
		}
	}
}

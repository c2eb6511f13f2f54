// Package names numbers byte strings in order of appearance, exactly and compactly.
package names

import (
	"encoding/base64"
	"encoding/binary"
	"errors"
	"hash/maphash"
	"math/bits"
	"math/rand/v2"
)

// The most names, and bytes of them, that a table is meant for. Callers check Full.
const (
	MaxNames = 1 << 26
	maxBytes = 1 << 31
)

// A Table is a set of names. It holds no pointers for the collector to follow,
// and finds a name of up to eight bytes in one cache miss. The zero value is
// empty. Any number of goroutines may use one that none is adding to.
type Table struct {
	text  []byte
	ends  []uint32
	slots []slot
	shift uint8
}

// A slot's key is a short name itself, or the hash of a longer one.
type slot struct {
	key    uint64
	length uint32
	next   uint32 // the name's number plus 1; 0 in an empty slot
}

// Seeds keep a file from crowding the slots. No number depends on them.
var (
	seed       = maphash.MakeSeed()
	multiplier = rand.Uint64() | 1
)

func keyOf(name []byte) uint64 {
	switch {
	case len(name) > 8:
		return maphash.Bytes(seed, name)
	case cap(name) >= 8:
		return binary.LittleEndian.Uint64(name[:8]) &^ (^uint64(0) << (8 * len(name)))
	}
	var padded [8]byte
	copy(padded[:], name)
	return binary.LittleEndian.Uint64(padded[:])
}

func (t *Table) home(key uint64) int {
	high, low := bits.Mul64(key, 0x9e3779b97f4a7c15)
	return int((high ^ low) * multiplier >> t.shift)
}

// seek returns the slot that holds a name, or would.
func (t *Table) seek(name []byte, key uint64) *slot {
	for at := t.home(key); ; at = (at + 1) & (len(t.slots) - 1) {
		s := &t.slots[at]
		if s.next == 0 || s.key == key && int(s.length) == len(name) && (len(name) <= 8 || string(t.Name(s.next-1)) == string(name)) {
			return s
		}
	}
}

// Len returns the number of names.
func (t *Table) Len() int { return len(t.ends) }

// Full reports whether the table has passed its limits.
func (t *Table) Full() bool { return len(t.ends) > MaxNames || int64(len(t.text)) > maxBytes }

// Bytes returns the memory that the table takes.
func (t *Table) Bytes() int64 {
	return int64(len(t.text)) + 4*int64(len(t.ends)) + 16*int64(len(t.slots))
}

// Name returns the name with a given number. The caller must not change it.
func (t *Table) Name(number uint32) []byte {
	if number == 0 {
		return t.text[:t.ends[0]]
	}
	return t.text[t.ends[number-1]:t.ends[number]]
}

// Find returns a name's number, if it has one.
func (t *Table) Find(name []byte) (number uint32, known bool) {
	if t.slots == nil {
		return 0, false
	}
	next := t.seek(name, keyOf(name)).next
	return next - 1, next != 0
}

// Add returns a name's number, which for a new name is the former Len.
func (t *Table) Add(name []byte) uint32 {
	if 8*len(t.ends) >= 5*len(t.slots) {
		t.resize(max(8, 2*len(t.slots)))
	}
	key := keyOf(name)
	s := t.seek(name, key)
	if s.next == 0 {
		t.text = append(t.text, name...)
		t.ends = append(t.ends, uint32(len(t.text)))
		*s = slot{key, uint32(len(name)), uint32(len(t.ends))}
	}
	return s.next - 1
}

func (t *Table) resize(slots int) {
	old := t.slots
	t.slots = make([]slot, slots)
	t.shift = uint8(65 - bits.Len(uint(len(t.slots))))
	for _, s := range old {
		if s.next != 0 {
			at := t.home(s.key)
			for t.slots[at].next != 0 {
				at = (at + 1) & (len(t.slots) - 1)
			}
			t.slots[at] = s
		}
	}
}

// Reset empties the table and keeps its memory.
func (t *Table) Reset() {
	if len(t.ends) > 0 {
		t.text = t.text[:0]
		t.ends = t.ends[:0]
		clear(t.slots)
	}
}

// MarshalBinary returns each name in turn, after its length as a varint.
func (t Table) MarshalBinary() ([]byte, error) {
	data := make([]byte, 0, len(t.text)+len(t.ends))
	for number := range uint32(t.Len()) {
		name := t.Name(number)
		data = append(binary.AppendUvarint(data, uint64(len(name))), name...)
	}
	return data, nil
}

// UnmarshalBinary undoes MarshalBinary.
func (t *Table) UnmarshalBinary(data []byte) error {
	*t = sizedFor(data)
	for number := uint32(0); len(data) > 0; number++ {
		length, n := binary.Uvarint(data)
		if n <= 0 || length > uint64(len(data)-n) || t.Add(data[n:][:length]) != number {
			return errors.New("a list of names is cut short or repeats one")
		}
		data = data[n+int(length):]
	}
	return nil
}

// sizedFor returns an empty table that will take a marshalled list without growing.
func sizedFor(data []byte) (t Table) {
	count := 0
	bytes := 0
	for len(data) > 0 {
		length, n := binary.Uvarint(data)
		if n <= 0 || length > uint64(len(data)-n) || length == 0 && count > bytes {
			break // the list is not valid
		}
		count++
		bytes += int(length)
		data = data[n+int(length):]
	}
	if count > 0 {
		t.text = make([]byte, 0, bytes)
		t.ends = make([]uint32, 0, count)
		t.resize(max(8, 1<<bits.Len(uint(8*(count-1)/5))))
	}
	return t
}

// MarshalText is MarshalBinary in base 64.
func (t Table) MarshalText() ([]byte, error) {
	data, err := t.MarshalBinary()
	return base64.StdEncoding.AppendEncode(nil, data), err
}

// UnmarshalText undoes MarshalText.
func (t *Table) UnmarshalText(text []byte) error {
	data, err := base64.StdEncoding.AppendDecode(nil, text)
	if err != nil {
		return err
	}
	return t.UnmarshalBinary(data)
}

// Pair returns the name that stands for two numbers.
func Pair(first, second uint32) (name [8]byte) {
	binary.LittleEndian.PutUint64(name[:], uint64(first)|uint64(second)<<32)
	return name
}

// Unpair undoes Pair.
func Unpair(name []byte) (first, second uint32) {
	return binary.LittleEndian.Uint32(name), binary.LittleEndian.Uint32(name[4:])
}

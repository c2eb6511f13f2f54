package parquet

import (
	"encoding/binary"
	"errors"
	"io"
)

// runs decodes Parquet's hybrid of run lengths and bit packing a few values at a time,
// so that a run costs no memory however long it claims to be.
type runs struct {
	rest  []byte
	width uint // bits

	left     uint64 // values in the current run
	repeated int32
	packed   []byte // nil in a run of one repeated value
	bit      uint   // of the next value in packed
}

func (r *runs) read(values []int32) error {
	for len(values) > 0 {
		if r.left == 0 {
			if err := r.nextRun(); err != nil {
				return err
			}
		}
		part := values[:min(uint64(len(values)), r.left)]
		if r.packed == nil {
			for k := range part {
				part[k] = r.repeated
			}
		} else {
			r.unpack(part)
		}
		r.left -= uint64(len(part))
		values = values[len(part):]
	}
	return nil
}

func (r *runs) unpack(values []int32) {
	packed := r.packed
	bit := r.bit
	width := r.width
	mask := uint64(1)<<width - 1
	for k := range values {
		var word uint64
		if from := packed[bit/8:]; len(from) >= 8 {
			word = binary.LittleEndian.Uint64(from)
		} else {
			word = littleEndian(from)
		}
		values[k] = int32(word >> (bit % 8) & mask)
		bit += width
	}
	r.bit = bit
}

func littleEndian(bytes []byte) uint64 {
	var word [8]byte
	copy(word[:], bytes)
	return binary.LittleEndian.Uint64(word[:])
}

func (r *runs) nextRun() error {
	if r.width == 0 { // every value is 0, and some writers store no runs at all
		r.left = 1 << 62
		r.repeated = 0
		r.packed = nil
		return nil
	}
	header, n := binary.Uvarint(r.rest)
	if n <= 0 {
		return io.ErrUnexpectedEOF
	}
	if r.width > 32 || header>>33 != 0 {
		return errors.New("a run's size is impossible")
	}
	r.rest = r.rest[n:]
	count := header >> 1
	if header&1 == 1 { // groups of eight packed values, of which the last may be cut short
		size := min(count*uint64(r.width), uint64(len(r.rest)))
		r.left = 8 * size / uint64(r.width)
		r.packed = r.rest
		r.bit = 0
		r.rest = r.rest[size:]
		return nil
	}
	size := int(r.width+7) / 8
	if size > len(r.rest) {
		return io.ErrUnexpectedEOF
	}
	r.left = count
	r.repeated = int32(littleEndian(r.rest[:size]))
	r.packed = nil
	r.rest = r.rest[size:]
	return nil
}

// cutPrefixed splits data after a part that starts with its length in 32 bits.
func cutPrefixed(data []byte) (part, rest []byte, err error) {
	if len(data) < 4 || int64(binary.LittleEndian.Uint32(data)) > int64(len(data)-4) {
		return nil, nil, io.ErrUnexpectedEOF
	}
	end := 4 + int(binary.LittleEndian.Uint32(data))
	return data[4:end], data[end:], nil
}

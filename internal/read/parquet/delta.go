package parquet

import (
	"encoding/binary"
	"errors"

	"github.com/parquet-go/parquet-go"
)

// The delta encodings state their own counts and lengths, for which the library
// allocates. This file checks them first.

var errDeltas = errors.New("a page's delta encoding does not match its header")

// cutDeltas splits data after a sequence in DELTA_BINARY_PACKED, which may have at most so many numbers.
func cutDeltas(data []byte, most int64) (sequence, rest []byte, err error) {
	rest = data
	number := func() uint64 {
		value, n := binary.Uvarint(rest)
		if n <= 0 {
			err = errDeltas
			return 0
		}
		rest = rest[n:]
		return value
	}
	const largestBlock = 1 << 16 // as in the library
	blockSize := number()
	miniBlocks := number()
	count := number()
	number() // the first value
	if err != nil || count > uint64(most) || miniBlocks == 0 || miniBlocks > blockSize || blockSize > largestBlock {
		return nil, nil, errDeltas
	}
	perMiniBlock := blockSize / miniBlocks
	for done := uint64(1); done < count; {
		number() // the block's least delta
		if err != nil || miniBlocks > uint64(len(rest)) {
			return nil, nil, errDeltas
		}
		widths := rest[:miniBlocks]
		rest = rest[miniBlocks:]
		for ; len(widths) > 0 && done < count; widths = widths[1:] {
			if widths[0] > 64 {
				return nil, nil, errDeltas
			}
			rest = rest[min(uint64(len(rest)), perMiniBlock*uint64(widths[0])/8):]
			done += perMiniBlock
		}
	}
	return data[:len(data)-len(rest)], rest, nil
}

// sumLengths returns the sum of a sequence of lengths at the start of data, and what follows it.
func sumLengths(data []byte, most int64) (sum int64, rest []byte, err error) {
	sequence, rest, err := cutDeltas(data, most)
	if err != nil {
		return 0, nil, err
	}
	lengths, err := parquet.DeltaBinaryPacked.DecodeInt32(nil, sequence)
	for _, length := range lengths {
		if length < 0 {
			return 0, nil, errDeltas
		}
		sum += int64(length)
	}
	return sum, rest, err
}

// prefixedSize returns the bytes of the strings in a page of DELTA_BYTE_ARRAY.
func prefixedSize(data []byte, count int64) (int64, error) {
	prefixes, data, err := sumLengths(data, count)
	if err != nil {
		return 0, err
	}
	suffixes, data, err := sumLengths(data, count)
	if err != nil {
		return 0, err
	}
	if suffixes > int64(len(data)) || prefixes > count*suffixes {
		return 0, errDeltas
	}
	return prefixes + suffixes, nil
}

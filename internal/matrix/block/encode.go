package block

import (
	"encoding/binary"
	"io"
	"slices"

	"github.com/descent/descent/internal/kernel"
)

// Encode writes the blocks as they lie in memory, for Decode on the same machine.
// Each array follows its length in bytes, and is padded to eight.
func (s *Set) Encode(w io.Writer) error {
	for _, b := range s.All() {
		b = b.withOrigin()
		weight := b.Weight
		if allOnes(weight) {
			weight = nil
		}
		for _, array := range [][]byte{
			kernel.Bytes(b.Label), kernel.Bytes(weight), kernel.Bytes(b.start), kernel.Bytes(b.end), kernel.Bytes(b.index), kernel.Bytes(b.value),
			kernel.Bytes([]int64{int64(b.entries)}), kernel.Bytes([]float64{b.rounding}), kernel.Bytes(b.exact),
		} {
			if _, err := w.Write(slices.Concat(binary.NativeEndian.AppendUint64(nil, uint64(len(array))), array, make([]byte, -len(array)&7))); err != nil {
				return err
			}
		}
	}
	return nil
}

// Decode returns blocks that share the memory of what Encode wrote.
func Decode(content []byte) (blocks []*Block) {
	for rest := &content; len(*rest) > 0; {
		blocks = append(blocks, &Block{
			Label: next[float64](rest), Weight: next[float64](rest), start: next[uint32](rest), end: next[uint32](rest),
			index: next[uint32](rest), value: next[float32](rest), entries: int(next[int64](rest)[0]),
			precision: precision{rounding: next[float64](rest)[0], exact: next[float64](rest)},
		})
	}
	return blocks
}

func next[T kernel.Number](rest *[]byte) []T {
	size := int(binary.NativeEndian.Uint64(*rest))
	array := (*rest)[8:][:size]
	*rest = (*rest)[8+(size+7)&^7:]
	if size == 0 {
		return nil
	}
	return kernel.View[T](array)
}

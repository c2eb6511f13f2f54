package block

import (
	"encoding/json"
	"fmt"

	"github.com/zeebo/xxh3"

	"github.com/descent/descent/internal/kernel"
)

// Fingerprint returns a hash of the rows, their layout and their meaning.
func (s *Set) Fingerprint() ([16]byte, error) {
	h := xxh3.New()
	add := func(array []byte) {
		_, _ = fmt.Fprintln(h, len(array)) // hashing cannot fail
		_, _ = h.Write(array)
	}
	add(kernel.Bytes(s.schema.Indices()))
	for _, b := range s.All() {
		b = b.withOrigin()
		s.home.Store.Touch(8 * len(b.exact))
		for _, array := range [][]byte{
			kernel.Bytes(b.Label), kernel.Bytes(b.Weight), kernel.Bytes(b.Offset),
			kernel.Bytes(b.start), kernel.Bytes(b.end), kernel.Bytes(b.index), kernel.Bytes(b.value), kernel.Bytes(b.exact),
		} {
			add(array)
		}
	}
	err := json.NewEncoder(h).Encode([]any{s.schema.Coding(), s.labelNames})
	return h.Sum128().Bytes(), err
}

// Package readtest shows the tests of readers what was read.
package readtest

import (
	"fmt"
	"strings"

	"github.com/descent/descent/internal/feature"
	"github.com/descent/descent/internal/matrix/block"
	"github.com/descent/descent/internal/read/format"
)

// A Sink keeps each row that a reader gives it as text: its label, its weight, and
// each feature's name and value. The reader must have one thread.
type Sink struct {
	Coding *feature.Coding
	Rows   []string
	// Last is the latest piece.
	Last format.Piece

	features []string // of each row that is packed but not yet taken
}

// Pack implements format.Sink.
func (s *Sink) Pack(rows *block.Builder) block.Raw {
	packed := rows.Block(block.Allocator{})
	for i := range packed.Len() {
		var line strings.Builder
		row := packed.Row(i)
		for k := range row.Len() {
			if index, value := row.Entry(k); value != 0 {
				fmt.Fprintf(&line, " %s:%g", s.Coding.Name(uint32(index)), value)
			}
		}
		s.features = append(s.features, line.String())
	}
	return block.Raw{Block: packed}
}

// Take implements format.Sink.
func (s *Sink) Take(piece format.Piece) error {
	for i, label := range piece.Label {
		s.Rows = append(s.Rows, fmt.Sprintf("%g %g%s", label, piece.WeightOf(i), s.features[i]))
	}
	s.features = s.features[len(piece.Label):]
	s.Last = piece
	return nil
}

package lines

import (
	"fmt"
	"io"

	"github.com/descent/descent/internal/base/spill"
	"github.com/descent/descent/internal/read/records"
)

// The head of a file, by which its format is guessed, has at least HeadLines lines.
// If those would take over HeadBytes, one whole line is enough.
const (
	HeadLines = 8
	HeadBytes = 16 << 20
)

// This file keeps lines that are longer than a chunk within the cap on memory.

// The memory that parsing a long line takes. Both figures allow for buffers that
// grow by copying, and for the rows that are on the heap when the line comes.
const (
	costOfByte  = 6
	costOfToken = 96 // an index and a value, as scratch and as stored, or a word and its pair
)

// HeadCopies is how many copies of a file's first lines may be in memory at once.
const HeadCopies = 4

// The names under which memory is reserved.
const (
	Head      = "the first lines"
	longLines = "lines this long"
)

// ErrTooLong refuses a line that is past the limit.
var ErrTooLong = fmt.Errorf("the line is longer than the limit of %d MiB; is this a text file?", MaxLength>>20)

// Negligible reports whether parsing a given number of bytes takes too little of the room to be worth measuring, whatever they
// are.
func Negligible(store *spill.Store, bytes int) bool {
	return (costOfByte+costOfToken)*int64(bytes) <= store.Room()/3
}

// A Gauge measures the lines of a text that it is shown piece by piece.
type Gauge struct {
	last, most extent // the unfinished line, and the largest of each measure
	total      int64  // bytes
	tokens     int64  // of all lines
}

type extent struct{ bytes, tokens, separators int64 }

// Add takes in the next piece.
func (g *Gauge) Add(text []byte) {
	g.total += int64(len(text))
	line := g.last
	g.tokens -= line.tokens
	for at, c := range text {
		line.bytes++
		switch {
		case isDigit(c) || 'a' <= c|0x20 && c|0x20 <= 'z' || c&0xc0 == 0x80: // inside a word
		case c == '\n' || c == '\r':
			g.note(line)
			line = extent{}
		case c == ',' || c == ';' || c == '\t' || c == '|':
			line.separators++
			line.tokens++
		case (c == ':' || c == '.') && at+1 < len(text) && isDigit(text[at+1]): // inside an entry
		default:
			line.tokens++
		}
	}
	g.note(line)
	g.last = line
}

func isDigit(c byte) bool { return '0' <= c && c <= '9' }

func (g *Gauge) note(line extent) {
	g.tokens += line.tokens
	g.most = extent{max(g.most.bytes, line.bytes), max(g.most.tokens, line.tokens), max(g.most.separators, line.separators)}
}

// cost is the memory for parsing the worst line.
func (g *Gauge) cost() int64 { return costOfByte*g.most.bytes + costOfToken*g.most.tokens }

// Reserve sets aside the memory for parsing the worst line so far. If there is
// none, it goes on to measure the rest, so as to advise a cap that is enough for that too.
func (g *Gauge) Reserve(store *spill.Store, rest io.Reader, live bool) error {
	switch {
	case g.most.bytes > MaxLength:
		return ErrTooLong
	case g.most.bytes <= chunkSize || store.Reserve(longLines, g.cost()) == nil:
		return nil
	}
	return g.Refuse(store, rest, live)
}

// Refuse returns the error for a text whose lines do not fit. To be quick, it looks
// only so far into the rest; of a live pipe, only to the end of the line.
func (g *Gauge) Refuse(store *spill.Store, rest io.Reader, live bool) error {
	piece := make([]byte, chunkSize)
	for until := g.total + MaxLength; g.total <= until && g.most.bytes <= MaxLength; {
		n, err := rest.Read(piece)
		g.Add(piece[:n])
		if err != nil || live && Whole(piece[:n]) > 0 {
			break
		}
	}
	if g.most.bytes > MaxLength {
		return ErrTooLong
	}
	// A head grows by doubling, so it may reach twice the size that it needs.
	head := min(g.total, 2*HeadLines*g.most.bytes, 2*max(HeadBytes, g.most.bytes))
	columns := min(g.most.separators, records.MaxColumns)
	cells := columns * (1 + head/g.most.bytes)
	needed := g.cost() + HeadCopies*head + spill.TableBytes(columns, cells)
	return store.Refuse(longLines, max(0, needed-store.Reserved(longLines)-store.Reserved(Head)))
}

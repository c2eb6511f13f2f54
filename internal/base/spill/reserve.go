package spill

import (
	"context"
	"sync"
	"sync/atomic"

	"github.com/descent/descent/internal/base/option"
)

// Reading needs memory in amounts that the input dictates: for a decompressor's
// window, a long line, a table's columns. Each is reserved before it is allocated,
// which either refuses it or leaves that much less Room for the rows.

// ParserBytes is the scratch space of one thread on ordinary input. Reservations
// always leave room for one.
const ParserBytes = 8 << 20

type reservations struct {
	mutex  sync.Mutex
	byName map[string]int64
	total  atomic.Int64
}

// A CapError says that something does not fit under the cap, and what cap would do.
type CapError struct {
	error
	what  string
	limit int64
}

func (e *CapError) Unwrap() error { return e.error }

// Reserve sets bytes aside for something, until EndReservations. What is reserved
// again under the same name reuses its memory, so only the largest amount counts.
func (s *Store) Reserve(what string, bytes int64) error { return s.reserve(what, bytes, 1) }

// ReserveLate is Reserve for when rows have been read. They may fill half of the room
// before they go to disk, so it must fit in the other half.
func (s *Store) ReserveLate(what string, bytes int64) error { return s.reserve(what, bytes, 2) }

// reserve may take one of a given number of equal shares of the room.
func (s *Store) reserve(what string, bytes, shares int64) error {
	if s == nil {
		return nil
	}
	r := &s.reserved
	r.mutex.Lock()
	defer r.mutex.Unlock()
	more := bytes - r.byName[what]
	if more <= 0 {
		return nil
	}
	if max(more+ParserBytes, shares*more) > s.Room() {
		return s.Refuse(what, shares*more)
	}
	if r.byName == nil {
		r.byName = map[string]int64{}
	}
	r.byName[what] = bytes
	r.total.Add(more)
	return nil
}

// Reserved returns the bytes that are set aside for something.
func (s *Store) Reserved(what string) int64 {
	s.reserved.mutex.Lock()
	defer s.reserved.mutex.Unlock()
	return s.reserved.byName[what]
}

// Refuse returns the error for something that needs a given number of bytes beyond what is reserved. The cap that it advises
// also leaves room for the rows and their names.
func (s *Store) Refuse(what string, bytes int64) error {
	bytes += s.reserved.total.Load()
	needed := Mebibytes(s.capFor(bytes + bytes/8 + 2*ParserBytes))
	return &CapError{option.Errorf("%s cannot fit in %dMiB of memory.\nGive at least %s", what, s.limit>>20, option.Set("Memory", needed)), what, s.limit}
}

// capFor returns a cap, in MiB, that has room for a given number of bytes.
func (s *Store) capFor(bytes int64) int64 {
	needed := s.limit >> 20
	for room(heap(needed<<20)) < bytes {
		needed += 1 + needed/64
	}
	return needed
}

// EndReservations gives back all that is reserved.
func (s *Store) EndReservations() {
	r := &s.reserved
	r.mutex.Lock()
	defer r.mutex.Unlock()
	r.byName = nil
	r.total.Store(0)
}

// Threads returns how many of the wanted threads can read at once, if each needs
// some bytes beyond ParserBytes and the first one's are reserved.
func (s *Store) Threads(wanted int, bytesEach int64) int {
	// A further thread works on two pieces, and the rows may take half of the room.
	further := (s.Room() - ParserBytes) / (ParserBytes + 4*bytesEach)
	return 1 + int(max(0, min(int64(wanted-1), further)))
}

type heldKey struct{}

// Holding returns a context that tells whatever reads under it that the caller has a given number of bytes of the cap in use
// already, as for a model.
func Holding(ctx context.Context, bytes int64) context.Context {
	return context.WithValue(ctx, heldKey{}, bytes)
}

// Held returns the bytes that were given to Holding, or 0.
func Held(ctx context.Context) int64 {
	bytes, _ := ctx.Value(heldKey{}).(int64)
	return bytes
}

// The memory that a table's width costs, as measured on 100,000 columns of numbers
// and of categories.
const (
	// ColumnBytes is what one worker keeps for a column: its part of a survey.
	ColumnBytes = 768
	// A column also has its name, its place in the plan and the coding, and the whole survey.
	sharedColumnBytes = 1280
	// A cell of the first rows is held as a string while the header is sought.
	sampleCellBytes = 48
)

// TableBytes returns the memory for reading a table on one thread, given its
// number of columns and of cells in its first rows.
func TableBytes(columns, cells int64) int64 {
	return columns*(ColumnBytes+sharedColumnBytes) + cells*sampleCellBytes
}

// ReserveTable reserves TableBytes, unless ParserBytes covers them.
func (s *Store) ReserveTable(columns, cells int64) error {
	return s.Reserve("this many columns", TableBytes(columns, cells)-ParserBytes)
}

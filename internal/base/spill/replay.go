package spill

import (
	"errors"
	"io"
	"os"
	"sync"
)

// A Replay lets any number of readers go through a stream that can be read only
// once. It reads no further than they do. A short stream stays in memory.
type Replay struct {
	store *Store

	pulling sync.Mutex
	source  io.Reader
	piece   []byte
	ended   error

	sync.RWMutex
	memory []byte
	file   *os.File
	size   int64
}

// Replay returns the replay of a stream.
func (s *Store) Replay(source io.Reader) *Replay { return &Replay{store: s, source: source} }

// fill keeps the stream up to an offset, or returns why it cannot.
func (r *Replay) fill(until int64) error {
	r.pulling.Lock()
	defer r.pulling.Unlock()
	for r.size < until && r.ended == nil {
		if r.piece == nil {
			r.piece = make([]byte, 256<<10)
		}
		n, err := r.source.Read(r.piece)
		r.ended = r.keep(r.piece[:n])
		if r.ended == nil {
			r.ended = err
		}
	}
	if r.ended != nil {
		r.source, r.piece = nil, nil // a decompressor may hold a large window
	}
	if r.size >= until {
		return nil
	}
	return r.ended
}

// keep adds a piece to what is kept. If it fails, all the earlier pieces can still be read.
func (r *Replay) keep(piece []byte) error {
	const mostInMemory = 4 << 20 // for all of a store's replays together
	r.Lock()
	defer r.Unlock()
	if r.file == nil && r.store.replayed.Add(int64(len(piece))) > mostInMemory {
		if err := r.moveToDisk(); err != nil {
			return r.store.failure(err)
		}
	}
	if r.file == nil {
		r.memory = append(r.memory, piece...)
	} else if _, err := writeAt(r.file, piece, r.size); err != nil {
		return r.store.failure(err)
	}
	r.size += int64(len(piece))
	return nil
}

func (r *Replay) moveToDisk() error {
	file, err := createNameless(r.store.folder)
	if err != nil {
		return err
	}
	if _, err := writeAt(file, r.memory, 0); err != nil {
		_ = file.Close() // nothing in it is needed
		return err
	}
	r.file, r.memory = file, nil
	return nil
}

// ReadAt implements io.ReaderAt.
func (r *Replay) ReadAt(p []byte, offset int64) (int, error) {
	short := r.fill(offset + int64(len(p)))
	r.RLock()
	defer r.RUnlock()
	p = p[:max(0, min(int64(len(p)), r.size-offset))]
	if len(p) == 0 {
		return 0, short
	}
	if r.file == nil {
		return copy(p, r.memory[offset:]), short
	}
	if n, err := r.file.ReadAt(p, offset); err != nil {
		return n, r.store.failure(err)
	}
	return len(p), short
}

// Size reads the stream to its end, and returns its length.
func (r *Replay) Size() (int64, error) {
	if err := r.fill(1 << 62); !errors.Is(err, io.EOF) {
		return 0, err
	}
	return r.size, nil
}

// Close frees the disk space.
func (r *Replay) Close() {
	r.Lock()
	defer r.Unlock()
	if r.file != nil {
		_ = r.file.Close() // nothing in it is needed
	}
}

package input

import (
	"errors"
	"io"
	"maps"
	"os"
	"sync"

	"github.com/zeebo/xxh3"
)

// A table is read more than once, and what is learned in one pass is wrong for a file
// that is different in the next. Sizes and times do not show every change, so each
// read leaves a hash of its bytes, and a read of the same place must match it.

// ErrChanged says that a file is not as it was earlier in the run.
var ErrChanged = errors.New("the file changed while it was being read; run again once nothing is writing to it")

// A ledger has the hashes of what has been read from one file.
type ledger struct {
	sync.Mutex
	hashes map[place]uint64
}

type place struct {
	offset int64
	length int
}

// readAt is file.ReadAt, or else ErrChanged.
func (l *ledger) readAt(file *os.File, p []byte, offset int64) (int, error) {
	n, err := file.ReadAt(p, offset)
	if err != nil && !errors.Is(err, io.EOF) {
		return n, err
	}
	at := place{offset, len(p)}
	hash := xxh3.Hash(p[:n])
	l.Lock()
	defer l.Unlock()
	if earlier, seen := l.hashes[at]; seen && earlier != hash {
		return 0, ErrChanged
	}
	if l.hashes == nil {
		l.hashes = map[place]uint64{}
	}
	l.hashes[at] = hash
	return n, err
}

// reread checks every place again.
func (l *ledger) reread(file *os.File) error {
	l.Lock()
	hashes := maps.Clone(l.hashes)
	l.Unlock()
	piece := make([]byte, blockSize)
	for at, earlier := range hashes {
		hasher := xxh3.New()
		if _, err := io.CopyBuffer(hasher, io.NewSectionReader(file, at.offset, int64(at.length)), piece); err != nil {
			return err
		}
		if hasher.Sum64() != earlier {
			return ErrChanged
		}
	}
	return nil
}

// blockSize is the unit in which a file is read from start to end.
const blockSize = 64 << 10

// A blockReader reads a file through a ledger, in the same blocks every time, so that
// nothing that has changed reaches a parser.
type blockReader struct {
	file   *os.File
	ledger *ledger
	offset int64
	block  []byte
	unread []byte
	err    error
}

func (r *blockReader) Read(p []byte) (int, error) {
	if len(r.unread) == 0 && r.err == nil {
		if len(p) >= blockSize { // spares a copy
			return r.next(p), r.err
		}
		if r.block == nil {
			r.block = make([]byte, blockSize)
		}
		r.unread = r.block[:r.next(r.block)]
	}
	if len(r.unread) == 0 {
		return 0, r.err
	}
	n := copy(p, r.unread)
	r.unread = r.unread[n:]
	return n, nil
}

func (r *blockReader) next(p []byte) (n int) {
	n, r.err = r.ledger.readAt(r.file, p[:blockSize], r.offset)
	r.offset += int64(n)
	return n
}

// Verify returns ErrChanged unless the path still leads to what was read. It is for
// after the last pass, and finds the changes that no pass came across.
func (f *File) Verify() error {
	if !f.regular {
		return nil
	}
	file, err := os.Open(f.path)
	if errors.Is(err, os.ErrNotExist) {
		return ErrChanged
	} else if err != nil {
		return err
	}
	defer file.Close()
	now, err := file.Stat()
	if err != nil {
		return err
	}
	before := f.first.info
	readOnce := f.kept != nil || f.Ended()
	switch {
	case now.Size() != before.Size():
		return ErrChanged
	case readOnce || !os.SameFile(now, before) || !now.ModTime().Equal(before.ModTime()):
		return f.ledger.reread(file)
	}
	return nil
}

package block

import "errors"

// Close frees the disk that the set has of its own. The set, and every view of it,
// must be out of use: [Of] then shows them as empty, and [Open] refuses them.
func (s *Set) Close() {
	s.closed = true
	s.Free()
	if s.parent == nil {
		for _, b := range s.blocks {
			b.cold.Free()
		}
	}
	s.blocks = nil
}

func (s *Set) isClosed() bool {
	return s != nil && (s.closed || s.parent.isClosed())
}

// Open is [Of] for a data set that a program has passed in, which may be nil or closed.
func Open[T any, P holder[T]](public P) (*Set, error) {
	switch {
	case public == nil || public.handle().set == nil:
		return nil, errors.New("there is no data set: it is nil, or was never read or built")
	case public.handle().set.isClosed():
		return nil, errors.New("the data set is closed")
	}
	return public.handle().set, nil
}

package input

import (
	"context"
	"errors"
	"io"
)

// ErrStopped ends a live file that was told to stop. Its whole lines have been read.
var ErrStopped = errors.New("reading was stopped")

// A stoppable is a pipe that can be left while it is quiet.
type stoppable struct {
	r      io.Reader
	until  context.Context
	buffer []byte // a read that is left behind may yet write to it
}

func (s *stoppable) Read(p []byte) (int, error) {
	if s.until.Err() != nil {
		return 0, ErrStopped
	}
	if len(s.buffer) < len(p) {
		s.buffer = make([]byte, len(p))
	}
	room := s.buffer[:len(p)]
	n, err := interruptibly(s.until, func() (int, error) { return s.r.Read(room) })
	if n == 0 && s.until.Err() != nil {
		return 0, ErrStopped
	}
	return copy(p, room[:n]), err
}

// Package lines feeds a stream of text to parsers on several threads, in
// chunks of whole lines, and hands over their results in the stream's order.
package lines

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"sync"

	"github.com/descent/descent/internal/parallel"
)

const (
	// MaxLength is the length of the longest line, in bytes.
	MaxLength = 256 << 20

	// Slack is the spare capacity after every chunk, into which a parser may
	// load whole words.
	Slack = 32

	// A chunk and what is parsed from it fit a second-level cache together.
	chunkSize = 256 << 10
)

// An Error is a fault in one line.
type Error struct {
	Source string
	Line   int
	Err    error
}

func (e *Error) Error() string { return fmt.Sprintf("%s line %d: %v", e.Source, e.Line, e.Err) }
func (e *Error) Unwrap() error { return e.Err }

// A Parser turns a chunk, which ends in a line break, into a result. It returns
// the number of lines in the chunk or, with an error, before the faulty one.
type Parser[T any] func(chunk []byte) (result T, lines int, err error)

// A Job says how to go through a stream.
type Job[T any] struct {
	Source    string // the stream's name, for messages
	Threads   int
	NewParser func() Parser[T] // called once for each thread
	// Deliver gets each result with the number of its chunk's first line.
	// Calls come one at a time and in order.
	Deliver func(result T, firstLine int) error
}

// Run reads r to its end or to the first error. Chunks depend on the text
// alone, not on timing or on how r splits its reads.
//
// If it stops early, Run does not wait for a read that is blocked, so a quiet
// pipe cannot hold it up. Deliver is never called after Run returns.
func (job Job[T]) Run(ctx context.Context, r io.Reader) error {
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	in := &chunker{r: r}
	out := &sequencer[T]{job: job, line: 1, waiting: map[int]outcome[T]{}, stop: stop}
	go parallel.Each(job.Threads, func(int) {
		parse := job.NewParser()
		var chunk []byte
		for ctx.Err() == nil {
			var turn int
			var o outcome[T]
			if chunk, turn, o.readErr = in.next(chunk); o.readErr == nil {
				o.result, o.lines, o.parseErr = parse(chunk)
			}
			out.put(ctx, turn, o)
			if o.readErr != nil || o.parseErr != nil {
				return
			}
		}
	})
	<-ctx.Done()
	out.Lock() // waits out a delivery in progress
	defer out.Unlock()
	if err := context.Cause(ctx); err != errEnd { //nolint:errorlint // never wrapped
		return err
	}
	return nil
}

var (
	errEnd     = errors.New("end of text")
	errTooLong = fmt.Errorf("the line is longer than the limit of %d MiB; is this a text file?", MaxLength>>20)
)

// A chunker cuts a stream into numbered chunks.
type chunker struct {
	sync.Mutex
	r     io.Reader
	rest  []byte // read, but past the last line break
	turns int
	err   error
}

// next fills buffer with the next chunk.
func (c *chunker) next(buffer []byte) (chunk []byte, turn int, err error) {
	c.Lock()
	defer c.Unlock()
	turn, c.turns = c.turns, c.turns+1
	chunk = append(buffer[:0], c.rest...) //nolint:gocritic // it reuses the buffer
	c.rest = c.rest[:0]
	for c.err == nil {
		old := len(chunk)
		chunk = slices.Grow(chunk, chunkSize+Slack+1)
		chunk = chunk[:old+c.fill(chunk[old:old+chunkSize])]
		if c.err == errEnd && len(chunk) > 0 { //nolint:errorlint // never wrapped
			return append(chunk, '\n'), turn, nil
		}
		if end := lastBreak(chunk[old:]); end >= 0 {
			c.rest = append(c.rest, chunk[old+end+1:]...)
			return chunk[:old+end+1], turn, nil
		}
		if len(chunk) > MaxLength {
			c.err = errTooLong
		}
	}
	return chunk, turn, c.err
}

// fill is io.ReadFull, except that it keeps the end of the stream apart from a
// decompressor's io.ErrUnexpectedEOF.
func (c *chunker) fill(p []byte) (n int) {
	for n < len(p) && c.err == nil {
		var more int
		if more, c.err = c.r.Read(p[n:]); errors.Is(c.err, io.EOF) {
			c.err = errEnd
		}
		n += more
	}
	return n
}

// lastBreak finds the last line break, or returns -1. A final CR does not
// count, since its LF may be still to come.
func lastBreak(text []byte) int {
	if at := bytes.LastIndexByte(text, '\n'); at >= 0 || len(text) == 0 {
		return at
	}
	return bytes.LastIndexByte(text[:len(text)-1], '\r')
}

type outcome[T any] struct {
	result            T
	lines             int
	readErr, parseErr error
}

// A sequencer delivers outcomes in turn, so that the error reported is always
// the first in the stream.
type sequencer[T any] struct {
	sync.Mutex
	job        Job[T]
	turn, line int
	waiting    map[int]outcome[T]
	stop       context.CancelCauseFunc
}

func (s *sequencer[T]) put(ctx context.Context, turn int, o outcome[T]) {
	s.Lock()
	defer s.Unlock()
	s.waiting[turn] = o
	for o, ready := s.waiting[s.turn]; ready && ctx.Err() == nil; o, ready = s.waiting[s.turn] {
		delete(s.waiting, s.turn)
		if err := s.deliver(o); err != nil {
			s.stop(err)
		}
		s.turn, s.line = s.turn+1, s.line+o.lines
	}
}

func (s *sequencer[T]) deliver(o outcome[T]) error {
	switch {
	case errors.Is(o.readErr, errTooLong):
		return &Error{s.job.Source, s.line, o.readErr}
	case o.readErr != nil:
		return o.readErr
	case o.parseErr != nil:
		return &Error{s.job.Source, s.line + o.lines, o.parseErr}
	}
	return s.job.Deliver(o.result, s.line)
}

// Package lines feeds a stream of text to parsers on several threads, in
// chunks of whole lines, and has them hand over their results in order.
package lines

import (
	"bytes"
	"context"
	"errors"
	"io"
	"slices"

	"github.com/descent/descent/internal/base/parallel"
	"github.com/descent/descent/internal/base/spill"
	"github.com/descent/descent/internal/read/fault"
	"github.com/descent/descent/internal/read/records"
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

// A Parser goes through one chunk after another.
type Parser interface {
	// Parse reads a chunk, which ends in a line break, and counts its lines. An
	// error is a *fault.Error, whose line counts from 0.
	Parse(chunk []byte) (lines int, err error)
	// Deliver hands over what Parse read, up to any error. Calls come one at a
	// time, in the order of the chunks.
	Deliver(firstLine int) error
}

// A Job says how to go through a stream.
type Job struct {
	Source    fault.Source
	Skipped   int // lines before the stream's first
	Threads   int
	NewParser func() Parser
	// Cut, if not nil, is for records that may span lines. Given whole lines, it
	// returns the length of the whole records among them.
	Cut func(lines []byte) int
	// Eager parses lines as soon as they come. Otherwise chunks depend on the
	// text alone, not on timing or on how the stream splits its reads.
	Eager bool
	// Store, if not nil, has the cap on memory within which to keep.
	Store *spill.Store
}

// Run reads r to its end or to the first error, as parallel.Ordered does.
func (job Job) Run(ctx context.Context, r io.Reader) error {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	in := &chunker{Job: job, r: r, line: job.Skipped + 1, stopped: ctx.Done(), longTurn: make(chan struct{}, 1)}
	return parallel.Ordered(ctx, job.Store.Threads(job.Threads, 0), func() parallel.Stage { return &stage{in: in} })
}

type stage struct {
	in      *chunker
	parser  Parser
	chunk   []byte
	hasTurn bool // the chunker's longTurn
	lines   int
	err     error
}

func (s *stage) Take() error {
	if s.parser == nil {
		s.parser = s.in.NewParser()
	}
	s.chunk, s.err = s.in.next(s.chunk)
	s.hasTurn = s.in.tookTurn
	s.in.tookTurn = false
	if s.err == io.EOF { //nolint:errorlint // never wrapped
		return io.EOF
	}
	return nil // another error has yet to learn its line
}

func (s *stage) Work() {
	if s.err == nil {
		s.lines, s.err = s.parser.Parse(s.chunk)
	}
}

func (s *stage) Deliver() error {
	first := s.in.line
	if len(s.chunk) > 0 {
		if err := s.parser.Deliver(first); err != nil {
			return err
		}
	}
	s.in.line += s.lines
	if s.hasTurn {
		s.parser = nil
		s.chunk = nil // both have grown to the size of the line
		<-s.in.longTurn
	}
	return fault.Locate(s.err, s.in.Source, first)
}

// A chunker cuts a stream into chunks.
type chunker struct {
	Job
	r       io.Reader
	rest    []byte // read, but past the last chunk
	afterCR bool   // the last chunk ended in what may be half of a CRLF
	err     error
	line    int // the first of the next chunk to be delivered

	// Where memory is short, chunks with a long line take turns from being read to being delivered.
	longTurn chan struct{}
	tookTurn bool // for the chunk that is being read
	stopped  <-chan struct{}
}

// next fills buffer with the next chunk, which is empty if there is an error.
func (c *chunker) next(buffer []byte) ([]byte, error) {
	chunk := append(buffer[:0], c.rest...) //nolint:gocritic // it reuses the buffer
	c.rest = c.rest[:0]
	var gauge Gauge
	for c.err == nil {
		old := len(chunk)
		chunk = slices.Grow(chunk, chunkSize+Slack+1)
		chunk = chunk[:old+c.fill(chunk[old:old+chunkSize])]
		if c.afterCR && len(chunk) > 0 {
			c.afterCR = false
			if chunk[0] == '\n' {
				chunk = slices.Delete(chunk, 0, 1)
			}
		}
		if len(chunk) > 2*chunkSize { // more than the rest of one ordinary read, and another
			if err := c.admit(&gauge, chunk); err != nil {
				c.err = err
				break
			}
		}
		if c.err == io.EOF && len(chunk) > 0 { //nolint:errorlint // never wrapped
			return Ended(chunk), nil
		}
		if end := c.wholeRecords(chunk, old); end > 0 {
			c.rest = append(c.rest, chunk[end:]...)
			c.afterCR = end == len(chunk) && chunk[end-1] == '\r'
			return chunk[:end], nil
		}
	}
	return chunk[:0], c.err
}

// admit finds the memory for a chunk that has a long record, of which a gauge has seen the start.
func (c *chunker) admit(gauge *Gauge, chunk []byte) error {
	if len(chunk) > MaxLength+2*chunkSize {
		return ErrTooLong
	}
	if Negligible(c.Store, 2*c.Threads*len(chunk)) { // each thread works on two chunks
		return nil
	}
	gauge.Add(chunk[gauge.total:])
	if err := gauge.Reserve(c.Store, c.r, c.Eager); err != nil {
		return err
	}
	// A quoted cell may be long though its lines are short.
	cost := costOfByte*gauge.total + costOfToken*gauge.tokens
	if c.Cut != nil && gauge.total > gauge.most.bytes+4*chunkSize {
		if c.Store.Reserve(longLines, cost) != nil {
			return c.Store.Refuse(longLines, max(cost, cost/gauge.total*records.MaxCell)) // it may be as long as any cell
		}
	}
	if c.tookTurn || c.Store.Threads(c.Threads, cost) == c.Threads {
		return nil
	}
	select {
	case c.longTurn <- struct{}{}:
		c.tookTurn = true
		return nil
	case <-c.stopped:
		return context.Canceled
	}
}

// wholeRecords returns their length, given that the first old bytes hold none.
func (c *chunker) wholeRecords(chunk []byte, old int) int {
	end := Whole(chunk[old:])
	switch {
	case end == 0:
		return 0
	case c.Cut != nil:
		return c.Cut(chunk[:old+end])
	}
	return old + end
}

// fill is io.ReadFull, except that it keeps the end of the stream apart from a
// decompressor's io.ErrUnexpectedEOF.
func (c *chunker) fill(p []byte) (n int) {
	for n < len(p) && c.err == nil && (n == 0 || !c.Eager) {
		var more int
		more, c.err = c.r.Read(p[n:])
		if errors.Is(c.err, io.EOF) {
			c.err = io.EOF
		}
		n += more
	}
	return n
}

// Ended returns the last text of a file with a line break at its end.
func Ended(text []byte) []byte {
	if len(text) > 0 && Whole(text) == len(text) {
		return text
	}
	return append(text, '\n')
}

// Whole returns the length of text up to and with its last line break.
func Whole(text []byte) int {
	end := bytes.LastIndexByte(text, '\n') + 1
	return end + bytes.LastIndexByte(text[end:], '\r') + 1
}

// Count returns the number of line breaks in text: LF, CRLF or CR.
func Count(text []byte) int {
	return bytes.Count(text, []byte("\n")) + bytes.Count(text, []byte("\r")) - bytes.Count(text, []byte("\r\n"))
}

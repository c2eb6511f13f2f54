package input

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"sync/atomic"

	"github.com/descent/descent/internal/read/lines"
)

// OpenReader is Open for a program's own reader, which is read as a pipe would be.
func OpenReader(ctx context.Context, name string, r io.Reader, opts Options) (*File, error) {
	pipe, err := startPipe(r)
	if err != nil {
		return nil, err
	}
	first, err := interruptibly(cmp.Or(opts.Until, ctx), func() (*decoded, error) { return decode(pipe.out, opts, nil) })
	if err != nil {
		err = pipe.explain(err)
		_ = pipe.out.Close() // it was only read
		if opts.Until != nil && opts.Until.Err() != nil {
			return nil, ErrStopped
		}
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	first.Reader = explained{first.Reader, pipe}
	f := &File{Name: name, opts: opts, compressed: first.compressed, first: first}
	if f.Live() && opts.Until != nil {
		first.Reader = &stoppable{r: first.Reader, until: opts.Until}
	}
	// The first call brings a quarter of a megabyte, unless the reader is live.
	for !f.Ended() && lines.Count(f.head) == 0 && !f.IsBinary() {
		if err := f.More(ctx); err != nil {
			f.Close()
			return nil, err
		}
	}
	return f, nil
}

// A pipe carries a reader's bytes. Closing its end stops the copying.
type pipe struct {
	out    *os.File
	failed atomic.Pointer[error]
}

func startPipe(r io.Reader) (*pipe, error) {
	out, in, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	p := &pipe{out: out}
	go func() {
		defer in.Close()
		if _, err := io.Copy(in, r); err != nil {
			p.failed.Store(&err)
		}
	}()
	return p, nil
}

// explain returns the reader's own error, if it failed, in place of what came of that.
// Through the pipe, a failure looks like the end of the data.
func (p *pipe) explain(err error) error {
	if failure := p.failed.Load(); err != nil && failure != nil {
		return *failure
	}
	return err
}

type explained struct {
	io.Reader
	pipe *pipe
}

func (e explained) Read(p []byte) (int, error) {
	n, err := e.Reader.Read(p)
	return n, e.pipe.explain(err)
}

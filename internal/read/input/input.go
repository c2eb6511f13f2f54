// Package input opens a user's file or pipe, and yields its text in UTF-8.
package input

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"golang.org/x/text/encoding"

	"golang.org/x/text/encoding/htmlindex"

	"github.com/descent/descent/internal/base/spill"
	"github.com/descent/descent/internal/base/text"
	"github.com/descent/descent/internal/read/lines"
)

// Options say how to open a file.
type Options struct {
	// Encoding is that of text with no byte-order mark; nil means UTF-8.
	Encoding encoding.Encoding
	// Live takes a pipe's lines as they come, instead of waiting for a chunk of them.
	Live bool
	// Until, if not nil, ends a live file with ErrStopped when it is done.
	Until context.Context
	// Store, if not nil, has the cap on memory within which to keep.
	Store *spill.Store
	// AfterRows says that the rows of earlier files may be in memory.
	AfterRows bool
}

// A File is an open input. Its start can be looked at before it is read.
type File struct {
	Name string
	// Transcoded says that U+FFFD stands for bytes that were not in the text's encoding.
	Transcoded bool

	path       string
	opts       Options
	regular    bool
	compressed bool

	first  *decoded // the reading that filled the head
	head   []byte
	ended  error       // what stopped the head from growing
	gauge  lines.Gauge // of the head, up to gauged
	gauged int
	kept   *spill.Replay
}

// DisplayName returns what messages call a path.
func DisplayName(path string) string {
	if path == "-" {
		return "standard input"
	}
	return text.Plain(path)
}

// Open opens the file at path, or standard input if path is "-", and reads its head.
func Open(ctx context.Context, path string, opts Options) (*File, error) {
	f := &File{Name: DisplayName(path), path: path, opts: opts}
	return f.start(ctx, f.open)
}

// OpenReader is Open for a program's own reader, which is read as a pipe would be.
func OpenReader(ctx context.Context, name string, r io.Reader, opts Options) (*File, error) {
	f := &File{Name: name, opts: opts}
	return f.start(ctx, func() (*decoded, error) {
		d, err := new(decoded).decode(r, "", opts)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
		return d, nil
	})
}

func (f *File) start(ctx context.Context, open func() (*decoded, error)) (*File, error) {
	opts := f.opts
	if opts.Encoding != nil {
		name, _ := htmlindex.Name(opts.Encoding)
		f.Transcoded = !strings.HasPrefix(name, "utf-") // in which U+FFFD is a character like any other
	}
	first, err := interruptibly(cmp.Or(opts.Until, ctx), open)
	if opts.Until != nil && opts.Until.Err() != nil {
		return nil, ErrStopped
	} else if err != nil {
		return nil, err
	}
	f.first = first
	f.regular = first.regular
	f.compressed = first.compressed
	if f.Live() && opts.Until != nil {
		first.Reader = &stoppable{r: first.Reader, until: opts.Until}
	}
	for enough := lines.HeadLines; f.ended == nil && lines.Count(f.head) < enough && !f.IsBinary(); {
		if err := f.More(ctx); err != nil {
			f.Close()
			return nil, err
		}
		if f.Live() || len(f.head) >= lines.HeadBytes {
			enough = 1
		}
	}
	return f, nil
}

// Of returns a file that has some text. It needs no closing.
func Of(name string, text []byte) *File { return &File{Name: name, head: text, ended: io.EOF} }

// ErrEmpty follows the name of a file that has no rows.
var ErrEmpty = errors.New("is empty")

// interruptibly returns when do does or the context ends, so that a quiet pipe
// cannot hold it up.
func interruptibly[T any](ctx context.Context, do func() (T, error)) (none T, err error) {
	var result T
	done := make(chan error, 1)
	go func() {
		var err error
		result, err = do()
		done <- err
	}()
	select {
	case err := <-done:
		return result, err
	case <-ctx.Done():
		return none, context.Cause(ctx)
	}
}

// IsRegular reports whether the file can be opened again.
func (f *File) IsRegular() bool { return f.regular }

// Live reports whether lines are to be taken as they come.
func (f *File) Live() bool { return f.opts.Live && !f.regular }

// More lengthens the head, unless Ended.
func (f *File) More(ctx context.Context) error {
	if f.Ended() {
		return nil
	}
	// The head doubles. The least step holds enough rows of an ordinary table to guess
	// its columns by, and the largest bounds what is read beyond a very long line.
	const leastStep, largestStep = 256 << 10, 32 << 20
	size := max(leastStep, min(len(f.head), largestStep))
	r := f.first
	if f.Live() {
		size = 64 << 10
	}
	if err := f.reserveHead(ctx, len(f.head)+size); err != nil {
		return err
	}
	f.head = slices.Grow(f.head, size)
	room := f.head[len(f.head):][:size]
	n, err := interruptibly(ctx, func() (n int, err error) {
		for n < size && err == nil && (n == 0 || !f.Live()) {
			var more int
			more, err = r.Read(room[n:])
			n += more
		}
		return n, err
	})
	f.head = f.head[:len(f.head)+n]
	f.ended = err
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	if errors.Is(err, ErrStopped) {
		f.head = f.head[:lines.Whole(f.head)]
	} else if err != nil && !errors.Is(err, io.EOF) {
		return fmt.Errorf("%s line %d: %w", f.Name, lines.Count(f.head)+1, err)
	}
	return f.reserveHead(ctx, len(f.head))
}

// ordinaryHead is the size of a head that needs no memory set aside.
const ordinaryHead = 256 << 10

// reserveHead finds the memory for a head of some size, and for parsing the lines that it has now.
func (f *File) reserveHead(ctx context.Context, size int) error {
	if size <= ordinaryHead || size <= lines.MaxLength && lines.Negligible(f.opts.Store, size) {
		return nil
	}
	f.gauge.Add(f.head[min(f.gauged, len(f.head)):])
	f.gauged = len(f.head)
	gauge := f.gauge
	store := f.opts.Store
	rest := f.first.Reader
	live := f.Live()
	_, err := interruptibly(ctx, func() (struct{}, error) {
		if store.Reserve(lines.Head, lines.HeadCopies*int64(size-ordinaryHead)) != nil {
			return struct{}{}, gauge.Refuse(store, rest, live)
		}
		return struct{}{}, gauge.Reserve(store, rest, live)
	})
	if err != nil && ctx.Err() == nil {
		return fmt.Errorf("%s line %d: %w", f.Name, lines.Count(f.head)+1, err)
	}
	return err
}

// Store returns the store that the file was opened with, which may be nil.
func (f *File) Store() *spill.Store { return f.opts.Store }

// Fill lengthens the head to some number of lines, if the file has them.
func (f *File) Fill(ctx context.Context, count int) (err error) {
	for seen := lines.Count(f.head); seen < count && !f.Ended() && err == nil; {
		before := len(f.head)
		err = f.More(ctx)
		seen += lines.Count(f.head[before:])
	}
	return err
}

// Ended reports whether the head is the whole file.
func (f *File) Ended() bool { return f.ended != nil }

// Head returns a copy of the first whole lines, as a chunk for a lines.Parser.
func (f *File) Head() []byte {
	head := append(make([]byte, 0, len(f.head)+1+lines.Slack), f.head...)
	if f.Ended() {
		return lines.Ended(head)
	}
	return head[:lines.Whole(head)]
}

// IsParquet reports whether the file starts as a Parquet file does.
func (f *File) IsParquet() bool {
	const plain, encrypted = "PAR1", "PARE"
	if !bytes.HasPrefix(f.head, []byte(plain)) && !bytes.HasPrefix(f.head, []byte(encrypted)) {
		return false
	}
	rest := f.head[len(plain):] // which is text, if those letters only start a column's name
	return len(rest) == 0 || isBinary(rest[0]) || bytes.IndexByte(rest, 0) >= 0
}

// IsZip reports whether the file starts as a zip archive does, which an Excel workbook is.
func (f *File) IsZip() bool { return bytes.HasPrefix(f.head, []byte("PK\x03\x04")) }

// IsNumPy reports whether the file starts as a NumPy array does.
func (f *File) IsNumPy() bool { return bytes.HasPrefix(f.head, []byte("\x93NUMPY")) }

// IsBinary reports whether the file is one of those three, and so has no lines.
func (f *File) IsBinary() bool { return f.IsParquet() || f.IsZip() || f.IsNumPy() }

// ErrChanged says that a file is not as it was earlier in the run.
var ErrChanged = errors.New("the file changed while it was being read; run again once nothing is writing to it")

// Verify returns ErrChanged if the file has been written to or replaced since it was opened. A table is
// read more than once, and what is learned in one pass is wrong for a file that is different in the next.
func (f *File) Verify() error {
	if !f.regular {
		return nil
	}
	before := f.first.info
	if now, err := os.Stat(f.path); err != nil || !os.SameFile(now, before) || now.Size() != before.Size() || !now.ModTime().Equal(before.ModTime()) {
		return ErrChanged
	}
	return nil
}

// Keep lets a pipe be read again, and spares decompressing a file again, by
// keeping the text in a store. It must come before Text.
func (f *File) Keep(store *spill.Store) {
	switch {
	case f.kept != nil:
	case !f.regular:
		f.kept = store.Replay(f.rest())
	case f.compressed:
		f.kept = store.Replay(&reopened{file: f})
	}
}

// A reopened reads a regular file, which it holds open only from its first Read to its last.
type reopened struct {
	file    *File
	reading *decoded
}

func (r *reopened) Read(p []byte) (n int, err error) {
	if r.reading == nil {
		if r.reading, err = r.file.open(); err != nil {
			return 0, err
		}
	}
	if n, err = r.reading.Read(p); err != nil {
		_ = r.reading.Close() // it was only read
	}
	return n, err
}

// Forget frees the head, the descriptor and the decompressor of a file that can be
// opened again, so that thousands can be in use at once.
func (f *File) Forget() {
	if f.regular {
		_ = f.first.Close() // it was only read
		f.head = nil
		f.ended = nil
		f.first.Reader = nil
	}
}

// Repeatable reports whether Text may be called more than once.
func (f *File) Repeatable() bool { return f.regular || f.kept != nil || f.Ended() }

func (f *File) rest() io.Reader {
	if f.Ended() {
		return bytes.NewReader(f.head)
	}
	return io.MultiReader(bytes.NewReader(f.head), f.first)
}

// Text returns the file's text from its start.
func (f *File) Text() (io.ReadCloser, error) {
	switch {
	case f.kept != nil:
		f.stopHead()
		return io.NopCloser(io.NewSectionReader(f.kept, 0, 1<<62)), nil
	case f.regular && !f.Ended():
		f.stopHead()
		return f.open()
	}
	return io.NopCloser(f.rest()), nil
}

// stopHead frees the decompressor that filled the head, before another starts.
func (f *File) stopHead() {
	if f.regular && f.compressed && f.first.Reader != nil { // later calls may be concurrent, and only look
		f.first.Reader = nil
	}
}

// Random returns the file's bytes for reading in any order. A pipe must be kept.
func (f *File) Random(ctx context.Context) (r io.ReaderAt, size int64, err error) {
	if f.kept != nil {
		f.stopHead()
		size, err = interruptibly(ctx, f.kept.Size)
		return f.kept, size, err
	}
	return randomFile{f}, f.first.info.Size(), nil
}

type randomFile struct{ *File }

func (f randomFile) ReadAt(p []byte, offset int64) (int, error) {
	if forgotten := f.first.Reader == nil; !forgotten {
		return f.first.file.ReadAt(p, offset)
	}
	file, err := os.Open(f.path)
	if err != nil {
		return 0, err
	}
	defer file.Close()
	return file.ReadAt(p, offset)
}

// Close releases the file and anything kept of it.
func (f *File) Close() {
	_ = f.first.Close() // it was only read
	if f.kept != nil {
		f.kept.Close()
	}
}

func (f *File) open() (*decoded, error) {
	file := os.Stdin
	if f.path != "-" {
		var err error
		if file, err = os.Open(f.path); err != nil {
			return nil, err
		}
	}
	d, err := decodeFile(file, f.opts)
	if err != nil {
		_ = d.Close()
		return nil, fmt.Errorf("%s: %w", f.Name, err)
	}
	return d, nil
}

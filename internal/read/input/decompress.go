package input

import (
	"bufio"
	"bytes"
	"cmp"
	"compress/bzip2"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"runtime"
	"slices"
	"strings"

	"github.com/andybalholm/brotli"
	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
	"github.com/pierrec/lz4/v4"
	"github.com/ulikunitz/xz"
	"github.com/ulikunitz/xz/lzma"
)

// This file starts each decompressor, and reserves its memory.

func (o Options) reserveWindow(window int64) error {
	const tables = 1 << 20 // the decompressor's other state
	reserve := o.Store.Reserve
	if o.AfterRows {
		reserve = o.Store.ReserveLate
	}
	if err := reserve("the decompressor's window", window+tables); err != nil {
		return err
	}
	if window > o.Store.Room()/4 {
		runtime.GC() // so that the new window takes the place of any earlier one
	}
	return nil
}

// streams reads one compressed stream after another, up to the file's end or its padding.
type streams struct {
	file    *bufio.Reader
	open    func() (io.Reader, error)
	current io.Reader
}

func (s *streams) Read(p []byte) (n int, err error) {
	for n == 0 && err == nil && len(p) > 0 {
		if s.current == nil {
			if next, _ := s.file.Peek(1); len(next) == 0 || next[0] == 0 {
				return 0, skipPadding(s.file)
			}
			next, err := s.open()
			if err != nil {
				return 0, fmt.Errorf("at the start of a stream: %w", err) // so that even io.EOF is no clean end
			}
			s.current = next
		}
		if n, err = s.current.Read(p); errors.Is(err, io.EOF) {
			s.current, err = nil, nil
		}
	}
	return n, err
}

func openGzip(r *bufio.Reader, _ Options) (io.Reader, error) {
	member := new(gzip.Reader)
	return &streams{file: r, open: func() (io.Reader, error) {
		defer member.Multistream(false)
		return member, member.Reset(r)
	}}, nil
}

// skipPadding returns io.EOF if all that is left is zeros, with which tapes and some
// transfers fill a file's last block.
func skipPadding(r *bufio.Reader) error {
	for {
		if b, err := r.ReadByte(); err != nil {
			return err
		} else if b != 0 {
			return errors.New("other bytes follow its end")
		}
	}
}

func openBzip2(r *bufio.Reader, opts Options) (io.Reader, error) {
	const largestBlock = 4 * 900_000 // 32 bits for each byte
	return paddedBzip2{file: r, streams: bzip2.NewReader(r)}, opts.reserveWindow(largestBlock)
}

type paddedBzip2 struct {
	file    *bufio.Reader
	streams io.Reader
}

func (b paddedBzip2) Read(p []byte) (int, error) {
	const noNextStream = bzip2.StructuralError("bad magic value in continuation file")
	n, err := b.streams.Read(p)
	if errors.Is(err, noNextStream) && b.file.UnreadByte() == nil {
		err = skipPadding(b.file)
	}
	return n, err
}

// openZstd goes by the first frame's window, which a program gives all its frames.
func openZstd(r *bufio.Reader, opts Options) (io.Reader, error) {
	const usualWindow, largestWindow = 8 << 20, 1 << 31 // those of zstd -19 and of zstd --long=31
	start, _ := r.Peek(zstd.HeaderMaxSize)              // Decode says if that is too little
	var frame zstd.Header
	if err := frame.Decode(start); err != nil {
		return nil, err
	}
	window := frame.WindowSize
	if frame.SingleSegment {
		window = frame.FrameContentSize
	} else if frame.Skippable {
		window = usualWindow
	}
	switch {
	case window > largestWindow:
		return nil, unsupportedError("a zstd window of over 2 GiB")
	case frame.DictionaryID != 0:
		return nil, unsupportedError("zstd with a separate dictionary")
	}
	decoder, err := zstd.NewReader(r, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(largestWindow))
	return decoder, cmp.Or(err, opts.reserveWindow(int64(window)))
}

// openXZ goes by the first block's filter, as in "The .xz File Format" 1.2, section 3.1.
func openXZ(r *bufio.Reader, opts Options) (io.Reader, error) {
	const streamHeader, emptyStream, lzma2, largestCode = 12, 32, 0x21, 40
	start, err := r.Peek(emptyStream)
	if err != nil {
		return nil, io.ErrUnexpectedEOF
	}
	size, flags, filter := start[streamHeader], start[streamHeader+1], start[streamHeader+2:]
	for _, hasSize := range []byte{0x40, 0x80} {
		if _, n := binary.Uvarint(filter); flags&hasSize != 0 && n > 0 {
			filter = filter[n:]
		}
	}
	if size > 0 && flags&3 > 0 { // more filters than one
		return nil, unsupportedError("xz with a BCJ or delta filter")
	}
	if size > 0 && len(filter) > 2 && filter[0] == lzma2 && filter[2] <= largestCode {
		if err := opts.reserveWindow(int64(2|filter[2]&1) << (filter[2]/2 + 11)); err != nil {
			return nil, err
		}
	}
	return xz.ReaderConfig{DictCap: lzma.MinDictCap}.NewReader(bufio.NewReader(&xzEnd{Reader: r}))
}

// An xzEnd refuses a file that does not end as a stream does, since the library takes a cut between blocks for the end.
type xzEnd struct {
	io.Reader
	last [2]byte // apart from zeros, which may pad it
}

func (e *xzEnd) Read(p []byte) (int, error) {
	n, err := e.Reader.Read(p)
	content := bytes.TrimRight(p[:n], "\x00")
	for _, c := range content[max(0, len(content)-len(e.last)):] {
		e.last = [2]byte{e.last[1], c}
	}
	if errors.Is(err, io.EOF) && string(e.last[:]) != "YZ" {
		err = errors.New("it has no footer")
	}
	return n, err
}

// openLZMA reads the format that came before xz. It starts with a byte of properties, and the window's size.
func openLZMA(r *bufio.Reader, opts Options) (io.Reader, error) {
	return &streams{file: r, open: func() (io.Reader, error) {
		header, err := r.Peek(lzma.HeaderLen)
		if err != nil {
			return nil, io.ErrUnexpectedEOF
		}
		if err := opts.reserveWindow(int64(binary.LittleEndian.Uint32(header[1:]))); err != nil {
			return nil, err
		}
		return lzma.NewReader(r)
	}}, nil
}

func openLZ4(r *bufio.Reader, opts Options) (io.Reader, error) {
	const buffers, largestBlock = 4, 8 << 20
	return lz4.NewReader(r), opts.reserveWindow(buffers * largestBlock)
}

// isBrotli goes by the file's name, since the format has no magic number. Text that only has such a name is not.
func isBrotli(name string, r *bufio.Reader) bool {
	return strings.HasSuffix(name, ".br") && slices.ContainsFunc(arrived(r), isBinary)
}

func openBrotli(r *bufio.Reader, opts Options) (io.Reader, error) {
	const largestWindow = 16 << 20
	return brotli.NewReader(r), opts.reserveWindow(2 * largestWindow) // it is copied as it grows
}

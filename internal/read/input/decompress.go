package input

import (
	"bufio"
	"compress/bzip2"
	"encoding/binary"
	"errors"
	"io"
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

func openGzip(r *bufio.Reader, _ Options) (io.Reader, error) {
	member, err := gzip.NewReader(r)
	if err != nil {
		return nil, err
	}
	member.Multistream(false)
	return &gzipMembers{file: r, member: member}, nil
}

// gzipMembers reads one member after another, up to the file's end or its padding.
type gzipMembers struct {
	file    *bufio.Reader
	member  *gzip.Reader
	between bool
}

func (g *gzipMembers) Read(p []byte) (n int, err error) {
	for n == 0 && err == nil && len(p) > 0 {
		if g.between {
			if startsWith(g.file, "\x00") {
				return 0, skipPadding(g.file)
			}
			if err := g.member.Reset(g.file); err != nil {
				return 0, err
			}
			g.member.Multistream(false)
		}
		n, err = g.member.Read(p)
		if g.between = errors.Is(err, io.EOF); g.between {
			err = nil
		}
	}
	return n, err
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

func openZstd(r *bufio.Reader, opts Options) (io.Reader, error) {
	guarded := &windowGuard{r: r, walker: new(zstdWalker), opts: opts}
	return zstd.NewReader(guarded, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(largestZstdWindow))
}

func openXZ(r *bufio.Reader, opts Options) (io.Reader, error) {
	guarded := &windowGuard{r: r, walker: new(xzWalker), opts: opts}
	// The library reads single bytes. A refill of this buffer stops at the end of a
	// part, so it does not run ahead to the next window.
	return xz.ReaderConfig{DictCap: lzma.MinDictCap}.NewReader(bufio.NewReader(guarded))
}

// openLZMA reads the format that came before xz. It starts with a byte of properties, and the window's size.
func openLZMA(r *bufio.Reader, opts Options) (io.Reader, error) {
	header, err := r.Peek(lzma.HeaderLen)
	if err != nil {
		return nil, err
	}
	if err := opts.reserveWindow(int64(binary.LittleEndian.Uint32(header[1:]))); err != nil {
		return nil, err
	}
	return lzma.NewReader(r)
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

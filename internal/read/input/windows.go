package input

import (
	"bufio"
	"encoding/binary"
	"errors"
	"hash/crc32"
	"io"
	"runtime"

	"github.com/klauspost/compress/zstd"
)

// A decompressor allocates whatever window its input asks for, at any frame or block.
// So the input passes through a walker of its framing, which reserves each window first.

// A walker looks at the next part of a stream, without consuming it. It returns the
// part's length and, if it starts a frame or a block, the size of the window.
type walker interface {
	next(*bufio.Reader) (length, window int64, err error)
	// mayEnd reports whether the parts so far are whole. The xz library does not notice a cut between blocks.
	mayEnd() bool
}

type windowGuard struct {
	r      *bufio.Reader
	walker walker
	opts   Options
	left   int64 // of the current part
}

func (g *windowGuard) Read(p []byte) (int, error) {
	if g.left == 0 {
		if _, err := g.r.Peek(1); errors.Is(err, io.EOF) && !g.walker.mayEnd() {
			return 0, io.ErrUnexpectedEOF
		} else if err != nil {
			return 0, err
		}
		length, window, err := g.walker.next(g.r)
		if errors.Is(err, io.EOF) {
			return 0, io.ErrUnexpectedEOF
		} else if err != nil {
			return 0, err
		}
		if err := g.opts.reserveWindow(window); err != nil {
			return 0, err
		}
		if window > 0 {
			g.opts.AfterRows = true
		}
		g.left = length
	}
	n, err := g.r.Read(p[:min(int64(len(p)), g.left)])
	g.left -= int64(n)
	if errors.Is(err, io.EOF) && g.left > 0 {
		err = io.ErrUnexpectedEOF
	}
	return n, err
}

func (o Options) reserveWindow(window int64) error {
	if window == 0 {
		return nil
	}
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

// zstdWalker follows RFC 8878, section 3.1.
type zstdWalker struct{ inFrame, hasChecksum bool }

func (w *zstdWalker) mayEnd() bool { return !w.inFrame }

func (w *zstdWalker) next(r *bufio.Reader) (length, window int64, err error) {
	if !w.inFrame {
		return w.frameHeader(r)
	}
	const headerSize, runLengthBlock, checksumSize = 3, 1, 4
	b, err := r.Peek(headerSize)
	if err != nil {
		return 0, 0, err
	}
	header := int64(b[0]) | int64(b[1])<<8 | int64(b[2])<<16
	length = header >> 3
	if header>>1&3 == runLengthBlock {
		length = 1
	}
	w.inFrame = header&1 == 0
	if !w.inFrame && w.hasChecksum {
		length += checksumSize
	}
	return headerSize + length, 0, nil
}

func (w *zstdWalker) frameHeader(r *bufio.Reader) (length, window int64, err error) {
	start, _ := r.Peek(zstd.HeaderMaxSize) // Decode says if that is too little
	var h zstd.Header
	if err := h.Decode(start); err != nil {
		return 0, 0, err
	}
	if h.Skippable {
		return int64(h.HeaderSize) + int64(h.SkippableSize), 0, nil
	}
	w.inFrame = true
	w.hasChecksum = h.HasCheckSum
	size := h.WindowSize
	if h.SingleSegment {
		size = h.FrameContentSize
	}
	if size > largestZstdWindow {
		return 0, 0, unsupportedError("a zstd window of over 2 GiB")
	}
	if h.DictionaryID != 0 {
		return 0, 0, unsupportedError("zstd with a separate dictionary")
	}
	return int64(h.HeaderSize), int64(size), nil
}

// largestZstdWindow is that of zstd --long=31.
const largestZstdWindow = 1 << 31

// xzWalker follows "The .xz File Format" 1.2, sections 2 to 4, and LZMA2's chunks.
type xzWalker struct {
	inStream, inBlock, inIndex bool
	checkSize                  int64
	walked                     int64 // of the block or the index, which is padded to a multiple of 4
	numbersLeft                uint64
}

const xzHeaderSize = 12 // of a stream; its footer's too

func (w *xzWalker) mayEnd() bool { return !w.inStream }

func (w *xzWalker) next(r *bufio.Reader) (length, window int64, err error) {
	first, err := r.Peek(1)
	if err != nil {
		return 0, 0, err
	}
	switch {
	case !w.inStream && first[0] == 0: // padding between streams
		return 1, 0, nil
	case !w.inStream:
		length, err = w.streamHeader(r)
	case w.inBlock:
		length, err = w.chunk(r)
	case w.inIndex || first[0] == 0:
		length, err = w.index(r)
	default:
		return w.blockHeader(r, 4*(int(first[0])+1))
	}
	return length, 0, err
}

func (w *xzWalker) streamHeader(r *bufio.Reader) (int64, error) {
	header, err := r.Peek(xzHeaderSize)
	if err != nil {
		return 0, err
	}
	w.inStream = true
	w.checkSize = 0
	if check := header[7] & 15; check > 0 {
		w.checkSize = 4 << ((check - 1) / 3)
	}
	return xzHeaderSize, nil
}

func (w *xzWalker) blockHeader(r *bufio.Reader, size int) (length, window int64, err error) {
	header, err := r.Peek(size)
	if err != nil {
		return 0, 0, err
	}
	if end := size - crc32.Size; crc32.ChecksumIEEE(header[:end]) != binary.LittleEndian.Uint32(header[end:]) {
		return 0, 0, errors.New("a block's header does not match its checksum")
	}
	flags, filter := header[1], header[2:]
	for _, hasSize := range []byte{0x40, 0x80} {
		if _, n := binary.Uvarint(filter); flags&hasSize != 0 && n > 0 {
			filter = filter[n:]
		}
	}
	const delta, firstBCJ, lastBCJ, lzma2, largestCode = 0x03, 0x04, 0x0b, 0x21, 40
	switch {
	case len(filter) < 3 || filter[0] == lzma2 && filter[2] > largestCode:
		return 0, 0, errors.New("a block's filter is malformed")
	case filter[0] == delta:
		return 0, 0, unsupportedError("xz with the delta filter")
	case filter[0] >= firstBCJ && filter[0] <= lastBCJ:
		return 0, 0, unsupportedError("xz with a BCJ filter")
	case filter[0] != lzma2:
		return 0, 0, unsupportedError("xz with a filter other than LZMA2")
	}
	w.inBlock = true
	w.walked = 0
	return int64(size), int64(2|filter[2]&1) << (filter[2]/2 + 11), nil
}

func (w *xzWalker) chunk(r *bufio.Reader) (int64, error) {
	header, err := r.Peek(5) // at least an index follows
	if err != nil {
		return 0, err
	}
	var length int64
	switch control := header[0]; {
	case control == 0: // the block's end
		w.inBlock = false
		return 1 + -(w.walked+1)&3 + w.checkSize, nil
	case control < 0x80: // not compressed
		length = 3 + int64(binary.BigEndian.Uint16(header[1:])) + 1
	case control < 0xc0:
		length = 5 + int64(binary.BigEndian.Uint16(header[3:])) + 1
	default: // with a byte of new properties
		length = 6 + int64(binary.BigEndian.Uint16(header[3:])) + 1
	}
	w.walked += length
	return length, nil
}

// index steps over one number of the index: the count of blocks, or one of the two sizes of each.
func (w *xzWalker) index(r *bufio.Reader) (int64, error) {
	const checksumSize = 4
	if w.inIndex && w.numbersLeft == 0 {
		w.inIndex = false
		w.inStream = false
		return -w.walked&3 + checksumSize + xzHeaderSize, nil
	}
	ahead, err := r.Peek(1 + binary.MaxVarintLen64) // at least a footer follows
	if err != nil {
		return 0, err
	}
	if !w.inIndex {
		blocks, n := binary.Uvarint(ahead[1:])
		w.inIndex = true
		w.numbersLeft = 2 * blocks
		w.walked = int64(1 + max(n, 1))
		return w.walked, nil
	}
	_, n := binary.Uvarint(ahead)
	length := int64(max(n, 1)) // the decompressor refuses a number that is malformed
	w.numbersLeft--
	w.walked += length
	return length, nil
}

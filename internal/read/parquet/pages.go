package parquet

import (
	"bytes"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"sync"

	"github.com/andybalholm/brotli"
	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/snappy"
	"github.com/klauspost/compress/zstd"
	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"
	"github.com/pierrec/lz4/v4"

	"github.com/descent/descent/internal/base/spill"
)

// This file finds and decompresses pages. The library's own reader of pages allocates
// whatever a header or a compressed stream claims, which no cap could bound.

// A chunk is what is left of one column in one row group.
type chunk struct {
	offset, end int64
	rows        int64
	codec       format.CompressionCodec
	size        int64 // of all its pages, decompressed
	cellBytes   int64 // the largest mean of a page's text cells
	begun       bool
}

func newChunk(stored *format.ColumnChunk, rows, fileSize int64) (chunk, error) {
	if err := checkSupported(stored); err != nil {
		return chunk{}, err
	}
	m := &stored.MetaData
	start := m.DataPageOffset
	if m.DictionaryPageOffset != 0 {
		start = m.DictionaryPageOffset
	}
	if start < 0 || start > fileSize || m.TotalCompressedSize < 0 {
		return chunk{}, errors.New("a column lies outside the file")
	}
	if _, known := mostGrowth[m.Codec]; !known {
		return chunk{}, fmt.Errorf("the compression %d is unknown", m.Codec)
	}
	end := start + min(m.TotalCompressedSize, fileSize-start)
	return chunk{offset: start, end: end, rows: rows, codec: m.Codec, size: m.TotalUncompressedSize}, nil
}

// mostGrowth is the most bytes that one byte can stand for, by each codec's format.
var mostGrowth = map[format.CompressionCodec]int64{
	format.Uncompressed: 1, format.Snappy: 32, format.Lz4Raw: 255, format.Gzip: 1032, format.Zstd: 1 << 15, format.Brotli: 1 << 23,
}

// A page is what its header says, in either version.
type page struct {
	offset, storedSize int64
	size               int64 // decompressed
	codec              format.CompressionCodec
	checksum           uint32 // or 0
	isDictionary       bool
	count              int64 // of values, with the nulls
	encoding           format.Encoding
	// Version 2 has levels of known lengths, which are not compressed.
	isV2                             bool
	repetitionBytes, definitionBytes int64
	levelEncoding                    format.Encoding
}

// nextPage reads a header, checks its sizes, and steps over its page.
func (c *chunk) nextPage(file io.ReaderAt) (page, error) {
	h, err := c.readHeader(file)
	if err != nil {
		return page{}, err
	}
	p := page{
		offset: c.offset, storedSize: int64(h.CompressedPageSize), size: int64(h.UncompressedPageSize),
		codec: c.codec, checksum: uint32(h.CRC), levelEncoding: format.RLE,
	}
	switch {
	case h.Type == format.DictionaryPage && h.DictionaryPageHeader.Valid && !c.begun:
		p.isDictionary = true
		p.count = int64(h.DictionaryPageHeader.V.NumValues)
		p.encoding = format.Plain
	case h.Type == format.DataPage && h.DataPageHeader.Valid:
		v1 := h.DataPageHeader.V
		p.count = int64(v1.NumValues)
		p.encoding = v1.Encoding
		p.levelEncoding = v1.DefinitionLevelEncoding
	case h.Type == format.DataPageV2 && h.DataPageHeaderV2.Valid:
		v2 := h.DataPageHeaderV2.V
		p.isV2 = true
		p.count = int64(v2.NumValues)
		p.encoding = v2.Encoding
		p.repetitionBytes = int64(v2.RepetitionLevelsByteLength)
		p.definitionBytes = int64(v2.DefinitionLevelsByteLength)
		if v2.IsCompressed.Valid && !v2.IsCompressed.V {
			p.codec = format.Uncompressed
		}
	default:
		return p, fmt.Errorf("a page of type %s is out of place", h.Type)
	}
	if p.encoding == format.PlainDictionary { //nolint:staticcheck // older files have this name for it
		p.encoding = format.RLEDictionary
	}
	if p.codec == format.Uncompressed {
		p.size = p.storedSize
	}
	if !c.canHold(p) {
		return p, errors.New("a page's sizes are impossible")
	}
	c.offset += p.storedSize
	c.begun = true
	if !p.isDictionary {
		c.rows -= p.count
	}
	return p, nil
}

func (c *chunk) canHold(p page) bool {
	mostValues := c.rows
	if p.isDictionary {
		mostValues = 8 * p.size // of a bit each
	}
	return min(p.storedSize, p.size, p.count, p.repetitionBytes, p.definitionBytes) >= 0 &&
		p.storedSize <= c.end-c.offset &&
		p.size <= p.storedSize*mostGrowth[p.codec] &&
		(p.size <= c.size || p.size <= p.storedSize*mostGrowth[format.Lz4Raw]) && // a footer's word is needed only for the unlikely
		p.repetitionBytes+p.definitionBytes <= min(p.storedSize, p.size) &&
		p.count <= mostValues
}

// readHeader reads more of the file until it has a whole header, whose length is not stored.
// Its only strings are the page's least and largest values, which may be huge and are not needed.
func (c *chunk) readHeader(file io.ReaderAt) (*format.PageHeader, error) {
	const step, longest = 256, 16 << 10
	var data []byte
	for c.offset < c.end && len(data) < longest {
		more := make([]byte, min(step, c.end-c.offset))
		if err := readAt(file, more, c.offset); err != nil {
			return nil, err
		}
		c.offset += int64(len(more))
		data = append(data, more...)

		length, _, err := measureThrift(data)
		cut, inString := errors.AsType[cutString](err)
		switch {
		case inString:
			data = append(data[:len(data)-cut.present], 0) // an empty string takes its place
			c.offset += int64(min(cut.missing, uint64(c.end-c.offset)))
		case err == nil:
			c.offset -= int64(len(data) - length)
			var header format.PageHeader
			return &header, thrift.Unmarshal(new(thrift.CompactProtocol), data[:length], &header)
		case !errors.Is(err, io.ErrUnexpectedEOF):
			return nil, err
		}
	}
	return nil, io.ErrUnexpectedEOF
}

func readAt(file io.ReaderAt, p []byte, offset int64) error {
	switch n, err := file.ReadAt(p, offset); {
	case n == len(p):
		return nil
	case errors.Is(err, io.EOF):
		return io.ErrUnexpectedEOF
	default:
		return err
	}
}

// scratch is what the readers of one cursor share.
type scratch struct {
	store      *spill.Store
	compressed []byte
	gzip       gzip.Reader
	levels     []int32
	indices    []int32
	// prefixBytes is the memory of the columns whose strings share prefixes.
	prefixBytes int64
}

// resized returns a buffer of n elements, whose content does not matter. It has some
// spare capacity, for a slightly larger page and for decoders that load whole words.
func resized[T any](buffer []T, n int64) []T {
	const padding = 64
	if n+padding > int64(cap(buffer)) {
		return make([]T, n, n+n/16+padding)
	}
	return buffer[:n]
}

// load returns a page's content, in a buffer if that is large enough.
func (s *scratch) load(file io.ReaderAt, p page, buffer []byte) ([]byte, error) {
	content := resized(buffer, p.size)
	stored := content
	if p.codec != format.Uncompressed {
		s.compressed = resized(s.compressed, p.storedSize)
		stored = s.compressed
	}
	if err := readAt(file, stored, p.offset); err != nil {
		return nil, err
	}
	if p.checksum != 0 && crc32.ChecksumIEEE(stored) != p.checksum {
		return nil, errors.New("a page's checksum does not match")
	}
	levels := p.repetitionBytes + p.definitionBytes
	if p.codec == format.Uncompressed {
		return content, nil
	}
	copy(content, stored[:levels])
	if levels == p.size {
		return content, nil
	}
	return content, s.decompress(p.codec, content[levels:], stored[levels:])
}

var zstdDecoder = sync.OnceValues(func() (*zstd.Decoder, error) {
	return zstd.NewReader(nil, zstd.WithDecodeAllCapLimit(true))
})

var errPageSize = errors.New("a page is not of the size that its header says")

// decompress fills dst exactly, and allocates nothing in proportion to what src claims.
func (s *scratch) decompress(codec format.CompressionCodec, dst, src []byte) (err error) {
	var n int
	switch codec {
	case format.Snappy:
		n, err = snappy.DecodedLen(src)
		if err == nil && n == len(dst) {
			_, err = snappy.Decode(dst, src)
		}
	case format.Lz4Raw:
		n, err = lz4.UncompressBlock(src, dst)
	case format.Zstd:
		var decoder *zstd.Decoder
		if decoder, err = zstdDecoder(); err == nil {
			var decoded []byte
			decoded, err = decoder.DecodeAll(src, dst[:0])
			n = len(decoded)
			copy(dst, decoded)
		}
	case format.Gzip:
		if err = s.gzip.Reset(bytes.NewReader(src)); err == nil {
			n, err = readWhole(&s.gzip, dst)
		}
	default:
		n, err = readWhole(brotli.NewReader(bytes.NewReader(src)), dst)
	}
	if err == nil && n != len(dst) {
		return errPageSize
	}
	return err
}

// readWhole fills dst, and goes on to the stream's end, where its checksum is.
func readWhole(r io.Reader, dst []byte) (int, error) {
	n, err := io.ReadFull(r, dst)
	if err != nil {
		return n, err
	}
	beyond, err := io.Copy(io.Discard, io.LimitReader(r, 1))
	return n + int(beyond), err
}

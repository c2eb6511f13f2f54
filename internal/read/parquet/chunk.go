package parquet

import (
	"errors"
	"fmt"
	"io"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/encoding"
	"github.com/parquet-go/parquet-go/format"
)

// A chunkReader yields the values of one column, from one chunk after another.
type chunkReader struct {
	file    io.ReaderAt
	column  *column
	scratch *scratch
	chunk   chunk

	dictionary   parquet.Dictionary
	spelled      spelledDictionary
	longestEntry int64 // of the dictionary, if it is of text
	hugeBytes    int64 // of the huge entries that the chunk's rows have used

	// The current page has levels, which tell values from nulls, and either runs or plain values.
	left     int64
	encoding format.Encoding
	levels   runs
	runs     runs
	plain    parquet.ValueReader

	dictionaryBuffers, pageBuffers buffers
}

type buffers struct {
	content, decoded []byte
	offsets          []uint32
}

// A few bytes of Parquet can repeat a huge entry for hours' worth of text.
const (
	hugeEntry     = 1 << 20
	mostHugeBytes = 256 << 20 // beyond the chunk's own size
)

var errNotInDictionary = errors.New("a value is not in the dictionary")

var errRepeated = limitError{fmt.Errorf("the column repeats cells of %d MiB or more past the limit of %d MiB in a row group",
	hugeEntry>>20, mostHugeBytes>>20)}

// start begins a chunk, and loads its dictionary if it has one.
func (r *chunkReader) start(c chunk) error {
	r.chunk = c
	r.left = 0
	r.dictionary = nil
	r.longestEntry = 0
	r.hugeBytes = 0
	p, err := c.nextPage(r.file)
	if err != nil || !p.isDictionary {
		return err
	}
	r.chunk = c
	b := &r.dictionaryBuffers
	if b.content, err = r.scratch.load(r.file, p, b.content); err != nil {
		return err
	}
	values, count, err := r.decode(b, b.content, p)
	if err != nil {
		return err
	}
	if count < p.count {
		return errors.New("a dictionary is cut short")
	}
	r.dictionary = r.column.stored.NewDictionary(r.column.leaf, int(p.count), values)
	if r.column.isText() {
		for index := range int32(p.count) {
			r.longestEntry = max(r.longestEntry, int64(len(r.dictionary.Index(index).ByteArray())))
		}
	}
	return nil
}

// A stretch is some rows of one page. Its levels tell values from nulls, unless all are present.
type stretch struct {
	rows, present int
	levels        []int32
}

// advance moves past up to so many rows, whose values must be read next.
func (r *chunkReader) advance(most int) (stretch, error) {
	for r.left == 0 {
		if err := r.nextPage(); err != nil {
			return stretch{}, err
		}
	}
	rows := min(int64(most), r.left)
	r.left -= rows
	if !r.column.optional {
		return stretch{rows: int(rows), present: int(rows)}, nil
	}
	r.scratch.levels = resized(r.scratch.levels, rows)
	s := stretch{rows: int(rows), levels: r.scratch.levels}
	err := r.levels.read(s.levels)
	for _, level := range s.levels {
		s.present += int(level & 1)
	}
	return s, err
}

// read sets values to those of a stretch. They stay valid until the next call.
func (r *chunkReader) read(s stretch, values []parquet.Value) error {
	levels, present := s.levels, s.present
	if err := r.readPresent(values[:present]); err != nil {
		return err
	}
	for row := len(values) - 1; row >= present; row-- { // spread them among the nulls
		if levels[row]&1 == 0 {
			values[row] = parquet.Value{}
		} else {
			present--
			values[row] = values[present]
		}
	}
	return nil
}

// readPresent fills values with the next that are not null.
func (r *chunkReader) readPresent(values []parquet.Value) error {
	if len(values) == 0 {
		return nil
	}
	if r.plain != nil {
		if n, _ := r.plain.ReadValues(values); n < len(values) { // its only error is the page's end
			return io.ErrUnexpectedEOF
		}
		return nil
	}
	r.scratch.indices = resized(r.scratch.indices, int64(len(values)))
	indices := r.scratch.indices
	if err := r.runs.read(indices); err != nil {
		return err
	}
	if r.encoding == format.RLE {
		for k, bit := range indices {
			values[k] = parquet.BooleanValue(bit != 0)
		}
		return nil
	}
	return r.lookUp(indices, values)
}

func (r *chunkReader) lookUp(indices []int32, values []parquet.Value) error {
	entries := uint32(r.dictionary.Len())
	for _, index := range indices {
		if uint32(index) >= entries {
			return errNotInDictionary
		}
	}
	r.dictionary.Lookup(indices, values)
	if r.longestEntry < hugeEntry {
		return nil
	}
	for _, v := range values {
		if size := int64(len(v.ByteArray())); size >= hugeEntry {
			r.hugeBytes += size
		}
	}
	if r.hugeBytes > mostHugeBytes+int64(len(r.dictionaryBuffers.content)) {
		return errRepeated
	}
	return nil
}

func (r *chunkReader) nextPage() error {
	p, err := r.chunk.nextPage(r.file)
	if err != nil || p.count == 0 { // an empty page need not even have levels
		return err
	}
	b := &r.pageBuffers
	if b.content, err = r.scratch.load(r.file, p, b.content); err != nil {
		return err
	}
	data, err := r.startLevels(b.content, p)
	if err != nil {
		return err
	}
	r.left = p.count
	r.encoding = p.encoding
	r.plain = nil
	r.runs = runs{width: 1}
	switch {
	case len(data) == 0: // all are null
	case p.encoding == format.RLEDictionary && r.dictionary == nil:
		return errors.New("a dictionary is missing")
	case p.encoding == format.RLEDictionary:
		r.runs = runs{width: uint(data[0]), rest: data[1:]}
	case p.encoding == format.RLE && r.column.stored.Kind() == parquet.Boolean:
		r.runs.rest, _, err = cutPrefixed(data)
	default:
		values, count, err := r.decode(b, data, p)
		if err != nil {
			return err
		}
		r.plain = r.column.stored.NewPage(r.column.leaf, int(min(count, p.count)), values).Values()
	}
	return err
}

// startLevels returns the part of a page that follows its levels.
func (r *chunkReader) startLevels(content []byte, p page) (data []byte, err error) {
	r.levels = runs{width: 1}
	switch {
	case p.isV2:
		r.levels.rest = content[p.repetitionBytes:][:p.definitionBytes]
		return content[p.repetitionBytes+p.definitionBytes:], nil
	case !r.column.optional:
		return content, nil
	case p.levelEncoding == format.BitPacked: //nolint:staticcheck // the earliest files have it
		return nil, unsupported("Parquet's old encoding BIT_PACKED", rewrite)
	case p.levelEncoding != format.RLE:
		return nil, fmt.Errorf("levels cannot have the encoding %s", p.levelEncoding)
	}
	r.levels.rest, data, err = cutPrefixed(content)
	return data, err
}

// decode returns the values in data, and how many it has room for.
func (r *chunkReader) decode(b *buffers, data []byte, p page) (values encoding.Values, count int64, err error) {
	stored := r.column.stored
	into := data // plain values are decoded in place
	if p.encoding != format.Plain {
		size, err := r.decodedSize(data, p)
		if err != nil {
			return values, 0, err
		}
		b.decoded = resized(b.decoded, size)
		into = b.decoded
	}
	if stored.Kind() == parquet.ByteArray {
		b.offsets = resized(b.offsets, p.count+1)
	}
	if values, err = stored.Decode(stored.NewValues(into[:0], b.offsets[:0]), data, parquet.LookupEncoding(p.encoding)); err != nil {
		return values, 0, err
	}
	switch bytes, offsets := values.Data(); stored.Kind() {
	case parquet.ByteArray:
		return values, int64(max(0, len(offsets)-1)), nil
	case parquet.Boolean:
		return values, 8 * int64(len(bytes)), nil
	default:
		return values, int64(len(bytes)) / r.column.width(), nil
	}
}

// decodedSize checks the counts in some encoded values, and returns the bytes that they will take.
func (r *chunkReader) decodedSize(data []byte, p page) (int64, error) {
	switch p.encoding {
	case format.ByteStreamSplit:
		return int64(len(data)), nil
	case format.DeltaBinaryPacked:
		_, _, err := cutDeltas(data, p.count)
		return p.count * min(8, r.column.width()), err
	case format.DeltaLengthByteArray:
		_, _, err := cutDeltas(data, p.count)
		return int64(len(data)), err
	case format.DeltaByteArray:
		size, err := prefixedSize(data, p.count)
		if err != nil {
			return 0, err
		}
		// Only now is it known how far the strings outgrow their page. A batch may copy them all.
		const copies = 4
		r.scratch.prefixBytes += max(0, size-int64(cap(r.pageBuffers.decoded)))
		return size, r.scratch.store.Reserve("the strings of a page", copies*r.scratch.prefixBytes)
	}
	return 0, fmt.Errorf("the encoding %s is not supported", p.encoding)
}

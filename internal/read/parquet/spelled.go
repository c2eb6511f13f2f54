package parquet

import (
	"github.com/parquet-go/parquet-go/format"

	"github.com/descent/descent/internal/read/records"
)

// A spelledDictionary is a small one as text. A batch gets one copy of that, and its cells point
// into it, which is several times faster than spelling each.
type spelledDictionary struct {
	text  []byte
	spans []records.Span
}

// spellDictionary does so if a copy would be no larger than the cells of a batch of so many rows.
func (r *chunkReader) spellDictionary(batchRows int) {
	const bytesPerRow = 16
	d := &r.spelled
	d.text, d.spans = d.text[:0], d.spans[:0]
	most := bytesPerRow * batchRows
	if r.dictionary == nil || r.column.spell == nil || r.dictionary.Len() > batchRows || r.longestEntry > int64(most) {
		return
	}
	for index := range int32(r.dictionary.Len()) {
		start := len(d.text)
		if d.text = r.column.spell(d.text, r.dictionary.Index(index)); len(d.text) > most {
			d.text, d.spans = d.text[:0], d.spans[:0]
			return
		}
		d.spans = append(d.spans, records.Span{Start: uint32(start), End: uint32(len(d.text))})
	}
}

// isSpelled reports whether the present page has indices into a spelled dictionary.
func (r *chunkReader) isSpelled() bool {
	return len(r.spelled.spans) > 0 && r.encoding == format.RLEDictionary
}

// point sets the evenly spaced cells of a stretch, given where the batch has the dictionary's text.
func (r *chunkReader) point(s stretch, cells []records.Span, stride int, start uint32) error {
	r.scratch.indices = resized(r.scratch.indices, int64(s.present))
	indices := r.scratch.indices
	if err := r.runs.read(indices); err != nil {
		return err
	}
	for row := range s.rows {
		if s.present < s.rows && s.levels[row]&1 == 0 {
			continue
		}
		if uint32(indices[0]) >= uint32(len(r.spelled.spans)) {
			return errNotInDictionary
		}
		entry := r.spelled.spans[indices[0]]
		cells[row*stride], indices = records.Span{Start: start + entry.Start, End: start + entry.End}, indices[1:]
	}
	return nil
}

package libsvm

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"

	"github.com/descent/descent/internal/base/text"
	"github.com/descent/descent/internal/matrix/block"
	"github.com/descent/descent/internal/read/digits"
	"github.com/descent/descent/internal/read/fault"
	"github.com/descent/descent/internal/read/labels"
	"github.com/descent/descent/internal/read/lines"
)

// A parser gathers the rows of one chunk after another.
type parser struct {
	*Reader
	source fault.Source
	rows   block.Builder
	labels labels.Chunk
	packed block.Raw
	notes  block.Notes
	// hasLongValues is set if some value of the chunk may not be a short decimal.
	hasLongValues bool

	// What is known of the open row.
	nextIndex          uint64 // one more than its last index
	unsorted, hasZeros bool
}

func (p *parser) Parse(chunk []byte) (count int, err error) {
	const shortestPair = len("1:1 ")
	p.rows.Reset()
	p.rows.Index = slices.Grow(p.rows.Index, len(chunk)/shortestPair+1)
	p.rows.Value = slices.Grow(p.rows.Value, cap(p.rows.Index))
	p.labels, p.notes = labels.Chunk{}, block.Notes{}
	p.hasLongValues = p.HashBits > 0 // values that share a hash are added up
	defer func() {
		p.rows.ShortDecimals = !p.hasLongValues
		p.packed = p.Sink.Pack(&p.rows)
	}()

	padded := chunk[:len(chunk)+lines.Slack]
	for at := uint(0); at < uint(len(chunk)); count++ {
		if at, err = p.line(padded, at, count); err != nil {
			p.rows.DiscardRow()
			return count, &fault.Error{Line: count, Err: err}
		}
		if chunk[at] == '\r' && at+1 < uint(len(chunk)) && chunk[at+1] == '\n' {
			at++
		}
		at++
	}
	return count, nil
}

// line reads the line that starts at chunk[at], and returns where its break is.
func (p *parser) line(chunk []byte, at uint, number int) (end uint, err error) {
	isIndented := isBlank(chunk[at])
	token, at := nextToken(chunk, at)
	if token == nil {
		return at, nil
	}
	// Where a row may have no label, a blank stands in its place.
	var pair []byte
	if (p.Unlabelled || isIndented) && bytes.IndexByte(token, ':') >= 0 {
		token, pair, at = nil, token, at-uint(len(token))
	}
	var label float64
	if !p.Unlabelled {
		if label, err = p.labels.ReadList(token, pair, number); err != nil {
			return at, err
		}
	}

	p.nextIndex = 0
	p.unsorted = false
	p.hasZeros = false
	for {
		for isBlank(chunk[at]) {
			at++
		}
		at = p.plainPairs(chunk, at)
		if isBlank(chunk[at]) {
			continue
		}
		token, at = nextToken(chunk, at)
		if token == nil {
			break
		}
		if err := p.pair(token); err != nil {
			return at, err
		}
	}
	if p.unsorted {
		if index, ok := p.rows.SortRow(); !ok {
			return at, fmt.Errorf("index %d appears twice; keep one of its values", index)
		}
	}
	if p.hasZeros {
		p.rows.DropZeros()
	}
	if p.HashBits > 0 && !p.rows.Wrap(p.HashBits) {
		return at, errors.New("values that share a hash add up to more than the limit of ±3.4e38")
	}
	p.rows.EndRow(label, 1, number)
	return at, nil
}

func isBlank(c byte) bool { return c == ' ' || c == '\t' }
func isBreak(c byte) bool { return c == '\n' || c == '\r' }

// nextToken returns the line's next token and its end or, if only blanks or a
// comment remain, nil and the place of the line break.
func nextToken(chunk []byte, at uint) (token []byte, end uint) {
	for isBlank(chunk[at]) {
		at++
	}
	for end = at; !isBlank(chunk[end]) && !isBreak(chunk[end]); end++ {
		// A # starts a comment, except inside a word such as the label C#.
		if chunk[end] == '#' && (end == at || chunk[end-1] <= '9') {
			break
		}
	}
	if end > at {
		return chunk[at:end], end
	}
	for !isBreak(chunk[end]) {
		end++
	}
	return nil, end
}

// pair adds any index:value token to the open row, or says what is wrong with it.
func (p *parser) pair(token []byte) error {
	name, spelled, found := bytes.Cut(token, []byte(":"))
	if !found {
		return fmt.Errorf("%s is not an index:value pair, such as 3:0.5", text.Quote(token))
	}
	if string(name) == "qid" {
		p.notes.Queries++
		return nil
	}
	index, err := strconv.ParseUint(string(name), 10, 32)
	if err != nil {
		return fmt.Errorf("the index in %s is not a whole number from 0 to %s",
			text.Quote(token), "4,294,967,295")
	}
	value, err := digits.Any(spelled)
	switch {
	case errors.Is(err, strconv.ErrSyntax):
		return fmt.Errorf("the value in %s is not a number, such as 0.5 or -1e3", text.Quote(token))
	case math.IsNaN(value):
		return fmt.Errorf("the value in %s is missing; leave the pair out to mean 0, or fill it in", text.Quote(token))
	case math.IsInf(float64(float32(value)), 0):
		return fmt.Errorf("the value in %s is beyond the limit of ±3.4e38; rescale the feature", text.Quote(token))
	}
	p.rows.Index = append(p.rows.Index, uint32(index))
	p.rows.Value = append(p.rows.Value, value)
	p.unsorted = p.unsorted || index < p.nextIndex
	p.nextIndex = index + 1
	p.hasZeros = p.hasZeros || value == 0
	p.hasLongValues = true
	return nil
}

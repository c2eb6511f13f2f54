package vw

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"math/bits"
	"slices"
	"strconv"

	"github.com/descent/descent/internal/base/text"
	"github.com/descent/descent/internal/feature"
	"github.com/descent/descent/internal/kernel"
	"github.com/descent/descent/internal/read/digits"
	"github.com/descent/descent/internal/read/fault"
	"github.com/descent/descent/internal/read/format"
	"github.com/descent/descent/internal/read/input"
	"github.com/descent/descent/internal/read/labels"
	"github.com/descent/descent/internal/read/lines"
)

// A namespace is one that is crossed or ignored, with its features in the open row.
type namespace struct {
	space         string
	ignored, seen bool
	features      []member
	text          []byte // has their names
}

// A member is a feature of a namespace.
type member struct {
	from, to int
	value    float64
}

// What a byte does to a token.
const (
	continues = iota
	endsName
	endsToken
)

var role = [256]uint8{':': endsName, ' ': endsToken, '\t': endsToken, '|': endsToken, '\n': endsToken, '\r': endsToken}

func isBreak(c byte) bool { return c == '\n' || c == '\r' }

func (p *parser) Parse(chunk []byte) (count int, err error) {
	p.labels = labels.Chunk{}
	p.piece = format.Piece{}
	p.large = false
	suspect := !input.IsText(chunk, p.transcoded)
	padded := chunk[:len(chunk)+lines.Slack]
	for at := 0; at < len(chunk) && err == nil; count++ {
		if suspect {
			err = p.checkText(chunk[at:][:bytes.IndexAny(chunk[at:], "\r\n")])
		}
		if err == nil {
			at, err = p.line(padded, at, count)
		}
		switch {
		case err != nil:
			err = &fault.Error{Line: count, Err: err}
		case chunk[at] == '\r' && at+1 < len(chunk) && chunk[at+1] == '\n':
			at += len("\r\n")
		default:
			at++
		}
	}
	p.rows.DiscardRow()
	if !p.namer.Provisional() {
		p.piece.Raw = p.Sink.Pack(&p.rows)
	}
	return count, err
}

func (p *parser) checkText(line []byte) error {
	for token := range bytes.FieldsSeq(line) {
		if !input.IsText(token, p.transcoded) {
			return input.NotText(token, p.transcoded)
		}
	}
	return nil
}

// line reads the line that starts at chunk[at], and returns where its break is.
func (p *parser) line(chunk []byte, at, number int) (end int, err error) {
	start := at
	for chunk[at] != '|' && !isBreak(chunk[at]) {
		at++
	}
	if chunk[at] != '|' {
		if rest := bytes.TrimSpace(chunk[start:at]); len(rest) > 0 {
			return at, fmt.Errorf("%s has no | before its features, as a VW row must", text.Quote(rest))
		}
		return at, nil
	}
	label, weight, tag, err := p.front(chunk[start:at], number)
	for _, n := range p.watched {
		n.features = n.features[:0]
		n.text = n.text[:0]
	}
	for err == nil && chunk[at] == '|' {
		at, err = p.namespace(chunk, at+1)
	}
	for _, cross := range p.crosses {
		if err == nil {
			err = p.cross(cross[0], cross[1])
		}
	}
	switch {
	case err != nil:
		return at, err
	case (p.Distinct || p.large) && !p.rows.MergeRow():
		return at, feature.ErrOverflow
	case math.IsNaN(label):
		p.rows.DiscardRow()
		p.piece.Notes.Skipped++
		return at, nil
	case p.KeepTags:
		p.piece.Notes.Kept = append(p.piece.Notes.Kept, string(tag))
	}
	if p.KeepsHashedNames {
		p.piece.Notes.HashedNames = append(p.piece.Notes.HashedNames, p.namer.TakeHashedNames())
	}
	p.rows.EndRow(label, weight, number)
	return at, nil
}

// front reads what comes before the first bar. The label is NaN if there is none.
// As in VW, all up to the first tab is ignored, and only spaces separate the rest.
// The last word is a tag if it touches the bar or starts with an apostrophe.
func (p *parser) front(front []byte, line int) (label, weight float64, tag []byte, err error) {
	front = front[bytes.IndexByte(front, '\t')+1:]
	words := make([][]byte, 0, 4)
	for word := range bytes.SplitSeq(front, []byte(" ")) {
		if len(word) > 0 {
			words = append(words, word)
		}
		if len(words) > 4 {
			break
		}
	}
	if last := len(words) - 1; last >= 0 && (words[last][0] == '\'' || front[len(front)-1] != ' ') {
		tag = bytes.TrimPrefix(words[last], []byte("'"))
		words = words[:last]
	}
	if p.Unlabelled {
		return 0, 1, tag, nil
	}
	if len(words) == 0 {
		return math.NaN(), 1, tag, nil
	}
	if bytes.IndexByte(words[0], '\t') >= 0 {
		return 0, 0, nil, fmt.Errorf("the label %s has a tab in it; put spaces between the label, the importance and the tag", text.Quote(words[0]))
	}
	if bytes.ContainsAny(words[0], ":,") {
		return 0, 0, nil, fmt.Errorf("%s is not one label; costs and several labels a row are not supported", text.Quote(words[0]))
	}
	weight = 1
	if len(words) > 1 {
		weight, err = digits.Any(words[1])
		if err != nil || !(weight >= 0) || weight > feature.MaxNumber {
			return 0, 0, nil, fmt.Errorf("the importance %s is not a number from 0 up; a tag must touch the | or start with '", text.Quote(words[1]))
		}
	}
	if len(words) > 2 {
		if base, err := digits.Any(words[2]); err != nil || base != 0 || len(words) > 3 {
			return 0, 0, nil, fmt.Errorf("%s follows the importance; an initial prediction is not supported, and a tag must touch the | or start with '",
				text.Quote(words[2]))
		}
	}
	label, err = p.labels.Read(words[0], line)
	return label, weight, tag, err
}

// token reads name[:value]. Blanks may follow the colon. A value that is not a number is returned as a word.
func token(chunk []byte, at int) (name, word []byte, value float64, end int, err error) {
	for end = at; role[chunk[end]] == continues; {
		end++
	}
	name = chunk[at:end]
	if chunk[end] != ':' {
		return name, nil, 1, end, nil
	}
	from := end + 1
	if chunk[from] == '1' && chunk[from+1] == ' ' {
		return name, nil, 1, from + 1, nil
	}
	if value, _, stop := digits.Decimal(chunk, uint(from)); role[chunk[stop]] == endsToken {
		return name, nil, value, int(stop), nil
	}
	afterTab := false
	for ; chunk[from] == ' ' || chunk[from] == '\t'; from++ {
		afterTab = afterTab || chunk[from] == '\t'
	}
	for end = from; role[chunk[end]] != endsToken; {
		end++
	}
	word = chunk[from:end]
	value, err = digits.Any(word)
	switch {
	case len(word) == 0 && isBreak(chunk[end]):
		return name, nil, 1, end, nil
	case len(word) == 0: // VW would take the next namespace's name for the value
		return nil, nil, 0, end, fmt.Errorf("%s has no value after its colon", text.Quote(chunk[at:end]))
	case afterTab: // VW looks for a number beyond spaces only
		return name, word, 1, end, nil
	case errors.Is(err, strconv.ErrSyntax) && bytes.IndexByte(word, ',') > 0 && len(bytes.Trim(word, "0123456789,.-")) == 0:
		return nil, nil, 0, end, fmt.Errorf("the value in %s has a comma; write numbers with a decimal point", text.Quote(chunk[at:end]))
	case errors.Is(err, strconv.ErrSyntax):
		return name, word, 1, end, nil
	case !(math.Abs(value) <= math.MaxFloat32):
		return nil, nil, 0, end, fmt.Errorf("the value in %s is not a number within ±3.4e38", text.Quote(chunk[at:end]))
	}
	return name, nil, value, end, nil
}

// namespace reads from after one bar up to the next, or to the line's end.
func (p *parser) namespace(chunk []byte, at int) (end int, err error) {
	space, word, scale, at, err := token(chunk, at)
	if word != nil {
		return at, fmt.Errorf("the scale %s of namespace %s is not a number; put a space after the | if it is a feature", text.Quote(word), text.Quote(space))
	}
	watched := p.find(space)
	if watched != nil {
		watched.seen = true
	}
	p.name = append(append(p.name[:0], space...), '|')
	hashing := feature.PrefixOf(p.name)
	quick := p.mask != 0 && watched == nil && scale == 1
	for prefix, anonymous := len(p.name), 0; err == nil; {
		if quick {
			at = p.shortNames(chunk, at, hashing.Seed())
		}
		for chunk[at] == ' ' || chunk[at] == '\t' {
			at++
		}
		if role[chunk[at]] == endsToken {
			break
		}
		var name []byte
		var value float64
		name, word, value, at, err = token(chunk, at)
		if len(name) == 0 && word == nil { // such features count from 0
			name = strconv.AppendInt(nil, int64(anonymous), 10)
			anonymous++
		}
		p.name = appendShort(p.name[:prefix], name)
		if word != nil { // a namespace's scale applies only to numbers
			p.name = append(append(p.name, '='), word...)
		} else {
			value *= scale
		}
		if watched != nil {
			if watched.ignored {
				continue
			}
			watched.features = append(watched.features, member{len(watched.text), len(watched.text) + len(p.name), value})
			watched.text = appendShort(watched.text, p.name)
		}
		if p.mask != 0 && word == nil && len(name) > 0 {
			p.add(uint32(feature.Hash(name, hashing.Seed()))&p.mask, value)
		} else if index, known := p.namer.Index(p.name, hashing); known {
			p.add(index, value)
		}
	}
	return at, err
}

// shortNames hashes the run of features at chunk[at:] that have names of under
// eight bytes and the value 1, and returns where it ends. It finds the spaces in
// 64 bytes at once, so that no feature waits for the length of the one before.
func (p *parser) shortNames(chunk []byte, at int, seed uint64) int {
	const window = 64
	mask := p.mask
	for chunk[at] == ' ' && at+window+8 < len(chunk) {
		text := (*[window + 8]byte)(chunk[at+1:])
		blanks, marks := kernel.ClassifyBytes((*[window]byte)(text[:]), ':', '|')
		n := len(p.rows.Index)
		start := 0
		index, value := slices.Grow(p.rows.Index, window/2)[:n+window/2], slices.Grow(p.rows.Value, window/2)[:n+window/2]
		for ; blanks != 0; blanks &= blanks - 1 {
			end := bits.TrailingZeros64(blanks)
			length := end - start
			if mark := bits.TrailingZeros64(marks); mark < end {
				length -= 2
				if mark != end-2 || text[mark] != ':' || text[mark+1] != '1' {
					break
				}
				marks &= marks - 1
			}
			if uint(length-1) >= 7 || text[end&63] != ' ' {
				break
			}
			word := binary.LittleEndian.Uint64(text[start&63:]) & (1<<(8*length&63) - 1)
			index[n] = uint32(feature.ShortHash(word, seed)) & mask
			value[n] = 1
			start = end + 1
			n++
		}
		p.rows.Index = index[:n]
		p.rows.Value = value[:n]
		at += start
		if blanks != 0 || start == 0 {
			break
		}
	}
	return at
}

// find returns the namespace of some name, if it is watched.
func (p *parser) find(space []byte) *namespace {
	for _, n := range p.watched {
		if n.space == string(space) {
			return n
		}
	}
	return nil
}

// cross writes out all the products of one factor before it hashes any, since bytes that have just been written are slow to read.
func (p *parser) add(index uint32, value float64) {
	if value != 0 {
		p.rows.Add(index, value)
		p.large = p.large || math.Abs(value) > 1e30
	}
}

// cross writes out all the products of one factor before it hashes any, since bytes that have just been written are slow to read.
func (p *parser) cross(a, b *namespace) error {
	if len(a.features)*len(b.features) > feature.MaxProducts {
		return feature.ErrTooManyProducts
	}
	products, others, seed := p.products, b.text, feature.NoPrefix.Seed()
	for _, x := range a.features {
		first := a.text[x.from:x.to]
		products = products[:0]
		for _, y := range b.features {
			products = appendShort(append(appendShort(products, first), ' '), others[y.from:y.to])
		}
		end := 0
		for _, y := range b.features {
			product := products[end : end+len(first)+1+y.to-y.from]
			if end += len(product); a == b && bytes.Compare(first, others[y.from:y.to]) > 0 {
				continue
			}
			if p.mask != 0 {
				p.add(uint32(feature.Hash(product, seed))&p.mask, x.value*y.value)
			} else if index, known := p.namer.Index(product, feature.NoPrefix); known {
				p.add(index, x.value*y.value)
			}
		}
	}
	if cap(products) > cap(p.products) {
		p.products = products
	}
	return nil
}

// shortCopy is the bytes that are copied without a call.
const shortCopy = 16

// appendShort is append, with no call for a short name.
func appendShort(text, name []byte) []byte {
	if len(name) > shortCopy || cap(name) < shortCopy || cap(text)-len(text) < shortCopy {
		return append(text, name...)
	}
	*(*[shortCopy]byte)(text[len(text):][:shortCopy]) = [shortCopy]byte(name[:shortCopy])
	return text[:len(text)+len(name)]
}

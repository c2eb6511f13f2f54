// Package labels reads the labels that start the lines of LIBSVM and VW files,
// which are all numbers or all words. A LIBSVM row may have several, with commas between, or none.
package labels

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"strconv"
	"unicode"
	"unicode/utf8"

	"github.com/descent/descent/internal/base/text"
	"github.com/descent/descent/internal/matrix/block"
	"github.com/descent/descent/internal/read/cell"
	"github.com/descent/descent/internal/read/digits"
	"github.com/descent/descent/internal/read/fault"
)

// A sighting counts the labels of one kind and remembers the first.
type sighting struct {
	count, line int
	source      fault.Source
	token       string
}

func (s *sighting) see(token []byte, line int) {
	s.count++
	if s.count == 1 {
		s.token = string(token)
		s.line = line
	}
}

func (s *sighting) merge(later sighting, source fault.Source, firstLine int) {
	if s.count == 0 {
		s.token = later.token
		s.source = source
		s.line = firstLine + later.line
	}
	s.count += later.count
}

// A dictionary numbers names in order of appearance.
type dictionary struct {
	names []string
	codes map[string]float64
}

func (d *dictionary) code(name []byte) float64 {
	code, known := d.codes[string(name)]
	if !known {
		if d.codes == nil {
			d.codes = map[string]float64{}
		}
		code = float64(len(d.names))
		d.names = append(d.names, string(name))
		d.codes[string(name)] = code
	}
	return code
}

// A Chunk reads the labels of one chunk. A number stands for itself, and a
// word for its place in the chunk's dictionary.
type Chunk struct {
	dictionary
	numbers, words sighting
	inexact        spellings
	// lists are the rows of several labels, and bare those of none.
	lists, bare sighting
	sets        []set
}

// ReadList is Read for a token that may have several labels, or be nil for none. The first pair then comes in its place.
func (l *Chunk) ReadList(token, pair []byte, line int) (float64, error) {
	if token != nil && bytes.IndexByte(token, ',') < 0 {
		return l.Read(token, line)
	}
	var names []string
	for item := range bytes.FieldsFuncSeq(token, func(r rune) bool { return r == ',' }) {
		if err := checkWord(item); err != nil {
			return 0, err
		}
		name, _ := cell.ClassName(item)
		names = append(names, string(name))
	}
	if token == nil {
		l.bare.see(pair, line)
	} else {
		l.lists.see(token, line)
	}
	l.sets = append(l.sets, set{l.numbers.count + l.words.count + len(l.sets), cell.JoinLabels(names)})
	return 0, nil
}

// A set is the name of the labels of a row that has several or none.
type set struct {
	row  int
	name string
}

// Read returns the label that a token stands for.
func (l *Chunk) Read(token []byte, line int) (float64, error) {
	if label, ok := singleDigit(token); ok {
		l.numbers.see(token, line)
		return label, nil
	}
	if _, known := l.codes[string(token)]; !known {
		label, err := digits.Any(token)
		if !errors.Is(err, strconv.ErrSyntax) {
			if math.IsNaN(label) || math.IsInf(label, 0) {
				return 0, fmt.Errorf("the label %s is not a finite number; mend or remove the row", text.Quote(token))
			}
			if !cell.IsSmallWhole(label) {
				l.inexact.add(l.numbers.count+len(l.sets), token)
			}
			l.numbers.see(token, line)
			return label, nil
		}
		if err := checkWord(token); err != nil {
			return 0, err
		}
	}
	l.words.see(token, line)
	return l.code(token), nil
}

func singleDigit(token []byte) (label float64, ok bool) {
	digit := token[len(token)-1] - '0'
	switch {
	case digit > 9 || len(token) > 2:
		return 0, false
	case len(token) == 1 || token[0] == '+':
		return float64(digit), true
	}
	return float64(-int(digit)), token[0] == '-'
}

// checkWord refuses what is more likely a mistake than the name of a class.
func checkWord(token []byte) error {
	switch {
	case !utf8.Valid(token) || bytes.ContainsFunc(token, unicode.IsControl):
		return fmt.Errorf("%s is not UTF-8 text; is this a LIBSVM file?", text.Quote(token))
	case bytes.ContainsAny(token, ",;"):
		return fmt.Errorf("%s is not one label; a LIBSVM row is a label, or several with commas between, then index:value pairs, with spaces between",
			text.Quote(token))
	case bytes.ContainsRune(token, ':'):
		return errNoLabel(string(token))
	}
	return nil
}

func errNoLabel(pair string) error {
	return fmt.Errorf("the row starts with %s where its label should be", text.Quote(pair))
}

// A File joins the labels of successive chunks.
type File struct {
	Policy Policy

	dictionary
	numbers, words, lists, bare sighting
	watched                     cell.NumericLabels
}

// Adopt counts a chunk's labels and recodes its words by the joint dictionary. If
// labels are now of both kinds it returns an error, with the rows before the second kind's first.
func (f *File) Adopt(chunk Chunk, rows *block.Block, source fault.Source, firstLine int) (*block.Block, error) {
	rows.Place(source, firstLine)
	isFirst := f.numbers.count == 0
	startsWithWord := chunk.words.count > 0 && (chunk.numbers.count == 0 || chunk.words.line < chunk.numbers.line)
	words := f.words.count > 0 || isFirst && startsWithWord // the file's first label decides
	f.numbers.merge(chunk.numbers, source, firstLine)
	f.words.merge(chunk.words, source, firstLine)
	if words && chunk.numbers.count > 0 {
		rows = rows.Before(chunk.numbers.line)
	} else if !words && chunk.words.count > 0 {
		rows = rows.Before(chunk.words.line)
	}
	f.lists.merge(chunk.lists, source, firstLine)
	f.bare.merge(chunk.bare, source, firstLine)
	if words {
		codes := make([]float64, max(1, len(chunk.names)))
		for k, name := range chunk.names {
			codes[k] = f.code([]byte(name))
		}
		for i, label := range rows.Label {
			rows.Label[i] = codes[int(label)]
		}
	} else if err := f.keepApart(&chunk.inexact, rows, isFirst); err != nil {
		return rows.Slice(0, 0), fmt.Errorf("%s: %w", rows.Where(0), err)
	}
	for _, s := range chunk.sets {
		if s.row < rows.Len() {
			rows.Label[s.row] = f.code([]byte(s.name))
		}
	}
	return rows, f.mixed()
}

// CheckBare refuses a training row with no label, if no other has several.
func (f *File) CheckBare() error {
	if f.bare.count == 0 || f.lists.count > 0 || !f.Policy.Learning {
		return nil
	}
	return &fault.Error{Source: f.bare.source, Line: f.bare.line, Err: errNoLabel(f.bare.token)}
}

// mixed returns an error that blames the rarer kind if labels are of both.
func (f *File) mixed() error {
	if f.numbers.count == 0 || f.words.count == 0 {
		return nil
	}
	odd := f.words
	usual := f.numbers
	verdict := "is not a number, unlike"
	if odd.count > usual.count {
		odd, usual = usual, odd
		verdict = "is a number, unlike"
	}
	return &fault.Error{Source: odd.source, Line: odd.line, Err: fmt.Errorf(
		"the label %s %s %s; mend or remove the row", text.Quote(odd.token), verdict, text.Plural(usual.count, "other"))}
}

// Names returns the words that labels stand for, or nil if they are numbers.
func (f *File) Names() []string { return f.names }

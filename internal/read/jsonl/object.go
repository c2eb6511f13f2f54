package jsonl

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/descent/descent/internal/base/text"
	"github.com/descent/descent/internal/read/records"
)

// This file splits a line into the members of its object, and of the objects inside that. It leaves escapes to
// encoding/json, and only finds the end of a list.

// MaxDepth is how deep a value may nest.
const MaxDepth = 100

// A member is a key and its value. The text is a string's own, or empty for null.
type member struct {
	// key has those of any outer objects before it, each with keyEnd after it.
	key  []byte
	text records.Span
	kind records.Type
}

// keyEnd is a dot in a column's name. No key has it, since it is not UTF-8.
const keyEnd = "\xff"

// An objectScanner goes through one line of a text that ends in a line break.
type objectScanner struct {
	text []byte
	at   int
	keys []byte // holds those that are joined
}

var (
	errDeep     = fmt.Errorf("a value nests deeper than the limit of %d", MaxDepth)
	errLong     = fmt.Errorf("a value is longer than the limit of %d MiB", records.MaxCell>>20)
	errUnclosed = errors.New("the line ends inside its object, but JSON Lines has one whole object on each line")
)

func (s *objectScanner) atEnd() bool { return s.text[s.at] == '\n' || s.text[s.at] == '\r' }

// next skips spaces, and returns the next byte.
func (s *objectScanner) next() byte {
	for s.text[s.at] == ' ' || s.text[s.at] == '\t' {
		s.at++
	}
	return s.text[s.at]
}

func (s *objectScanner) expected(what string) error {
	if s.atEnd() {
		return errUnclosed
	}
	rest := s.text[s.at:]
	return fmt.Errorf("this is not a JSON object: %s should come before %s", what, text.Quote(rest[:bytes.IndexAny(rest, "\r\n")]))
}

// take moves past a byte, if that is next.
func (s *objectScanner) take(c byte) bool {
	if s.next() != c {
		return false
	}
	s.at++
	return true
}

// line returns the members of a line's object, and undoes the escapes of its strings in place.
func (s *objectScanner) line(members []member) (_ []member, err error) {
	s.keys = s.keys[:0]
	if members, err = s.object(members, nil, 1); err != nil {
		return members, err
	}
	if s.next(); !s.atEnd() {
		return members, s.expected("a line break")
	}
	return members, nil
}

func (s *objectScanner) object(members []member, outer []byte, depth int) (_ []member, err error) {
	if depth > MaxDepth {
		return members, errDeep
	} else if !s.take('{') {
		return members, s.expected("{")
	}
	for isFirst := true; !s.take('}'); isFirst = false {
		if !isFirst && !s.take(',') {
			return members, s.expected("a comma")
		}
		var m member
		if m.key, err = s.key(outer, depth); err != nil {
			return members, err
		}
		if s.next() == '{' {
			members, err = s.object(members, m.key, depth+1)
		} else if m.text, m.kind, err = s.value(); m.text.End-m.text.Start > records.MaxCell {
			err = errLong
		} else if members = append(members, m); len(members) > records.MaxColumns {
			err = fmt.Errorf("the object has more keys than the limit of %s", text.Count(records.MaxColumns))
		}
		if err != nil {
			return members, err
		}
	}
	return members, nil
}

func (s *objectScanner) key(outer []byte, depth int) ([]byte, error) {
	if s.next() != '"' {
		return nil, s.expected("a key in quotes")
	}
	own, err := s.string()
	switch {
	case err != nil:
		return nil, err
	case !s.take(':'):
		return nil, s.expected("a colon")
	case depth == 1:
		return s.text[own.Start:own.End], nil
	}
	start := len(s.keys)
	if s.keys = append(append(append(s.keys, outer...), keyEnd...), s.text[own.Start:own.End]...); len(s.keys) > records.MaxCell {
		return nil, errLong
	}
	return s.keys[start:], nil
}

func (s *objectScanner) value() (span records.Span, _ records.Type, err error) {
	switch start := s.at; s.text[start] {
	case '"':
		span, err = s.string()
		return span, records.Text, err
	case '[':
		if s.at++; s.take(']') {
			return span, records.Text, nil
		}
		s.at = start
		err = s.skipList()
		return records.Span{Start: uint32(start), End: uint32(s.at)}, records.List, err
	}
	return s.literal()
}

// skipString moves past a string, and reports whether it has escapes.
func (s *objectScanner) skipString() (hasEscapes bool, err error) {
	for s.at++; ; s.at++ {
		for !endsRun[s.text[s.at]] {
			s.at++
		}
		if s.text[s.at] == '"' {
			s.at++
			return hasEscapes, nil
		}
		if s.text[s.at] == '\\' {
			hasEscapes = true
			s.at++
		}
		if s.atEnd() {
			return false, errUnclosed
		}
	}
}

var endsRun = [256]bool{'"': true, '\\': true, '\n': true, '\r': true}

func (s *objectScanner) string() (records.Span, error) {
	start := s.at
	hasEscapes, err := s.skipString()
	if err != nil || !hasEscapes {
		return records.Span{Start: uint32(start + 1), End: uint32(s.at - 1)}, err
	}
	var unescaped string
	if err := json.Unmarshal(s.text[start:s.at], &unescaped); err != nil {
		return records.Span{}, fmt.Errorf("%s is not a JSON string: %w", text.Quote(s.text[start+1:s.at-1]), err)
	}
	return records.Span{Start: uint32(start), End: uint32(start + copy(s.text[start:s.at], unescaped))}, nil
}

// literal reads a number, true, false or null, or the NaN and Infinity that Python writes.
func (s *objectScanner) literal() (records.Span, records.Type, error) {
	start := s.at
	for inNumber[s.text[s.at]] {
		s.at++
	}
	isNumber := s.at > start && s.text[s.at-1]-'0' <= 9
	for (s.text[s.at]|0x20)-'a' < 26 {
		isNumber = false
		s.at++
	}
	span := records.Span{Start: uint32(start), End: uint32(s.at)}
	if isNumber {
		return span, records.Number, nil
	}
	switch string(s.text[start:s.at]) {
	case "null":
		return records.Span{}, records.Text, nil
	case "true", "false":
		return span, records.Truth, nil
	case "NaN", "Infinity", "-Infinity":
		return span, records.Text, nil
	}
	s.at = start
	return span, records.Text, s.expected("a value")
}

var inNumber = func() (table [256]bool) {
	for _, c := range "0123456789+-.eE" {
		table[c] = true
	}
	return table
}()

func (s *objectScanner) skipList() error {
	start := s.at
	for depth := 0; s.at == start || depth > 0; {
		switch s.text[s.at] {
		case '"':
			if _, err := s.skipString(); err != nil {
				return err
			}
			continue
		case '{', '[':
			if depth++; depth > MaxDepth {
				return errDeep
			}
		case '}', ']':
			depth--
		case '\n', '\r':
			return errUnclosed
		}
		s.at++
	}
	return nil
}

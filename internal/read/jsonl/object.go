package jsonl

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/descent/descent/internal/base/text"
	"github.com/descent/descent/internal/read/records"
)

// This file splits a line into the members of its object. It leaves escapes to encoding/json, and only
// finds the end of a nested value.

// MaxDepth is how deep a value may nest.
const MaxDepth = 100

// A member is a key and the place of its value, which is a string's text, or empty for null.
type member struct {
	key      []byte
	value    records.Span
	isNested bool
}

// An objectScanner goes through one line of a text that ends in a line break.
type objectScanner struct {
	text []byte
	at   int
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

// object appends the members of the line's object, and undoes the escapes of its strings in place.
func (s *objectScanner) object(members []member) ([]member, error) {
	if !s.take('{') {
		return members, s.expected("{")
	}
	for isFirst := true; !s.take('}'); isFirst = false {
		if !isFirst && !s.take(',') {
			return members, s.expected("a comma")
		}
		m, err := s.member()
		if err != nil {
			return members, err
		}
		if members = append(members, m); len(members) > records.MaxColumns {
			return members, fmt.Errorf("the object has more keys than the limit of %s", text.Count(records.MaxColumns))
		}
	}
	if s.next(); !s.atEnd() {
		return members, s.expected("a line break")
	}
	return members, nil
}

func (s *objectScanner) member() (m member, err error) {
	if s.next() != '"' {
		return m, s.expected("a key in quotes")
	}
	key, err := s.string()
	if err != nil {
		return m, err
	}
	if m.key = s.text[key.Start:key.End]; !s.take(':') {
		return m, s.expected("a colon")
	}
	switch s.next() {
	case '"':
		m.value, err = s.string()
	case '{', '[':
		m.isNested, err = true, s.skipNested()
	default:
		m.value, err = s.literal()
	}
	if m.value.End-m.value.Start > records.MaxCell {
		return m, errLong
	}
	return m, err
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
func (s *objectScanner) literal() (records.Span, error) {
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
		return span, nil
	}
	switch string(s.text[start:s.at]) {
	case "null":
		return records.Span{}, nil
	case "true", "false", "NaN", "Infinity", "-Infinity":
		return span, nil
	}
	s.at = start
	return span, s.expected("a value")
}

var inNumber = func() (table [256]bool) {
	for _, c := range "0123456789+-.eE" {
		table[c] = true
	}
	return table
}()

func (s *objectScanner) skipNested() error {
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

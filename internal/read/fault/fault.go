// Package fault says where in a user's file something is wrong.
package fault

import (
	"errors"
	"fmt"

	"github.com/descent/descent/internal/base/text"
)

// A Source is what a place is counted in, such as "sales.csv line" or "row".
type Source string

// Lines returns the source for a text file.
func Lines(file string) Source { return Source(file + " line") }

// An Error is a fault at one place. Code that sees only a piece of a file leaves
// Source empty and counts Line from 0, for Locate to complete.
type Error struct {
	Source Source
	Line   int
	Column string // if the file has columns
	Err    error
}

func (e *Error) Error() string {
	if e.Column != "" {
		return fmt.Sprintf("%s %d, column %s: %v", e.Source, e.Line, text.Quote(e.Column), e.Err)
	}
	return fmt.Sprintf("%s %d: %v", e.Source, e.Line, e.Err)
}

func (e *Error) Unwrap() error { return e.Err }

// Locate places an error in the piece of a file that starts at firstLine. One
// that is no *Error is at the piece's start.
func Locate(err error, source Source, firstLine int) error {
	e, placed := errors.AsType[*Error](err)
	switch {
	case err == nil:
		return nil
	case !placed:
		return &Error{Source: source, Line: firstLine, Err: err}
	case e.Source == "":
		return &Error{source, firstLine + e.Line, e.Column, e.Err}
	}
	return err
}

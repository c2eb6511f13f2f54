// Package option writes errors that mention options, so that each interface can
// show them under its own names.
//
// Pass a [Name] or a [Set] to [Errorf], where the message has a %s:
//
//	option.Errorf("%s must be from 1 to %d", option.Name("HashBits"), most)
//	option.Errorf("if it is a table, say %s", option.Set("Format", "csv"))
//
// A Go program reads "HashBits must be…" and `say Format: "csv"`. The command line
// prints Translate(err, Flag), which reads "--hash-bits must be…" and "say --format csv".
//
// Such an error may be wrapped with %w, or by any type that has an Unwrap method and
// includes the message whole. Only the mentions are translated, never other text, so
// a column that happens to be called HashBits keeps its name.
package option

import (
	"errors"
	"fmt"
	"slices"
	"strings"
)

// A Mention is an option that a message speaks of.
type Mention struct {
	// Name is the option's name in Go: that of a field, or of a function such as C.
	Name string
	// Value is what to set it to, or nil if the message only names it.
	Value any
}

// Name mentions an option.
func Name(name string) Mention { return Mention{Name: name} }

// Set mentions an option with a value. Go shows a string in quotes, and any
// other value, such as a fmt.Stringer, as %v does.
func Set(name string, value any) Mention { return Mention{Name: name, Value: value} }

// String returns the mention as a Go programmer knows it.
func (m Mention) String() string {
	switch value := m.Value.(type) {
	case nil:
		return m.Name
	case string:
		return fmt.Sprintf("%s: %q", m.Name, value)
	default:
		return fmt.Sprintf("%s: %v", m.Name, value)
	}
}

// A Spelling writes a mention as the users of one interface know it.
type Spelling func(Mention) string

// A message keeps the parts of an error, so that it can be written again.
type message struct {
	inGo   error
	format string
	args   []any
}

// ErrInvalid matches every error that options are to blame for.
var ErrInvalid = errors.New("invalid options")

type invalid struct{ error }

func (e invalid) Unwrap() error      { return e.error }
func (invalid) Is(target error) bool { return target == ErrInvalid }

// Invalid is Errorf for an error that matches ErrInvalid.
func Invalid(format string, args ...any) error { return invalid{Errorf(format, args...)} }

// Options returns the names of those that the message, or an error in it, mentions.
func (m *message) Options() (names []string) {
	for _, arg := range m.args {
		if mention, is := arg.(Mention); is {
			names = append(names, mention.Name)
		} else if cause, is := arg.(error); is {
			if inner, has := errors.AsType[*message](cause); has {
				names = append(names, inner.Options()...)
			}
		}
	}
	return names
}

// Errorf is fmt.Errorf for a message whose arguments may be mentions, or errors
// that have mentions.
func Errorf(format string, args ...any) error {
	return &message{inGo: fmt.Errorf(format, args...), format: format, args: args}
}

func (m *message) Error() string { return m.inGo.Error() }
func (m *message) Unwrap() error { return m.inGo }

// Translate returns an error's message with every mention in the given spelling.
func Translate(err error, spell Spelling) string {
	switch err := err.(type) { //nolint:errorlint // this is the walk through the chain
	case *message:
		return err.translate(spell)
	case interface{ Unwrap() error }:
		return translateCauses(err.(error).Error(), []error{err.Unwrap()}, spell)
	case interface{ Unwrap() []error }:
		return translateCauses(err.(error).Error(), err.Unwrap(), spell)
	}
	return err.Error()
}

func (m *message) translate(spell Spelling) string {
	args := slices.Clone(m.args)
	for k, arg := range args {
		switch arg := arg.(type) {
		case Mention:
			args[k] = spell(arg)
		case error:
			args[k] = translated(Translate(arg, spell))
		}
	}
	return fmt.Errorf(m.format, args...).Error()
}

// A translated message stands in for an error under the verb %w.
type translated string

func (t translated) Error() string { return string(t) }

// translateCauses replaces each cause's whole message inside that of its wrapper. It
// works from the end, since a wrapper puts the user's names before the cause.
func translateCauses(text string, causes []error, spell Spelling) string {
	done := ""
	for _, cause := range slices.Backward(causes) {
		if cause == nil {
			continue
		}
		original := cause.Error()
		if at := strings.LastIndex(text, original); at >= 0 {
			done = Translate(cause, spell) + text[at+len(original):] + done
			text = text[:at]
		}
	}
	return text + done
}

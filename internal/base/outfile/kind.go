package outfile

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/descent/descent/internal/base/text"
)

// A Kind is a sort of output. It replaces only an empty file or one of its own kind,
// so that a slip such as -o *.csv destroys nothing, and a command can be run again.
type Kind struct {
	// Name completes "it is not …".
	Name string
	// Recognise is given the start of a file that is not empty.
	Recognise func(start []byte) bool
}

// startSize is how much of a file Recognise sees: enough for a wide table's header.
const startSize = 64 << 10

// ErrOtherKind is a Kind's refusal to overwrite a file.
var ErrOtherKind = errors.New("would be overwritten")

// Check is the package's Check, and also refuses a file of another kind.
func (k Kind) Check(path string, inputs ...string) error {
	if err := Check(path, inputs...); err != nil {
		return err
	}
	return k.checkOld(path)
}

// Write is the package's Write, but refuses a file of another kind.
func (k Kind) Write(ctx context.Context, path string, fill func(io.Writer) error) error {
	if err := k.checkOld(path); err != nil {
		return err
	}
	return Write(ctx, path, fill)
}

// Create opens a file to be read while it grows, such as a log.
func (k Kind) Create(path string) (*os.File, error) {
	if err := k.checkOld(path); err != nil {
		return nil, err
	}
	if !InPlace(path) {
		return os.Create(path)
	}
	d, err := open(path)
	if err != nil {
		return nil, cannotWrite(path, err)
	}
	return d.file, nil
}

// Remove removes the file that path leads to, if it is of this kind.
func (k Kind) Remove(path string) error {
	if !HasContent(path) {
		return nil
	}
	if err := k.checkOld(path); err != nil {
		return err
	}
	resolved, err := Resolve(path)
	if err != nil {
		return err
	}
	return os.Remove(resolved)
}

// HasContent reports whether a Write to path would replace anything.
func HasContent(path string) bool {
	info, err := os.Stat(path)
	return err == nil && !info.IsDir() && info.Size() > 0 && !InPlace(path)
}

func (k Kind) checkOld(path string) error {
	if !HasContent(path) {
		return nil
	}
	old, err := os.Open(path)
	if err != nil {
		return cannotWrite(path, err)
	}
	defer old.Close()
	start, err := io.ReadAll(io.LimitReader(old, startSize))
	if err != nil || k.Recognise(start) {
		return cannotWrite(path, err)
	}
	return fmt.Errorf("%s is not %s, and %w; choose another name, or remove it first", text.Plain(path), k.Name, ErrOtherKind)
}

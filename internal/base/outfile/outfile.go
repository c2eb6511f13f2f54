// Package outfile writes files that are either whole or not there.
package outfile

import (
	"bufio"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/descent/descent/internal/base/text"
)

// Write fills a temporary file beside path and, once that is on disk, renames
// it to path. If anything fails first, or the context ends, an earlier file
// stays as it was. A link is followed, even to a file that is not there yet. A device,
// a pipe or an open descriptor is added to.
//
// An error from fill is returned as it is, unless writing caused it.
func Write(ctx context.Context, path string, fill func(io.Writer) error) error {
	return write(ctx, path, true, fill)
}

// WriteScratch is Write for a file that need not outlive the machine, so it does not wait for the disk.
func WriteScratch(ctx context.Context, path string, fill func(io.Writer) error) error {
	return write(ctx, path, false, fill)
}

func write(ctx context.Context, path string, durable bool, fill func(io.Writer) error) error {
	d, err := open(path)
	if err != nil {
		return cannotWrite(path, err)
	}
	defer d.discard()
	w := bufio.NewWriterSize(d.file, 64<<10)
	fillErr := fill(w)
	if err := w.Flush(); err != nil {
		return cannotWrite(path, err)
	}
	if fillErr != nil {
		return fillErr
	}
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return cannotWrite(path, d.commit(durable))
}

// Check finds out, before any long work, whether Write could write path, and
// refuses if that would destroy one of the inputs ("-" is standard input).
func Check(path string, inputs ...string) error {
	if old, err := os.Stat(path); err == nil && !old.IsDir() {
		if !old.Mode().IsRegular() {
			return nil // opening a pipe would wait for its reader
		}
		for _, input := range inputs {
			info, err := os.Stat(input)
			if input == "-" {
				info, err = os.Stdin.Stat()
			}
			if err == nil && os.SameFile(old, info) {
				return fmt.Errorf("%s %w; choose another name", text.Plain(path), ErrIsInput)
			}
		}
	}
	d, err := open(path)
	if err == nil {
		d.discard()
	}
	return cannotWrite(path, err)
}

// ErrIsInput is Check's refusal to overwrite an input.
var ErrIsInput = errors.New("is also an input, and would be overwritten")

func cannotWrite(path string, err error) error {
	if err == nil {
		return nil
	}
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err // its path may be the temporary one
	}
	return fmt.Errorf("cannot write %s: %w", text.Plain(path), err)
}

// A draft is an open file that may have yet to take its name.
type draft struct {
	file   *os.File
	target string // the name that it is to take, or "" if it already has it
	// temporary is its name until then. If link is not nil the file has no name yet,
	// and link gives it this one just before the rename.
	temporary string
	link      func(name string) error
}

func open(path string) (*draft, error) {
	path, err := Resolve(path)
	if err != nil {
		return nil, err
	}
	if InPlace(path) {
		file, err := openInPlace(path)
		return &draft{file: file}, err
	}
	// Opening the old file for writing proves that we may replace it, and that it is not a folder.
	old, err := os.OpenFile(path, os.O_WRONLY, 0)
	if errors.Is(err, fs.ErrNotExist) {
		return beside(path, 0o666)
	} else if err != nil {
		return nil, err
	}
	info, err := old.Stat()
	if err := errors.Join(err, old.Close()); err != nil {
		return nil, err
	}
	d, err := beside(path, info.Mode().Perm())
	if err == nil {
		_ = d.file.Chmod(info.Mode().Perm()) // undoes the umask, where the file system has modes
	}
	return d, err
}

func beside(path string, mode fs.FileMode) (*draft, error) {
	folder, _ := filepath.Split(path)
	temporary := folder + ".descent-" + rand.Text()[:10] + ".tmp"
	if file, link, err := createNameless(folder, mode); err == nil {
		return &draft{file, path, temporary, link}, nil
	}
	file, err := os.OpenFile(temporary, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	return &draft{file, path, temporary, nil}, err
}

// syncNames is a variable so that a test can watch it.
var syncNames = syncFolder

func (d *draft) commit(durable bool) error {
	if d.target == "" {
		return d.file.Close()
	}
	if durable {
		if err := d.file.Sync(); err != nil {
			return err
		}
	}
	if d.link != nil {
		if err := d.link(d.temporary); err != nil {
			return err
		}
	}
	if err := d.file.Close(); err != nil {
		return err
	}
	if err := os.Rename(d.temporary, d.target); err != nil {
		return errors.Unwrap(err)
	}
	folder := filepath.Dir(d.target)
	d.target = ""
	if durable { // or a power cut could undo the rename
		return syncNames(folder)
	}
	return nil
}

func (d *draft) discard() {
	_ = d.file.Close()
	if d.target != "" {
		_ = os.Remove(d.temporary)
	}
}

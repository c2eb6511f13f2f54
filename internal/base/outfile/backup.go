package outfile

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
)

// A Backup is a copy of a file, which can take the file's place again.
type Backup struct {
	path  string
	draft *draft
}

// NewBackup copies the file at path. The copy is beside it, so restoring needs no more disk.
func NewBackup(path string) (*Backup, error) {
	original, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer original.Close()
	d, err := open(path)
	if err != nil {
		return nil, cannotWrite(path, err)
	}
	if _, err := io.Copy(d.file, original); err != nil {
		d.discard()
		return nil, cannotWrite(path, err)
	}
	return &Backup{path, d}, nil
}

// Restore puts the file back as it was.
func (b *Backup) Restore() error { return cannotWrite(b.path, b.draft.commit(true)) }

// Discard frees the copy, unless it has been restored.
func (b *Backup) Discard() { b.draft.discard() }

// WriteNew is Write to the first of path, path.2, path.3, … that nothing has. It returns that name.
func WriteNew(ctx context.Context, path string, fill func(io.Writer) error) (string, error) {
	name := path
	for number := 2; ; number++ {
		claim, err := os.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
		if errors.Is(err, fs.ErrExist) {
			name = fmt.Sprint(path, ".", number)
			continue
		} else if err != nil {
			return "", cannotWrite(name, err)
		}
		_ = claim.Close() // nothing was written
		if err := Write(ctx, name, fill); err != nil {
			_ = os.Remove(name)
			return "", err
		}
		return name, nil
	}
}

// Package spill keeps on disk what does not fit in memory. Its files are private
// to the user and have no names, so they vanish however the process ends.
package spill

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"

	"github.com/descent/descent/internal/text"
)

// A Store is a place for such files.
type Store struct {
	// Folder is by default the system's temporary one.
	Folder string
}

func (s *Store) folder() string { return cmp.Or(s.Folder, os.TempDir()) }

func (s *Store) create() (*os.File, error) {
	file, err := createNameless(s.folder())
	if err != nil {
		return nil, s.failure(err)
	}
	return file, nil
}

func (s *Store) failure(err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err
	}
	return fmt.Errorf("cannot keep data in the temporary folder %s: %w.\nName another folder with --temp-dir", text.Plain(s.folder()), err)
}

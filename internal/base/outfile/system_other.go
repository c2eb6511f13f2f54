//go:build !unix

package outfile

import (
	"errors"
	"os"
)

func duplicate(int, string) (*os.File, error) { return nil, errors.ErrUnsupported }

// syncFolder does nothing, since Windows cannot sync a folder.
func syncFolder(string) error { return nil }

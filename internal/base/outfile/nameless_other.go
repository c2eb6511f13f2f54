//go:build !linux

package outfile

import (
	"errors"
	"os"
)

func createNameless(string, os.FileMode) (*os.File, func(string) error, error) {
	return nil, nil, errors.ErrUnsupported
}

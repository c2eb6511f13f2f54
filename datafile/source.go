package datafile

import (
	"bufio"
	"io"
	"os"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/descent/descent/internal/text"
)

// A source is an open file.
type source struct {
	name string
	text io.Reader // UTF-8, without a byte-order mark
}

func displayName(path string) string {
	if path == "-" {
		return "standard input"
	}
	return text.Plain(path)
}

// eachSource opens the files one after another.
func eachSource(paths []string, read func(source) error) error {
	for _, path := range paths {
		if err := withSource(path, read); err != nil {
			return err
		}
	}
	return nil
}

func withSource(path string, read func(source) error) error {
	file := os.Stdin
	if path != "-" {
		var err error
		if file, err = os.Open(path); err != nil {
			return err
		}
		defer file.Close()
	}
	decoded := transform.NewReader(bufio.NewReaderSize(file, 128<<10), unicode.BOMOverride(transform.Nop))
	return read(source{displayName(path), decoded})
}

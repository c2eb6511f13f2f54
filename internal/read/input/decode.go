package input

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"os"
	"sync/atomic"

	"github.com/descent/descent/internal/base/spill"
)

// decoded is one reading of a file, through whatever it takes to get UTF-8.
type decoded struct {
	io.Reader
	// file and info are nil for a program's own reader.
	file                *os.File
	info                os.FileInfo
	regular, compressed bool
	isClosed            atomic.Bool
}

// Read stops the use of a program's reader, which cannot be closed, once the reading is.
func (d *decoded) Read(p []byte) (int, error) {
	if d.isClosed.Load() {
		return 0, os.ErrClosed
	}
	return d.Reader.Read(p)
}

func (d *decoded) Close() error {
	if d.isClosed.Store(true); d.file == nil || d.file == os.Stdin {
		return nil
	}
	return d.file.Close()
}

var containers = []struct {
	name, magic string
	open        func(*bufio.Reader, Options) (io.Reader, error)
}{
	{"gzip", "\x1f\x8b", openGzip},
	{"lz4", "\x04\x22\x4d\x18", openLZ4},
	{"lzma", "\x5d\x00\x00", openLZMA},
	{"bzip2", "BZh?1AY&SY", openBzip2},
	{"bzip2", "BZh?\x17rE8P\x90", openBzip2}, // an empty stream
	{"zstd", "?\x2a\x4d\x18", openZstd},      // a skippable frame, with which pzstd starts
	{"zstd", "\x28\xb5\x2f\xfd", openZstd},
	{"xz", "\xfd7zXZ\x00", openXZ},
	{"an old (.xls) or encrypted Excel workbook", "\xd0\xcf\x11\xe0", nil},
	{"a descent model", "\x89DSCNT", nil},
}

// decodeFile starts a reading of a file.
func decodeFile(file *os.File, opts Options) (*decoded, error) {
	d := &decoded{file: file}
	info, err := file.Stat()
	if err != nil {
		return d, err
	} else if info.IsDir() {
		return d, errors.New("this is a folder; name the files in it")
	}
	d.info = info
	d.regular = info.Mode().IsRegular() && file != os.Stdin
	return d.decode(file, file.Name(), opts)
}

func (d *decoded) decode(raw io.Reader, name string, opts Options) (*decoded, error) {
	const blockSize = 64 << 10
	r := bufio.NewReaderSize(raw, blockSize)
	if _, err := r.Peek(1); err != nil && !errors.Is(err, io.EOF) {
		return d, err
	}
	for _, c := range containers {
		if !startsWith(r, c.magic) {
			continue
		} else if c.open == nil {
			return d, fmt.Errorf("this is %s, not a file of data; descent reads CSV, Parquet, LIBSVM and VW files", c.name)
		}
		inner, err := c.open(r, opts)
		if err != nil {
			return d, damaged(c.name, err)
		}
		r = bufio.NewReaderSize(unpacking{inner, c.name}, blockSize)
		d.compressed = true
		break
	}
	if !d.compressed && isBrotli(name, r) {
		inner, err := openBrotli(r, opts)
		if err != nil {
			return d, err
		}
		r = bufio.NewReaderSize(unpacking{inner, "Brotli"}, blockSize)
		d.compressed = true
	}
	if _, err := r.Peek(1); err != nil && !errors.Is(err, io.EOF) {
		return d, err
	}
	d.Reader = toUTF8(r, opts.Encoding)
	return d, checkSupported(r)
}

// anyByte, in a magic number, matches every byte.
const anyByte = '?'

// startsWith waits for no more bytes than it needs.
func startsWith(r *bufio.Reader, magic string) bool {
	for at := range len(magic) {
		if start, _ := r.Peek(at + 1); len(start) <= at || magic[at] != anyByte && magic[at] != start[at] {
			return false
		}
	}
	return true
}

type unpacking struct {
	io.Reader
	container string
}

func (u unpacking) Read(p []byte) (int, error) {
	n, err := u.Reader.Read(p)
	if err != nil && err != io.EOF { //nolint:errorlint // only the bare one is a clean end
		err = damaged(u.container, err)
	}
	return n, err
}

func damaged(container string, err error) error {
	_, capped := errors.AsType[*spill.CapError](err)
	_, sound := errors.AsType[unsupportedError](err)
	if capped || sound {
		return err
	}
	return fmt.Errorf("the %s data is cut short or damaged (%s); copy the file again", container, err.Error())
}

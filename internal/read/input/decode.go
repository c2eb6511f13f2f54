package input

import (
	"bufio"
	"bytes"
	"compress/bzip2"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"unicode/utf8"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
	"github.com/ulikunitz/xz"
	"github.com/ulikunitz/xz/lzma"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/descent/descent/internal/base/option"
	"github.com/descent/descent/internal/base/spill"
	"github.com/descent/descent/internal/base/text"
)

// decoded is one reading of a file, through whatever it takes to get UTF-8.
type decoded struct {
	io.Reader
	file                            *os.File
	info                            os.FileInfo
	regular, compressed, transcoded bool
}

func (d *decoded) Close() error {
	if d.file == os.Stdin {
		return nil
	}
	return d.file.Close()
}

var containers = []struct {
	name, magic string
	open        func(*bufio.Reader, Options) (io.Reader, error)
}{
	{"gzip", "\x1f\x8b", func(r *bufio.Reader, _ Options) (io.Reader, error) { return gzip.NewReader(r) }},
	{"zstd", "\x28\xb5\x2f\xfd", openZstd},
	{"xz", "\xfd7zXZ\x00", openXZ},
	{"bzip2", "BZh", openBzip2},
	{"an Excel workbook", "\xd0\xcf\x11\xe0", nil},
	{"a descent model", "\x89DSCNT", nil},
}

func openZstd(r *bufio.Reader, opts Options) (io.Reader, error) {
	guarded := &windowGuard{r: r, next: new(zstdWalker).next, opts: opts}
	return zstd.NewReader(guarded, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(largestZstdWindow))
}

func openXZ(r *bufio.Reader, opts Options) (io.Reader, error) {
	guarded := &windowGuard{r: r, next: new(xzWalker).next, opts: opts}
	// The library reads single bytes. A refill of this buffer stops at the end of a
	// part, so it does not run ahead to the next window.
	return xz.ReaderConfig{DictCap: lzma.MinDictCap}.NewReader(bufio.NewReader(guarded))
}

func openBzip2(r *bufio.Reader, opts Options) (io.Reader, error) {
	const largestBlock = 4 * 900_000 // 32 bits for each byte
	return bzip2.NewReader(r), opts.reserveWindow(largestBlock)
}

// decode starts a reading of a file. That of a regular file goes through the ledger, if there is one.
func decode(file *os.File, opts Options, ledger *ledger) (*decoded, error) {
	d := &decoded{file: file}
	info, err := file.Stat()
	if err != nil {
		return d, err
	} else if info.IsDir() {
		return d, errors.New("this is a folder; name the files in it")
	}
	d.info = info
	d.regular = info.Mode().IsRegular() && file != os.Stdin
	var raw io.Reader = file
	if d.regular && ledger != nil {
		raw = &blockReader{file: file, ledger: ledger}
	}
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
		r = bufio.NewReaderSize(unpacking{inner, c.name}, 64<<10)
		d.compressed = true
		break
	}
	if _, err := r.Peek(1); err != nil && !errors.Is(err, io.EOF) {
		return d, err
	}
	e := opts.Encoding
	d.Reader = r
	d.transcoded = e != nil || startsWith(r, "\xff\xfe") || startsWith(r, "\xfe\xff")
	if e == nil {
		e = encoding.Nop
	}
	if d.transcoded || startsWith(r, "\xef\xbb\xbf") { // otherwise it would only copy
		d.Reader = transform.NewReader(r, unicode.BOMOverride(e.NewDecoder()))
	}
	return d, nil
}

// startsWith waits for no more bytes than it needs.
func startsWith(r *bufio.Reader, magic string) bool {
	for n := 1; n <= len(magic); n++ {
		if start, _ := r.Peek(n); len(start) < n || !strings.HasPrefix(magic, string(start)) {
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
	if _, capped := errors.AsType[*spill.CapError](err); capped || errors.Is(err, ErrChanged) {
		return err
	}
	return fmt.Errorf("the %s data is cut short or damaged (%s); copy the file again", container, err.Error())
}

// IsText reports whether a piece of a file was all in its encoding.
func IsText(piece []byte, transcoded bool) bool {
	return utf8.Valid(piece) && (!transcoded || !bytes.Contains(piece, []byte("\ufffd")))
}

// NotText returns the error for a piece of a file that is not in its encoding.
func NotText(piece []byte, transcoded bool) error {
	if transcoded {
		return option.Errorf("%s has bytes that are not in the file's encoding; check %s, or save the file as UTF-8", text.Quote(piece), option.Name("Encoding"))
	}
	return option.Errorf("%s is not UTF-8 text; name the file's encoding, as in %s", text.Quote(piece), option.Set("Encoding", "windows-1252"))
}

package input

import (
	"bufio"
	"bytes"
	"io"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/descent/descent/internal/base/option"
	"github.com/descent/descent/internal/base/text"
)

// toUTF8 decodes text by its byte-order mark, or else from an encoding, which is nil for UTF-8.
func toUTF8(r *bufio.Reader, e encoding.Encoding) io.Reader {
	const leastMark = 0xef
	if start := arrived(r); e == nil && (len(start) == 0 || start[0] < leastMark) {
		return r // which spares most files a copy
	}
	if e == nil {
		e = encoding.Nop
	}
	return transform.NewReader(r, unicode.BOMOverride(e.NewDecoder()))
}

// IsText reports whether a piece of a file was all in its encoding. A decoder gives U+FFFD for bytes that are not.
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

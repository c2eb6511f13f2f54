package input

import (
	"bufio"
	"bytes"
	"io"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/descent/descent/internal/base/option"
	"github.com/descent/descent/internal/base/text"
)

const (
	// replacement is what a decoder gives for bytes that it does not know. A file may also have the character itself.
	replacement = "\ufffd"
	// undecodable takes its place where the bytes are really wrong. It is as long, and is not valid UTF-8.
	undecodable = "\xed\xbf\xbd"
)

// toUTF8 decodes text by its byte-order mark, or else from an encoding, which is nil for UTF-8.
func toUTF8(r *bufio.Reader, e encoding.Encoding) io.Reader {
	name := "utf-8"
	if e != nil {
		name, _ = htmlindex.Name(e) // one that has no name needs no special care
	}
	for marked, mark := range map[string]string{"utf-8": "\xef\xbb\xbf", "utf-16le": "\xff\xfe", "utf-16be": "\xfe\xff"} {
		if startsWith(r, mark) {
			_, _ = r.Discard(len(mark)) // it has arrived
			name = marked
			break
		}
	}
	switch name {
	case "utf-8":
		return r
	case "utf-16le":
		e = unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM)
	case "utf-16be":
		e = unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM)
	}
	return transform.NewReader(r, decoder{e.NewDecoder(), replacedCharacters[name]})
}

// A decoder tells the bytes that are not in an encoding from the valid characters
// for which the library also gives the replacement.
type decoder struct {
	transform.Transformer
	replaced characterReader // nil if there are no such characters
}

func (d decoder) Transform(dst, src []byte, atEOF bool) (written, read int, err error) {
	for {
		out, in := dst[written:], src[read:]
		nOut, nIn, err := d.Transformer.Transform(out, in, atEOF)
		at := bytes.Index(out[:nOut], []byte(replacement))
		if at < 0 {
			return written + nOut, read + nIn, err
		}
		if d.replaced == nil {
			copy(out, bytes.ReplaceAll(out[:nOut], []byte(replacement), []byte(undecodable)))
			return written + nOut, read + nIn, err
		}
		// These encodings have no state. Given only so much room, the library stops at the bytes in question.
		_, start, _ := d.Transformer.Transform(out[:at], in, atEOF)
		character, size := d.replaced(in[start:])
		if size > 0 {
			utf8.EncodeRune(out[at:], character)
		} else {
			_, size, _ = d.Transformer.Transform(out[at:][:len(replacement)], in[start:], atEOF)
			copy(out[at:], undecodable)
		}
		written += at + len(replacement)
		read += start + size
	}
}

// IsText reports whether a piece of a file was all in its encoding.
func IsText(piece []byte, transcoded bool) bool {
	return utf8.Valid(piece) && (!transcoded || !bytes.Contains(piece, []byte(replacement)))
}

// NotText returns the error for a piece of a file that is not in its encoding.
func NotText(piece []byte, transcoded bool) error {
	if transcoded || bytes.Contains(piece, []byte(undecodable)) {
		piece = bytes.ReplaceAll(piece, []byte(undecodable), []byte(replacement))
		return option.Errorf("%s has bytes that are not in the file's encoding; check %s, or save the file as UTF-8", text.Quote(piece), option.Name("Encoding"))
	}
	return option.Errorf("%s is not UTF-8 text; name the file's encoding, as in %s", text.Quote(piece), option.Set("Encoding", "windows-1252"))
}

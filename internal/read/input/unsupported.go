package input

import (
	"bufio"
	"bytes"
)

// An unsupportedError names what keeps a sound file from being read.
type unsupportedError string

func (e unsupportedError) Error() string {
	return string(e) + " is not supported; unpack the file first"
}

var unsupportedArchives = []struct{ name, magic string }{
	{"a 7z archive", "7z\xbc\xaf\x27\x1c"},
	{"a RAR archive", "Rar!\x1a\x07"},
	{"Unix compress (.Z)", "\x1f\x9d"},
	{"lzip", "LZIP\x01"},
	{"LZO", "\x89LZO\x00"},
	{"Snappy", "\xff\x06\x00\x00sNaPpY"},
	{"the legacy format of lz4", "\x02\x21\x4c\x18"},
}

// checkSupported looks at what is about to be read as data, and names it if it is still packed.
func checkSupported(r *bufio.Reader) error {
	for _, archive := range unsupportedArchives {
		if startsWith(r, archive.magic) {
			return unsupportedError(archive.name)
		}
	}
	for _, c := range containers {
		if c.open != nil && startsWith(r, c.magic) {
			return unsupportedError(c.name + " inside another compression")
		}
	}
	if isTar(arrived(r)) {
		return unsupportedError("a tar archive")
	}
	return nil
}

// isTar knows the headers of POSIX and of GNU.
func isTar(start []byte) bool {
	const magicOffset = 257
	magic := start[min(magicOffset, len(start)):]
	return bytes.HasPrefix(magic, []byte("ustar\x0000")) || bytes.HasPrefix(magic, []byte("ustar  \x00"))
}

// arrived returns the bytes that can be seen without waiting for a pipe.
func arrived(r *bufio.Reader) []byte {
	start, _ := r.Peek(r.Buffered())
	return start
}

// isBinary reports whether a byte is a control code that text does not have.
func isBinary(b byte) bool { return b < ' ' && b != '\t' && b != '\n' && b != '\r' }

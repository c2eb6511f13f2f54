package input

import (
	"strings"
	"testing"

	"golang.org/x/text/encoding/htmlindex"
)

// The characters are those that Python's codecs give. An empty text stands for bytes that are not in the encoding.
func TestEncodings(t *testing.T) {
	for _, c := range []struct{ encoding, content, want string }{
		{"gb18030", "a\xd6\xd0", "a中"},
		{"shift_jis", "\x93\xfa", "日"},
		{"windows-1252", "\xe9\x80", "é€"},
		{"windows-1252", "\xff\xfe\xe9\x00", "é"},
		{"utf-16le", "a\x00\xfd\xff", "a\ufffd"},
		{"utf-16be", "\x00a\xff\xfd", "a\ufffd"},
		{"gbk", "a\xfd", ""},
		{"shift_jis", "\xf0\x7f", ""},
		{"windows-1253", "\xaa", ""},
	} {
		e, _ := htmlindex.Get(c.encoding)
		file, err := OpenReader(t.Context(), "f", strings.NewReader(c.content), Options{Encoding: e})
		if err != nil {
			t.Fatal(err)
		}
		if isText := IsText(file.head, file.Transcoded); isText != (c.want != "") || isText && string(file.head) != c.want {
			t.Errorf("%s %x: got %q", c.encoding, c.content, file.head)
		}
	}
}

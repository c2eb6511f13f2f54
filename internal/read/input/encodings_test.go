package input

import (
	"bufio"
	"io"
	"strings"
	"testing"
	"testing/iotest"

	"golang.org/x/text/encoding/htmlindex"
)

func transcode(t *testing.T, name string, r io.Reader) []byte {
	t.Helper()
	e, err := htmlindex.Get(name)
	if err != nil {
		t.Fatal(err)
	}
	decoded, err := io.ReadAll(toUTF8(bufio.NewReader(r), e))
	if err != nil {
		t.Fatal(err)
	}
	return decoded
}

// The characters are those that Python's codecs give.
func TestEveryValidCharacterIsText(t *testing.T) {
	const copies = 1500 // so that some lie across the ends of buffers
	for _, c := range []struct{ encoding, content, want string }{
		{"gb18030", "a\xfd\xb7\xd6\xd0", "a\ue420中"},
		{"gb18030", "\xaa\xa1\xa1\x80\xa7\xa0\xfe\xa0\xa2\xb0", "\ue000\ue505\ue765\ue864\ue76b"},
		{"gb18030", "\x84\x31\xa4\x37,", "\ufffd,"},
		{"gbk", "\xfd\xb7", "\ue420"},
		{"shift_jis", "\xf0\x40a\xf9\xfc", "\ue000a\ue757"},
		{"utf-16le", "a\x00\xfd\xff", "a\ufffd"},
		{"utf-16be", "\x00a\xff\xfd", "a\ufffd"},
		{"utf-8", "a\ufffd", "a\ufffd"},
	} {
		content := strings.Repeat(c.content, copies)
		for _, r := range []io.Reader{strings.NewReader(content), iotest.OneByteReader(strings.NewReader(content))} {
			if got := transcode(t, c.encoding, r); string(got) != strings.Repeat(c.want, copies) || !IsText(got, false) {
				t.Errorf("%s %x: got %.12q", c.encoding, c.content, got)
			}
		}
	}
}

func TestBytesOutsideTheEncodingAreNotText(t *testing.T) {
	for name, content := range map[string]string{
		"gb18030": "a\xfd,", "gbk": "a\xfd", "shift_jis": "\xf0\x7f", "utf-16le": "\x00\xd8a\x00", "utf-16be": "\x00a\xff", "windows-1253": "\xaa",
	} {
		if got := transcode(t, name, strings.NewReader(content)); IsText(got, false) || !strings.Contains(NotText(got, false).Error(), "not in the file's encoding") {
			t.Errorf("%s: got %q", name, got)
		}
	}
}

func TestEveryTwoByteCodeOfGB18030IsACharacter(t *testing.T) {
	var codes []byte
	for first := 0x81; first <= 0xfe; first++ {
		for second := 0x40; second <= 0xfe; second++ {
			if second != 0x7f {
				codes = append(codes, byte(first), byte(second))
			}
		}
	}
	got := transcode(t, "gb18030", strings.NewReader(string(codes)))
	if characters := len([]rune(string(got))); !IsText(got, true) || characters != len(codes)/2 {
		t.Errorf("%d codes give %d characters, or some that are not text", len(codes)/2, characters)
	}
}

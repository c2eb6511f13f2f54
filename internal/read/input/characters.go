package input

import (
	"bytes"
	"unicode/utf8"
)

// This file has the valid characters that the library decodes as U+FFFD: that one itself, and
// the codes for private use, in which Chinese and Japanese systems keep the rare characters of names.

// A characterReader returns the character that src starts with, and its size there, which is 0 if it
// is not one of these. Each takes three bytes in UTF-8.
type characterReader func(src []byte) (character rune, size int)

var replacedCharacters = map[string]characterReader{
	"utf-16le":  readerOf("\xfd\xff", nil),
	"utf-16be":  readerOf("\xff\xfd", nil),
	"gb18030":   readerOf("\x84\x31\xa4\x37", privateChinese),
	"gbk":       readerOf("", privateChinese),
	"shift_jis": readerOf("", privateJapanese),
}

// readerOf is for an encoding with some areas for private use, and perhaps a code for U+FFFD.
func readerOf(replacementCode string, areas []area) characterReader {
	return func(src []byte) (rune, int) {
		if replacementCode != "" && bytes.HasPrefix(src, []byte(replacementCode)) {
			return utf8.RuneError, len(replacementCode)
		}
		for _, a := range areas {
			if character, found := a.find(src); found {
				return character, 2
			}
		}
		return 0, 0
	}
}

// An area is a rectangle of two-byte codes, whose rows are first bytes and whose columns are second bytes.
// Row by row, they stand for consecutive characters.
type area struct {
	firstCode, lastCode int
	firstCharacter      rune
}

func (a area) find(src []byte) (character rune, found bool) {
	const unused = 0x7f // as a second byte
	if len(src) < 2 {
		return 0, false
	}
	row, column := int(src[0]), int(src[1])
	top, left, bottom, right := a.firstCode>>8, a.firstCode&0xff, a.lastCode>>8, a.lastCode&0xff
	if row < top || row > bottom || column < left || column > right || column == unused {
		return 0, false
	}
	place := func(column int) int {
		if left < unused && column > unused {
			column--
		}
		return column - left
	}
	return a.firstCharacter + rune((row-top)*(place(right)+1)+place(column)), true
}

var privateJapanese = []area{{0xf040, 0xf9fc, 0xe000}}

// privateChinese has GB 18030's three user-defined areas, and then the gaps in its other rows.
var privateChinese = []area{
	{0xaaa1, 0xaffe, 0xe000},
	{0xf8a1, 0xfefe, 0xe234},
	{0xa140, 0xa7a0, 0xe4c6},

	{0xa2ab, 0xa2b0, 0xe766},
	{0xa2e4, 0xa2e4, 0xe76d},
	{0xa2ef, 0xa2f0, 0xe76e},
	{0xa2fd, 0xa2fe, 0xe770},
	{0xa4f4, 0xa4fe, 0xe772},
	{0xa5f7, 0xa5fe, 0xe77d},
	{0xa6b9, 0xa6c0, 0xe785},
	{0xa6d9, 0xa6df, 0xe78d},
	{0xa6ec, 0xa6ed, 0xe794},
	{0xa6f3, 0xa6f3, 0xe796},
	{0xa6f6, 0xa6fe, 0xe797},
	{0xa7c2, 0xa7d0, 0xe7a0},
	{0xa7f2, 0xa7fe, 0xe7af},
	{0xa896, 0xa8a0, 0xe7bc},
	{0xa8bc, 0xa8bc, 0xe7c7},
	{0xa8c1, 0xa8c4, 0xe7c9},
	{0xa8ea, 0xa8fe, 0xe7cd},
	{0xa958, 0xa958, 0xe7e2},
	{0xa95b, 0xa95b, 0xe7e3},
	{0xa95d, 0xa95f, 0xe7e4},
	{0xa997, 0xa9a3, 0xe7f4},
	{0xa9f0, 0xa9fe, 0xe801},
	{0xd7fa, 0xd7fe, 0xe810},
	{0xfe51, 0xfe53, 0xe816},
	{0xfe59, 0xfe59, 0xe81e},
	{0xfe61, 0xfe61, 0xe826},
	{0xfe66, 0xfe67, 0xe82b},
	{0xfe6c, 0xfe6d, 0xe831},
	{0xfe76, 0xfe76, 0xe83b},
	{0xfe7e, 0xfe7e, 0xe843},
	{0xfe90, 0xfe91, 0xe854},
	{0xfea0, 0xfea0, 0xe864},
}

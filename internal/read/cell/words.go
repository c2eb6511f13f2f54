package cell

import (
	"bytes"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

// Words splits free text. A word is a run of letters and digits, with any
// apostrophes inside it, in NFKC form and folded case. A symbol such as an emoji
// is a word, and so is each character of a script that has no spaces, whose
// pairs of words are therefore pairs of characters.
//
// Stored models depend on these rules.
type Words struct {
	text   []byte
	ends   []int
	folded []byte // scratch
}

// Len returns the number of words.
func (w *Words) Len() int { return len(w.ends) }

// At returns a word. It is valid until the next Split.
func (w *Words) At(k int) []byte {
	if k == 0 {
		return w.text[:w.ends[0]]
	}
	return w.text[w.ends[k-1]:w.ends[k]]
}

// inWord has each byte that may be part of a word in lower case, and else 0.
var inWord = func() (table [256]byte) {
	for c := range table {
		if c >= utf8.RuneSelf || c == '\'' || isDigit(byte(c)) {
			table[c] = byte(c)
		} else if unicode.IsLetter(rune(c)) {
			table[c] = byte(c) | 0x20
		}
	}
	return table
}()

// Split replaces the words by those of a text.
func (w *Words) Split(text []byte) {
	w.text = w.text[:0]
	w.ends = w.ends[:0]
	for at := 0; at < len(text); at++ {
		start := len(w.text)
		out := w.text
		var all byte
		for ; at < len(text) && inWord[text[at]] != 0; at++ {
			out = append(out, inWord[text[at]])
			all |= text[at]
		}
		switch run := out[start:]; {
		case len(run) == 0:
		case all < utf8.RuneSelf && run[0] != '\'' && run[len(run)-1] != '\'':
			w.text = out
			w.ends = append(w.ends, len(out))
		default:
			w.text = out[:start] // keeps the memory, if it grew
			w.folded = appendCaseFolded(w.folded[:0], norm.NFKC.Bytes(run))
			w.splitRun(w.folded)
		}
	}
}

// SplitTags replaces the words by the Tags of a cell, each of them folded.
func (w *Words) SplitTags(list []byte) {
	w.text, w.ends = w.text[:0], w.ends[:0]
	for tag := range Tags(list) {
		w.text = Fold(w.text, tag)
		w.ends = append(w.ends, len(w.text))
	}
}

var unspaced = []*unicode.RangeTable{
	unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Thai, unicode.Lao, unicode.Khmer, unicode.Myanmar,
}

func (w *Words) splitRun(run []byte) {
	start := len(w.text)
	alone := false // the word in hand is one character that stands alone
	end := func() {
		w.text = w.text[:start+len(bytes.TrimRight(w.text[start:], "'"))]
		if len(w.text) > start {
			w.ends = append(w.ends, len(w.text))
			start = len(w.text)
		}
	}
	for len(run) > 0 {
		r, size := utf8.DecodeRune(run)
		run = run[size:]
		switch open := len(w.text) > start; {
		case open && unicode.IsMark(r):
		case open && !alone && (r == '\'' || r == '’'):
			r = '\''
		case unicode.In(r, unspaced...) || unicode.Is(unicode.So, r):
			end()
			alone = true
		case !unicode.IsLetter(r) && !unicode.IsNumber(r):
			end()
			continue
		case alone:
			end()
			alone = false
		}
		w.text = utf8.AppendRune(w.text, r)
	}
	end()
}

// CountWords estimates a cell's number of words, up to 10, from its spaces and its
// characters of scripts that have none.
func CountWords(b []byte) float64 {
	const most = 10
	words := 0.0
	spaced := true
	for at := 0; at < len(b) && words < most; {
		r, size := utf8.DecodeRune(b[at:])
		at += size
		switch {
		case r >= 0xe00 && unicode.In(r, unspaced...):
			words += 0.5
		case isBlank(r):
			spaced = true
		case spaced:
			words++
			spaced = false
		}
	}
	return words
}

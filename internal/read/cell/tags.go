package cell

import (
	"bytes"
	"encoding/json"
	"iter"
	"strings"
)

// Tags yields the items of a trimmed cell such as Action|Comedy. They have |, ; or a comma between them, and
// may be in brackets and quotes, as JSON and Python write a list. Stored models depend on these rules.
func Tags(b []byte) iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		if last := len(b) - 1; last > 0 && b[0] == '[' && b[last] == ']' {
			b = withoutEscapes(b)
		}
		for tag := range bytes.FieldsFuncSeq(b, func(r rune) bool { return r == '|' || r == ';' || r == ',' }) {
			if tag = bytes.Trim(Trim(tag), `"'`); len(tag) > 0 && !yield(tag) {
				return
			}
		}
	}
}

// withoutEscapes returns what is inside a list's brackets.
func withoutEscapes(list []byte) []byte {
	if bytes.IndexByte(list, '\\') >= 0 {
		if items := []string{}; json.Unmarshal(list, &items) == nil {
			return []byte(strings.Join(items, ","))
		}
	}
	return list[1 : len(list)-1]
}

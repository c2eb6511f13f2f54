package jsonl

import (
	"bytes"
	"encoding/json"
	"errors"
	"testing"
	"unicode/utf8"
)

// Whatever encoding/json takes for an object must give the same strings and numbers here.
func FuzzObject(f *testing.F) {
	f.Add(`{"a":1.5e3,"b":"x\"\u00e9\\","c":null,"d":[{"e":"]"}],"f":true}`)
	f.Add(` { "" : -0 } `)
	f.Add(`{"a":"\`)
	f.Fuzz(func(t *testing.T, line string) {
		s := objectScanner{text: []byte(line + "\n")}
		members, err := s.line(nil)
		var want map[string]json.RawMessage
		isComparable := utf8.ValidString(line) && !bytes.ContainsAny([]byte(line), "\r\n") && !errors.Is(err, errDeep)
		if json.Unmarshal([]byte(line), &want) != nil || want == nil || !isComparable {
			return
		}
		if err != nil {
			t.Fatal(err)
		}
		got := map[string]member{}
		for _, m := range members {
			got[string(m.key)] = m
		}
		for key, raw := range want {
			value := string(raw)
			switch raw[0] {
			case '"':
				_ = json.Unmarshal(raw, &value)
			case 'n':
				value = ""
			case '[', '{':
				continue
			}
			if m, found := got[key]; !found || string(s.text[m.text.Start:m.text.End]) != value {
				t.Errorf("%s is %q, not %q", key, s.text[m.text.Start:m.text.End], value)
			}
		}
	})
}

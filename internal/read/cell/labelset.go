package cell

import (
	"bytes"
	"encoding/json"
	"fmt"
	"iter"
	"regexp"
	"slices"
	"strings"
)

// LabelEnd stands between a row's labels, which together have one name, as a class does. A name with no LabelEnd is one label alone.
const LabelEnd = "\x1f"

// JoinLabels returns the name of some labels together. It sorts them in place.
func JoinLabels(labels []string) string {
	slices.Sort(labels)
	return strings.Join(slices.Compact(labels), LabelEnd) + LabelEnd
}

// Labels yields those that a name stands for.
func Labels(name string) iter.Seq[string] {
	return strings.FieldsFuncSeq(name, func(r rune) bool { return r == rune(LabelEnd[0]) })
}

// AreLabelSets reports whether any name is from JoinLabels.
func AreLabelSets(names []string) bool {
	return slices.ContainsFunc(names, func(name string) bool { return strings.HasSuffix(name, LabelEnd) })
}

// quoted matches a string as Python prints it, and unescaping undoes its backslashes.
var (
	quoted     = regexp.MustCompile(`'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*"`)
	unescaping = strings.NewReplacer(`\\`, `\`, `\'`, `'`)
)

// SplitLabels returns those of a cell, which has a separator between them, or is a list as JSON or Python writes it.
func SplitLabels(list []byte, separator string) (labels []string) {
	var items []any
	add := func(parts [][]byte) {
		for _, part := range parts {
			items = append(items, string(part))
		}
	}
	switch isList := len(list) > 1 && list[0] == '[' && list[len(list)-1] == ']'; {
	case !isList:
		add(bytes.Split(list, []byte(separator)))
	case json.Valid(list):
		decoder := json.NewDecoder(bytes.NewReader(list))
		decoder.UseNumber()
		_ = decoder.Decode(&items) // it is valid
	case list[1] == '\'' || list[1] == '"':
		for _, item := range quoted.FindAll(list, -1) {
			items = append(items, unescaping.Replace(string(item[1:len(item)-1])))
		}
	default:
		add(bytes.Split(bytes.ReplaceAll(list[1:len(list)-1], []byte(separator), []byte(",")), []byte(",")))
	}
	for _, item := range items {
		if name, _ := ClassName(Trim(fmt.Append(nil, item))); item != nil && len(name) > 0 {
			labels = append(labels, string(name))
		}
	}
	return labels
}

package ingest

import (
	"bytes"
	"fmt"
	"regexp"

	"github.com/descent/descent/internal/base/option"
	"github.com/descent/descent/internal/feature"
	"github.com/descent/descent/internal/read/format"
	"github.com/descent/descent/internal/read/input"
)

var arff = regexp.MustCompile(`(?i)\A(\s|%.*)*@relation\s`)

// formatOf returns a file's format. A coding, if there is one, says what to expect.
func (o Options) formatOf(file *input.File, coding *feature.Coding) (string, error) {
	kind, sure := o.Format, true
	switch {
	case kind == "csv" || kind == "tsv":
		kind = format.Delimited
	case kind != "":
	case coding != nil:
		kind, sure = format.Guess(file, o.Target != "", coding.Table)
	default:
		kind, sure = format.Guess(file, o.Target != "", nil)
	}
	if head := file.Head(); !file.IsBinary() && kind != format.Parquet && kind != format.NumPy && 4*bytes.Count(head[:min(len(head), 400)], []byte{0}) > min(len(head), 400) {
		return "", option.Errorf("%s is not UTF-8 text: it is full of zero bytes.\nIf it is UTF-16, say %s or %s",
			file.Name, option.Set("Encoding", "utf-16le"), option.Set("Encoding", "utf-16be"))
	}
	if arff.Match(file.Head()) {
		return "", fmt.Errorf("%s is in Weka's ARFF format, which is not supported; save it as CSV", file.Name)
	}
	if kind == format.JSONL && bytes.HasPrefix(bytes.TrimSpace(file.Head()), []byte("[")) {
		return "", fmt.Errorf("%s is one JSON array, which is not supported; write it as JSON Lines, with one object on each line", file.Name)
	}
	if coding == nil {
		return kind, nil
	}
	expected, what := format.LIBSVM, "LIBSVM files"
	if coding.VW != nil {
		expected, what = format.VW, "VW files"
	} else if coding.Table != nil {
		expected, what = format.Delimited, "tables"
	}
	switch {
	case kind == expected || format.IsTable(kind) && expected == format.Delimited:
		return kind, nil
	case !sure:
		return expected, nil
	}
	return "", fmt.Errorf("%s is in %s format, but the training data were %s", file.Name, kind, what)
}

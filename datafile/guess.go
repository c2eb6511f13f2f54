package datafile

import (
	"bytes"
	"fmt"
	"regexp"

	"github.com/descent/descent/internal/feature"
	"github.com/descent/descent/internal/input"
)

const (
	libsvmFormat    = "libsvm"
	vwFormat        = "vw"
	delimitedFormat = "delimited"
	parquetFormat   = "parquet"
)

var (
	libsvmLine = regexp.MustCompile(`^\s*([^\s,;"|]+|\d+(,\d+)+)?[ \t]*((^|[ \t]+)(\d+|qid):[^\s,;:|]+)+[ \t]*(#.*)?$`)
	vwLine     = regexp.MustCompile(`^[ \t]*([^\s,;"|]+[ \t]*){0,4}\|`)
	tableName  = regexp.MustCompile(`(?i)\.(csv|tsv)(\.\w+)?$`)
)

// formatOf returns a file's format. A coding, if there is one, says what to expect.
func (o Options) formatOf(file *input.File, coding *feature.Coding) (string, error) {
	format, sure := o.Format, true
	switch {
	case format == "csv" || format == "tsv":
		format = delimitedFormat
	case format != "":
	case file.IsParquet():
		format = parquetFormat
	default:
		format, sure = guess(file, o.Target != "")
	}
	if head := file.Head(); format != parquetFormat && 4*bytes.Count(head[:min(len(head), 400)], []byte{0}) > min(len(head), 400) {
		return "", fmt.Errorf("%s is not UTF-8 text: it is full of zero bytes.\nIf it is UTF-16, say --encoding utf-16le or --encoding utf-16be", file.Name)
	}
	if coding == nil {
		return format, nil
	}
	expected, what := libsvmFormat, "LIBSVM files"
	if coding.VW != nil {
		expected, what = vwFormat, "VW files"
	} else if coding.Table != nil {
		expected, what = delimitedFormat, "tables"
	}
	switch {
	case format == expected || format == parquetFormat && expected == delimitedFormat:
		return format, nil
	case !sure:
		return expected, nil
	}
	return "", fmt.Errorf("%s is in %s format, but the training data were %s", file.Name, format, what)
}

// guess goes by what most of the first lines look like, and reports whether that
// look is unmistakable.
func guess(file *input.File, hasTarget bool) (format string, sure bool) {
	var lines, libsvm, vw, separated int
	for line := range bytes.FieldsFuncSeq(file.Head(), func(r rune) bool { return r == '\n' || r == '\r' }) {
		if len(line) > 300 { // its start, up to a whole token
			line = line[:max(1, bytes.LastIndexAny(line[:300], " \t,;"))]
		}
		if line = bytes.TrimRight(line, " \t"); len(line) == 0 || line[0] == '#' {
			continue
		}
		switch {
		case libsvmLine.Match(line):
			libsvm++
		case vwLine.Match(line):
			vw++
		case bytes.ContainsAny(line, ",;\t"):
			separated++
		}
		if lines++; lines == 30 {
			break
		}
	}
	switch named := tableName.MatchString(file.Name); {
	case libsvm > vw+separated && (!hasTarget || libsvm == lines):
		return libsvmFormat, libsvm == lines
	case vw > separated && !named && (!hasTarget || vw == lines):
		return vwFormat, vw == lines && lines > 1
	case named || hasTarget || 2*separated > lines:
		return delimitedFormat, 2*separated > lines && libsvm == 0 && lines > 1
	}
	return libsvmFormat, false
}

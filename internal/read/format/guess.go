package format

import (
	"bytes"
	"regexp"

	"github.com/descent/descent/internal/read/input"
)

// The formats.
const (
	LIBSVM    = "libsvm"
	VW        = "vw"
	Delimited = "delimited"
	Parquet   = "parquet"
)

var (
	libsvmLine = regexp.MustCompile(`^\s*([^\s,;"|]+|\d+(,\d+)+)?[ \t]*((^|[ \t]+)(\d+|qid):[^\s,;:|]+)+[ \t]*(#.*)?$`)
	vwLine     = regexp.MustCompile(`^[ \t]*([^\s,;"|]+[ \t]*){0,4}\||^[-+\d.]+ ([\d.]+ )?[^\s|]+ ?\|`)
	tableName  = regexp.MustCompile(`(?i)\.(csv|tsv)(\.\w+)?$`)
)

// Guess goes by what most of the first lines look like, and reports whether that
// look is unmistakable.
func Guess(file *input.File, hasTarget bool) (format string, sure bool) {
	if file.IsParquet() {
		return Parquet, true
	}
	// These are enough to tell the formats apart, and bound the time that it takes.
	const mostLines, longestLook = 30, 300
	var lines, libsvm, vw, separated int
	for line := range bytes.FieldsFuncSeq(file.Head(), func(r rune) bool { return r == '\n' || r == '\r' }) {
		if len(line) > longestLook { // its start, up to a whole token
			line = line[:max(1, bytes.LastIndexAny(line[:longestLook], " \t,;"))]
		}
		line = bytes.TrimRight(line, " \t")
		if len(line) == 0 || line[0] == '#' {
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
		lines++
		if lines == mostLines {
			break
		}
	}
	switch named := tableName.MatchString(file.Name); {
	case libsvm > vw+separated && (!hasTarget || libsvm == lines):
		return LIBSVM, libsvm == lines
	case vw > separated && !named && (!hasTarget || vw == lines):
		return VW, vw == lines && lines > 1
	case named || hasTarget || 2*separated > lines:
		return Delimited, 2*separated > lines && libsvm == 0 && lines > 1
	}
	return LIBSVM, false
}

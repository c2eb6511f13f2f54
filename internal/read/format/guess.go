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
	JSONL     = "jsonl"
	Workbook  = "xlsx"
)

// IsTable reports whether a format has columns.
func IsTable(format string) bool { return format != LIBSVM && format != VW }

var (
	libsvmLine = regexp.MustCompile(`^\s*([^\s,;"|]+|\d+(,\d+)+)?[ \t]*((^|[ \t]+)(\d+|qid):[^\s,;:|]+)+[ \t]*(#.*)?$`)
	vwLine     = regexp.MustCompile(`^[ \t]*([^\s,;"|]+[ \t]*){0,4}\||^[-+\d.]+ ([\d.]+ )?[^\s|]+ ?\|`)
	// VW's first bar has a space before it and a namespace or a space after. A table's bars are spaced evenly.
	vwBar      = regexp.MustCompile(`^[^|]* \|\S|^\S*\| `)
	jsonStart  = regexp.MustCompile(`\A\s*(\[\s*)?\{\s*["}]`)
	targetName = regexp.MustCompile(`(?i)(^|[ |"])(label|target|class|y)($|[ |"])`)
	tableName  = regexp.MustCompile(`(?i)\.(csv|tsv)(\.\w+)?$`)
)

// Guess goes by what most of the first lines look like, and reports whether that
// look is unmistakable.
func Guess(file *input.File, hasTarget bool) (format string, sure bool) {
	if file.IsParquet() {
		return Parquet, true
	}
	if file.IsZip() {
		return Workbook, true
	}
	if jsonStart.Match(file.Head()) {
		return JSONL, true
	}
	// These are enough to tell the formats apart, and bound the time that it takes.
	const mostLines, longestLook = 30, 300
	var lines, libsvm, vw, separated, barred int
	var first []byte
	for line := range bytes.FieldsFuncSeq(file.Head(), func(r rune) bool { return r == '\n' || r == '\r' }) {
		if first == nil {
			first = line
		}
		if bars := bytes.Count(line, []byte("|")); bars > 0 && bars == bytes.Count(first, []byte("|")) && !vwBar.Match(line) {
			barred++
		}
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
	// A header has no number at its start, where those formats have their labels.
	isHeader := len(first) > 0 && !bytes.ContainsAny(first[:1], "+-.0123456789|'#") && !bytes.Contains(first, []byte(":"))
	hasTarget = hasTarget || isHeader && targetName.Match(first) && !vwBar.Match(first)
	isTableHeader := isHeader && bytes.ContainsAny(first, ",;\t") && !bytes.Contains(first, []byte("|")) // above cells such as Action|Comedy
	switch named := isTableHeader || tableName.MatchString(file.Name); {
	case barred >= lines && lines > 0 && hasTarget:
		return Delimited, false
	case libsvm > vw+separated && (!hasTarget || libsvm == lines):
		return LIBSVM, libsvm == lines
	case vw > separated && !named && (!hasTarget || vw == lines):
		return VW, vw == lines && lines > 1 && barred < lines
	case named || hasTarget || 2*separated > lines:
		return Delimited, 2*separated > lines && libsvm == 0 && lines > 1
	}
	return LIBSVM, false
}

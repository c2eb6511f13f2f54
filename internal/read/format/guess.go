package format

import (
	"bytes"
	"regexp"

	"github.com/descent/descent/internal/feature"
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
	NumPy     = "npy"
	FastText  = "fasttext"
)

// LabelPrefix starts a label in fastText's format.
const LabelPrefix = "__label__"

// IsTable reports whether a format has columns.
func IsTable(format string) bool { return format != LIBSVM && format != VW }

var (
	libsvmLine = regexp.MustCompile(`^\s*([^\s,;"|]+(,[^\s,;"|]+)*)?[ \t]*((^|[ \t]+)(\d+|qid):[^\s,;:|]+)+[ \t]*(#.*)?$`)
	vwLine     = regexp.MustCompile(`^[ \t]*([^\s,;"|]+[ \t]*){0,4}\||^[-+\d.]+ ([\d.]+ )?[^\s|]+ ?\|`)
	// VW's first bar has a space before it and a namespace or a space after. A table's bars are spaced evenly.
	vwBar      = regexp.MustCompile(`^[^|]* \|\S|^\S*\| `)
	jsonStart  = regexp.MustCompile(`\A\s*(\[\s*)?\{\s*["}]`)
	targetName = regexp.MustCompile(`(?i)(^|[ |"])(label|target|class|y)($|[ |"])`)
	tableName  = regexp.MustCompile(`(?i)\.(csv|tsv)(\.\w+)?$`)
)

// Guess goes by what most of the first lines look like, and reports whether that
// look is unmistakable. Like, if not nil, is a table that the file should be like.
func Guess(file *input.File, hasTarget bool, like *feature.Table) (format string, sure bool) {
	if file.IsNumPy() {
		return NumPy, true
	}
	if file.IsParquet() {
		return Parquet, true
	}
	if file.IsZip() {
		return Workbook, true
	}
	if jsonStart.Match(file.Head()) {
		return JSONL, true
	}
	if like != nil && like.IsFastText && (!tableName.MatchString(file.Name) || bytes.Contains(file.Head(), []byte(LabelPrefix))) {
		return FastText, true // whose text may look like anything
	}
	mayBeFastText := like == nil && !hasTarget

	// These are enough to tell the formats apart, and bound the time that it takes.
	const mostLines, longestLook = 30, 300
	var lines, libsvm, vw, separated, barred, labelled int
	var first []byte
	for line := range bytes.FieldsFuncSeq(file.Head(), func(r rune) bool { return r == '\n' || r == '\r' }) {
		if first == nil {
			first = line
		}
		if bars := bytes.Count(line, []byte("|")); bars > 0 && bars == bytes.Count(first, []byte("|")) && !vwBar.Match(line) {
			barred++
		}
		if bytes.Contains(line, []byte(LabelPrefix)) {
			labelled++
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
	case mayBeFastText && max(libsvm, vw) < lines && (bytes.Contains(first, []byte(LabelPrefix)) || 2*labelled > lines && !hasTarget && !named):
		return FastText, true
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

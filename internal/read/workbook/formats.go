package workbook

import (
	"cmp"
	"regexp"
	"strings"

	"github.com/xuri/excelize/v2"
)

// A cell is stored as a number, and its style says whether that is a date, a time or a percentage. Styles
// also round numbers and put dates in a local order. So each is replaced by one that keeps only its meaning.

// The formats that take their place.
const (
	date     = "yyyy-mm-dd"
	dateTime = "yyyy-mm-dd hh:mm:ss"
	duration = "[hh]:mm:ss"
	lap      = "[hh]:mm:ss.000"
	percent  = "0.0000000000000%"
	// asStored is no format's number, so the library gives the value as it is.
	asStored = 163
)

// showInFull replaces every style's number format.
func showInFull(book *excelize.File) error {
	if book.Styles == nil || book.Styles.CellXfs == nil {
		return nil
	}
	codes := map[int]string{}
	if book.Styles.NumFmts != nil {
		for _, f := range book.Styles.NumFmts.NumFmt {
			codes[f.NumFmtID] = f.FormatCode
		}
	}
	ids := map[string]int{"": asStored}
	for at := range len(book.Styles.CellXfs.Xf) {
		own := book.Styles.CellXfs.Xf[at].NumFmtID
		if own == nil {
			continue
		}
		format := meaningOf(cmp.Or(codes[*own], builtIn(*own)))
		if _, known := ids[format]; !known {
			style, err := book.NewStyle(&excelize.Style{CustomNumFmt: &format})
			if err != nil {
				return err
			}
			ids[format] = *book.Styles.CellXfs.Xf[style].NumFmtID
		}
		book.Styles.CellXfs.Xf[at].NumFmtID = new(ids[format])
	}
	return nil
}

// builtIn returns a code that means the same as one of the numbered formats of ECMA-376, part 1, §18.8.30.
func builtIn(id int) string {
	switch {
	case id == 9 || id == 10:
		return percent
	case id == 22:
		return dateTime
	case id == 47:
		return lap
	case 18 <= id && id <= 21, id == 45, id == 46, 32 <= id && id <= 35, id == 55, id == 56:
		return duration
	case 14 <= id && id <= 17, 27 <= id && id <= 36, 50 <= id && id <= 58:
		return date
	}
	return ""
}

// literals matches what a code only shows: quoted and escaped text, padding, colours and locales.
var literals = regexp.MustCompile(`"[^"]*"|[\\_*].|\[[^\]hms][^\]]*\]|\[magenta\]|general|am/pm|e[+-]`)

// meaningOf returns the format that takes the place of a code, or "" for a plain number.
func meaningOf(code string) string {
	first, _, _ := strings.Cut(literals.ReplaceAllString(strings.ToLower(code), ""), ";")
	hasTime := strings.ContainsAny(first, "hs")
	switch {
	case strings.ContainsAny(first, "yd") && hasTime:
		return dateTime
	case strings.Contains(first, "s.0"):
		return lap
	case hasTime:
		return duration
	case strings.ContainsAny(first, "ymd"):
		return date
	case strings.Contains(first, "%"):
		return percent
	case len(first) > 1 && strings.Trim(first, "0") == "": // as a postcode's zeros are kept
		return first
	}
	return ""
}

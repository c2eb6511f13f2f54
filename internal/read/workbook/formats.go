package workbook

import (
	"cmp"
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/xuri/excelize/v2"

	"github.com/descent/descent/internal/read/cell"
	"github.com/descent/descent/internal/read/records"
)

// A cell is stored as a number, and its style's format says whether that is a date, a time or a percentage.
// The formats are in ECMA-376, part 1, §18.8.30 and §18.8.31, and the date systems in §18.17.4.

// A meaning is what is left of a format without its rounding and its local order.
type meaning int

const (
	plain meaning = iota
	percentage
	date
	dateTime
	timeOfDay
	elapsed
	// dateOrTime is a date in Japanese and Korean, and a time of day in Chinese.
	dateOrTime
	// Beyond padded, a meaning counts the digits to which zeros fill a whole number, as they do a postcode.
	padded
)

// meaningsOf returns that of each style.
func meaningsOf(book *excelize.File) (meanings []meaning) {
	if book.Styles == nil || book.Styles.CellXfs == nil {
		return nil
	}
	codes := map[int]string{}
	if book.Styles.NumFmts != nil {
		for _, f := range book.Styles.NumFmts.NumFmt {
			codes[f.NumFmtID] = f.FormatCode
		}
	}
	for _, style := range book.Styles.CellXfs.Xf {
		id := *cmp.Or(style.NumFmtID, new(int))
		if code, isOwn := codes[id]; isOwn {
			meanings = append(meanings, meaningOf(code))
		} else {
			meanings = append(meanings, builtIn(id))
		}
	}
	return meanings
}

// builtIn returns the meaning of a numbered format. Those from 27 to 36 and from 50 to 58 are East Asian, and those from 59 are Thai.
func builtIn(id int) meaning {
	switch id {
	case 9, 10, 67, 68:
		return percentage
	case 14, 15, 16, 17, 27, 28, 29, 30, 31, 36, 50, 51, 54, 57, 58, 71, 72, 73, 74, 81, 52, 53:
		return date
	case 22, 77:
		return dateTime
	case 18, 19, 20, 21, 32, 33, 45, 47, 75, 76, 78, 80:
		return timeOfDay
	case 46, 79:
		return elapsed
	case 34, 35, 55, 56:
		return dateOrTime
	}
	return plain
}

// literals matches what a code only shows: quoted and escaped text, padding, colours and locales.
var literals = regexp.MustCompile(`"[^"]*"|[\\_*].|\[[^\]hms][^\]]*\]|\[magenta\]|general|am/pm|e[+-]`)

func meaningOf(code string) meaning {
	first, _, _ := strings.Cut(literals.ReplaceAllString(strings.ToLower(code), ""), ";")
	switch hasTime := strings.ContainsAny(first, "hs"); {
	case strings.Contains(first, "["):
		return elapsed
	case strings.ContainsAny(first, "yd") && hasTime:
		return dateTime
	case hasTime:
		return timeOfDay
	case strings.ContainsAny(first, "ymd"):
		return date
	case strings.Contains(first, "%"):
		return percentage
	case len(first) > 1 && strings.Trim(first, "0") == "":
		return padded + meaning(len(first))
	}
	return plain
}

// value returns what a stored number is, and appends how it would look in full.
func (m meaning) value(dst []byte, x float64, is1904 bool) (records.Value, []byte) {
	const longestSum = 1000 // days; a larger number that is shown as a time of day has a date in it
	v := records.Value{Type: records.Number, Number: x}
	switch {
	case m == percentage:
		v.Type = records.Percentage
		return v, append(strconv.AppendFloat(dst, 100*x, 'g', 15, 64), '%')
	case m > padded && x >= 0 && cell.IsSmallWhole(x):
		return records.Value{}, fmt.Appendf(dst, "%0*d", int(m-padded), int64(x))
	case m == timeOfDay && x > longestSum:
		v = inSeconds(math.Mod(x, 1), records.Duration)
	case m == timeOfDay || m == elapsed || m == dateOrTime && x < 1:
		v = inSeconds(x, records.Duration)
	case m == date || m == dateOrTime:
		v = inSeconds(math.Floor(daysSince1970(x, is1904)), records.Instant)
	case m == dateTime:
		v = inSeconds(daysSince1970(x, is1904), records.Instant)
		v.Zone.Zoning = cell.WithoutZone
		return v, time.Unix(int64(v.Number), int64(v.Nanoseconds)).UTC().AppendFormat(dst, time.DateTime+".999")
	}
	return v, v.Spell(dst)
}

// daysSince1970 reads a date's serial number. The 1900 system counts a 29 February in 1900, which had
// none. The programs that write dates before 1900 count back from 30 December 1899.
func daysSince1970(serial float64, is1904 bool) float64 {
	const from1899, from1904, leapDay = 25569, 24107, 60
	switch {
	case is1904:
		return serial - from1904
	case 1 <= serial && serial < leapDay:
		serial++
	}
	return serial - from1899
}

// inSeconds rounds to the millisecond, as spreadsheets do.
func inSeconds(days float64, t records.Type) records.Value {
	milliseconds := int64(math.Round(days * records.SecondsPerDay * 1000))
	return records.Value{Type: t, Number: float64(milliseconds / 1000), Nanoseconds: int32(milliseconds % 1000 * 1e6)}
}

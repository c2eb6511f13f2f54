package workbook_test

import (
	"archive/zip"
	"bytes"
	"cmp"
	"fmt"
	"math"
	"strconv"
	"strings"
	"testing"

	"github.com/descent/descent/datafile"
	"github.com/descent/descent/internal/matrix/block"
	"github.com/descent/descent/internal/read/delimited"
	"github.com/descent/descent/internal/read/records"
	"github.com/descent/descent/internal/read/workbook"
	"github.com/descent/descent/internal/testkit/testenv"
)

// A book is written as XML, so that the tests depend on ECMA-376 and not on a library. Style n has the built-in
// format n, and those from 100 have the codes.
type book struct {
	properties string
	codes      []string
	sheets     []string
}

func (b book) file() string {
	const relationship = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
	var sheets, links, formats, styles string
	parts := map[string]string{"[Content_Types].xml": "<Types/>"}
	for k, sheet := range b.sheets {
		sheets += fmt.Sprintf(`<sheet name="S%d" sheetId="%[1]d" r:id="r%[1]d"/>`, k+1)
		links += fmt.Sprintf(`<Relationship Id="r%d" Type="%s/worksheet" Target="worksheets/sheet%[1]d.xml"/>`, k+1, relationship)
		parts[fmt.Sprintf("xl/worksheets/sheet%d.xml", k+1)] = "<worksheet>" + sheet + "</worksheet>"
	}
	for id := range 100 + len(b.codes) {
		if id >= 100 {
			formats += fmt.Sprintf(`<numFmt numFmtId="%d" formatCode='%s'/>`, id, b.codes[id-100])
		}
		styles += fmt.Sprintf(`<xf numFmtId="%d"/>`, id)
	}
	const space = ` xmlns="http://schemas.openxmlformats.org/spreadsheetml/2006/main"`
	const linksStart = `<Relationships xmlns="http://schemas.openxmlformats.org/package/2006/relationships">`
	parts["_rels/.rels"] = linksStart + `<Relationship Id="r" Type="` + relationship + `/officeDocument" Target="xl/workbook.xml"/></Relationships>`
	parts["xl/_rels/workbook.xml.rels"] = linksStart + links + "</Relationships>"
	parts["xl/workbook.xml"] = "<workbook" + space + ` xmlns:r="` + relationship + `">` + b.properties + "<sheets>" + sheets + "</sheets></workbook>"
	parts["xl/styles.xml"] = "<styleSheet" + space + "><numFmts>" + formats + "</numFmts><cellXfs>" + styles + "</cellXfs></styleSheet>"
	var out bytes.Buffer
	archive := zip.NewWriter(&out)
	for name, content := range parts {
		w, _ := archive.Create(name)
		_, _ = w.Write([]byte(content)) // to memory
	}
	_ = archive.Close()
	return out.String()
}

// rows takes each with | between its cells. A cell is XML, a number, empty, or else text.
func rows(all ...string) string {
	sheet := "<sheetData>"
	for _, row := range all {
		sheet += "<row>"
		for c := range strings.SplitSeq(row, "|") {
			if _, err := strconv.ParseFloat(c, 64); err == nil {
				c = "<c><v>" + c + "</v></c>"
			} else if !strings.HasPrefix(c, "<") {
				c = `<c t="inlineStr"><is><t>` + c + "</t></is></c>"
			}
			sheet += c
		}
		sheet += "</row>"
	}
	return sheet + "</sheetData>"
}

func (b book) sample(t *testing.T) *records.Batch {
	t.Helper()
	file := b.file()
	sheet, err := workbook.Read(t.Context(), strings.NewReader(file), int64(len(file)), "", nil)
	if err != nil {
		t.Fatal(err)
	}
	table, err := sheet.Table(t.Context(), "f", delimited.Hints{Targets: []string{"y"}})
	if err != nil {
		t.Fatal(err)
	}
	return table.Sample()
}

// shown returns the type and the text of one number in some style.
func (b book) shown(t *testing.T, style int, number string) string {
	t.Helper()
	b.sheets = []string{rows("x|y", fmt.Sprintf(`<c s="%d"><v>%s</v></c>|1`, style, number))}
	cells := b.sample(t)
	types := map[records.Type]string{records.Number: "number", records.Percentage: "percentage", records.Instant: "instant", records.Duration: "duration", records.Text: "text"}
	return types[cells.Value(0, 0).Type] + " " + string(cells.Raw(0, 0))
}

// The formats are those of part 1, §18.8.30. Serial 45322 is 31 January 2024.
func TestEveryBuiltInFormat(t *testing.T) {
	want := map[int]string{}
	for shown, ids := range map[string][]int{
		"percentage 4532275%":         {9, 10, 67, 68},
		"instant 2024-01-31":          {14, 15, 16, 17, 27, 28, 29, 30, 31, 34, 35, 36, 50, 51, 52, 53, 54, 55, 56, 57, 58, 71, 72, 73, 74, 81},
		"instant 2024-01-31 18:00:00": {22, 77},
		"duration 18:00:00":           {18, 19, 20, 21, 32, 33, 45, 47, 75, 76, 78, 80},
		"duration 1087746:00:00":      {46, 79},
	} {
		for _, id := range ids {
			want[id] = shown
		}
	}
	for id := range 82 {
		if got := (book{}).shown(t, id, "45322.75"); got != cmp.Or(want[id], "number 45322.75") {
			t.Errorf("format %d gives %s", id, got)
		}
	}
	for _, id := range []int{34, 35, 55, 56} { // which are times in Chinese
		if got := (book{}).shown(t, id, "0.75"); got != "duration 18:00:00" {
			t.Errorf("format %d gives %s", id, got)
		}
	}
}

func TestCodesAndDateSystems(t *testing.T) {
	const from1904 = `<workbookPr date1904="1"/>`
	for _, c := range []struct{ properties, code, number, want string }{
		{"", "yyyy-mm-dd", "1", "instant 1900-01-01"},
		{"", "yyyy-mm-dd", "59", "instant 1900-02-28"},
		{"", "yyyy-mm-dd", "61", "instant 1900-03-01"},
		{"", "yyyy-mm-dd", "2958465", "instant 9999-12-31"},
		{"", "yyyy-mm-dd", "-18260", "instant 1850-01-01"},
		{"", "d/m/y h:mm", "-18259.25", "instant 1850-01-01 18:00:00"},
		{from1904, "yyyy-mm-dd", "0", "instant 1904-01-01"},
		{from1904, "yyyy-mm-dd", "43860", "instant 2024-01-31"},
		{from1904, "h:mm AM/PM", "0.75", "duration 18:00:00"},
		{from1904, "[h]:mm", "-1.25", "duration -30:00:00"},
		{"", "mm:ss.00", "0.001", "duration 00:01:26.4"},
		{"", "[$-F800]dddd, mmmm dd", "45322", "instant 2024-01-31"},
		{"", `#,##0 "days";[Red](#,##0)`, "-2000.126", "number -2000.126"},
		{"", "0.0E+00", "1.5", "number 1.5"},
		{"", "[$€-407] 0.00", "1.234", "number 1.234"},
		{"", "00000", "501", "text 00501"},
	} {
		if got := (book{properties: c.properties, codes: []string{c.code}}).shown(t, 100, c.number); got != c.want {
			t.Errorf("%s as %s %s: got %s, want %s", c.number, c.code, c.properties, got, c.want)
		}
	}
}

func TestOnlyTextHasADecimalMark(t *testing.T) {
	file := book{sheets: []string{rows("x|z|y", "1.234|0,25|1", "0.5|1.234|2", "0,75|1,5|3")}}.file()
	for _, decimal := range []string{"", "comma"} {
		data, err := testenv.Read(t, file, datafile.Options{Decimal: decimal})
		if err != nil {
			t.Fatal(err)
		}
		for at, sum := range []float64{1.234 + 0.5 + 0.75, 0.25 + 1.234 + 1.5} {
			if mean := block.Of(data).Schema().Coding().Table.Columns[at].Mean; math.Abs(3*mean-sum) > 1e-12 {
				t.Errorf("under %q, column %d has the mean %v", decimal, at, mean)
			}
		}
	}
}

func TestMergedCellsEachHaveTheValue(t *testing.T) {
	merges := `<mergeCells><mergeCell ref="A1:C1"/><mergeCell ref="A3:A5"/><mergeCell ref="B6:C6"/></mergeCells>`
	cells := book{sheets: []string{rows("Sales", "region|x|y", "north|1|2", "|3|4", "|5|6", "south|7") + merges}}.sample(t)
	var got []string
	for k := range 3 * cells.Len() {
		got = append(got, string(cells.Raw(k/3, k%3)))
	}
	if strings.Join(got, " ") != "north 1 2 north 3 4 north 5 6 south 7 7" {
		t.Errorf("got %q", got)
	}
}

func TestWhatIsWrongIsNamed(t *testing.T) {
	withFormula := func(value string) []string {
		return []string{rows("x|z|y", "1|2|3", "4|<c><f>A3*2</f>"+value+"</c>|5")}
	}
	const unstored = `row 3, column "z": the cell is a formula whose value`
	for _, c := range []struct {
		book
		want string
	}{
		{book{sheets: withFormula("")}, unstored},
		{book{sheets: withFormula("<v/>")}, unstored},
		{book{sheets: withFormula("<v>0</v>"), properties: `<calcPr fullCalcOnLoad="1"/>`}, unstored},
		{book{sheets: []string{rows("Read me first"), rows("x|y", "1|2")}}, "also has S2. To read another sheet, say --sheet S2"},
		{book{sheets: []string{strings.TrimSuffix(rows("x|y", "1|2"), "</row></sheetData>")}}, "damaged"},
		{book{sheets: []string{rows("x|y", `1|2|<c r="XFD2"><v>1</v></c>`) + `<sheetData><row r="1000000"><c><v>1</v></c></row></sheetData>`}}, "more cells than the limit"},
	} {
		if _, err := testenv.Read(t, c.file(), datafile.Options{Target: "y"}); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("got %v, want %s", err, c.want)
		}
	}
	for value, ignored := range map[string][]string{"": {"z"}, "<v>0</v>": nil} {
		if _, err := testenv.Read(t, book{sheets: withFormula(value)}.file(), datafile.Options{Ignore: ignored}); err != nil {
			t.Error(err)
		}
	}
}

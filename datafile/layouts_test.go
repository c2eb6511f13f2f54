package datafile_test

import (
	"archive/zip"
	"bytes"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/xuri/excelize/v2"

	"github.com/descent/descent/internal/matrix/block"
	"github.com/descent/descent/internal/testkit/testenv"
)

func TestLayoutsGiveTheSameRows(t *testing.T) {
	const plain = "c,x,z,y\nu,1,5.5,2\nv,3,7,4\nu,2,1,9\nv,8,2,1\nu,4,3,6\n"
	want := show(must(testenv.Read(t, plain, options{})))
	head, rest := "c,x,z,y\nu,1,5.5,2\nv,3,7,4\n", "u,2,1,9\nv,8,2,1\nu,4,3,6\n"
	for text, leftOut := range map[string]string{
		strings.ReplaceAll(plain, ",", "|"):                                                "",
		strings.ReplaceAll(plain, ",", " | "):                                              "",
		strings.ReplaceAll(plain, ",", " "):                                                "",
		strings.ReplaceAll(plain, ",", "    "):                                             "",
		"  c  x   z\ty \n \"u\" 1 5.5\t2\n v  3   7\t4\n u 2 1\t9\n v 8 2\t1\n u 4 3\t6\n": "",
		"\"c\" \"x\" \"z\" \"y\"\n\"1\" \"u\" 1 5.5 2\n\"2\" \"v\" 3 7 4\n\"3\" \"u\" 2 1 9\n\"4\" \"v\" 8 2 1\n\"5\" \"u\" 4 3 6\n": "",
		"c,x,z,y\na,u,1,5.5,2\nb,v,3,7,4\nc,u,2,1,9\nd,v,8,2,1\ne,u,4,3,6\n":                                                         "",
		"North\n" + head + "South, 2024\nc,x,z,y\n" + rest:                                                                           "2 lines of titles or notes, 1 repeat of the header",
		"North,,,\n" + head + ",,,\nSouth,,,\nc,x,z,y\n" + rest:                                                                      "2 lines of titles or notes, 1 repeat of the header",
		head + "\nSouth\n" + rest + "\nSource: a survey\nSee the notes\n":                                                            "3 lines of titles or notes",
		strings.Replace(plain, "\n", "\n,kg,m/s,(USD)\n", 1):                                                                         "1 row of units",
		plain + "Grand Total,18,18.5,22\n":                                                                                           "1 row of totals",
		plain + "Gesamt,18,18.5,22\n":                                                                                                "1 row of totals",
		plain + ",18,Total,22\n\nSource: a survey\n":                                                                                 "1 line of titles or notes, 1 row of totals",
		head + "Total,4,12.5,6\n" + rest + "Total,14,6,16\nGrand Total,18,18.5,22\n":                                                 "3 rows of totals",
		`{"c":"u","x":1,"z":5.5,"y":2}` + "\r\n\n" + ` { "y" : 4, "z": 7e0, "x": "3", "c": "\u0076", "more": {"a": ["}"]} }` + "\n" +
			`{"c":"u","x":2,"z":1,"y":9,"more":null}` + "\n" + `{"c":"v","x":8,"z":2,"y":1}` + "\n" + `{"c":"u","x":4,"z":3,"y":6}`: "",
	} {
		for _, target := range []string{"", "y"} {
			data, err := testenv.Read(t, text, options{Target: target})
			if err != nil {
				t.Errorf("%q: %v", text, err)
				continue
			}
			if got := block.Of(data).Notes().LeftOut.String(); show(data) != want || got != leftOut {
				t.Errorf("%q gives %s, without %s", text, show(data), got)
			}
			if later, err := testenv.Read(t, text, options{Schema: data.Schema()}); err != nil || show(later) != want {
				t.Errorf("%q as a later file: error %v", text, err)
			}
		}
	}
}

func TestQuotesAndGaps(t *testing.T) {
	for _, c := range []struct{ text, target, want string }{
		{"t\ty\n\"one\ntwo\tthree\"\ta\nfour\tb\n", "", "a[t=one\ntwo\tthree] b[t=four]"},
		{"t,y\n\"say \\\"hi\\\"\",a\n\"5\\\",6\\\\\",b\n", "", `a[t=say "hi"] b[t=5",6\]`},
		{"t,y\n\"C:\\dir\\\",a\n\"x\\\"\"y\",b\n", "", `a[t=C:\dir\] b[t=x\"y]`},
		{"city name   y\nNew York    a\nRome        b\nSan Jose    a\n", "y", "a[city name=New York] b[city name=Rome] a[city name=San Jose]"},
		{"18.0   8\t\"ford torino\"\n16.0   8\t\"amc rebel\"\n", "1", "18[column3=ford torino] 16[column3=amc rebel]"},
	} {
		if data, err := testenv.Read(t, c.text, options{Target: c.target}); err != nil {
			t.Errorf("%q: %v", c.text, err)
		} else if got := show(data); got != c.want {
			t.Errorf("%q gives %q", c.text, got)
		}
	}
}

// The first rows, or the first chunk, do not show these.
func TestWhatComesLateInALongFile(t *testing.T) {
	var blocks, rows, objects strings.Builder
	total := 0
	for i := range 60_000 {
		if i%7 == 0 {
			blocks.WriteString("\nBlock, the next\nin all,,\nx,z,y\n")
		}
		fmt.Fprintf(&blocks, "%d,%d,%d\n", i%9, i%5, i%3)
		fmt.Fprintf(&rows, "%d,%d,\n", i%3, i%9)
		fmt.Fprintf(&objects, `{"x":%d,"y":%d}`+"\n", i%9, i%3)
		total += i % 9
	}
	for _, c := range []struct {
		text, target   string
		rows, features int
	}{
		{blocks.String(), "y", 60_000, 2},
		{rows.String() + "1,2,3\n1,2,4\n", "1", 60_002, 3},
		{rows.String() + fmt.Sprintf("60000,%d,\n", total), "1", 60_000, 1},
		{objects.String() + `{"x":1,"late":2,"y":1}` + "\n" + `{"late":3,"y":1}`, "y", 60_002, 4},
	} {
		data, err := testenv.Read(t, c.text, options{Target: c.target})
		if err != nil {
			t.Errorf("%.30q: %v", c.text, err)
		} else if features := block.Of(data).Schema().Len(); data.Rows() != c.rows || features != c.features || data.Skipped() > 0 {
			t.Errorf("%.30q: %d rows, %d features", c.text, data.Rows(), features)
		}
	}
}

func zipped(parts ...string) string {
	var file bytes.Buffer
	archive := zip.NewWriter(&file)
	for part := range slices.Chunk(parts, 2) {
		must(must(archive.Create(part[0])).Write([]byte(part[1])))
	}
	must(0, archive.Close())
	return file.String()
}

func TestWhatIsRefusedByName(t *testing.T) {
	for text, want := range map[string]string{
		"% notes\n@RELATION iris\n@attribute x numeric\n@data\n1,2\n": "ARFF",
		`[{"x":1,"y":2}]`:                        "one JSON array",
		"{\n \"x\": 1\n}\n":                      "line 1: the line ends inside its object",
		`{"x":1,"y":2}` + "\n" + `{"x":oops}`:    `line 2: this is not a JSON object: a value should come before "oops}"`,
		`{"x":1,"y":2,"x":3}`:                    `line 1, column "x": the object has this key twice`,
		`{"y":1,"x":` + strings.Repeat("[", 1e6): "nests deeper than the limit",
		zipped("a.csv", "x,y\n"):                 "zip archive, which is not supported",
	} {
		if _, err := testenv.Read(t, text, options{}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.40q: got %v, want %s", text, err, want)
		}
	}
}

func TestAWorkbookIsReadAsItsUserSeesIt(t *testing.T) {
	book := excelize.NewFile()
	must(book.NewSheet("Data"))
	must(book.NewSheet("Other"))
	must(0, book.SetSheetRow("Other", "A1", &[]any{"k", "y"}))
	must(0, book.SetSheetRow("Other", "A2", &[]any{1, "a"}))
	when := time.Date(2024, 2, 11, 18, 30, 15, 0, time.UTC)
	for at, row := range [][]any{
		{"Sales, by day"},
		{},
		{"when", "day", "took", "share", "cost", "zip", "ok", "y", "note"},
		{when, 45323, 1.25, 0.125, 1.234, 501, true, "a", "two\nlines"},
		{when.AddDate(0, 0, 1), 45324, 0.5, 1.5, -2000.126, 90210, false, "b"},
	} {
		must(0, book.SetSheetRow("Data", fmt.Sprint("B", at+1), &row))
	}
	for column, format := range map[string]string{"C": `d"th of "mmm`, "D": "[h]:mm", "E": "0%", "F": `#,##0 "days";[Red](#,##0)`, "G": "00000"} {
		must(0, book.SetCellStyle("Data", column+"4", column+"5", must(book.NewStyle(&excelize.Style{CustomNumFmt: &format}))))
	}
	file := must(book.WriteToBuffer()).String()
	const text = "when,day,took,share,cost,zip,ok,y,note\n" +
		"2024-02-11 18:30:15,2024-02-01,30:00:00,12.5%,1.234,00501,TRUE,a,\"two\nlines\"\n" +
		"2024-02-12 18:30:15,2024-02-02,12:00:00,150%,-2000.126,90210,FALSE,b,\n"
	opts := options{NoScale: true, Categorical: []string{"zip"}}
	m := train(t, text, opts)
	if got, want := scores(t, m, file, options{}), scores(t, m, text, options{}); !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
	data := must(testenv.Read(t, file, opts))
	if leftOut := block.Of(data).Notes().LeftOut.String(); show(data) != show(must(testenv.Read(t, text, opts))) || !strings.HasSuffix(leftOut, "1 other sheet") {
		t.Errorf("got %s, without %s", show(data), leftOut)
	}
	if other := must(testenv.Read(t, file, options{Sheet: "other"})); other.Rows() != 1 {
		t.Errorf("the other sheet has %d rows", other.Rows())
	}
	if _, err := testenv.Read(t, file, options{Sheet: "none"}); err == nil || !strings.Contains(err.Error(), "Sheet1, Data, Other") {
		t.Errorf("got %v", err)
	}
}

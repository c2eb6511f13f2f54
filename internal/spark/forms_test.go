package spark

import (
	"bytes"
	"compress/gzip"
	"context"
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/andybalholm/brotli"
	"github.com/klauspost/compress/zstd"
	"github.com/parquet-go/parquet-go"
	"github.com/pierrec/lz4/v4"
	"github.com/ulikunitz/xz"
	"github.com/ulikunitz/xz/lzma"
	"github.com/xuri/excelize/v2"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"

	"github.com/descent/descent/datafile"
)

func must[T any](x T, err error) T {
	if err != nil {
		panic(err)
	}
	return x
}

// rowsOf formats rows from their number, a quantity, a town and a label.
func rowsOf(count int, format string) string {
	random := rand.New(rand.NewPCG(uint64(count), 6))
	var rows strings.Builder
	for i := range count {
		x := 10 + random.IntN(50)
		fmt.Fprintf(&rows, format+"\n", i, x, []string{"Oslo", "Köln", "Rome"}[random.IntN(3)], []string{"no", "yes"}[(x+random.IntN(40))/55])
	}
	return rows.String()
}

func packed[W io.WriteCloser](text string, w func(io.Writer) W) string {
	var out bytes.Buffer
	packer := w(&out)
	must(io.WriteString(packer, text))
	must(0, packer.Close())
	return out.String()
}

func workbookOf(csv string) string {
	book := excelize.NewFile()
	must(book.NewSheet("sales"))
	must(0, book.SetCellValue("Sheet1", "A1", "notes"))
	for i, line := range strings.Fields(csv) {
		must(0, book.SetSheetRow("sales", fmt.Sprint("A", i+1), new(strings.Split(line, ","))))
	}
	return must(book.WriteToBuffer()).String()
}

func parquetOf(labels ...string) string {
	type row struct {
		X     float64 `parquet:"x"`
		Label string  `parquet:"label"`
	}
	var rows []row
	for i, label := range labels {
		rows = append(rows, row{float64(i%3) + 0.5, label})
	}
	var out bytes.Buffer
	must(0, parquet.Write(&out, rows))
	return out.String()
}

type files map[string]string

// write returns a new folder that has the files.
func (f files) write(t *testing.T) string {
	folder := t.TempDir()
	for name, content := range f {
		must(0, os.MkdirAll(filepath.Dir(filepath.Join(folder, name)), 0o700))
		must(0, os.WriteFile(filepath.Join(folder, name), []byte(content), 0o600))
	}
	return folder
}

const (
	plainHeader, plainRow = "x,town,label\n", "%[2]d,%[3]s,%[4]s"
	jsonRow               = `{"x":%[2]d,"town":"%[3]s","label":"%[4]s"}`
)

var plain = plainHeader + rowsOf(300, plainRow)

// withTotal appends a row with the sum of the first column.
func withTotal(table, format string) string {
	sum := 0
	for line := range strings.Lines(table) {
		var x int
		_, _ = fmt.Sscanf(line, "%d", &x) // the header adds nothing
		sum += x
	}
	return table + fmt.Sprintf(format, sum)
}

func TestEveryFormIsReadAsLocally(t *testing.T) {
	type options = datafile.Options
	// The rows of this many fill a file's head, so that the later ones are no part of it.
	const pastHead = 22_000
	for name, form := range map[string]struct {
		content string
		read    options
		// isCut says that it must be read in parts.
		isCut bool
	}{
		"plain.csv":   {content: plain, isCut: true},
		"windows.csv": {content: "\uFEFFSales\r\n" + strings.ReplaceAll(plain, "\n", "\r\n"), isCut: true},
		"bare.csv":    {content: rowsOf(300, plainRow), read: options{Target: "3"}, isCut: true},
		"bars":        {content: strings.ReplaceAll(plain, ",", "|"), isCut: true},
		"aligned":     {content: "x    town   label\n" + rowsOf(300, "%-4[2]d %-6[3]s %[4]s"), isCut: true},
		"units.csv":   {content: "x,z,label\nkg,cm,\n" + rowsOf(300, "%[2]d,%[2]d.5,%[4]s"), isCut: true},
		"names.csv":   {content: plainHeader + rowsOf(300, "r%d,%d,%s,%s"), isCut: true},
		"escapes.csv": {content: plainHeader + rowsOf(50, `%[2]d,"%[3]s \"a\"",%[4]s`) + rowsOf(300, `%[2]d,"%[3]s,\\",%[4]s`), isCut: true},
		"measures":    {content: "size,lap,day,label\n" + rowsOf(300, "%[2]d CC,1:%[2]d:07,%[2]d-03-11,%[4]s"), read: options{DateOrder: "ymd"}, isCut: true},
		"years":       {content: "day,label\n" + rowsOf(300, "25/03/%[2]d,%[4]s"), isCut: true},
		"rows.jsonl":  {content: rowsOf(300, jsonRow) + rowsOf(40, `{"late":%[2]d,"list":[1],"label":"%[4]s"}`), isCut: true},

		"commas.csv":   {content: "x;label\n" + rowsOf(pastHead, "%[2]d.125;%[4]s") + rowsOf(pastHead, "%[2]d.125;%[4]s") + rowsOf(50, "%[2]d,5;%[4]s")},
		"breaks.tsv":   {content: "x\tlabel\ttown\n" + rowsOf(300, "%[2]d\t%[4]s\t\"%[3]s and a long name\nb\"")},
		"breaks.csv":   {content: plainHeader + rowsOf(300, "%[2]d,\"%[3]s\n\\\"b\\\"\",%[4]s")},
		"blocks.csv":   {content: strings.Repeat("A long title of a block,,\n"+plainHeader+rowsOf(9, plainRow), 30)},
		"total.csv":    {content: withTotal(plain, "%d,Total,yes\n")},
		"sum.csv":      {content: withTotal(plain, "%d,,yes\n")},
		"replaced.csv": {content: strings.ReplaceAll(plain, "ö", "\uFFFD")},
		"latin.csv":    {content: must(charmap.Windows1252.NewEncoder().String(plain)), read: options{Encoding: "latin1"}},
		"wide.csv":     {content: must(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(plain))},
		"book.xlsx":    {content: workbookOf(plain), read: options{Sheet: "sales"}},

		"unpacked.gz": {content: plain},
		"t.gz":        {content: packed(plain, gzip.NewWriter)},
		"libsvm.gz":   {content: packed(sortedRows(2), gzip.NewWriter)},
		"t.br":        {content: packed(plain, brotli.NewWriter)},
		"t.lz4":       {content: packed(plain, lz4.NewWriter)},
		"t.zst":       {content: packed(plain, func(w io.Writer) *zstd.Encoder { return must(zstd.NewWriter(w)) })},
		"t.xz":        {content: packed(plain, func(w io.Writer) *xz.Writer { return must(xz.NewWriter(w)) })},
		"t.lzma":      {content: packed(plain, func(w io.Writer) *lzma.Writer { return must(lzma.NewWriter(w)) })},
		"t.bz2":       {content: string(must(os.ReadFile("testdata/table.csv.bz2")))},
	} {
		t.Run(name, func(t *testing.T) {
			path := filepath.Join(files{name: form.content}.write(t), name)
			if got := compareWithLocal(t, Job{Paths: []string{path}, Read: form.read, Partitions: 7}); form.isCut && got.Partitions < 7 {
				t.Errorf("it was read in %d partitions", got.Partitions)
			}
		})
	}
}

func TestAFolderGivesItsColumns(t *testing.T) {
	for name, parts := range map[string][2]string{
		"csv":      {plain, plainHeader + rowsOf(20, plainRow)},
		"bare":     {rowsOf(300, plainRow), rowsOf(20, plainRow)},
		"gzip":     {packed(plain, gzip.NewWriter), plain},
		"jsonl":    {rowsOf(300, jsonRow), rowsOf(20, `{"late":%[2]d,"label":"%[4]s"}`)},
		"parquet":  {parquetOf("no", "no", "yes", "no"), parquetOf("yes", "no", "yes", "yes")},
		"the same": {plain, plain},
	} {
		t.Run(name, func(t *testing.T) {
			folder := filepath.Join(files{
				"run=1/_SUCCESS": "", "run=1/._SUCCESS.crc": "crc\x00", "run=1/_temporary/part-0": "?", "run=1/region=north/.part-0.crc": "crc\x00",
				"run=1/region=north/part-0": parts[0], "run=1/region=a%2Fb/part-0": parts[1], "run=1/region=a%2Fb/part-1": "",
				"run=1/region=__HIVE_DEFAULT_PARTITION__/part-0": parts[1],
			}.write(t), "run=1")
			job := Job{Paths: []string{folder}, Read: datafile.Options{Target: map[string]string{"bare": "3"}[name]}, Partitions: 4}
			want := compareWithLocal(t, job).Model
			if columns := want.Schema.Coding().Table.Columns; columns[len(columns)-1].Name != "region" {
				t.Errorf("the columns are %+v", columns)
			}
			for _, pattern := range []string{"*", "region=*/part-*"} {
				job.Paths = []string{filepath.Join(folder, pattern)}
				if got := must(onBench(t, job, 0)).Model; name != "bare" && !reflect.DeepEqual(got.Weights, want.Weights) {
					t.Errorf("%s gives %v, not %v", pattern, got.Weights, want.Weights)
				}
			}
		})
	}
}

func TestWhatSparkCannotReadIsNamed(t *testing.T) {
	for want, content := range map[string]files{
		"Delta Lake":                     {"a": plain, "_delta_log/0.json": "{}"},
		"Hadoop's own snappy format":     {"a.csv.snappy": "\x00\x00\x01\x00\x00\x00\x00\x09"},
		"Hadoop's own lz4 format":        {"a.csv.lz4": "\x00\x00\x01\x00\x00\x00\x00\x09"},
		"a 7z archive is not supported":  {"a": "7z\xbc\xaf\x27\x1c\x00\x04"},
		"gzip data is cut short":         {"a.gz": packed(plain, gzip.NewWriter)[:200]},
		"--encoding":                     {"a": plainHeader + rowsOf(300, "%[2]d,t,%[4]s") + "1,K\xf6ln,no\n"},
		"this is VW":                     {"a": strings.Repeat("1 |f a b\n-1 |f c\n", 50)},
		"disagree on their columns":      {"a": plain, "b": "more," + plainHeader + rowsOf(9, "%d,%d,%s,%s")},
		"is in libsvm format":            {"a": plain, "b": sortedRows(2)},
		"hides it from Spark":            {"_a=b": plain},
		"no rows to train on":            {"_SUCCESS": ""},
		"looks like a row of totals":     {"a": "town,x,label\n" + rowsOf(300, "%[3]s,%[2]d,%[4]s") + "Total,5,no\n"},
		"b line 2: the value":            {"a": sortedRows(2), "b": "1 1:1\n0 2:x\n"},
		"The line is: 1,Oslo,yes,beyond": {"a.gz": packed(plain+"1,Oslo,yes,beyond\n", gzip.NewWriter)},
	} {
		folder := content.write(t)
		if _, err := onBench(t, Job{Paths: []string{folder}, Partitions: 4}, 0); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

// A giant is a bench whose files claim to be too large to ship whole.
type giant struct{ *bench }

func (g giant) call(ctx context.Context, c command, payload []byte, result any) ([][]byte, error) {
	if c["do"] == "load" {
		c["part_size"] = int64(headSize / 2)
	}
	frames, err := g.bench.call(ctx, c, payload, result)
	if matches, ok := result.(*[]match); ok {
		(*matches)[0].Files[0].Size = largestWhole + 1
	}
	return frames, err
}

func TestAFileTooLargeToShipIsNamed(t *testing.T) {
	long := plainHeader + rowsOf(30_000, plainRow)
	for want, content := range map[string]string{
		"f has what may be a row of totals": withTotal(long, "%d,,yes\n"),
		"f is over 2 GB":                    packed(long, lz4.NewWriter),
	} {
		job := Job{Paths: []string{files{"f": content}.write(t)}}
		_, err := job.run(t.Context(), giant{&bench{t: t, random: rand.New(rand.NewPCG(0, 0)), folder: t.TempDir()}})
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

// setAll gives a value, and everything in it, something other than its zero.
func setAll(v reflect.Value) {
	switch v.Kind() {
	case reflect.String:
		v.SetString("x")
	case reflect.Bool:
		v.SetBool(true)
	case reflect.Slice:
		v.Set(reflect.MakeSlice(v.Type(), 1, 1))
		setAll(v.Index(0))
	case reflect.Array:
		setAll(v.Index(0))
	case reflect.Float64:
		v.SetFloat(1)
	default:
		v.SetInt(1)
	}
}

func TestNoReadingOptionIsLostOnTheWay(t *testing.T) {
	var sent setup
	for field, value := range reflect.ValueOf(&sent.Read).Elem().Fields() {
		if field.Name != "Schema" { // which each step sets
			setAll(value)
		}
	}
	r := &reader{worker: &worker{}}
	must(0, readJSON(bytes.NewReader(must(sent.encode())), &r.setup))
	if got := r.options(nil); !reflect.DeepEqual(got, sent.Read) {
		t.Errorf("sent %+v\nused %+v", sent.Read, got)
	}
}

func TestASocketFitsUnderALongTemporaryFolder(t *testing.T) {
	long := filepath.Join(t.TempDir(), strings.Repeat("t", 101))
	must(0, os.Mkdir(long, 0o700))
	t.Setenv("TMPDIR", long)
	folder := must(socketFolder())
	defer os.RemoveAll(folder) //nolint:errcheck // it is empty
	must(0, must(net.Listen("unix", filepath.Join(folder, "s"))).Close())
}

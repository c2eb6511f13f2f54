package datafile_test

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"fmt"
	"io"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/klauspost/compress/zstd"
	"github.com/parquet-go/parquet-go"
	"github.com/ulikunitz/xz"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"
	"gonum.org/v1/gonum/floats"

	"github.com/descent/descent"
	"github.com/descent/descent/datafile"
	"github.com/descent/descent/internal/testkit/testenv"
)

type sale struct {
	Price  *float64  `parquet:"price"`
	Miles  int64     `parquet:"miles"`
	Sold   time.Time `parquet:"sold"`
	Town   *string   `parquet:"town"`
	Advert string    `parquet:"advert"`
	Label  string    `parquet:"label"`
	Parts  []int32   `parquet:"parts,list"`
}

func sales(n int) (rows []sale) {
	random := rand.New(rand.NewPCG(5, 5))
	words := strings.Fields(`clean rusty fast slow "new" old, red; car`)
	for range n {
		s := sale{Miles: 1000 + random.Int64N(90000), Sold: time.Date(2023, 1, 1+random.IntN(700), 0, 0, 0, 0, time.UTC)}
		if random.IntN(8) > 0 {
			s.Price = new(float64(random.IntN(900000)) / 100)
		}
		if town := random.IntN(4); town > 0 {
			s.Town = new([]string{1: "Köln", "New York", "Oslo"}[town])
		}
		for range 5 {
			s.Advert += words[random.IntN(len(words))] + " "
		}
		s.Label = []string{"kept", "returned"}[min(1, (s.Miles+random.Int64N(60000))/75000)]
		rows = append(rows, s)
	}
	return rows
}

// A form is one way to save the table.
type form struct {
	separator, missing, date, lineEnd string
	cell                              func(column int, cell string) string
	row                               func(cells []string) []string
	file                              func(string) string
	opts                              datafile.Options
}

func (f form) write(rows []sale) string {
	var out strings.Builder
	put := func(cells []string, edit bool) {
		for k := range cells {
			if edit && f.cell != nil && cells[k] != f.missing {
				cells[k] = f.cell(k, cells[k])
			}
			if strings.ContainsAny(cells[k], cmp.Or(f.separator, ",")+"\"\n") {
				cells[k] = `"` + strings.ReplaceAll(cells[k], `"`, `""`) + `"`
			}
		}
		if f.row != nil {
			cells = f.row(cells)
		}
		out.WriteString(strings.Join(cells, cmp.Or(f.separator, ",")) + cmp.Or(f.lineEnd, "\n"))
	}
	put([]string{"price", "miles", "sold", "town", "advert", "label"}, false)
	for _, s := range rows {
		cells := []string{f.missing, fmt.Sprint(s.Miles), s.Sold.Format(cmp.Or(f.date, time.DateOnly)), f.missing, s.Advert, s.Label}
		if s.Price != nil {
			cells[0] = fmt.Sprintf("%.2f", *s.Price)
		}
		if s.Town != nil {
			cells[3] = *s.Town
		}
		put(cells, true)
	}
	if f.file != nil {
		return f.file(out.String())
	}
	return out.String()
}

var thousands = regexp.MustCompile(`^(\d+)(\d{3})\b`)

func numbers(group, mark string) func(int, string) string {
	return func(column int, cell string) string {
		if column > 1 {
			return cell
		}
		return thousands.ReplaceAllString(strings.Replace(cell, ".", mark, 1), "${1}"+group+"$2")
	}
}

func must[T any](x T, err error) T {
	if err != nil {
		panic(err)
	}
	return x
}

func compressed(open func(io.Writer) io.WriteCloser) func(string) string {
	return func(text string) string {
		var out bytes.Buffer
		w := open(&out)
		must(io.WriteString(w, text))
		must(0, w.Close())
		return out.String()
	}
}

var gzipped = compressed(func(w io.Writer) io.WriteCloser { return gzip.NewWriter(w) })

func forms(rows []sale) map[string]form {
	prefix := func(start string) form { return form{file: func(s string) string { return start + s }} }
	each := func(edit func(string) string) form {
		return form{row: func(cells []string) []string {
			for k := range cells {
				cells[k] = edit(cells[k])
			}
			return cells
		}}
	}
	return map[string]form{
		"semicolons": {separator: ";"}, "tabs": {separator: "\t"}, "CRLF": {lineEnd: "\r\n"}, "CR": {lineEnd: "\r"},
		"decimal commas":        {separator: ";", cell: numbers("", ",")},
		"quoted decimal commas": {cell: numbers("", ",")},
		"thousands":             {cell: numbers(",", ".")},
		"German thousands":      {separator: ";", cell: numbers(".", ",")},
		"French thousands":      {separator: ";", cell: numbers("\u00a0", ",")},
		"NA":                    {missing: "NA"}, "?": {missing: "?"}, "null": {missing: "NULL"}, "blank": {missing: " "},
		"day first": {date: "02/01/2006"}, "month first": {date: "1/2/06"}, "dots": {date: "02.01.2006"},
		"month names": {date: "Jan 2, 2006"}, "midnight": {date: time.RFC3339},
		"byte-order mark": prefix("\ufeff"), "title": prefix("Sales, 2023\n\n"), "padded title": prefix("Sales,,,,,\n,,,,,\n"),
		"spaces": each(func(c string) string { return " " + c + "  " }), "upper case": each(strings.ToUpper),
		"empty rows":          {lineEnd: "\n\n,,,,,\n"},
		"trailing separators": {lineEnd: ",\n"},
		"line breaks":         {cell: func(_ int, c string) string { return strings.ReplaceAll(c, " fast", "\nfast") }},
		"reversed":            {row: func(cells []string) []string { slices.Reverse(cells); return cells }},
		"UTF-16":              {file: func(s string) string { return must(unicode.UTF16(false, unicode.UseBOM).NewEncoder().String(s)) }},
		"Windows-1252": {
			file: func(s string) string { return must(charmap.Windows1252.NewEncoder().String(s)) }, opts: datafile.Options{Encoding: "cp1252"},
		},
		"gzip": {file: gzipped},
		"zstd": {file: compressed(func(w io.Writer) io.WriteCloser { return must(zstd.NewWriter(w)) })},
		"xz":   {file: compressed(func(w io.Writer) io.WriteCloser { return must(xz.NewWriter(w)) })},
		"Parquet": {file: func(string) string {
			var out bytes.Buffer
			must(0, parquet.Write(&out, rows, parquet.MaxRowsPerRowGroup(int64(len(rows)/3))))
			return out.String()
		}},
	}
}

func train(t *testing.T, text string, opts datafile.Options) *descent.Model {
	t.Helper()
	data, err := testenv.Read(t, text, opts)
	if err != nil {
		t.Fatal(err)
	}
	m, _, err := descent.Train(t.Context(), data, descent.Options{Tolerance: 1e-12})
	if err != nil {
		t.Fatal(err)
	}
	var file bytes.Buffer
	must(0, m.Write(&file))
	return must(descent.Read(&file))
}

func scores(t *testing.T, m *descent.Model, text string, opts datafile.Options) (scores []float64) {
	t.Helper()
	opts.Schema, opts.Unlabelled = m.Schema(), true
	data, err := testenv.Read(t, text, opts)
	if err != nil {
		t.Fatal(err)
	}
	for _, p := range must(m.Predict(data)) {
		scores = append(scores, p.Scores[0])
	}
	return scores
}

func TestEveryFormOfATableGivesTheSamePredictions(t *testing.T) {
	for size, only := range map[int][]string{60: nil, 12_000: {"line breaks", "tabs", "gzip", "Parquet"}} { // one chunk, and several
		rows := sales(size)
		plain := form{}.write(rows)
		m := train(t, plain, datafile.Options{})
		want := scores(t, m, plain, datafile.Options{})
		for name, f := range forms(rows) {
			if only != nil && !slices.Contains(only, name) {
				continue
			}
			t.Run(fmt.Sprint(name, size), func(t *testing.T) {
				text := f.write(rows)
				if got := scores(t, m, text, f.opts); !slices.Equal(got, want) {
					t.Errorf("as data to score: %v, want %v", got[:4], want[:4])
				}
				if got := scores(t, train(t, text, f.opts), plain, datafile.Options{}); !floats.EqualApprox(got, want, 1e-4) {
					t.Errorf("as data to train on: %v, want %v", got[:4], want[:4])
				}
			})
		}
	}
}

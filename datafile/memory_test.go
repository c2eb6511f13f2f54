package datafile_test

import (
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/descent/descent/datafile"
	"github.com/descent/descent/dataset"
	"github.com/descent/descent/internal/matrix/block"
	"github.com/descent/descent/internal/testkit/testenv"
)

func gzipReader(content string) io.Reader {
	var packed bytes.Buffer
	w := gzip.NewWriter(&packed)
	_, _ = io.WriteString(w, content) // a buffer cannot fail
	_ = w.Close()
	return &packed
}

// manyRecords are enough for several batches.
func manyRecords() (columns []string, rows [][]string, csv string) {
	columns = []string{"size", "city", "y"}
	lines := []string{strings.Join(columns, ",")}
	for i := range 20_000 {
		rows = append(rows, []string{fmt.Sprint(i % 16), []string{"Christchurch", "Johannesburg", "Thessaloniki"}[i%3], []string{"no", "yes"}[i%2]})
		lines = append(lines, strings.Join(rows[i], ","))
	}
	return columns, rows, strings.Join(lines, "\n")
}

func TestReadersAndRecordsGiveWhatAFileDoes(t *testing.T) {
	columns, rows, csv := manyRecords()
	for _, content := range []string{csv, "1 1:2 5:1\n-1 2:1\n", "1 |a x\n-1 |a y:2\n"} {
		want := show(must(testenv.Read(t, content, options{})))
		for _, r := range []io.Reader{strings.NewReader(content), gzipReader(content)} {
			if got := show(must(datafile.ReadFrom(t.Context(), r, options{}))); got != want {
				t.Errorf("got %.80s, want %.80s", got, want)
			}
		}
	}
	file := must(testenv.Read(t, csv, options{}))
	for _, opts := range []options{{}, {Schema: file.Schema()}} {
		if got := show(must(datafile.FromRecords(t.Context(), columns, rows, opts))); got != show(file) {
			t.Errorf("records give %.80s", got)
		}
	}
	count := 0
	add := func(rows *dataset.Dataset) error { count += rows.Rows(); return nil }
	err := errors.Join(
		datafile.ScanFrom(t.Context(), strings.NewReader(csv), options{Schema: file.Schema()}, add),
		datafile.StreamFrom(t.Context(), strings.NewReader(csv), options{}, add))
	if err != nil || count != 2*len(rows) {
		t.Errorf("scanned and streamed %d rows: %v", count, err)
	}
}

func TestAReaderThatFailsIsNotTakenToHaveEnded(t *testing.T) {
	_, _, csv := manyRecords()
	broken := errors.New("the connection broke")
	for _, content := range []string{"", "1 1:1\n0 1:2\n", csv, strings.Repeat("1 1:1\n0 1:2\n", 50_000)} {
		_, err := datafile.ReadFrom(t.Context(), io.MultiReader(strings.NewReader(content), iotest.ErrReader(broken)), options{})
		if !errors.Is(err, broken) {
			t.Errorf("after %d bytes: %v", len(content), err)
		}
	}
}

func TestFaultsInRecordsSayWhere(t *testing.T) {
	columns, rows, _ := manyRecords()
	schema := must(datafile.FromRecords(t.Context(), columns, rows, options{})).Schema()
	rows[18_999] = []string{"1O", "Oslo", "no"}
	if _, err := datafile.FromRecords(t.Context(), columns, rows, options{Schema: schema}); err == nil || !strings.Contains(err.Error(), `record 19000, column "size"`) {
		t.Error(err)
	}
	rows[4] = []string{"1"}
	if _, err := datafile.FromRecords(t.Context(), columns, rows, options{}); err == nil || !strings.Contains(err.Error(), "record 5 has 1 cell,") {
		t.Error(err)
	}
}

func TestViewsKeepTheirKeptCells(t *testing.T) {
	data := must(testenv.Read(t, "who,x,y\nann,1,a\nbob,2,b\ncy,3,a\n", options{Keep: []string{"who", "x"}}))
	subset := data.Subset(func(row int) bool { return row != 1 })
	view := must(must(subset.Weighted([]float64{1, 2})).Grouped([]string{"g", "h"}))
	if want := []string{"ann", "1", "cy", "3"}; !slices.Equal(subset.Kept(), want) || !slices.Equal(view.Kept(), want) {
		t.Errorf("got %v and %v", subset.Kept(), view.Kept())
	}
}

func TestADataSetOnDiskCanBeClosed(t *testing.T) {
	content := strings.Repeat("1 1:2 2:2 3:2 4:2 5:2 6:2 7:2 900:2\n", 150_000)
	data := must(testenv.Read(t, content, options{Memory: 48 << 20, TempDir: t.TempDir()}))
	if !block.Of(data).Home().OnDisk() {
		t.Fatal("the data is not on disk")
	}
	view := data.Subset(func(row int) bool { return row%2 == 0 })
	if err := data.Close(); err != nil || show(view) != "" {
		t.Errorf("the unmapped rows can still be reached: %v", err)
	}
}

func TestErrorsNameOptions(t *testing.T) {
	_, err := datafile.ReadFrom(t.Context(), strings.NewReader("a,b\n1,2\n"), options{})
	if err == nil || !strings.Contains(err.Error(), "Target") || strings.Contains(err.Error(), "--") {
		t.Error(err)
	}
}

package ingest

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"testing"
	"time"

	"github.com/klauspost/compress/gzip"
	"github.com/parquet-go/parquet-go"

	"github.com/descent/descent/internal/read/format"
	"github.com/descent/descent/internal/read/input"
)

// A meddler does something when the second pass yields its first rows.
type meddler struct {
	format.Sink
	once   sync.Once
	meddle func()
}

func (m *meddler) Take(format.Piece) error {
	m.once.Do(m.meddle)
	return nil
}

// tableFile returns a file whose size does not depend on the number in its last row.
func tableFile(t *testing.T, kind string, rows int, last float64) []byte {
	t.Helper()
	type row struct {
		X     float64 `parquet:"x"`
		Label float64 `parquet:"label"`
	}
	table := make([]row, rows)
	for i := range table {
		table[i] = row{float64(i % 7), float64(i % 2)}
	}
	table[rows/2].X, table[rows-1].X = 1, last
	var out bytes.Buffer
	if kind == "parquet" {
		if err := parquet.Write(&out, table, parquet.SkipPageStatistics("x"), parquet.PageBufferSize(1<<16)); err != nil {
			t.Fatal(err)
		}
		return out.Bytes()
	}
	out.WriteString("x,label\n")
	for _, r := range table {
		fmt.Fprintf(&out, "%.8f,%g\n", r.X, r.Label)
	}
	if kind == "csv" {
		return out.Bytes()
	}
	var packed bytes.Buffer
	w, _ := gzip.NewWriterLevel(&packed, gzip.NoCompression)
	if _, err := w.Write(out.Bytes()); err != nil || w.Close() != nil {
		t.Fatal(err)
	}
	return packed.Bytes()
}

func TestATableThatChangesBetweenItsPassesIsAnError(t *testing.T) {
	then := time.Now().Add(-time.Hour)
	write := func(path string, content []byte, modified time.Time) {
		if err := errors.Join(os.WriteFile(path, content, 0o600), os.Chtimes(path, modified, modified)); err != nil {
			t.Error(err)
		}
	}
	for _, kind := range []string{"csv", "gz", "parquet"} {
		for _, rows := range []int{100, 60_000} { // within the file's head, and beyond it
			original := tableFile(t, kind, rows, 3)
			for change, content := range map[string][]byte{
				"cut":       tableFile(t, kind, rows*9/10, 3),
				"longer":    tableFile(t, kind, rows+1, 3),
				"rewritten": tableFile(t, kind, rows, 4),
			} {
				path := filepath.Join(t.TempDir(), "table."+kind)
				write(path, original, then)
				modified, want := time.Now(), input.ErrChanged
				sink := &meddler{Sink: newCollector(Options{}), meddle: func() { write(path, content, modified) }}
				if err := newReading(Options{Threads: 1}, sink).run(t.Context(), Input{Paths: []string{path}}); !errors.Is(err, want) {
					t.Errorf("%s of %d rows, %s: got %v", kind, rows, change, err)
				}
			}
		}
	}
}

package spill_test

import (
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"strings"
	"syscall"
	"testing"

	"github.com/descent/descent/datafile"
	"github.com/descent/descent/internal/base/spill"
)

func TestAFullDiskNeverLosesRows(t *testing.T) {
	const rows = 9000
	padding := strings.Repeat("x", 500) // so that the text is too long to keep in memory
	var table, sparse bytes.Buffer
	table.WriteString("y,a,b,padding\n")
	for i := range rows {
		fmt.Fprintf(&table, "%d,%d.1234567,%d,%s\n", i%2, i, i%7, padding)
		fmt.Fprintf(&sparse, "%d", i%2)
		for j := range 70 {
			fmt.Fprintf(&sparse, " %d:0.5", 1+50*j+i%50)
		}
		sparse.WriteByte('\n')
	}
	var packed bytes.Buffer
	packer := gzip.NewWriter(&packed)
	if _, err := packer.Write(table.Bytes()); err != nil || packer.Close() != nil {
		t.Fatal(err)
	}
	for name, c := range map[string]struct {
		content []byte
		memory  int64
	}{"a piped table": {table.Bytes(), 0}, "a gzip table": {packed.Bytes(), 0}, "rows beyond memory": {sparse.Bytes(), 46 << 20}} {
		failures := 0
		for failing := int64(1); ; failing++ {
			writes := spill.FailWrite(t, failing)
			data, err := datafile.ReadFrom(t.Context(), bytes.NewReader(c.content), datafile.Options{Memory: c.memory, TempDir: t.TempDir()})
			if writes.Load() < failing {
				if err != nil || data.Rows() != rows {
					t.Fatalf("%s: with no failure, the error is %v", name, err)
				}
				break
			}
			if failures++; !errors.Is(err, syscall.ENOSPC) || !strings.Contains(err.Error(), "temporary folder") {
				t.Fatalf("%s: write %d failed, and the error is %v", name, failing, err)
			}
		}
		if t.Logf("%s: %d writes", name, failures); failures < 2 {
			t.Errorf("%s: it made only %d writes", name, failures)
		}
	}
}

package npy_test

import (
	"encoding/binary"
	"fmt"
	"maps"
	"math"
	"strings"
	"testing"

	"github.com/descent/descent"
	"github.com/descent/descent/datafile"
	"github.com/descent/descent/internal/testkit/testenv"
)

func file(element, order, shape string, values any) string {
	header := fmt.Sprintf("%-117s\n", fmt.Sprintf("{'descr': '%s', 'fortran_order': %s, 'shape': (%s), }", element, order, shape))
	content, _ := binary.Append([]byte("\x93NUMPY\x01\x00\x76\x00"+header), binary.LittleEndian, values)
	return string(content)
}

// The third column is twice the first, less the second. The rows fill more than one batch.
func TestEveryLayoutIsTheSameTable(t *testing.T) {
	const rows = 12_000
	byRow, byColumn, small := make([]float64, 3*rows), make([]float32, 3*rows), make([]int16, 3*rows)
	for i := range rows {
		for j, value := range []int{i%17 - 8, i / 100, 2*(i%17-8) - i/100} {
			byRow[3*i+j], byColumn[j*rows+i], small[3*i+j] = float64(value), float32(value), int16(value)
		}
	}
	for _, content := range []string{file("<f8", "False", "12000, 3", byRow), file("<f4", "True", "12000, 3", byColumn), file("<i2", "False", "12000, 3", small)} {
		data, err := testenv.Read(t, content, datafile.Options{Target: "3"})
		if err != nil {
			t.Fatal(err)
		}
		m, fit, err := descent.Train(t.Context(), data, descent.Options{Task: descent.Regress, Penalty: descent.L2(0)})
		if err != nil {
			t.Fatal(err)
		}
		if w := maps.Collect(m.Weights(0)); fit.Rows != rows || math.Abs(w["column1"]-2)+math.Abs(w["column2"]+1) > 1e-5 {
			t.Errorf("%.50q: %d rows, weights %v", content, fit.Rows, w)
		}
	}
}

func TestOtherArraysAreRefused(t *testing.T) {
	values := make([]float64, 8)
	for content, want := range map[string]string{
		file("<f8", "False", "2, 2, 2", values):                    "two dimensions",
		file(">f8", "False", "4, 2", values):                       "astype(float)",
		file("|O", "False", "4, 2", values):                        "astype(float)",
		file("<f8", "False", "5, 2", values):                       "cut short",
		file("<f8", "False", "3, 2", values):                       "more than one array",
		file("<f8", "False", "4, 0", []byte{}):                     "columns",
		file("<f8", "False", "4, 2", values)[:40]:                  "not a NumPy matrix",
		file("<f8", "False", "999999999999, 999999999999", values): "columns",
	} {
		if _, err := testenv.Read(t, content, datafile.Options{Target: "2"}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.80q: got %v, want %s", content, err, want)
		}
	}
}

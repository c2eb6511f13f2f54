package bridge_test

import (
	"encoding/binary"
	"encoding/json"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strconv"
	"testing"

	"github.com/descent/descent/internal/bridge"
	"github.com/descent/descent/internal/kernel"
	"github.com/descent/descent/internal/matrix/block"
)

func open(t *testing.T, content []byte) (*bridge.Request, error) {
	t.Helper()
	file, err := os.Create(filepath.Join(t.TempDir(), "request"))
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	if _, err := file.Write(content); err != nil {
		t.Fatal(err)
	}
	return bridge.Open(file)
}

func TestOtherInputIsRefused(t *testing.T) {
	for _, content := range []string{"", "short", "label,x\n1,2\n0,3\n"} {
		if _, err := open(t, []byte(content)); err == nil {
			t.Errorf("%q was taken for a request", content)
		}
	}
}

// Parts of the file are freed as the rows are packed. Sparse rows go on using its values, and dense ones do not.
func TestRowsSurviveTheDiscardingOfTheirFile(t *testing.T) {
	const rows, perRow = 30_000, 10
	for _, spacing := range []int{1, 100} {
		rng := rand.New(rand.NewPCG(1, 2))
		starts, indices, values := []int32{0}, []int32{}, []float32{}
		for i := range rows {
			for k := range perRow {
				indices, values = append(indices, int32(k*spacing+rng.IntN(spacing))), append(values, 1+rng.Float32())
			}
			starts = append(starts, int32((i+1)*perRow))
		}
		sent := bridge.Request{Shape: &[2]int{rows, perRow * spacing}, Arrays: map[string]bridge.Array{}}
		var content []byte
		add := func(name string, array []byte) {
			sent.Arrays[name] = bridge.Array{Offset: len(content), Bytes: len(array)}
			content = append(content, array...)
		}
		add("labels", kernel.Bytes(make([]float64, rows)))
		add("starts", kernel.Bytes(starts))
		add("indices", kernel.Bytes(indices))
		add("values", kernel.Bytes(values))
		text, _ := json.Marshal(sent)
		request, err := open(t, binary.LittleEndian.AppendUint64(append(content, text...), uint64(len(text))))
		if err != nil {
			t.Fatal(err)
		}
		data, err := request.Dataset(nil, 3, nil)
		if err != nil {
			t.Fatal(err)
		}

		set, at := block.Of(data), 0
		for _, b := range set.Blocks() {
			for i := range b.Len() {
				for k := range b.Row(i).Len() {
					j, value := b.Row(i).Entry(k)
					if set.Schema().Name(j) != strconv.Itoa(int(indices[at])+1) || value != float64(values[at]) {
						t.Fatalf("entry %d is %s:%v, want column %d with %v", at, set.Schema().Name(j), value, indices[at], values[at])
					}
					at++
				}
			}
		}
		if at != len(values) {
			t.Errorf("got %d entries, want %d", at, len(values))
		}
	}
}

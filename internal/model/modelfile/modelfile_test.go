package modelfile

import (
	"bytes"
	"hash/crc32"
	"maps"
	"math"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/descent/descent/datafile"
	"github.com/descent/descent/internal/matrix/block"
)

func fixture(t testing.TB, name string) []byte {
	file, err := os.ReadFile(filepath.Join("testdata", name))
	if err != nil {
		t.Fatal(err)
	}
	return file
}

// sealed returns content with a correct checksum.
func sealed(content []byte) []byte {
	return order.AppendUint32(slices.Clip(content), crc32.Checksum(content, castagnoli))
}

// The fixture is the SVM with λ = 0.01 that separates "ham 7:1" from "spam 7:3",
// which is w = 1 and b = −2.
func TestVersion1Opens(t *testing.T) {
	file := fixture(t, "v1-index.model")
	m, err := Read(bytes.NewReader(file))
	if err != nil {
		t.Fatal(err)
	}
	weights := maps.Collect(m.Terms(0))
	if len(weights) != 1 || math.Abs(weights["7"]-1) > 1e-9 || math.Abs(m.Intercepts()[0]+2) > 1e-9 {
		t.Errorf("weights %v, intercepts %v", weights, m.Intercepts())
	}
	if !slices.Equal(m.Classes(), []string{"ham", "spam"}) || m.Loss.Name() != "hinge" || m.Fit.L2 != 0.01 || m.Fit.Rows != 2 {
		t.Errorf("fit %+v", m.Fit)
	}
	var again bytes.Buffer
	if err := Write(&again, m); err != nil {
		t.Fatal(err)
	}
	if later, err := Read(&again); err != nil || !maps.Equal(maps.Collect(later.Terms(0)), weights) || !reflect.DeepEqual(later.Fit, m.Fit) {
		t.Errorf("it is another model once it is written back (error %v)", err)
	}
}

// Each fixture is a barely penalised regression that fits its rows, so it must
// go on predicting their targets. That holds only if names, dates, words and
// hashes are still read as they were.
func TestVersion1ReadsNamedFeatures(t *testing.T) {
	for name, rows := range map[string]string{"v1-table": "rows.csv", "v1-hashed": "rows.csv", "v1-vw": "rows.vw", "v1-stream": "rows.vw"} {
		m, err := Read(bytes.NewReader(fixture(t, name+".model")))
		if err != nil {
			t.Fatal(err)
		}
		if name == "v1-stream" && (m.Stream == nil || m.Stream.Rows != 3*5000) {
			t.Errorf("the stream's state is %+v", m.Stream)
		}
		data, err := datafile.Read(t.Context(), filepath.Join("testdata", rows), datafile.Options{Schema: m.Schema})
		if err != nil {
			t.Fatal(err)
		}
		scored, _ := m.Score(block.Of(data))
		for b, scores := range scored {
			if !floats.EqualApprox(scores, b.Label, 1e-3) {
				t.Errorf("%s predicts %v for %v", name, scores, b.Label)
			}
		}
	}
}

func TestEveryTruncationAndAlterationIsRefused(t *testing.T) {
	file := fixture(t, "v1-index.model")
	damaged := [][]byte{append(slices.Clone(file), 0)}
	for at := range file {
		altered := slices.Clone(file)
		altered[at] ^= 1 << (at % 8)
		damaged = append(damaged, altered, file[:at])
	}
	for _, d := range damaged {
		if _, err := Read(bytes.NewReader(d)); err == nil {
			t.Fatalf("%q opens", d)
		}
	}
}

func TestANewerVersionAsksForAnUpgrade(t *testing.T) {
	file := fixture(t, "v1-index.model")
	file[len(signature)] = Version + 1
	if _, err := Read(bytes.NewReader(sealed(file[:len(file)-crc32.Size]))); err == nil || !strings.Contains(err.Error(), "upgrade") {
		t.Errorf("got %v", err)
	}
}

// The fuzzer works behind the checksum, where a crafted file would.
func FuzzDecode(f *testing.F) {
	names, _ := filepath.Glob("testdata/*.model")
	for _, name := range names {
		file := fixture(f, filepath.Base(name))
		const start = 24
		end := start + int(order.Uint32(file[12:]))
		f.Add(file[start:end], file[end:len(file)-crc32.Size])
	}
	f.Fuzz(func(t *testing.T, header, body []byte) {
		_, _ = Read(bytes.NewReader(append([]byte(signature), body...)))
		m, err := decode(header, body)
		if err != nil {
			return
		}
		for score := range m.Scores() {
			m.Strongest(score, 3)
		}
		var file bytes.Buffer
		if err := Write(&file, m); err != nil {
			t.Fatal(err)
		}
		if again, err := Read(&file); err != nil || !slices.Equal(again.Weights, m.Weights) {
			t.Errorf("it does not survive being written (error %v)", err)
		}
	})
}

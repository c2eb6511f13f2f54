package libsvm_test

import (
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/descent/descent/datafile"
	"github.com/descent/descent/internal/matrix/block"
	"github.com/descent/descent/internal/testkit/testenv"
)

type row struct {
	label  string
	values map[string]float32
}

func read(t *testing.T, text string) ([]row, error) {
	data, err := testenv.Read(t, text, datafile.Options{Format: "libsvm", Threads: 3})
	if err != nil {
		return nil, err
	}
	set := block.Of(data)
	var rows []row
	for _, b := range set.Blocks() {
		for i, label := range b.Label {
			values := map[string]float32{}
			for k := range b.Row(i).Len() {
				if j, v := b.Row(i).Entry(k); v != 0 {
					values[set.Schema().Name(j)] = float32(v)
				}
			}
			rows = append(rows, row{set.LabelName(label), values})
		}
	}
	return rows, nil
}

func TestWhatIsRead(t *testing.T) {
	for text, want := range map[string]string{
		"1 0:1\n-1 1:1":                          "[{1 map[0:1]} {-1 map[1:1]}]",
		"1 3:1 1:2":                              "[{1 map[1:2 3:1]}]",
		"# top\n\n1 qid:3 1:0.5 # note\n \n":     "[{1 map[1:0.5]}]",
		"1\r\n-1\t1:1\t\r\n2 2:3":                "[{1 map[]} {-1 map[1:1]} {2 map[2:3]}]",
		"1 1:1\r2 1:2\r":                         "[{1 map[1:1]} {2 map[1:2]}]",
		"+1\n1\n1.0\n-0\n0.20\n1e3":              "[{1 map[]} {1 map[]} {1 map[]} {0 map[]} {0.2 map[]} {1000 map[]}]",
		"spam 1:1\nC# 1:2":                       "[{spam map[1:1]} {C# map[1:2]}]",
		"1 1:0e-320 2:0 3:-.5 4:+2. 5:1E2 06:1":  "[{1 map[3:-0.5 4:2 5:100 6:1]}]",
		"1 4294967295:1 2000000000:2\n-1 1:1#hm": "[{1 map[2000000000:2 4294967295:1]} {-1 map[1:1]}]",
	} {
		if rows, err := read(t, text); err != nil || fmt.Sprint(rows) != want {
			t.Errorf("%q: got %v, error %v; want %s", text, rows, err, want)
		}
	}
}

func TestWhatIsRefused(t *testing.T) {
	for line, want := range map[string]string{
		"1 1:1 1:2":      "index 1 appears twice",
		"1 2:0 1:1 2:2":  "index 2 appears twice",
		"1 1:nan":        `"1:nan" is missing`,
		"1 1:inf":        `"1:inf" is beyond`,
		"1 1:1e60":       `"1:1e60" is beyond`,
		"1 1:2 oops":     `"oops" is not an index:value pair`,
		"1 1:":           `"1:" is not a number`,
		"1 1:0,5":        `"1:0,5" is not a number`,
		"1 1:0x10":       `"1:0x10" is not a number`,
		"1 -1:1":         `the index in "-1:1"`,
		"1 4294967296:1": `the index in "4294967296:1"`,
		"1;2 1:1":        `"1;2" is not one label`,
		"1:1 2:1":        `starts with "1:1"`,
		"nan 1:1":        `"nan" is not a finite number`,
		"spam 1:1":       `"spam" is not a number, unlike 3 others`,
		"\x1f\x8b 1:1":   "is not UTF-8 text",
	} {
		_, err := read(t, "1 1:1\n\n"+line+"\n2\n1\n")
		if err == nil || !strings.HasPrefix(err.Error(), "f line 3: ") || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want line 3 and %s", line, err, want)
		}
	}
}

var (
	naiveNumber = `[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?`
	naivePair   = regexp.MustCompile(`^(\d+):(` + naiveNumber + `)$`)
	naiveLabel  = regexp.MustCompile(`^` + naiveNumber + `$`)
)

// naiveRead reads files with numeric labels and no comments.
func naiveRead(text string) (rows []row, ok bool) {
	for line := range strings.FieldsFuncSeq(text, func(r rune) bool { return r == '\n' || r == '\r' }) {
		tokens := strings.FieldsFunc(line, func(r rune) bool { return r == ' ' || r == '\t' })
		if len(tokens) == 0 {
			continue
		}
		label, err := strconv.ParseFloat(tokens[0], 64)
		if err != nil || !naiveLabel.MatchString(tokens[0]) {
			return nil, false
		}
		values := map[string]float32{}
		for _, token := range tokens[1:] {
			match := naivePair.FindStringSubmatch(token)
			if match == nil {
				return nil, false
			}
			index, err := strconv.ParseUint(match[1], 10, 32)
			value, _ := strconv.ParseFloat(match[2], 64)
			if _, twice := values[fmt.Sprint(index)]; twice || err != nil || math.IsInf(float64(float32(value)), 0) {
				return nil, false
			}
			values[fmt.Sprint(index)] = float32(value)
		}
		maps.DeleteFunc(values, func(_ string, v float32) bool { return v == 0 })
		rows = append(rows, row{block.NumberName(label), values})
	}
	return rows, true
}

func sameRow(a, b row) bool {
	return a.label == b.label && maps.EqualFunc(a.values, b.values, func(x, y float32) bool { return math.Nextafter32(x, y) == y })
}

// Each stretch of the file has its own layout and range of indices, so blocks of
// every kind must come to share one schema.
func TestLargeMixedFileMatchesTheNaiveReader(t *testing.T) {
	for _, reach := range []int{3000, 1 << 31} {
		rng := rand.New(rand.NewPCG(1, 2))
		var b strings.Builder
		for stretch, stride := range []int{2, reach / 20, 3, 50, 1} {
			for start := b.Len(); b.Len() < start+600_000; {
				fmt.Fprint(&b, rng.IntN(3)-1)
				for j := 4 - stretch; j < 20*stride; j += stride * (1 + rng.IntN(8)/7) {
					value := rng.NormFloat64() * math.Pow(10, float64(rng.IntN(20)-10))
					if stretch == 3 {
						value = 1
					}
					fmt.Fprintf(&b, " %d:%s", j, strconv.FormatFloat(value, "gfe"[rng.IntN(3)], rng.IntN(19)-1, 64))
				}
				b.WriteByte('\n')
			}
		}
		want, _ := naiveRead(b.String())
		if got, err := read(t, b.String()); err != nil || !slices.EqualFunc(got, want, sameRow) {
			t.Errorf("indices up to %d: the rows differ (error %v)", reach, err)
		}
	}
}

func FuzzRead(f *testing.F) {
	for _, seed := range []string{"1 1:1 2:0.25\n-1 3:-1.5e-3 1:12345678.123456789\r\n", "a qid:1 0:1 #x", "2 99999999:1 100000000:.5\t"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		got, err := read(t, text)
		want, ok := naiveRead(text)
		if ok && len(want) > 0 && (err != nil || !slices.EqualFunc(got, want, sameRow)) {
			t.Errorf("got %v, error %v; want %v", got, err, want)
		}
		beyondNaive := strings.Contains(text, "#") || strings.Contains(text, "qid:") || len(got) > 0 && !naiveLabel.MatchString(got[0].label)
		if !ok && err == nil && !beyondNaive {
			t.Errorf("got %v from a faulty file", got)
		}
	})
}

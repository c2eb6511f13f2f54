package feature

import (
	"maps"
	"math"
	"runtime/debug"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/descent/descent/internal/feature/names"
	"github.com/descent/descent/internal/read/cell"
)

func categoriesOf(list ...string) *Categories {
	c := &Categories{}
	for _, name := range list {
		c.Names.Add([]byte(name))
	}
	return c
}

// sampleSchema has a column of every kind, and a cross of the number and the category.
func sampleSchema(t *testing.T, hashBits int, missing ...string) *Schema {
	t.Helper()
	vocabulary := &Vocabulary{}
	for _, word := range []string{"good", "café"} {
		vocabulary.Words.Add([]byte(word))
		vocabulary.AppendIDF(9, 9) // 1 + ln 1
	}
	coding := Coding{HashBits: hashBits, Table: &Table{
		Target: 4, Weight: -1, Crosses: [][2]int{{0, 2}}, MissingWords: missing,
		Columns: []Column{
			{Name: "age", Kind: Number, Mean: 40, Centre: 40, Scale: 10, Flagged: true},
			{Name: "day", Kind: Date, Scale: 2},
			{Name: "city", Kind: Category, Categories: categoriesOf("Oslo", "Москва")},
			{Name: "note", Kind: Text, Vocabulary: vocabulary},
			{Name: "y", Kind: Number},
		},
	}}
	if hashBits > 0 {
		coding.Table.Columns[2].Categories = nil
		coding.Table.Columns[3].Vocabulary = nil
	} else {
		product := names.Pair(0, 3) // age*city=Oslo
		coding.Names = &names.Table{}
		coding.Names.Add(product[:])
	}
	if err := coding.Restore(); err != nil {
		t.Fatal(err)
	}
	return NewSchema([]uint32{0, 7}, coding)
}

func checkRecord(t *testing.T, s *Schema, cells map[string]string, want map[string]float64, wantUnseen ...string) {
	t.Helper()
	r, err := s.EncodeRecord(cells)
	if err != nil {
		t.Error(err)
		return
	}
	defer r.Release()
	got := map[string]float64{}
	for k, index := range r.Index {
		got[s.Coding().Name(index)] = r.Value[k]
	}
	if !maps.EqualFunc(got, want, func(a, b float64) bool { return math.Abs(a-b) < 1e-6 }) || !slices.Equal(r.Unseen, wantUnseen) {
		t.Errorf("%v gives %v with %v unseen, want %v with %v", cells, got, r.Unseen, want, wantUnseen)
	}
}

func TestEveryKindEncodesByItsFormulaFromManyGoroutines(t *testing.T) {
	s := sampleSchema(t, 0)
	twice := 1 + math.Ln2
	length := math.Hypot(twice, 1)
	var group sync.WaitGroup
	for range 4 {
		group.Go(func() {
			for range 20 {
				checkRecord(t, s, map[string]string{"age": "60.0", "day": "1970-01-11", "city": " OSLO.", "note": "Good, good CAFÉ, unknown"},
					map[string]float64{"age": 2, "day": 5, "city=Oslo": 1, "note:good": twice / length, "note:café": 1 / length, "age*city=Oslo": 2})
				checkRecord(t, s, map[string]string{"AGE": "NA", "a": "extra", "day": "1970-01-01", "city": "Rome", "note": ""},
					map[string]float64{"age=(missing)": 1}, "city")
				// A decimal comma here must not outlive its record.
				checkRecord(t, s, map[string]string{"age": "42,5", "day": "", "city": "", "note": ""}, map[string]float64{"age": 0.25})
			}
		})
	}
	group.Wait()
}

func TestBadRecordsAreRefusedByColumn(t *testing.T) {
	s := sampleSchema(t, 0)
	for want, cells := range map[string]map[string]string{
		`column "age": "old" is not a number`: {"age": "old", "day": "", "city": "", "note": ""},
		`column "day": "01/02/2024" may have`: {"age": "1", "day": "01/02/2024", "city": "", "note": ""},
		"lacks 1 column that the model needs": {"age": "1", "day": "", "city": ""},
	} {
		if _, err := s.EncodeRecord(cells); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func vwSchema() *Schema {
	coding := Coding{VW: &VW{Crosses: [][2]string{{"a", "b"}}, Ignored: []string{"c"}}, Names: &names.Table{}}
	for _, name := range []string{"a|x", "b|colour=red", "c|z", "|bare", "a|x b|colour=red"} {
		coding.Names.Add([]byte(name))
	}
	return NewSchema(nil, coding)
}

var vwCells = map[string]string{"a^x": "2.5", "b^colour": "red", "c^z": "1", "bare": "", "b^day": "2024-01-05"}

func TestVWRecord(t *testing.T) {
	checkRecord(t, vwSchema(), vwCells, map[string]float64{"a^x": 2.5, "b^colour=red": 1, "bare": 1, "a^x*b^colour=red": 2.5}, "b^day")
}

func TestRecordsAllocateNothingOnceWarm(t *testing.T) {
	if build, _ := debug.ReadBuildInfo(); slices.Contains(build.Settings, debug.BuildSetting{Key: "-race", Value: "true"}) {
		t.Skip("under the race detector, sync.Pool drops what it is given")
	}
	rows := []map[string]string{
		{"age": "$1,234.50", "day": "31 Jan 2024 10:30", "city": "москва", "note": "Good CAFÉ, n’est-ce pas?"},
		{"age": "39.5", "day": "", "city": "Rome", "note": "-", "extra": "€5"},
	}
	for schema, all := range map[*Schema][]map[string]string{
		sampleSchema(t, 0): rows, sampleSchema(t, 10): rows, sampleSchema(t, 0, "-200", "leer"): rows, vwSchema(): {vwCells},
	} {
		allocations := testing.AllocsPerRun(20, func() {
			for _, cells := range all {
				r, err := schema.EncodeRecord(cells)
				if err != nil {
					t.Fatal(err)
				}
				r.Release()
			}
		})
		if allocations != 0 {
			t.Errorf("%v allocations for %v", allocations, all)
		}
	}
}

func TestTermsAreInTheFilesUnits(t *testing.T) {
	// 3·(age − 40)/10 + 5·(age − 40)/10·Oslo = 0.3·age − 20·Oslo + 0.5·age·Oslo − 12
	terms, shift := sampleSchema(t, 0).Terms(func(feature int) float64 { return []float64{3, 5}[feature] })
	want := []Term{{0, 0.3, 3}, {3, -20, 0}, {7, 0.5, 5}}
	if !slices.Equal(terms, want) || shift != -12 {
		t.Errorf("got %v and %v, want %v and -12", terms, shift, want)
	}
}

func TestAnIncompleteColumnIsRefused(t *testing.T) {
	for _, kind := range append(slices.Collect(maps.Keys(transforms)), "unheard of") {
		table := Table{Weight: -1, Columns: []Column{{Name: "y", Kind: Number}, {Name: "x", Kind: kind}}}
		if table.Prepare(false) == nil {
			t.Errorf("a column of kind %s passes with no statistics", kind)
		}
	}
}

func TestAGraphsTablesMatchSpellings(t *testing.T) {
	const unseen = 5
	c := &Column{Categories: categoriesOf("New York", "a", "A", "7", cell.Missing)}
	c.Categories.NoteSpelling([]byte("  new   york\t"))
	exact, lowered := c.lookupTables(unseen)
	for spelling, want := range map[string]int64{
		"New York": 0, "nEW yORK ": 0, "  new   york\t": 0, "a": 1, " A": 2, "A.": 2, "7.0": 3, "": 4, "Null": 4, "York": unseen,
	} {
		got, listed := exact[spelling]
		if !listed {
			got, listed = lowered[strings.ToLower(spelling)]
		}
		if !listed {
			got = unseen
		}
		if got != want {
			t.Errorf("%q is category %d, want %d", spelling, got, want)
		}
	}
}

package datafile_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"gonum.org/v1/gonum/floats"

	"github.com/descent/descent"
	"github.com/descent/descent/dataset"
	"github.com/descent/descent/internal/matrix/block"
	"github.com/descent/descent/internal/testkit/testenv"
)

// column returns a table of one column x, with cells that | separates, and a target.
func column(cells string) string {
	table := "x,y\n"
	for i, c := range strings.Split(cells, "|") {
		table += fmt.Sprintf("%q,%c\n", c, 'a'+i%2)
	}
	return table
}

// values returns the first feature of each row, which under NoScale is the column's number.
func values(data *dataset.Dataset) (all []float64) {
	for _, b := range block.Of(data).Blocks() {
		for i := range b.Len() {
			all = append(all, 0)
			if x := b.Double().Row(i); x.Len() > 0 {
				_, all[len(all)-1] = x.Entry(0)
			}
		}
	}
	return all
}

func day(date string) float64 { return float64(must(time.Parse(time.DateOnly, date)).Unix()) / 86400 }

func series(count int, cell func(i int) string) string {
	cells := make([]string, count)
	for i := range cells {
		cells[i] = cell(i)
	}
	return strings.Join(cells, "|")
}

func TestQuantitiesAsPeopleWriteThem(t *testing.T) {
	for _, c := range []struct {
		cells, order string
		want         []float64
	}{
		{"1250 CC|998 cc|1,400.5 CC", "", []float64{1250, 998, 1400.5}},
		{"45000 km|1km|3 kms", "", []float64{45000, 1, 3}},
		{"1,5 kg|2,250 kg|-3 kg", "", []float64{1.5, 2.25, -3}},
		{"20 °C|-3.5 °C|1e1 °C", "", []float64{20, -3.5, 10}},
		{"60 m²|75 m2|8 m²", "", []float64{60, 75, 8}},
		{"$(14.00)|($3)|-$2|$ 1,000.50|7", "", []float64{-14, -3, -2, 1000.5, 7}},
		{"R$ 12,50|R$ 1.000,25|-R$ 3", "", []float64{12.5, 1000.25, -3}},
		{"USD 12|USD 1,200.5", "", []float64{12, 1200.5}},
		{"50%|0|125%", "", []float64{0.5, 0, 1.25}},
		{"3:42:13|26:00:01.5|-0:00:30", "", []float64{13333, 93601.5, -30}},
		{"59:30|1:02:13|4:05.5", "", []float64{3570, 3733, 245.5}},
		{"09:30|17:05|08:00:30", "", []float64{34200, 61500, 28830}},
		{"12:15 AM|9:30 pm|12:00 PM", "", []float64{900, 77400, 43200}},
		{"0 days 03:42:13|2 days 00:00:01|-1 days +23:00:00|1 day, 0:00:02", "", []float64{13333, 172801, -3600, 86402}},
		{"28.41K|1.20M|950|-2bn", "", []float64{28410, 1.2e6, 950, -2e9}},
		{"$1.5M|$800", "", []float64{1.5e6, 800}},
		{"273 K|300 K", "", []float64{273, 300}},
		{"2h 50m|19h|45m|1d 2h 3s|PT1H30M", "", []float64{10200, 68400, 2700, 93603, 5400}},
		{"2022-01|2022-12", "", []float64{day("2022-01-01"), day("2022-12-01")}},
		{"Jan-2022|March 2021|7/2020|2022Q4", "", []float64{day("2022-01-01"), day("2021-03-01"), day("2020-07-01"), day("2022-10-01")}},
		{"20220131T000000|20220131T120000Z", "", []float64{day("2022-01-31"), day("2022-01-31") + 0.5}},
		{"15/03/40|15/03/68|15/03/69|15/03/04", "", []float64{day("1940-03-15"), day("1968-03-15"), day("1969-03-15"), day("2004-03-15")}},
		{"24-01-31|24-02-15|24-03-09", "", []float64{day("2024-01-31"), day("2024-02-15"), day("2024-03-09")}},
		{"98/01/31|01/02/03", "", []float64{day("1998-01-31"), day("2001-02-03")}},
		{"31-01-24|15-02-24|09-03-24", "", []float64{day("2024-01-31"), day("2024-02-15"), day("2024-03-09")}},
		{"31/01/23|15/02/24", "", []float64{day("2023-01-31"), day("2024-02-15")}},
		{"24-01-21|23-02-15", "ymd", []float64{day("2024-01-21"), day("2023-02-15")}},
		{"24-01-21|23-02-15", "dmy", []float64{day("2021-01-24"), day("2015-02-23")}},
	} {
		data, err := testenv.Read(t, column(c.cells), options{NoScale: true, DateOrder: c.order})
		if err != nil {
			t.Errorf("%s: %v", c.cells, err)
			continue
		}
		// The model remembers the style, so each cell means the same alone.
		m := reloaded(t, data)
		later := values(must(testenv.Read(t, column(c.cells), options{Schema: m.Schema()})))
		if got := values(data); !slices.EqualFunc(got, c.want, func(a, b float64) bool { return math.Abs(a-b) < 1e-9 }) || !slices.Equal(got, later) {
			t.Errorf("%s gives %v and later %v, not %v", c.cells, got, later, c.want)
		}
	}
}

func reloaded(t *testing.T, data *dataset.Dataset) *descent.Model {
	t.Helper()
	m, _, err := descent.Train(t.Context(), data, descent.Options{})
	if err != nil {
		t.Fatal(err)
	}
	var file bytes.Buffer
	must(0, m.Write(&file))
	return must(descent.Read(&file))
}

func TestWhatAColumnIsTakenFor(t *testing.T) {
	words := strings.Fields("red green blue old new fast slow big car bike boat van bus tram cart ship")
	for _, c := range [][3]string{
		{"opioid", "1|2|3", "number"},
		{"carotid", "1|2|3", "number"},
		{"id_length", "1|2|3", "number"},
		{"lines_of_code", series(60, func(i int) string { return fmt.Sprint(100 + 37*i) }), "number"},
		{"engine", "2.5|2.5 Turbo|3.0|2.5|1.6 Turbo|2.5 Turbo", "category"},
		{"engine", series(90, func(i int) string { return fmt.Sprint(1+float64(i%15)/10, []string{"", " TDI"}[i%2]) }), "category"},
		{"age", series(60, func(i int) string { return []string{"0-17", "18-25", "26-35", "55+"}[i%4] }), "category"},
		{"x", series(60, func(i int) string { return fmt.Sprint(words[i%2], " item", i) }), "text"},
		{"x", series(60, func(i int) string { return fmt.Sprint("town", i%30, ", state", i%5) }), "category"},
		{"x", series(60, func(i int) string { return fmt.Sprintf("['%s', '%s']", words[i%8], words[i/8]) }), "tags"},
		{"customerID", "1|2|1", "category"},
		{"Zip Code", "1|2|1", "category"},
		{"x", "1st|2nd|3rd|1st", "category"},
		{"x", "2010-11|2011-12|2012-13|2010-11", "category"},
		{"x", "9th|10th|Masters|9th", "category"},
		{"x", series(60, func(i int) string { return fmt.Sprintf("%d%c", i%10+1, 'A'+i%3) }), "category"},
		{"x", series(60, func(i int) string { return words[i%8] + " " + words[8+i/8] }), "text"},
		{"x", series(60, func(i int) string { return fmt.Sprint("Order ", i) }), "left out: an identifier"},
		{"x", series(60, func(i int) string { return words[i%3] + " " + words[8+i%2] }), "category"},
		{"x", series(60, func(i int) string { return fmt.Sprint([]int{16, 32, 64, 1024}[i%4]) }), "number"},
		{"x", series(60, func(i int) string { return fmt.Sprint(i % 2 * (50_000 + i)) }), "number"},
	} {
		data, err := testenv.Read(t, c[0]+column(c[1])[1:], options{})
		if err != nil {
			t.Errorf("%.40s: %v", c[1], err)
		} else if got := block.Of(data).Schema().Coding().Table.Use(0, false); got != c[2] {
			t.Errorf("%.40s under %s: %s, not %s", c[1], c[0], got, c[2])
		}
	}
}

func TestWhatIsAmbiguousIsNamed(t *testing.T) {
	withSentinel := func(code string) string {
		return series(60, func(i int) string { return []string{code, fmt.Sprint(0.5 + float64(i)/8)}[min(1, i%6)] })
	}
	for cells, want := range map[string]string{
		"$12|¥900|$3":       `column "x" mixes units: it has "$12" and "¥900"`,
		"50%|50|20%":        `column "x" mixes units: it has "50%" and "50"`,
		"24-01-21|23-02-15": "--date-order ymd",
		"24/01/31|24/02/15": "--date-order ymd",
		series(60, func(i int) string {
			return []string{fmt.Sprint(1150+i, " - ", 1250+i), fmt.Sprint(1000 + i)}[min(1, i%6)]
		}): `"1150 - 1250" is not a number`,
		series(60, func(i int) string { return fmt.Sprint(100+i, []string{"", " steps"}[i%2]) }): `it has "101 steps" and "158"`,
		withSentinel("-200"): "--missing -200",
		withSentinel("99.9"): "--missing 99.9",
		series(30, func(i int) string { return fmt.Sprint(i, []string{" kg", " g"}[i%2]) }): `it has "0 kg" and "1 g"`,
	} {
		if _, err := testenv.Read(t, column(cells), options{}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.40s: got %v, want %s", cells, err, want)
		}
	}
	for _, opts := range []options{{Missing: []string{"-200"}}, {Numeric: []string{"x"}}} {
		must(testenv.Read(t, column(withSentinel("-200")), opts))
	}
}

func TestLaterCellsFollowTheTrainingData(t *testing.T) {
	for _, c := range []struct{ training, later, sameAs string }{
		{"True|False|True", "1|0|1.0|TRUE", "True|False|True|True"},
		{"1|0|1", "true|False", "1|0"},
		{"5 km|7 km", "6|6 KM", "6 km|6 km"},
		{"50%|20%", "0.5", "50%"},
		{"0.5|0.2", "50%", "0.5"},
		{"5 km|7 km", "6 mi", ""},
		{"5 mW|7 mW", "6 MW", ""},
		{"$5|$7", "€6", ""},
		{"5|7", "6 km", ""},
		{"50%|20%", "50", ""},
		{"50|20", "50%", ""},
		{"3:42:13|1:00:00", "3.5", ""},
	} {
		m := reloaded(t, must(testenv.Read(t, column(c.training), options{})))
		_, err := testenv.Read(t, column(c.later), options{Schema: m.Schema()})
		switch {
		case (err != nil) != (c.sameAs == ""):
			t.Errorf("%s after %s: error %v", c.later, c.training, err)
		case err == nil && !slices.Equal(scores(t, m, column(c.later), options{}), scores(t, m, column(c.sameAs), options{})):
			t.Errorf("%s is not read as %s", c.later, c.sameAs)
		}
	}
}

func TestLabelsThatAreUnlikelyToBeWhatTheySeem(t *testing.T) {
	for text, want := range map[string]string{
		"x,class\n" + strings.ReplaceAll(series(200, func(i int) string { return fmt.Sprint(i, ",", i%50) }), "|", "\n"): "classes or a scale",
		"x,y\n" + strings.ReplaceAll(series(50, func(i int) string { return fmt.Sprint(i, ",name", i) }), "|", "\n"):     "50 distinct labels",
	} {
		_, _, err := descent.Train(t.Context(), must(testenv.Read(t, text, options{})), descent.Options{})
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestEachTagHasAnEffect(t *testing.T) {
	genres := strings.Fields("Action Comedy Drama Horror Music Romance Sci-Fi Sport War Western")
	random := rand.New(rand.NewPCG(1, 2))
	csv, lines := "genres,y\n", ""
	for range 300 {
		var tags []string
		y := 0
		for _, k := range random.Perm(len(genres))[:1+random.IntN(4)] {
			tags, y = append(tags, genres[k]), y+k
		}
		csv += fmt.Sprintf("%s,%d.5\n", strings.Join(tags, "|"), y)
		lines += fmt.Sprintf(`{"genres":%s,"y":%d.5}`+"\n", must(json.Marshal(tags)), y)
	}
	for _, file := range []string{csv, lines} {
		for _, bits := range []int{0, 20} {
			m := train(t, file, options{HashBits: bits})
			if got := scores(t, m, "genres\nwar | Comedy|War|Opera\nDrama\n", options{}); !floats.EqualApprox(got, []float64{9.5, 2.5}, 0.1) {
				t.Errorf("%.20q, with %d bits, gives %v", file, bits, got)
			}
		}
	}
}

func TestInnerObjectsGiveColumns(t *testing.T) {
	var nested strings.Builder
	flat := "item.x,item.size.w,y\n"
	for i := range 1200 {
		fmt.Fprintf(&nested, `{"item":{"x":%d,"size":{"w":%d}},"counts":{"word%d":1},"y":%d.5}`+"\n", i%7, i%5, i, i%7-i%5)
		flat += fmt.Sprintf("%d,%d,%d.5\n", i%7, i%5, i%7-i%5)
	}
	want := scores(t, train(t, flat, options{}), flat, options{})
	m := train(t, nested.String(), options{})
	if !floats.EqualApprox(scores(t, m, flat, options{}), want, 1e-6) || !floats.EqualApprox(scores(t, m, nested.String(), options{}), want, 1e-6) {
		t.Error("the scores differ from the flat table's")
	}
	if data := must(testenv.Read(t, nested.String(), options{Ignore: []string{"item.size"}})); block.Of(data).Schema().Len() != 1 {
		t.Errorf("without item.size there are %d features", block.Of(data).Schema().Len())
	}
}

func TestEveryRowToPredictGetsAPrediction(t *testing.T) {
	const rows = "name,x,y\na,1,2\nb,2,3.5\nc,3,5\nd,4,7\ne,5,8\nf,6,9\n"
	m := train(t, rows, options{})
	for _, last := range []string{"Total,21,34.5\n", "Total,7,1\n", "g,21,34.5\n"} {
		if got := scores(t, m, rows+last, options{}); len(got) != 7 {
			t.Errorf("with %q there are %d", last, len(got))
		}
	}
}

func TestAHeaderThatMayLackItsRowNamesIsNamed(t *testing.T) {
	if _, err := testenv.Read(t, "x,y,\n1,5,2\n2,5,4\n3,7,9\n", options{}); err == nil || !strings.Contains(err.Error(), "row names") {
		t.Errorf("got %v", err)
	}
	must(testenv.Read(t, "x,y,\n1.5,5,2\n2,5,4\n3,7,9\n", options{}))
}

package datafile_test

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/parquet-go/parquet-go"
	"gonum.org/v1/gonum/floats"

	"github.com/descent/descent"
	"github.com/descent/descent/datafile"
	"github.com/descent/descent/dataset"
	"github.com/descent/descent/internal/matrix/block"
	"github.com/descent/descent/internal/testkit/testenv"
)

// show spells out each row's label, weight and nonzero features.
func show(data *dataset.Dataset) string {
	set := block.Of(data)
	var rows []string
	for _, b := range set.Blocks() {
		for i, label := range b.Label {
			var entries []string
			for k := range b.Row(i).Len() {
				if j, v := b.Row(i).Entry(k); v != 0 {
					entries = append(entries, strings.TrimSuffix(fmt.Sprintf("%s~%.3g", set.Schema().Name(j), v), "~1"))
				}
			}
			slices.Sort(entries)
			rows = append(rows, strings.TrimSuffix(fmt.Sprintf("%s×%g", set.LabelName(label), b.WeightOf(i)), "×1")+fmt.Sprint(entries))
		}
	}
	return strings.Join(rows, " ")
}

type options = datafile.Options

func TestWhatRowsBecome(t *testing.T) {
	// With 1 + ln 2 = 1.693, and IDFs of 1 + ln(4/3) = 1.288 and 1.
	const tfidf = "p[t:a b~0.428 t:a~0.724 t:b~0.428 t:c~0.332] q[t:a b~0.527 t:a~0.527 t:b~0.527 t:c~0.409] q[t:c]"
	for _, c := range []struct {
		text string
		opts options
		want string
	}{
		{"x,y\n10,a\n30,b\n", options{}, "a[x~-1] b[x]"},
		{"x,y\n10,a\n30,b\n", options{Uncentred: true}, "a[x] b[x~3]"},
		{"x,y\n1,a\n?,b\n3,a\n9,\n", options{}, "a[x~-1] b[x=(missing)] a[x]"},
		{"x,w,y\n0,4,a\n5,1,b\n99,0,b\n", options{Weight: "w"}, "a×4[x~-0.5] b[x~2] b×0[x~49]"},
		{"x,y\n1e15,a\n1000000000000002,b\n", options{}, "a[x~-1] b[x]"},
		{"d,y\n2024-02-28,a\n2024-03-01,b\n", options{}, "a[d~-1] b[d]"},
		{"zip,y\n01234,a\n50000,b\n01234,a\n", options{}, "a[zip=01234] b[zip=50000] a[zip=01234]"},
		{"shopId,paid,y\n7,0,a\n8,2,b\n7,0,a\n8,2,a\n", options{}, "a[paid~-1 shopId=7] b[paid shopId=8] a[paid~-1 shopId=7] a[paid shopId=8]"},
		{",k,x,y\n0,same,1,a\n1,same,3,b\n", options{}, "a[x~-1] b[x]"},
		{"id,y\n1,a\n3,b\n", options{Numeric: []string{"ID"}}, "a[id~-1] b[id]"},
		{"g,y\na,Yes\nA,yes.\nA,no\na,Yes\n", options{}, "Yes[g=a] Yes[g=A] no[g=A] Yes[g=a]"},
		{"c,y\nRed,1.0\nred,+1\nblue,0\nred,0\n", options{}, "1[c=red] 1[c=red] 0[c=blue] 0[c=red]"},
		{"x,y\n1,-\n3,None\n", options{}, "-[x~-1] None[x]"},
		{"1,u,a\n3,v,b\n1,u,a\n3,v,a\n", options{Target: "3", Ignore: []string{"2"}}, "a[column1~-1] b[column1] a[column1~-1] a[column1]"},
		{"a\t\"open\nb\tshut\"\na\t\"open\n", options{Target: "1"}, `a[column2="open] b[column2=shut"] a[column2="open]`},
		{"x,c,y\n1,u,a\n3,v,b\n", options{Cross: [][2]string{{"c", "x"}}}, "a[c=u x*c=u~-1 x~-1] b[c=v x x*c=v]"},
		{"x;y\n1,234;a\n3,234;b\n", options{Decimal: "comma", Uncentred: true}, "a[x~1.23] b[x~3.23]"},
		{"t,x,y\n" + strings.Repeat("a;b,1,p\na;c,3,q\n", 6), options{Target: "3"}, strings.TrimSpace(strings.Repeat("p[t=a;b x~-1] q[t=a;c x] ", 6))},
		{"c,y\nu,y\nv,n\n", options{}, "y[c=u] n[c=v]"},
		{"c,y\nu,a\nc,y\nv,b\n", options{}, "a[c=u] b[c=v]"},
		{"c,1990,2000,2010\nu,1,1,5\nu,3,1,7\n", options{Target: "2010"}, "5[1990~-1] 7[1990]"},
		{"c,1990,2000,2010\nu,1,1,5\nu,3,1,7\n", options{Target: "4"}, "5[1990~-1] 7[1990]"},
		{"0,1\n1,5\n3,7\n", options{Target: "2", Header: true}, "5[0~-1] 7[0]"},
		{"__index_level_0__,x,y\n4,1,a\n9,3,b\n", options{}, "a[x~-1] b[x]"},
		{"v,y\n1.1,a\n1.10,b\n1.1,a\n1.10,b\n2,a\n2.0,b\n", options{Categorical: []string{"v"}}, "a[v=1.1] b[v=1.10] a[v=1.1] b[v=1.10] a[v=2] b[v=2]"},
		{"t,y\nA b a c rare,p\na b z c,q\nc q r s,q\n", options{}, tfidf},

		{"1 2 'tag |a x:2 x c:red |b:3 y\n| skipped\n0 t|a :5 :6 | z\n", options{}, "1×2[a^c=red a^x~3 b^y~3] 0[a^0~5 a^1~6 z]"},
		{"1 |a x:2 |b y:3 |c z\n", options{Cross: [][2]string{{"a", "b"}}, Ignore: []string{"c"}}, "1[a^x*b^y~6 a^x~2 b^y~3]"},
		{"1 id,1|t a\n-1 id,2|t b\n", options{}, "1[t^a] -1[t^b]"},
		{"1 1:1 5:2 2:4\n", options{HashBits: 2}, "1[1~3 2~4]"},
	} {
		data, err := testenv.Read(t, c.text, c.opts)
		if err != nil {
			t.Errorf("%q: %v", c.text, err)
		} else if got := show(data); got != c.want {
			t.Errorf("%q:\n got %s\nwant %s", c.text, got, c.want)
		}
	}
}

func TestWhatIsRefused(t *testing.T) {
	many := "x,note,y\n" + strings.Repeat("1.5,\"two\nlines\",a\n2.5,b,b\n", 20_000)
	for _, c := range []struct {
		text string
		opts options
		want string
	}{
		{many + "12.5O,c,a\n", options{}, `f line 60002, column "x": "12.5O" is not a number`},
		{many + "1,5,c,a\n", options{}, `f line 60002, column "y": the row goes on`},
		{many + "\"1,5\",c,a\n", options{}, `f line 60002, column "x": "1,5" has a decimal comma`},
		{many + "1,c\n", options{}, `f line 60002, column "y": the row ends before`},
		{many + "1,\"c,a\n2,d,a\n", options{}, `f line 60002, column "note": the quote that opens this cell is never closed`},
		{many + "1,\"c,a\n2,\"d\",a\n", options{}, `f line 60002, column "note": the quote that opens this cell is not closed`},
		{many + "1,caf\xe9,a\n", options{}, `f line 60002, column "note": "caf\xe9" is not UTF-8`},
		{many + "1,\"" + strings.Repeat("x\n", 9<<20), options{}, "longer than the limit of 16 MiB"},
		{gzipped(many)[:900], options{}, "gzip data is cut short"},
		{"x,y\n\x81,a\n", options{Encoding: "shift_jis"}, `f line 2, column "x": "` + "\ufffd"},
		{"x\x00,\x00y\x00\n\x00", options{}, "--encoding utf-16le"},
		{"x,y\n\"1,234\",a\n950,b\n", options{}, "--decimal point or --decimal comma"},
		{"x;y\n1.234;a\n950;b\n", options{}, "--decimal point or --decimal comma"},
		{"d,y\n01/02/2024,a\n03/04/2024,b\n", options{}, "--date-order mdy or --date-order dmy"},
		{"d,y\n13/02/2024,a\n14/02/2024,a\n02/15/2024,b\n", options{}, `line 4, column "d": "02/15/2024" has the month first`},
		{"x,y\n1,1\n2,0\n3,1\n4,oops\n", options{}, `line 5, column "y": "oops" is not a number`},
		{"x,y\n1,1.5\n2,oops\n3,2.5\n4,tbd\n", options{}, `line 3, column "y": "oops" is not a number`},
		{"x,y\n" + strings.Repeat("70,a\n81,b\n<5,a\n92,a\nND,b\n63,b\n>99,a\n", 9), options{}, `line 4, column "x": "<5" is not a number`},
		{"red,1,n\nblue,2,y\nred,3,n\nblue,4,y\n", options{}, "--target. It has no header"},
		{"blue,2,y\nred,3,n\nblue,4,y\n", options{}, "--target. It has no header"},
		{"x,w,y\n1,1,a\n2,-1,b\n", options{Weight: "w"}, `line 3, column "w": the weight "-1"`},
		{"c,y\nu,1\nv,2\nTotal,7\n", options{}, "line 4: the last row looks like a row of totals"},
		{"a,b\n1,2\n", options{}, "--target. Its columns are a, b."},
		{"label,y\n1,2\n", options{}, "--target"},
		{"x,x,y\n1,2,a\n", options{}, `columns 1 and 2 are both called "x"`},
		{strings.Repeat(",", 1<<21) + "\n", options{}, "more cells than the limit"},
		{"1 1:1\n", options{Target: "y"}, "no use for --target"},
		{"PAR1\x15\x00\x15", options{}, "Parquet data is cut short"},
		{"1 |a x\n1 |a x:nan\n", options{}, `f line 2: the value in "x:nan"`},
		{"1 |a x\n1 -2 |a x\n", options{}, `f line 2: the importance "-2"`},
		{"1 |a x\n1 |a x\n1 a x\n", options{}, "f line 3: \"1 a x\" has no |"},
		{"1 |a x:1e38 x:3e38\n", options{}, "beyond the limit"},
		{"1 |a x\n", options{Cross: [][2]string{{"a", "b"}}}, `no row has the namespace "b"`},
	} {
		if _, err := testenv.Read(t, c.text, c.opts); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%.60q: got %v, want %s", c.text, err, c.want)
		}
	}
}

func TestTheWholeColumnDecidesItsKind(t *testing.T) {
	var text strings.Builder
	text.WriteString("late,padded,sorted,y\n")
	for i := range 60_000 {
		late, padded := "", fmt.Sprint(10+i%7)
		if i > 50_000 {
			late, padded = fmt.Sprint(i), fmt.Sprint("0", i%7)
		}
		fmt.Fprintf(&text, "%s,%s,k%d,%d\n", late, padded, i%20_000, i%2)
	}
	var uses []string
	table := block.Of(must(testenv.Read(t, text.String(), options{}))).Schema().Coding().Table
	for column := range 3 {
		uses = append(uses, table.Use(column, true))
	}
	if want := []string{"number; 50,001 missing", "category, 14 values", "category, 20,000 values"}; !slices.Equal(uses, want) {
		t.Errorf("got %q", uses)
	}
}

func TestARowOfWeightThreeIsThreeRows(t *testing.T) {
	const rows = "1,u,a fine old car,1,p\n4,v,a fine new bike,1,q\n"
	weighted := train(t, "x,c,t,w,y\n"+rows+"9,u,no wheels at all,3,q\n", options{Weight: "w", Text: []string{"t"}})
	repeated := train(t, "x,c,t,w,y\n"+rows+strings.Repeat("9,u,no wheels at all,1,q\n", 3), options{Text: []string{"t"}})
	const later = "x,c,t\n2,v,no fine wheels\n"
	if a, b := scores(t, weighted, later, options{}), scores(t, repeated, later, options{}); !floats.EqualApprox(a, b, 1e-6) {
		t.Errorf("%v and %v", a, b)
	}
}

func TestLaterFilesWithEmptyCells(t *testing.T) {
	bare := train(t, "p,1,10\nq,2,30\np,3,20\nq,4,50\n", options{Target: "1"})
	named := train(t, "x,y\n1,a\n,b\n5,b\n", options{})
	for _, c := range []struct {
		model       *descent.Model
		text, plain string
	}{
		{bare, "1,10,\n2,30,\n", "1,10\n2,30\n"},
		{bare, "p,1,\nq,2,\n", "1,NA\n2,NA\n"},
		{train(t, "u,a\nv,b\nu,a\nv,b\n", options{Target: "2"}), "u,a,\nv,b,\n", "u\nv\n"},
		{named, "x\n1;\n5;\n", "x\n1\n5\n"},
		{named, "x\n1\n\"\"\n\n5\n", "x\n1\nNA\n5\n"},
	} {
		if got, want := scores(t, c.model, c.text, options{}), scores(t, c.model, c.plain, options{}); !slices.Equal(got, want) {
			t.Errorf("%q: got %v, want %v", c.text, got, want)
		}
	}
	prices := train(t, "1.5,1,10\n2.5,2,30\n3.5,3,20\n", options{Target: "1"})
	if _, err := testenv.Read(t, "1,10,\n", options{Schema: prices.Schema(), Unlabelled: true}); err == nil || !strings.Contains(err.Error(), "either the last column") {
		t.Errorf("got %v", err)
	}
}

func TestParquetCellsAreSpelledAsInText(t *testing.T) {
	type row struct {
		F float32 `parquet:"f"`
		T int32   `parquet:"t,time(millisecond)"`
		Y string  `parquet:"y"`
	}
	var file strings.Builder
	must(0, parquet.Write(&file, []row{{0.1, 5_100_000, "a"}, {0.7, 250, "b"}}))
	got := show(must(testenv.Read(t, file.String(), options{Categorical: []string{"f,t"}})))
	if want := "a[f=0.1 t=01:25:00] b[f=0.7 t=00:00:00.25]"; got != want {
		t.Errorf("got %s", got)
	}
}

func TestWeightsAreInTheFilesUnits(t *testing.T) {
	text := "a,b,y\n"
	for i := range 30 {
		a, b := float64(1000+i*i), float64(i%7)/100
		text += fmt.Sprintf("%v,%v,%v\n", a, b, 5+2*a-300*b+4*a*b)
	}
	data := must(testenv.Read(t, text, options{Cross: [][2]string{{"a", "b"}}}))
	m, _, err := descent.Train(t.Context(), data, descent.Options{Penalty: descent.L2(0)})
	if err != nil {
		t.Fatal(err)
	}
	w := maps.Collect(m.Weights(0))
	if got := []float64{m.Intercepts()[0], w["a"], w["b"], w["a*b"]}; !floats.EqualApprox(got, []float64{5, 2, -300, 4}, 1e-3) {
		t.Errorf("got %v", got)
	}
}

func TestPublicTables(t *testing.T) {
	read := func(name string, opts options) *dataset.Dataset {
		return must(datafile.Read(t.Context(), testenv.Data(t, name), opts))
	}
	for _, c := range []struct {
		train, test, target string
		rows                int
		accuracy, auc       float64
	}{
		{"tables/adult.data", "tables/adult.test", "15", 16_281, 0.85, 0.90},
		{"text/imdb.train.tsv.xz", "text/imdb.test.tsv.xz", "sentiment", 25_000, 0.89, 0.95},
		{"text/SMSSpamCollection", "text/SMSSpamCollection", "1", 5_574, 0.95, 0.99},
		{"vw/rcv1_small.dat", "vw/rcv1_small_test.data", "", 500, 0.85, 0.9},
	} {
		if testing.Short() && c.rows == 25_000 {
			continue
		}
		m, _, err := descent.Train(t.Context(), read(c.train, options{Target: c.target}), descent.Options{})
		if err != nil {
			t.Fatal(err)
		}
		got := must(m.Evaluate(read(c.test, options{Schema: m.Schema()})))
		if got.Rows != c.rows || got.Values["accuracy"] < c.accuracy || got.Values["auc"] < c.auc || got.UnknownRows > 0 {
			t.Errorf("%s: %+v", c.train, got)
		}
	}
	const name = "parquet/delta_encoding_optional_column"
	if a, b := read(name+".parquet", options{Target: "1"}), read(name+"_expect.csv", options{Target: "1"}); show(a) != show(b) {
		t.Error("a Parquet file differs from its published values")
	}
}

// Whatever is accepted for training must read the same under its own schema.
func FuzzRead(f *testing.F) {
	f.Add(form{}.write(sales(4)), uint8(0))
	f.Add("Title\n1;\"a\"\"\n\";2,5\n2;b;3\n", uint8(1))
	f.Add("a\t\"x y z\nb\tx y\"\r\n", uint8(1))
	f.Add("Title\n1;\"\"\n", uint8(1))
	f.Add("a  b\n1 \"x y\" 2 km\n\nTotal  3\n", uint8(1))
	f.Add(`{"y":1,"x":"a\"b"}`+"\n"+`{"y":2,"z":[1]}`, uint8(0))
	f.Add("1 2 t|a:2 x:1e-3 c:red |b :1\n", uint8(2))
	f.Fuzz(func(t *testing.T, text string, choice uint8) {
		opts := []options{{}, {Target: "1", Format: "csv"}, {Format: "vw"}, {Target: "2", HashBits: 4, Cross: [][2]string{{"1", "1"}}}}[choice%4]
		data, err := testenv.Read(t, text, opts)
		if err != nil {
			return
		}
		for _, b := range block.Of(data).Blocks() {
			if slices.ContainsFunc(b.Label, math.IsNaN) {
				t.Fatal("a label is NaN")
			}
		}
		again, err := testenv.Read(t, text, options{Schema: data.Schema(), Format: opts.Format})
		if err == nil && again.Rows() == data.Rows() && show(again) != show(data) {
			t.Errorf("first %s, then %s", show(data), show(again))
		}
	})
}

package datafile_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/descent/descent/datafile"
	"github.com/descent/descent/internal/matrix/block"
	"github.com/descent/descent/internal/testkit/testenv"
)

func TestWhichCellsAreMissingOrConstant(t *testing.T) {
	for _, c := range []struct {
		text string
		opts options
		want string
	}{
		{"k,y\nEU,a\nNA,b\n,a\nAS,b\n", options{}, "a[k=EU] b[k=NA] a[k=(missing)] b[k=AS]"},
		{"k,y\nEMEA,a\nNA,b\nAPAC,b\n", options{}, "a[k=EMEA] b[k=NA] b[k=APAC]"},
		{"k,y\nFe,a\nNa,b\nCl,b\nNA,a\n", options{}, "a[k=Fe] b[k=Na] b[k=Cl] a[k=(missing)]"},
		{"k,y\nM,a\nNA,b\nF,b\n", options{}, "a[k=M] b[k=(missing)] b[k=F]"},
		{"k,y\nTRUE,a\nNA,b\nFALSE,b\n", options{}, "a[k=TRUE] b[k=(missing)] b[k=FALSE]"},
		{"k,y\nnull,a\n-,b\n,b\n", options{Missing: []string{"-"}}, "a[k=null] b[k=(missing)] b[k=(missing)]"},
		{"x;y\n1,5;a\n-200,0;b\n3,5;a\n", options{Missing: []string{"-200"}}, "a[x~-1] b[x=(missing)] a[x]"},
		{"d,y\n2024-02-28,a\n1900-01-01,a\n2024-03-01,b\n", options{Missing: []string{"1900-01-01"}}, "a[d~-1] a[d=(missing)] b[d]"},
		{"x,y\n1,2.5\n2,-9\n3,4.5\n", options{Missing: []string{"-9"}}, "2.5[x~-1] 4.5[x]"},
		{"x,y\n10,a\n30,b\n,b\n", options{NoScale: true}, "a[x~10] b[x~30] b[x=(missing) x~20]"},

		{"x,y\n0.3,a\n0.30000000000000004,b\n", options{}, "a[] b[]"},
		{"x,y\n1,a\n0.9999999999999998,b\n1.0000000000000002,b\n", options{}, "a[] b[] b[]"},
		{"x,y\n300000000000,a\n300000000000.00006,b\n", options{}, "a[] b[]"},
		{"x,y\n0.3,a\n0.30000000000000004,b\n,b\n", options{}, "a[] b[] b[x=(missing)]"},
		{"x,y\n1700000000000000000,a\n1700000000000000512,b\n", options{}, "a[x~-1] b[x]"},
		{"x,y\n1000000000000.0005,a\n1000000000000.0010,b\n", options{}, "a[x~-1] b[x]"},
		{"x,y\n1e-20,a\n3e-20,b\n", options{}, "a[x~-1] b[x]"},

		{"x,y\n1,3.1\n1,3.10\n1,3.9\n", options{}, "3.1[] 3.10[] 3.9[]"},
		{"x,y\n1,3.1\n1,3.10\n1,3.9\n1,4.5\n", options{}, "3.1[] 3.1[] 3.9[] 4.5[]"},
		{"x,y\n1,3.1\n1,3.10\n", options{Labels: datafile.Numbers}, "3.1[] 3.1[]"},
		{"x,y\n1,3.1\n1,3.1\n1,3.10\n1,beta\n1,rc\n1,dev\n", options{}, "3.1[] 3.1[] 3.10[] beta[] rc[] dev[]"},
	} {
		data, err := datafile.Read(t.Context(), testenv.File(t, c.text), c.opts)
		if err != nil {
			t.Errorf("%q: %v", c.text, err)
		} else if got := show(data); got != c.want {
			t.Errorf("%q gives %s, not %s", c.text, got, c.want)
		}
	}
}

func TestARareLabelAfterTheFirstRowsIsKept(t *testing.T) {
	for _, c := range [][2]string{{"3.1", "3.10"}, {"NA", "EU"}, {"EU", "NA"}} {
		text := "x,y\n" + strings.Repeat("1,"+c[0]+"\n", 300_000) + "2," + c[1] + "\n"
		data, err := datafile.Read(t.Context(), testenv.File(t, text), options{Labels: datafile.Classes})
		if err != nil {
			t.Fatal(err)
		}
		set := block.Of(data)
		if names := set.LabelNames(); set.Rows() != 300_001 || !slices.Contains(names, c[0]) || !slices.Contains(names, c[1]) {
			t.Errorf("%v: %d rows of %v", c, set.Rows(), names)
		}
	}
}

func TestARecordFollowsTheModelsMissingWords(t *testing.T) {
	data, err := datafile.Read(t.Context(), testenv.File(t, "x,y\n1,1.5\n-200,9.5\n3,3.5\n"), options{Missing: []string{"-200"}})
	if err != nil {
		t.Fatal(err)
	}
	coding := block.Of(data).Schema().Coding()
	entries, err := block.Of(data).Schema().EncodeRecord(map[string]string{"x": "-200"})
	if err != nil {
		t.Fatal(err)
	}
	if len(entries.Index) != 1 || coding.Name(entries.Index[0]) != "x=(missing)" {
		t.Errorf("the record has %v", entries.Index)
	}
}

// Hashed terms are counted by name while they are few, and in an array once they are many.
func TestHashedTermsHaveTheirIDFHoweverTheyAreCounted(t *testing.T) {
	text := "t,y\na b a c,p\nc a b,q\nc d e,q\n"
	idfs := func(bits int) (values []float32) {
		data, err := datafile.Read(t.Context(), testenv.File(t, text), options{Text: []string{"t"}, HashBits: bits})
		if err != nil {
			t.Fatal(err)
		}
		for _, idf := range block.Of(data).Schema().Coding().Table.Columns[0].Vocabulary.IDFs(true) {
			values = append(values, idf)
		}
		slices.Sort(values)
		return values
	}
	// c is in all three rows; a, b and "a b" are in two, which gives 1 + ln(4/3).
	for _, bits := range []int{6, 20} {
		if got := fmt.Sprintf("%.3f", idfs(bits)); got != "[1.000 1.288 1.288 1.288]" {
			t.Errorf("%d bits: %s", bits, got)
		}
	}
}

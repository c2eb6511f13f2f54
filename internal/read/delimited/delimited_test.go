package delimited

import (
	"reflect"
	"testing"

	"github.com/descent/descent/internal/read/input"
)

func TestOpenFindsTheTable(t *testing.T) {
	for content, want := range map[string][][]string{
		"a,y\n1,2\n":                         {{"a", "y"}, {"1", "2"}},
		"a;y\r\n1,5;2\r\n":                   {{"a", "y"}, {"1,5", "2"}},
		"Sales report\n\na\ty\n1\t2":         {{"a", "y"}, {"1", "2"}},
		"a,y,\n1,2,\n":                       {{"a", "y"}, {"1", "2"}},
		"1,2\n3,4\n":                         {{"column1", "column2"}, {"1", "2"}, {"3", "4"}},
		"a,y\n\"say \"\"hi\"\",\nthen\",2\n": {{"a", "y"}, {"say \"hi\",\nthen", "2"}},
	} {
		table, err := Open(t.Context(), input.Of("f", []byte(content)), Hints{Targets: []string{"y"}}, 1)
		if err != nil {
			t.Fatal(err)
		}
		b := table.Sample()
		got := [][]string{b.Names}
		for row := range b.Len() {
			var cells []string
			for column := range b.Names {
				cells = append(cells, string(b.Cell(row, column)))
			}
			got = append(got, cells)
		}
		if !reflect.DeepEqual(got, want) {
			t.Errorf("%q is read as %q", content, got)
		}
	}
}

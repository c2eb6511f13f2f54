package datafile_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/descent/descent/datafile"
	"github.com/descent/descent/internal/matrix/block"
	"github.com/descent/descent/internal/testkit/testenv"
)

func TestGroupsMatchAsCategoriesDo(t *testing.T) {
	first := testenv.File(t, "who,x,y\nAnn,1,a\nBob,3,b\n,1,a\n")
	second := testenv.File(t, "x,y,who\n3,b, ann\n3,a,\n1,b,BOB\n")
	data, err := datafile.ReadAll(t.Context(), []string{first, second}, options{Group: "1"})
	if err != nil {
		t.Fatal(err)
	}
	if got, want := show(data), "a[x~-1] b[x] a[x~-1] b[x] a[x] b[x~-1]"; got != want {
		t.Errorf("the rows are %s, not %s", got, want)
	}
	var groups []uint64
	for _, b := range block.Of(data).Blocks() {
		groups = append(groups, b.Group...)
	}
	ann, bob := groups[0], groups[1]
	if ann == bob || groups[3] != ann || groups[5] != bob || groups[2] == groups[4] || groups[2] == ann {
		t.Errorf("the groups are %v", groups)
	}
	if _, err := datafile.Read(t.Context(), testenv.File(t, "x,y\n1,a\n"), options{Schema: data.Schema()}); err != nil {
		t.Errorf("a later file without the group: %v", err)
	}
}

func TestWhatCannotBeAGroup(t *testing.T) {
	for _, c := range [][3]string{
		{"1 1:1\n0 1:2\n", "1", "no use for Group"},
		{"x,y\n1,a\n2,b\n", "y", "two uses"},
		{"x,y\n1,a\n2,b\n", "who", "no column"},
	} {
		_, err := datafile.Read(t.Context(), testenv.File(t, c[0]), options{Group: c[1]})
		if !errors.Is(err, datafile.ErrOptions) || !strings.Contains(err.Error(), c[2]) {
			t.Errorf("%q: %v", c[0], err)
		}
	}
}

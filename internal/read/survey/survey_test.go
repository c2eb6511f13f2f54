package survey

import (
	"errors"
	"math"
	"strconv"
	"strings"
	"testing"

	"github.com/zeebo/xxh3"

	"github.com/descent/descent/internal/feature"
	"github.com/descent/descent/internal/read/records"
)

// learn surveys a column beside a target, a row at a time, so that every row is a merge.
func learn(t *testing.T, name string, cells []string) feature.Column {
	t.Helper()
	header := []string{name, "y"}
	plan, err := NewPlan(&records.Layout{Names: header, HasHeader: true, Separator: ','}, Choices{})
	if err != nil {
		t.Fatal(err)
	}
	for {
		var whole Survey
		for _, value := range cells {
			var part Survey
			row := records.NewSingle(records.Notation{})
			for _, column := range header {
				records.Add(row, column, map[string]string{name: value, "y": "1"}[column], records.Value{})
			}
			b := row.Sample()
			if err := errors.Join(part.Add(plan, b, []int{0, 1}), whole.Merge(plan, &part)); err != nil {
				t.Fatal(err)
			}
		}
		if plan.Revise(&whole) {
			continue
		}
		coding, err := plan.Coding(&whole)
		if err != nil {
			t.Fatal(err)
		}
		return coding.Table.Columns[0]
	}
}

func TestKinds(t *testing.T) {
	for _, c := range []struct {
		name, cells string
		want        feature.Kind
	}{
		{"x", "1|2.5|NA", feature.Number},
		{"x", "2024-01-31|2024-02-01", feature.Date},
		{"x", "red|blue|red", feature.Category},
		{"x", "007|012|007", feature.Category},
		{"x", "it was very good|it was not so good", feature.Text},
		{"user_id", "1|2|3", feature.Omitted},
		{"x", "5|5|5", feature.Omitted},
		{"x", "|NA", feature.Omitted},
	} {
		if got := learn(t, c.name, strings.Split(c.cells, "|")).Kind; got != c.want {
			t.Errorf("%s: %s is %s, want %s", c.name, c.cells, got, c.want)
		}
	}
}

func TestMomentsOfMergedParts(t *testing.T) {
	c := learn(t, "x", strings.Split("2|4|4|4||5|5|7|9", "|")) // mean 5, deviation 2
	if math.Abs(c.Mean-5) > 1e-12 || math.Abs(c.Scale-2) > 1e-12 || !c.Flagged || c.Missing != 1 {
		t.Errorf("got %+v", c)
	}
}

func TestSpellingsJoinUnderTheCommonestAndAreKept(t *testing.T) {
	c := learn(t, "x", []string{"OSLO", "OSLO", "Oslo", " Oslo", "Oslo  ", "Rome"}).Categories
	if c.Len() != 2 || c.Name(0) != "Oslo" || c.Name(1) != "Rome" {
		t.Fatalf("got %d categories, the first %q", c.Len(), c.Name(0))
	}
	for _, spelling := range []string{"OSLO", "Oslo  "} {
		if _, kept := c.Spellings.Find([]byte(spelling)); !kept {
			t.Errorf("%q is forgotten", spelling)
		}
	}
}

func TestSketchCountsDistinctValues(t *testing.T) {
	for distinct, tolerance := range map[int]float64{1000: 0, 100_000: 0.05} {
		var s Sketch
		for k := range 2 * distinct {
			s.add(xxh3.HashString(strconv.Itoa(k % distinct)))
		}
		if got := s.count(); math.Abs(got/float64(distinct)-1) > tolerance {
			t.Errorf("%d values are counted as %v", distinct, got)
		}
	}
}

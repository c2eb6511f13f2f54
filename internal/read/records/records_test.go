package records

import (
	"math"
	"testing"
)

func TestAnAmbiguousCellFollowsTheEvidence(t *testing.T) {
	for _, c := range []struct {
		cell, beside string
		previous     Notation
		kind         Kind
		want         float64 // NaN for an error
	}{
		{"1,234", "0.5", Notation{}, Numbers, 1234},
		{"1,234", "0,5", Notation{}, Numbers, 1.234},
		{"1,234", "7", Notation{Numbers: "comma"}, Numbers, 1.234},
		{"1,234", "0.5", Notation{Numbers: "comma"}, Numbers, 1234},
		{"1,234", "7", Notation{}, Numbers, math.NaN()},
		{"01/02/1970", "13/02/1970", Notation{}, Dates, 31},
		{"01/02/1970", "02/13/1970", Notation{}, Dates, 1},
		{"01/02/1970", "", Notation{}, Dates, math.NaN()},
	} {
		s := NewSingle(c.previous)
		read := func(cell, beside string) (float64, error) {
			s.Reset()
			Add(s, "a", cell, Value{})
			Add(s, "b", beside, Value{})
			b := s.Sample()
			r, _ := b.Read(0, 0, &styles[c.kind])
			return b.Choose(r, 0, 0, &styles[c.kind])
		}
		_, _ = read("0,5", "13/02/1970") // an earlier row must leave no trace
		got, err := read(c.cell, c.beside)
		if (err != nil) != math.IsNaN(c.want) || err == nil && got != c.want {
			t.Errorf("%s beside %s is %v (%v), want %v", c.cell, c.beside, got, err, c.want)
		}
	}
}

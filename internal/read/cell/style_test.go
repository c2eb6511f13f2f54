package cell

import (
	"math"
	"testing"
)

// No cell may crash a reading or be infinite, and one with a unit is no plain number.
func FuzzStyles(f *testing.F) {
	for _, seed := range []string{"1,250.5 km/h", "-R$ (3)", "2 days 03:00:00.5", "9:30 pm", "Jan-2022", "20220131T093000Z", "24-01-31", "$(", "1\xff"} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, b []byte) {
		b = Trim(b)
		for _, style := range []Style{{}, {Unit: "km"}, {Unit: MinutesSeconds}, {IsDate: true}, {IsDate: true, Years: Years{First: true, From: 1930}}} {
			r, unit := style.Read(b)
			if math.IsInf(r.Either(), 0) {
				t.Errorf("%+v reads %v", style, r)
			}
			if SameUnit(string(unit), "km") != SameUnit("km", string(unit)) {
				t.Errorf("%q is km one way only", unit)
			}
		}
		if r, _ := Measure(b); r.Valid() && Number(b).Valid() && SignOf(b) == nil && isASCII(b) {
			t.Error("it is both a number and a measure")
		}
	})
}

package names

import (
	"math/rand/v2"
	"testing"
)

func TestATableNumbersNamesAsAMapWould(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	var table, copied Table
	twin := map[string]uint32{}
	for range 5000 {
		name := make([]byte, rng.IntN(14)) // either side of the eight bytes that a slot holds
		for k := range name {
			name[k] = byte(rng.IntN(2))
		}
		want, seen := twin[string(name)]
		if _, known := table.Find(name); known != seen {
			t.Fatalf("%q is known: %v, want %v", name, known, seen)
		}
		if !seen {
			want = uint32(len(twin))
			twin[string(name)] = want
		}
		if got := table.Add(name); got != want {
			t.Fatalf("%q is number %d, want %d", name, got, want)
		}
	}
	stored, _ := table.MarshalText()
	if err := copied.UnmarshalText(stored); err != nil {
		t.Fatal(err)
	}
	for name, want := range twin {
		if got, known := copied.Find([]byte(name)); !known || got != want || string(copied.Name(want)) != name {
			t.Fatalf("%q is number %d once stored, want %d", name, got, want)
		}
	}
}

func TestADamagedListIsRefused(t *testing.T) {
	for _, data := range []string{"\x03ab", "\x01a\x01a", "\x80"} {
		if new(Table).UnmarshalBinary([]byte(data)) == nil {
			t.Errorf("%q is accepted", data)
		}
	}
}

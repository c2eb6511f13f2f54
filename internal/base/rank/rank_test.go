package rank

import (
	"cmp"
	"math/rand/v2"
	"slices"
	"testing"
)

func TestTheLargestAreThoseOfASort(t *testing.T) {
	rng, descending := rand.New(rand.NewPCG(1, 2)), func(a, b Item) int { return cmp.Compare(b.Value, a.Value) }
	for range 2000 {
		values, items := make([]float64, rng.IntN(40)), []Item{}
		for at := range values {
			values[at] = float64(rng.IntN(12) - 6)
			items = append(items, Item{values[at], at})
		}
		k := rng.IntN(45)
		want := slices.SortedStableFunc(slices.Values(items), descending)[:min(k, len(items))]
		if got := Top(nil, values, k); !slices.Equal(got, want) {
			t.Fatalf("the top %d of %v are %v", k, values, got)
		}
		got := slices.SortedFunc(slices.Values(Largest(items, k)), descending)
		if !slices.EqualFunc(got, want, func(a, b Item) bool { return a.Value == b.Value && values[a.At] == a.Value }) {
			t.Fatalf("the largest %d of %v are %v", k, values, got)
		}
	}
}

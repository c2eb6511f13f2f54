package sample

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

// Each outcome's count is binomial, so it lies within five standard deviations of its mean.
func TestEveryOutcomeIsEquallyLikely(t *testing.T) {
	random := rand.NewPCG(1, 2)
	subsets := func(terms, size int) func() any {
		b := Batches{Terms: terms, Size: size, Random: random}
		return func() any { return slices.Sorted(slices.Values(b.Append(nil))) }
	}
	for name, c := range map[string]struct {
		outcomes int
		draw     func() any
	}{
		"Below":   {7, func() any { return Below(random, 7) }},
		"Uniform": {10, func() any { return math.Floor(10 * Uniform(random)) }},
		"Shuffle": {4 * 3 * 2, func() any {
			s := []int{0, 1, 2, 3}
			Shuffle(random, s)
			return s
		}},
		"1 of 5":   {5, subsets(5, 1)},
		"3 of 6":   {20, subsets(6, 3)},
		"65 of 66": {66, subsets(66, 65)}, // spans two words of bits
	} {
		const mean = 200
		counts := map[string]float64{}
		for range mean * c.outcomes {
			counts[fmt.Sprint(c.draw())]++
		}
		if len(counts) != c.outcomes {
			t.Errorf("%s: %d outcomes, want %d", name, len(counts), c.outcomes)
		}
		for outcome, count := range counts {
			if math.Abs(count-mean) > 5*math.Sqrt(mean) {
				t.Errorf("%s: %s came %v times, want about %d", name, outcome, count, mean)
			}
		}
	}
}

func TestAShuffledEpochHasEachTermOnceAndResumesFromTheGenerator(t *testing.T) {
	epoch := func(b *Batches) (terms []int) {
		for range b.PerEpoch() {
			terms = b.Append(terms)
		}
		return terms
	}
	b := &Batches{Terms: 10, Size: 4, Shuffled: true, Random: rand.NewPCG(1, 2)}
	first := epoch(b)
	saved := *b.Random
	second := epoch(b)
	if !slices.Equal(slices.Sorted(slices.Values(second)), []int{0, 1, 2, 3, 4, 5, 6, 7, 8, 9}) || slices.Equal(first, second) {
		t.Errorf("the epochs are %v and %v", first, second)
	}
	if resumed := epoch(&Batches{Terms: 10, Size: 4, Shuffled: true, Random: &saved}); !slices.Equal(resumed, second) {
		t.Errorf("resumed with %v, want %v", resumed, second)
	}
}

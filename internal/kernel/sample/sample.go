// Package sample draws the random rows, or terms of a sum, that stochastic methods step on.
package sample

import (
	"math/bits"
	"math/rand/v2"
)

// Below returns a random number in [0, n), with a bias under n/2⁶⁴.
func Below(random *rand.PCG, n int) int {
	high, _ := bits.Mul64(random.Uint64(), uint64(n))
	return int(high)
}

// Uniform returns a random number in [0, 1).
func Uniform(random *rand.PCG) float64 { return float64(random.Uint64()>>11) * 0x1p-53 }

// Shuffle puts s in a random order, by Fisher and Yates's method. It avoids the
// indirect calls of rand.Shuffle.
func Shuffle[T any](random *rand.PCG, s []T) {
	for i := len(s) - 1; i > 0; i-- {
		j := Below(random, i+1)
		s[i], s[j] = s[j], s[i]
	}
}

// Batches draws sets of distinct terms, numbered from 0. Between epochs it has no
// state but that of Random, so a checkpoint need save nothing else.
type Batches struct {
	Terms, Size int
	// Shuffled makes each epoch a random order of all the terms, whose last batch
	// may be short. Otherwise every batch is independent and uniform.
	Shuffled bool
	Random   *rand.PCG

	order, rest []uint32
	taken       []uint64 // a bit for each term
}

// PerEpoch returns the number of batches in an epoch.
func (b *Batches) PerEpoch() int { return (b.Terms + b.Size - 1) / b.Size }

// Append appends the next batch to terms.
func (b *Batches) Append(terms []int) []int {
	switch {
	case b.Shuffled:
		return b.appendShuffled(terms)
	case b.Size == 1:
		return append(terms, Below(b.Random, b.Terms))
	}
	// Floyd's algorithm makes every subset equally likely, in Size draws.
	if b.taken == nil {
		b.taken = make([]uint64, b.Terms/64+1)
	}
	for last := b.Terms - b.Size; last < b.Terms; last++ {
		i := Below(b.Random, last+1)
		if b.taken[i/64]>>(i%64)&1 != 0 {
			i = last
		}
		b.taken[i/64] |= 1 << (i % 64)
		terms = append(terms, i)
	}
	for _, i := range terms[len(terms)-b.Size:] {
		b.taken[i/64] = 0
	}
	return terms
}

func (b *Batches) appendShuffled(terms []int) []int {
	if len(b.rest) == 0 {
		if b.order == nil {
			b.order = make([]uint32, b.Terms)
		}
		for i := range b.order {
			b.order[i] = uint32(i)
		}
		Shuffle(b.Random, b.order)
		b.rest = b.order
	}
	size := min(b.Size, len(b.rest))
	for _, i := range b.rest[:size] {
		terms = append(terms, int(i))
	}
	b.rest = b.rest[size:]
	return terms
}

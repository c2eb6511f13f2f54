package stream

import (
	"slices"

	"gonum.org/v1/gonum/floats"
)

const (
	// Nothing is concluded unless a random order would change class leastChanges times,
	// or leastEarlierChanges times if the mixture is known only from earlier streams.
	leastChanges        = 10
	leastEarlierChanges = 100
	// A few sorted files in turn have under runsPerClass runs of each class, and a random
	// order would have fewRunsRatio times as many.
	runsPerClass = 10
	fewRunsRatio = 5
	// However many runs there are, they are sorted if a random order would have longRunsRatio times as many.
	longRunsRatio = 200
)

// An Order watches a stream's classes for signs that it was sorted by them.
type Order struct {
	// Earlier counts the rows of each class that came before this stream.
	Earlier       []float64
	counts        []float64
	rows, changes int
	last          int
}

// Add notes the next row's class.
func (o *Order) Add(class int) {
	for len(o.counts) <= class {
		o.counts = append(o.counts, 0)
	}
	if o.rows > 0 && class != o.last {
		o.changes++
	}
	o.counts[class]++
	o.rows++
	o.last = class
}

// Sorted compares how often the class changed with how often it would in a random
// order of the same rows. A rare class changes seldom in either.
func (o *Order) Sorted() (sorted bool, changes, expected int) {
	random := float64(o.rows) * unlike(o.counts)
	// A stream of only one class is judged by the mixture of the earlier streams.
	onlyAnEarlierClass := o.changes == 0 && o.last < len(o.Earlier)
	if usual := float64(o.rows) * unlike(o.Earlier); onlyAnEarlierClass && usual >= leastEarlierChanges {
		random = usual
	}
	seen := float64(o.changes)
	fewRuns := fewRunsRatio*seen < random && o.changes < runsPerClass*len(o.counts)
	return random >= leastChanges && (fewRuns || longRunsRatio*seen < random), o.changes, int(random)
}

// unlike returns the chance that two rows drawn at random are of different classes.
func unlike(counts []float64) float64 {
	total := floats.Sum(counts)
	if total == 0 {
		return 0
	}
	return 1 - floats.Dot(counts, counts)/(total*total)
}

// Mixed reports whether some class has come back after another.
func (o *Order) Mixed() bool {
	return o.changes >= len(slices.DeleteFunc(slices.Clone(o.counts), func(n float64) bool { return n == 0 }))
}

// Count returns the rows of a class, with the earlier ones.
func (o *Order) Count(class int) (n float64) {
	for _, counts := range [][]float64{o.Earlier, o.counts} {
		if class < len(counts) {
			n += counts[class]
		}
	}
	return n
}

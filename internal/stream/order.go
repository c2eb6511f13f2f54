package stream

import (
	"slices"

	"gonum.org/v1/gonum/floats"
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
	o.counts[class], o.rows, o.last = o.counts[class]+1, o.rows+1, class
}

// Sorted compares how often the class changed with how often it would in a random
// order of the same rows. A rare class changes seldom in either.
func (o *Order) Sorted() (sorted bool, changes, expected int) {
	random := float64(o.rows) * unlike(o.counts)
	if usual := float64(o.rows) * unlike(o.Earlier); o.changes == 0 && o.last < len(o.Earlier) && usual >= 100 {
		random = usual // it has only one of the classes that have been mixed until now
	}
	seen := float64(o.changes)
	fewRuns := 5*seen < random && o.changes < 10*len(o.counts) // as in a few sorted files
	return random >= 10 && (fewRuns || 200*seen < random), o.changes, int(random)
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

package stream

// An Order watches a stream's classes for signs that it was sorted by them.
type Order struct {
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
	random := float64(o.rows)
	for _, n := range o.counts {
		random -= n * n / float64(o.rows)
	}
	seen := float64(o.changes)
	fewRuns := 5*seen < random && o.changes < 10*len(o.counts) // as in a few sorted files
	return random >= 10 && (fewRuns || 200*seen < random), o.changes, int(random)
}

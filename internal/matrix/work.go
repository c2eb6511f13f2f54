package matrix

// Work is counted in entries visited, and other arithmetic at a like rate. Every choice
// between two ways to go on rests on it and never on the clock, so that runs repeat.

const (
	// RowOverhead is the fixed cost of visiting a row, in entries.
	RowOverhead = 8
	// FlopsPerEntry is how many multiplications a matrix product does in the time that a
	// pass takes over one entry.
	FlopsPerEntry = 12
)

// Work returns the work done so far, on this matrix and on those made from it.
func (m *Matrix) Work() float64 { return *m.work }

// AddWork counts work that was done outside this package.
func (m *Matrix) AddWork(work float64) { *m.work += work }

// SetWork sets the count, as for a run that resumes.
func (m *Matrix) SetWork(work float64) { *m.work = work }

// PassCost returns the work of one pass over every row.
func (m *Matrix) PassCost() float64 { return float64(m.Entries + RowOverhead*m.Rows) }

// CostOf returns the work of one pass over some rows.
func (m *Matrix) CostOf(rows RowLists) (cost float64) {
	if rows == nil {
		return m.PassCost()
	}
	for at, p := range m.Parts {
		cost += float64(len(rows[at])) * (float64(p.Entries())/float64(p.Len()) + RowOverhead)
	}
	return cost
}

// CholeskyCost returns the work of factoring a matrix of order n.
func CholeskyCost(n int) float64 {
	order := float64(n)
	return order * order * (1 + order/6/FlopsPerEntry)
}

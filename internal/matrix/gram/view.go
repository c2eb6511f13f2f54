package gram

import (
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/descent/descent/internal/base/parallel"
	"github.com/descent/descent/internal/kernel"
)

// A View is the part of a matrix that has one class or two. It numbers their rows from 0, and is for one caller at a time.
type View struct {
	// IsDouble makes every value a float64. It may be set at any time.
	IsDouble bool
	Threads  int

	m       *Matrix
	classes []*class
	places  []int // of the rows in the matrix
	queries Queries[float32]
	buffers [][]float32 // by thread
}

// View returns that of some classes.
func (m *Matrix) View(threads int, classes ...int) *View {
	v := &View{m: m, IsDouble: !m.hasSingles, Threads: threads, buffers: make([][]float32, threads)}
	for _, at := range classes {
		v.classes = append(v.classes, &m.classes[at])
		for i := m.classes[at].first; i < m.classes[at].end; i++ {
			v.places = append(v.places, i)
		}
	}
	return v
}

// Places returns the place in the matrix of each row.
func (v *View) Places() []int { return v.places }

// Close frees the values between the view's two classes, which no other view has.
func (v *View) Close() {
	for k, c := range v.classes {
		if other := v.classes[len(v.classes)-1-k]; c.cache != nil && other != c {
			c.cache.forget(other.first, other.end)
		}
	}
}

// Error returns a row's part in the error of a value in some precision. That is within the sum of its two rows' parts.
func (v *View) Error(row int, isDouble bool) float64 {
	return v.m.space.errorOf(v.m.squares[v.places[row]], isDouble)
}

func (v *View) pick(rows []int) []kernel.Row {
	picked := make([]kernel.Row, len(rows))
	for k, row := range rows {
		picked[k] = v.m.rows[v.places[row]]
	}
	return picked
}

// Block sets the values among some rows.
func (v *View) Block(block kernel.Matrix, rows []int) {
	switch {
	case v.IsDouble:
		fillBlock[float64](block, v.m.space, v.pick(rows), v.Threads)
	case v.areMostlyKept(rows):
		v.gatherBlock(block, rows)
	default:
		fillBlock[float32](block, v.m.space, v.pick(rows), v.Threads)
	}
}

// areMostlyKept reports whether it costs less to complete the rows in the cache, as their moves will need anyway, than to compute their block.
func (v *View) areMostlyKept(rows []int) bool {
	// A product of leastDepth takes longer than fetching its value. Completing the rows may take blocksOfWork, since most will move.
	const leastDepth, blocksOfWork = 256, 12
	c, missing := v.classes[len(v.classes)-1], 0
	if c.cache == nil || v.m.space.depth() < leastDepth {
		return false
	}
	for _, row := range rows {
		if !c.cache.has(v.places[row]) {
			missing++
		}
	}
	return missing*len(v.places) <= blocksOfWork*len(rows)*len(rows)
}

func (v *View) gatherBlock(block kernel.Matrix, rows []int) {
	first := 0
	for _, c := range v.classes {
		var members []int // of the class, in the order of its columns
		for k, row := range rows {
			if first <= row && row < first+c.end-c.first {
				members = append(members, k)
			}
		}
		slices.SortFunc(members, func(a, b int) int { return rows[a] - rows[b] })
		v.withKept(c, rows, func(from int, slots []*slot) {
			for k, s := range slots {
				to := block.Row(from + k)
				for _, member := range members {
					to[member] = float64(s.values[rows[member]-first])
				}
			}
		})
		first += c.end - c.first
	}
}

// AddExactly adds Σₖ factors[k]·K(row, columns[k]) to the sum of each of some rows, in float64.
func (v *View) AddExactly(sums []float64, rows, columns []int, factors []float64) {
	v.addExactly(sums, v.pick(rows), columns, factors)
}

func (v *View) addExactly(sums []float64, rows []kernel.Row, columns []int, factors []float64) {
	const mostTerms = 1 << 19 // in the panels at one time
	step := max(1, mostTerms/v.m.space.longest/kernel.StripColumns) * kernel.StripColumns
	if !v.m.space.isSparse {
		step = max(1, mostTerms/v.m.space.depth()/kernel.StripColumns) * kernel.StripColumns
	}
	for from := 0; from < len(columns); from += step {
		panels := NewPanels[float64](v.m.space, v.pick(columns[from:min(from+step, len(columns))]), v.Threads)
		eachTile(v.m.space, rows, panels, v.Threads, func(tile kernel.Matrix, first int, p *Panel[float64]) {
			for i := range tile.Rows {
				sums[first+i] += floats.Dot(tile.Row(i), factors[from+p.First:][:p.Len])
			}
		})
	}
}

// AddRows adds Σₖ factors[k]·K(rows[k], ·) to sums, which has one for each row.
func (v *View) AddRows(sums []float64, rows []int, factors []float64) {
	if v.m.hasSingles && !v.IsDouble && v.classes[0].cache == nil {
		v.queries.Set(v.m.space, v.pick(rows))
	}
	for _, c := range v.classes {
		own := sums[:c.end-c.first]
		switch sums = sums[len(own):]; {
		case v.IsDouble:
			v.addExactly(own, v.m.rows[c.first:c.end], rows, factors)
		case c.cache == nil:
			v.eachRow(c, func(k, firstColumn int, values []float32) {
				kernel.Axpy(factors[k], kernel.DenseRow(values), own[firstColumn:])
			})
		default:
			v.withKept(c, rows, func(from int, slots []*slot) { v.addSlots(own, slots, factors[from:]) })
		}
	}
}

// eachRow computes the queries' values with a class, a panel at a time. One thread visits all of a panel, in order.
func (v *View) eachRow(c *class, visit func(query, firstColumn int, values []float32)) {
	parallel.For(v.Threads, len(c.panels), func(worker, at int) {
		p := &c.panels[at]
		for first := 0; first < len(v.queries.rows); first += QueriesAtOnce {
			tile := p.Tile(v.m.space, v.queries.Slice(first, min(first+QueriesAtOnce, len(v.queries.rows))), &v.buffers[worker])
			for i := range tile.Rows {
				visit(first+i, p.First, tile.Row(i))
			}
		}
	})
}

// withKept brings some rows' values with a class into the cache, and visits them a few at a time.
func (v *View) withKept(c *class, rows []int, visit func(from int, slots []*slot)) {
	step := c.cache.capacity / 4 // which leaves room for other views
	for from := 0; from < len(rows); from += step {
		var places []int
		for _, row := range rows[from:min(from+step, len(rows))] {
			places = append(places, v.places[row])
		}
		slots, empty := c.cache.take(places)
		if empty != nil {
			missing := make([]kernel.Row, len(empty))
			for k, at := range empty {
				missing[k] = v.m.rows[places[at]]
			}
			v.queries.Set(v.m.space, missing)
			v.eachRow(c, func(k, firstColumn int, values []float32) { copy(slots[empty[k]].values[firstColumn:], values) })
		}
		visit(from, slots)
		c.cache.giveBack(slots)
	}
}

func (v *View) addSlots(sums []float64, slots []*slot, factors []float64) {
	const grain = 1024 // columns, which repay waking a thread
	parallel.Ranges(v.Threads, len(sums), grain, func(from, to int) {
		for k, s := range slots {
			kernel.Axpy(factors[k], kernel.DenseRow(s.values[from:to]), sums[from:to])
		}
	})
}

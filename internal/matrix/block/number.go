package block

import (
	"maps"
	"math/bits"
	"slices"

	"github.com/descent/descent/internal/base/parallel"
	"github.com/descent/descent/internal/base/spill"
	"github.com/descent/descent/internal/feature"
	"github.com/descent/descent/internal/kernel"
)

// A Raw block still holds a coding's indices instead of features.
type Raw struct {
	*Block
	first   uint32 // the index in column 0 of a dense row
	largest uint32
}

// Number learns a schema from raw blocks and rewrites them in its terms.
//
// Indices within reach of a dense row keep their order, so that those rows
// stay compact. The others follow, the most frequent first, which packs the
// weights that most rows touch into the fewest cache lines.
func Number(raw []Raw, coding feature.Coding, home Home, threads int) ([]*Block, *feature.Schema, error) {
	var largest uint32
	entries, denseEnd := 0, int64(0)
	for _, r := range raw {
		largest, entries = max(largest, r.largest), entries+r.entries
		if r.Dense() {
			denseEnd = max(denseEnd, int64(r.largest)+1)
		}
	}
	var indices, counts []uint32
	if tables := min(int64(entries/2+1<<16), home.Store.Room()/16) / (int64(largest) + 1); tables > 0 {
		indices, counts = countInTables(raw, home, largest, int(min(tables, int64(threads))))
	} else {
		indices, counts = countInMap(raw, home)
	}
	// If the weights alone fit, the solver will report its exact need later. If not, advise
	// enough memory for any solver.
	if features := int64(len(indices)); 8*features > home.Store.Room() {
		return nil, nil, home.Store.Afford("the weights", features*int64(160+8*threads))
	}
	sparse, _ := slices.BinarySearchFunc(indices, denseEnd, func(index uint32, end int64) int {
		return int(min(1, max(-1, int64(index)-end)))
	})
	sortByFrequency(indices[sparse:], counts[sparse:])

	schema := feature.NewSchema(indices, feature.Coding{})
	blocks := make([]*Block, len(raw))
	parallel.For(threads, len(raw), func(_, k int) {
		home.Touch(raw[k].Block)
		blocks[k] = raw[k].Block
		if raw[k].Dense() {
			raw[k].renumberDense(schema, home)
		} else {
			schema.Renumber(raw[k].index)
		}
	})
	return blocks, feature.NewSchema(indices, coding), nil // without the inverse, which training has no use for
}

// countInTables returns the indices in use, ascending, and how many sparse
// rows have each.
func countInTables(raw []Raw, home Home, largest uint32, workers int) (indices, counts []uint32) {
	tables := make([][]uint32, workers)
	for worker := range tables {
		tables[worker] = kernel.Make[uint32](int(largest) + 1)
	}
	parallel.For(workers, len(raw), func(worker, k int) {
		table, r := tables[worker], raw[k]
		home.Touch(r.Block)
		for _, index := range r.index {
			table[index]++
		}
		for column := range r.denseWidth() {
			if index := r.first + uint32(column); table[index] == 0 && r.uses(column) {
				table[index] = 1
			}
		}
	})
	used := 0
	for index := range tables[0] {
		for _, table := range tables[1:] {
			tables[0][index] += table[index]
		}
		used += int(min(1, tables[0][index]))
	}
	indices, counts = make([]uint32, 0, used), tables[0][:0]
	for index, count := range tables[0] {
		if count > 0 {
			indices, counts = append(indices, uint32(index)), append(counts, count)
		}
	}
	return indices, counts
}

// countInMap is countInTables for indices too scattered for a table.
func countInMap(raw []Raw, home Home) (indices, counts []uint32) {
	count := map[uint32]uint32{}
	for _, r := range raw {
		home.Touch(r.Block)
		for _, index := range r.index {
			count[index]++
		}
		for column := range r.denseWidth() {
			if r.uses(column) {
				count[r.first+uint32(column)]++
			}
		}
	}
	indices = slices.Sorted(maps.Keys(count))
	for _, index := range indices {
		counts = append(counts, count[index])
	}
	return indices, counts
}

// sortByFrequency is a stable counting sort by descending ⌊log₂ count⌋, which
// is as fine as a cache can tell.
func sortByFrequency(indices, counts []uint32) {
	var next [34]int
	for _, count := range counts {
		next[bits.LeadingZeros32(count)+1]++
	}
	for rank := 1; rank < len(next); rank++ {
		next[rank] += next[rank-1]
	}
	for k, index := range slices.Clone(indices) {
		rank := bits.LeadingZeros32(counts[k])
		indices[next[rank]] = index
		next[rank]++
	}
}

func (r Raw) denseWidth() int {
	if !r.Dense() {
		return 0
	}
	return int(r.end[0])
}

func (r Raw) uses(column int) bool {
	for _, start := range r.start {
		if r.value[int(start)+column] != 0 {
			return true
		}
	}
	return false
}

// renumberDense moves each column to its feature's place.
func (r Raw) renumberDense(schema *feature.Schema, home Home) {
	last, _ := schema.Feature(r.largest)
	width, oldWidth := int(last)+1, r.denseWidth()
	source := make([]int, width) // each feature's column, or -1 for an index 0 that this block lacks
	moved := width != oldWidth
	for j, index := range schema.Indices()[:width] {
		source[j] = int(index) - int(r.first)
		moved = moved || source[j] != j
	}
	if !moved {
		return
	}
	r.value = moveColumns(r.value, oldWidth, source, home)
	if r.exact != nil {
		home.Store.Touch(8*len(r.exact) + 2*spill.Slack)
		r.exact = moveColumns(r.exact, oldWidth, source, home)
	}
	for i := range r.end {
		r.end[i] = uint32((i + 1) * width)
	}
	r.entries = r.Len() * width
}

// moveColumns returns the rows whose column j is the old column source[j], or 0 if
// that is negative. They take the old ones' place if they fit there.
func moveColumns[T float32 | float64](old []T, oldWidth int, source []int, home Home) []T {
	rows, width := len(old)/oldWidth, len(source)
	moved, row := old, make([]T, width)
	if width > oldWidth {
		moved = spill.Make[T](home.entries, rows*width)
	}
	for i := range rows {
		for j, column := range source {
			if column >= 0 {
				row[j] = old[i*oldWidth+column]
			}
		}
		copy(moved[i*width:], row)
	}
	return moved[:rows*width]
}

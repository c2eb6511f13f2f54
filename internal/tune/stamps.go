package tune

import (
	"cmp"
	"maps"
	"math"
	"slices"

	"github.com/descent/descent/internal/feature"
	"github.com/descent/descent/internal/kernel"
	"github.com/descent/descent/internal/kernel/sample"
	"github.com/descent/descent/internal/matrix/block"
)

// A stamp is a column, such as the time of an export or a serial number, in which rows differ that are otherwise
// copies. To find any, the columns are dealt into four bands. Rows that differ in one or two columns agree in two whole
// bands, so each row is compared with the last that had the same cells in each pair of bands.

const (
	// mostStamps is the most columns in which near-copies may differ, and columnsPerStamp keeps that a small part of the row.
	mostStamps, columnsPerStamp = 3, 3
	// mostStampedColumns bounds the cost of comparing two rows.
	mostStampedColumns = 2048
	// mostNearCopies is the most that one row has. More are the rows of one place or product.
	mostNearCopies = 32
	// stampBytes is the memory for the rows that wait to be compared.
	stampBytes = 1 << 20
)

// A difference lists the columns in which two rows differ, counted from 1, and then zeros.
type difference [mostStamps]int

func (d difference) includes(other difference) bool {
	return !slices.ContainsFunc(other[:], func(column int) bool { return column > 0 && !slices.Contains(d[:], column) })
}

// pairCount counts pairs of rows, and those whose labels agree.
type pairCount struct{ pairs, agreeing int }

// findStamps marks the features of any stamps, or returns nil.
func findStamps(rows *block.Set) (isStamp []bool) {
	columnOf, columns := columnsOf(rows.Schema())
	if columns < columnsPerStamp || columns > mostStampedColumns {
		return nil
	}
	stamps, found := commonDifference(compareNeighbours(rows, columnOf, columns))
	if !found {
		return nil
	}
	isStamp = make([]bool, len(columnOf))
	for j, column := range columnOf {
		isStamp[j] = column < 0 || slices.Contains(stamps[:], column+1)
	}
	return isStamp
}

// columnsOf numbers the columns that features are of. A product, or a zone, is of none: −1.
func columnsOf(schema *feature.Schema) (columnOf []int, columns int) {
	c := schema.Coding()
	if c.Table == nil && schema.Len() > mostStampedColumns {
		return nil, schema.Len()
	}
	numbers := map[int]int{}
	for j, index := range schema.Indices() {
		place, found := j, true
		if c.Table != nil {
			place, found = c.Table.PlaceOf(index)
		}
		if !found && c.HashBits > 0 && c.Table.Crosses == nil { // the hashes of all its categories count as one column
			place, found = -1, true
		}
		if _, seen := numbers[place]; found && !seen {
			numbers[place] = len(numbers)
		}
		if columnOf = append(columnOf, numbers[place]); !found {
			columnOf[j] = -1
		}
	}
	return columnOf, len(numbers)
}

// compareNeighbours counts the pairs of rows with each small difference, and the comparisons that were sought.
func compareNeighbours(rows *block.Set, columnOf []int, columns int) (counts map[difference]pairCount, sought int) {
	type seenRow struct {
		cells []uint32
		label float64
	}
	const bands, bytesPerRow = 4, 96
	pairsOfBands := [][2]int{{0, 1}, {0, 2}, {0, 3}, {1, 2}, {1, 3}, {2, 3}}
	// Sampling by the key keeps both rows of a pair, or neither.
	greatestKey := math.MaxUint64 / uint64(1+len(pairsOfBands)*rows.Rows()*(bytesPerRow+4*columns)/stampBytes)
	counts, last := map[difference]pairCount{}, map[uint64]seenRow{}
	cells := make([]uint32, columns)
	var hashers [bands]func(kernel.Row) uint64
	for band := range hashers {
		hashers[band] = rowHasher(rows, func(j int) bool { return columnOf[j] >= 0 && columnOf[j]%bands == band })
	}
	for _, b := range rows.All() {
		for i, label := range b.Label {
			var ofBands [bands]uint64
			row, hasCells := b.Row(i), false
			for band, hash := range hashers {
				ofBands[band] = hash(row) + uint64(band)
			}
			for _, pair := range pairsOfBands {
				key := sample.Mix(sample.Mix(ofBands[pair[0]]) + ofBands[pair[1]])
				if key > greatestKey {
					continue
				}
				if !hasCells {
					hashCells(cells, row, columnOf)
				}
				sought, hasCells = sought+1, true
				other := last[key]
				if d, isSmall := differenceOf(cells, other.cells); isSmall {
					count := counts[d]
					if count.pairs++; label == other.label {
						count.agreeing++
					}
					counts[d] = count
				}
				last[key] = seenRow{append(other.cells[:0], cells...), label}
			}
		}
	}
	return counts, sought
}

func hashCells(cells []uint32, row kernel.Row, columnOf []int) {
	clear(cells)
	for k := range row.Len() {
		if j, value := row.Entry(k); value != 0 && columnOf[j] >= 0 {
			cells[columnOf[j]] += uint32(hashEntry(j, value))
		}
	}
}

func differenceOf(a, b []uint32) (d difference, isSmall bool) {
	n := 0
	for column := range b {
		if a[column] == b[column] {
			continue
		}
		if n == min(mostStamps, len(a)/columnsPerStamp) {
			return d, false
		}
		d[n] = column + 1
		n++
	}
	return d, n > 0
}

// commonDifference returns the columns in which many pairs of rows differ, whose labels nearly all agree.
func commonDifference(counts map[difference]pairCount, sought int) (stamps difference, found bool) {
	const (
		// These keep out what chance gives: there must be fewestPairs, and one for every soughtPerPair.
		fewestPairs, soughtPerPair = 5, 1000
		leastAgreement             = 0.9
		// A column is no stamp if rows differ as often in others. It must be in leastShare of all the small differences.
		leastShare = 0.25
	)
	all := 0
	for _, count := range counts {
		all += count.pairs
	}
	differences := slices.SortedFunc(maps.Keys(counts), func(a, b difference) int {
		return cmp.Or(counts[b].agreeing-counts[a].agreeing, slices.Compare(a[:], b[:]))
	})
	for _, d := range differences {
		count := counts[d]
		isCommon := count.pairs >= max(fewestPairs, sought/soughtPerPair) && float64(count.pairs) >= leastShare*float64(all)
		if isCommon && float64(count.agreeing) >= leastAgreement*float64(count.pairs) && d.includes(stamps) {
			stamps, found = d, true
		}
	}
	return stamps, found
}

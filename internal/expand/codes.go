package expand

import (
	"maps"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/descent/descent/internal/feature"
	"github.com/descent/descent/internal/matrix/block"
)

const (
	// fewestCodes is the least that a straight line cannot fit.
	fewestCodes = 3
	// largestCode keeps the rounding of a standardised code well below 1.
	largestCode = 1e12
	// mostDistinct bounds the values that are counted over all the columns, and so their memory.
	mostDistinct = 4 * feature.MostCodes
)

// codesOf returns a factor for each of some columns of whole numbers, if it has enough that recur.
func codesOf(rows *block.Set, columns []int) (all []feature.Factor) {
	if columns == nil {
		return nil
	}
	const bytesPerValue = 256 // a map takes about a quarter of this
	most := int(min(mostDistinct, rows.Home().Store.Room()/bytesPerValue))
	type tally struct{ rows, weight float64 }
	tallies := make([]map[float64]tally, len(columns))
	for k := range tallies {
		tallies[k] = map[float64]tally{}
	}
	cells, distinct := feature.NewCellFinder(rows.Schema().Coding().Table, columns), 0
	var row feature.Entries
	for b, i := range rows.Decoded(&row) {
		cells.Find(&row, 0)
		for k, at := range columns {
			x, isPresent := cells.Value(at)
			if !isPresent || tallies[k] == nil || math.Abs(x) > largestCode {
				continue
			}
			x = math.Round(x) + 0 // which turns −0 into 0
			old, seen := tallies[k][x]
			tallies[k][x] = tally{old.rows + b.FrequencyOf(i), old.weight + b.WeightOf(i)}
			if !seen {
				distinct++
			}
		}
		if distinct > most { // the column with the most values is the least likely to be codes
			widest := 0
			for k := range tallies {
				if len(tallies[k]) > len(tallies[widest]) {
					widest = k
				}
			}
			distinct, tallies[widest] = distinct-len(tallies[widest]), nil
		}
	}
	for k, at := range columns {
		maps.DeleteFunc(tallies[k], func(_ float64, t tally) bool { return t.rows < 2 })
		f := feature.Factor{Column: at, Codes: slices.Sorted(maps.Keys(tallies[k]))}
		for _, code := range f.Codes {
			f.Shares = append(f.Shares, tallies[k][code].weight)
		}
		if fewestCodes <= f.Nodes() && f.Nodes() <= feature.MostCodes {
			floats.Scale(1/floats.Sum(f.Shares), f.Shares)
			all = append(all, f)
		}
	}
	return all
}

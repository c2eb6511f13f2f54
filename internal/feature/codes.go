package feature

import (
	"maps"
	"math"
	"slices"
	"strconv"

	"gonum.org/v1/gonum/floats"

	"github.com/descent/descent/internal/feature/onnx"
)

// Codes is the expansion that also takes a column of whole numbers as categories.
const Codes = "codes"

const (
	// mostCodes are enough for a country's postcodes.
	mostCodes = 50_000
	// fewestCodes is the least that a straight line cannot fit.
	fewestCodes = 3
	// largestCode keeps the rounding of a standardised code well below 1.
	largestCode = 1e12
	// mostDistinct bounds the values that are counted over all the columns, and so their memory.
	mostDistinct = 4 * mostCodes
)

type codes struct{}

func (codes) name() string                           { return Codes }
func (codes) owns(f *Factor) bool                    { return f.Codes != nil }
func (codes) aspect(*Factor) string                  { return Codes }
func (codes) describe(f *Factor, _ *Column, a *Axis) { a.Codes = f.Codes }
func (codes) label(f *Factor, _ *Column, node int) string {
	return strconv.FormatFloat(f.Codes[node], 'f', -1, 64)
}

func (codes) suits(f *Factor, c *Column, _ bool) bool {
	return c.Kind == Number && f.Nodes() == len(f.Codes) && f.Nodes() <= mostCodes && isAscending(f.Codes) && !f.Averaged
}

func (codes) place(f *Factor, _ *CellFinder, x float64) float64 {
	const rounding = 0.01 // from standardising x
	if node, isNode := slices.BinarySearch(f.Codes, math.Round(x)); isNode && math.Abs(x-f.Codes[node]) < rounding {
		return float64(node)
	}
	return Nowhere
}

func (codes) hats(f *Factor, _ *Column, g Graph, column columnNodes) string {
	isCode := g.Cast(g.Op("Equal", column.value, g.Constant(f.Codes, int64(f.Nodes()))), onnx.Double)
	return g.Op("Where", column.isMissing, g.Scalar(0), isCode)
}

// factors returns one for each column of whole numbers, if it has enough that recur.
func (codes) factors(t *Table, columns []int, rows Rows) (all []Factor) {
	columns = slices.DeleteFunc(columns, func(at int) bool { return !t.Columns[at].IsWhole || t.Columns[at].IsTruths })
	if len(columns) == 0 {
		return nil
	}
	const bytesPerValue = 256 // a map takes about a quarter of this
	most := int(min(mostDistinct, rows.Room/bytesPerValue))
	type tally struct{ rows, weight float64 }
	tallies := make([]map[float64]tally, len(columns))
	for k := range tallies {
		tallies[k] = map[float64]tally{}
	}
	cells, distinct := NewCellFinder(t, columns), 0
	for row := range rows.Each(cells) {
		for k, at := range columns {
			x, isPresent := cells.Value(at)
			if !isPresent || tallies[k] == nil || math.Abs(x) > largestCode {
				continue
			}
			x = math.Round(x) + 0 // which turns −0 into 0
			old, seen := tallies[k][x]
			tallies[k][x] = tally{old.rows + row.Frequency, old.weight + row.Weight}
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
		f := Factor{Column: at, Codes: slices.Sorted(maps.Keys(tallies[k]))}
		for _, code := range f.Codes {
			f.Shares = append(f.Shares, tallies[k][code].weight)
		}
		if fewestCodes <= f.Nodes() && f.Nodes() <= mostCodes {
			floats.Scale(1/floats.Sum(f.Shares), f.Shares)
			all = append(all, f)
		}
	}
	return all
}

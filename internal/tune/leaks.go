package tune

import (
	"math"

	"github.com/descent/descent/internal/feature"
	"github.com/descent/descent/internal/matrix/block"
)

// A leak is a column that was filled in after the outcome was known, as the reason for leaving is. Held-out
// rows have it too, so no split can show that it will be empty when a prediction is needed.

const (
	// leakRows are sampled, which show a leak of a class with one row in a thousand.
	leakRows = 20_000
	// leakChance is the most that chance may have of giving a column's pattern.
	leakChance = 1e-9
	// leakPurity allows for a few slips among the rows that have a cell, or lack one.
	leakPurity = 0.99
)

// findLeaks names the columns of a table whose cells are filled, or are missing, for most rows of one outcome
// and for no others. An outcome is a class or, in a regression, a target of 0 or of anything else.
func findLeaks(rows *block.Set, areClasses bool) (names []string) {
	t := rows.Schema().Coding().Table
	if t == nil {
		return nil
	}
	var gapped []int
	for at, c := range t.Columns {
		if t.IsFeature(at) && c.Missing > 0 {
			gapped = append(gapped, at)
		}
	}
	if gapped == nil {
		return nil
	}
	totals, missing := map[float64]float64{}, make([]map[float64]float64, len(gapped))
	for k := range missing {
		missing[k] = map[float64]float64{}
	}
	var row feature.Entries
	isMissing := missingFinder(t, gapped)
	for b, i := range rows.Sample(leakRows).DecodedAsStored(&row) {
		outcome := b.Label[i]
		if !areClasses && outcome != 0 {
			outcome = 1
		}
		totals[outcome] += b.FrequencyOf(i)
		for k, lacks := range isMissing(&row) {
			if lacks {
				missing[k][outcome] += b.FrequencyOf(i)
			}
		}
	}
	for k, at := range gapped {
		filled := map[float64]float64{}
		for outcome, total := range totals {
			filled[outcome] = total - missing[k][outcome]
		}
		if marksAnOutcome(filled, totals) || marksAnOutcome(missing[k], totals) {
			names = append(names, t.Columns[at].Name)
		}
	}
	return names
}

// missingFinder returns a function that says which of some columns a row lacks, in a slice that the next call overwrites.
func missingFinder(t *feature.Table, columns []int) func(*feature.Entries) []bool {
	places := make([]int, len(t.Columns)) // one more than that among columns
	markers := make([]uint32, len(columns))
	for k, at := range columns {
		places[at] = k + 1
		_, end := t.Columns[at].Indices()
		markers[k] = end - 1 // the indicator of a missing number or category
	}
	lacks := make([]bool, len(columns))
	return func(row *feature.Entries) []bool {
		for k, at := range columns {
			lacks[k] = t.Columns[at].Kind.HasTerms()
		}
		for _, index := range row.Index {
			if at, found := t.PlaceOf(index); found && places[at] > 0 {
				k := places[at] - 1
				lacks[k] = !t.Columns[at].Kind.HasTerms() && (lacks[k] || index == markers[k])
			}
		}
		return lacks
	}
}

// marksAnOutcome takes the number of some rows that have each outcome, and that of all the rows.
func marksAnOutcome(some, totals map[float64]float64) bool {
	var count, all float64
	for outcome, total := range totals {
		count, all = count+some[outcome], all+total
	}
	for outcome, n := range some {
		isRare := 2*totals[outcome] <= all
		isMost := 2*n >= totals[outcome] && isRare || n >= leakPurity*totals[outcome]
		if n >= leakPurity*count && isMost && math.Pow(totals[outcome]/all, n) < leakChance {
			return true
		}
	}
	return false
}

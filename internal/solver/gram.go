package solver

import (
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/descent/descent/internal/base/parallel"
	"github.com/descent/descent/internal/kernel"
	"github.com/descent/descent/internal/kernel/linalg"
	"github.com/descent/descent/internal/kernel/sample"
)

// A weightedRow is a term h·xxᵀ of a Hessian.
type weightedRow struct {
	x kernel.Row
	h float64
}

// sampleRows draws about size of the curved rows, each with a chance in
// proportion to its curvature, and weighs them to keep the sum unbiased.
func (s *system) sampleRows(size float64, score int) []weightedRow {
	var threshold float64 // rows above it are certain
	if int(size) < s.curvedRows() {
		threshold = s.sum(func(at int, _ *part) (sum float64) {
			for _, i := range s.curved[at] {
				sum += s.curvatureOf(at, int(i), score)
			}
			return sum
		}) / size
	}
	drawn := make([]weightedRow, 0, int(1.1*size)+1)
	for at := range s.all() {
		for _, i := range s.curved[at] {
			if h := s.curvatureOf(at, int(i), score); h >= threshold || sample.Uniform(&s.Random)*threshold < h {
				drawn = append(drawn, weightedRow{s.parts[at].Row(int(i)), max(h, threshold)})
			}
		}
	}
	return drawn
}

// addOuterProducts adds Σ h·(x, 1)(x, 1)ᵀ to the upper triangle of sum, and
// reorders the rows. Each thread has a sum of its own, while that costs less than its rows do, since
// sharing one would keep moving it between their caches.
func (t *task) addOuterProducts(sum kernel.Matrix, rows []weightedRow, threads int) {
	n := sum.Rows
	lanes := max(1, min(threads, len(rows)/max(256, n), 1+t.entries/(n*n)))
	sums := make([]kernel.Matrix, lanes)
	parallel.Each(lanes, func(lane int) {
		if sums[lane] = sum; lane > 0 {
			sums[lane] = kernel.NewMatrix(n, n)
		}
		own, short := rows[lane*len(rows)/lanes:(lane+1)*len(rows)/lanes], 0
		for k, row := range own {
			if length := float64(row.x.Len()); t.outerCost(length) >= pairsCost(length) {
				own[k], own[short] = own[short], row
				short++
			}
		}
		t.addShortRows(sums[lane], own[:short])
		t.addLongRows(sums[lane], own[short:], threads/lanes)
	})
	for _, other := range sums[1:] {
		floats.Add(sum.Data, other.Data)
	}
}

// addShortRows goes entry by entry. The sum must start at 0.
func (t *task) addShortRows(sum kernel.Matrix, rows []weightedRow) {
	for _, row := range rows {
		t.touchRow(row.x)
		kernel.AddPairs(sum, row.h, row.x)
	}
	for j := 0; j < sum.Rows && len(rows) > 0; j++ {
		row := sum.Row(j)
		for k := j; k < sum.Rows; k++ {
			row[k] += sum.Row(k)[j]
		}
	}
}

// addLongRows goes by matrix products.
func (t *task) addLongRows(sum kernel.Matrix, rows []weightedRow, threads int) {
	const tileRows = 128
	tile := kernel.NewMatrix(min(tileRows, len(rows)), sum.Rows)
	for ; len(rows) > 0 && t.ctx.Err() == nil; rows = rows[tile.Rows:] {
		tile.Rows = min(tile.Rows, len(rows))
		for k, row := range rows[:tile.Rows] {
			t.touchRow(row.x)
			root := math.Sqrt(row.h)
			kernel.Prefetch(rows[min(k+2, len(rows)-1)].x)
			kernel.Expand(tile.Row(k), root, row.x)
			tile.Row(k)[sum.Rows-1] = root
		}
		linalg.AddGram(sum, tile, tile, threads)
	}
}

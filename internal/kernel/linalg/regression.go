package linalg

import (
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/descent/descent/internal/kernel"
)

// CollinearShare is how little of a column's Size must be Left for it to count as a combination of others.
// With more, rounding to float32 changes what is left by under a thousandth.
const CollinearShare = 1e-4

// A Regression is that of one column on the independent ones before it.
type Regression struct {
	Column int
	// Coefficients has one for each column. It is 0 for all that depend on others.
	Coefficients []float64
	// Left is the length of the residual. Size is the sum of the lengths of the column and of the combination's terms.
	Left, Size float64
}

// IsCollinear reports whether the column is nearly a combination of the others.
func (r Regression) IsCollinear() bool { return !(r.Left > CollinearShare*r.Size) }

// Regressions goes through the columns of X in some order, given the upper triangle of XᵀX.
func Regressions(gram kernel.Matrix, order []int) (all []Regression) {
	entry := func(j, k int) float64 { return gram.Row(min(j, k))[max(j, k)] }
	var independent []int
	var factor [][]float64 // the rows of their lower Cholesky factor
	for _, j := range order {
		row := make([]float64, len(independent), len(independent)+1)
		for a, k := range independent {
			row[a] = (entry(j, k) - floats.Dot(factor[a][:a], row[:a])) / factor[a][a]
		}
		left := math.Sqrt(max(0, entry(j, j)-floats.Dot(row, row)))

		d := Regression{Column: j, Left: left, Coefficients: make([]float64, gram.Rows), Size: math.Sqrt(entry(j, j))}
		rest := append([]float64(nil), row...)
		for a := len(independent) - 1; a >= 0; a-- {
			k, coefficient := independent[a], rest[a]/factor[a][a]
			floats.AddScaled(rest[:a], -coefficient, factor[a][:a])
			d.Coefficients[k] = coefficient
			d.Size += math.Abs(coefficient) * math.Sqrt(entry(k, k))
		}
		if all = append(all, d); !d.IsCollinear() {
			independent, factor = append(independent, j), append(factor, append(row, left))
		}
	}
	return all
}

package linalg

import (
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/descent/descent/internal/kernel"
)

// A Dependence says that a column is nearly a combination of others.
type Dependence struct {
	Column int
	// Coefficients has one for each column. It is 0 for all that depend on others.
	Coefficients []float64
	// Size is the sum of the lengths of the column and of the combination's terms.
	Size float64
}

// Dependences goes through the columns of X in some order, given the upper triangle of
// XᵀX. It returns those that are left with under some share of their Size when they
// are regressed on the independent ones before them.
func Dependences(gram kernel.Matrix, order []int, share float64) (found []Dependence) {
	entry := func(j, k int) float64 { return gram.Row(min(j, k))[max(j, k)] }
	var independent []int
	var factor [][]float64 // the rows of their lower Cholesky factor
	for _, j := range order {
		row := make([]float64, len(independent), len(independent)+1)
		for a, k := range independent {
			row[a] = (entry(j, k) - floats.Dot(factor[a][:a], row[:a])) / factor[a][a]
		}
		left := math.Sqrt(max(0, entry(j, j)-floats.Dot(row, row)))

		d := Dependence{Column: j, Coefficients: make([]float64, gram.Rows), Size: math.Sqrt(entry(j, j))}
		rest := append([]float64(nil), row...)
		for a := len(independent) - 1; a >= 0; a-- {
			k, coefficient := independent[a], rest[a]/factor[a][a]
			floats.AddScaled(rest[:a], -coefficient, factor[a][:a])
			d.Coefficients[k] = coefficient
			d.Size += math.Abs(coefficient) * math.Sqrt(entry(k, k))
		}
		if left > share*d.Size {
			independent, factor = append(independent, j), append(factor, append(row, left))
		} else if d.Size > 0 {
			found = append(found, d)
		}
	}
	return found
}

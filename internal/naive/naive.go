// Package naive is the yardstick of the tests: small dense problems in float64,
// with the losses written out afresh and a solver that shares nothing with the
// product's.
package naive

import (
	"math"
	"strconv"

	"github.com/descent/descent/dataset"
	"github.com/descent/descent/loss"
)

// A Problem is an objective. Its weights are each feature's, then the intercept.
type Problem struct {
	X         [][]float64
	Y         []float64 // ±1
	Weight    []float64
	Loss      loss.Loss
	L2        float64
	Intercept bool
}

// Features returns the number of columns.
func (p Problem) Features() int { return len(p.X[0]) }

// Dataset returns the rows, with column j as index j+1.
func (p Problem) Dataset() *dataset.Dataset {
	var b dataset.Builder
	for i, x := range p.X {
		if err := b.Add(p.Y[i], nil, x); err != nil {
			panic(err)
		}
	}
	data, err := b.Dataset().Weighted(p.Weight)
	if err != nil {
		panic(err)
	}
	return data
}

// Arrange turns weights in a schema's order into the problem's.
func (p Problem) Arrange(schema dataset.Schema, weights []float64) []float64 {
	w := make([]float64, p.Features()+1)
	for j := range schema.Len() {
		index, _ := strconv.Atoi(schema.Name(j))
		w[index-1] = weights[j]
	}
	w[p.Features()] = weights[schema.Len()]
	return w
}

// rowLoss returns one row's loss and a slope.
func (p Problem) rowLoss(y, score float64) (value, slope float64) {
	slack := math.Max(0, 1-y*score)
	switch p.Loss.(type) {
	case loss.Logistic:
		return math.Max(0, -y*score) + math.Log1p(math.Exp(-math.Abs(score))), -y / (1 + math.Exp(y*score))
	case loss.Hinge:
		if slack == 0 {
			return 0, 0
		}
		return slack, -y
	case loss.SquaredHinge:
		return slack * slack, -2 * y * slack
	}
	panic("naive: unknown loss")
}

// Objective returns the objective at w, and a subgradient.
func (p Problem) Objective(w []float64) (value float64, gradient []float64) {
	d, total := p.Features(), 0.0
	gradient = make([]float64, len(w))
	for _, s := range p.Weight {
		total += s
	}
	for i, x := range p.X {
		score := w[d]
		for j := range x {
			score += w[j] * x[j]
		}
		v, slope := p.rowLoss(p.Y[i], score)
		c := p.Weight[i] / total
		value += c * v
		for j := range x {
			gradient[j] += c * slope * x[j]
		}
		if p.Intercept {
			gradient[d] += c * slope
		}
	}
	for j := range d {
		value += p.L2 / 2 * w[j] * w[j]
		gradient[j] += p.L2 * w[j]
	}
	return value, gradient
}

// Optimum returns the least objective that the ellipsoid method finds. That is
// never below the optimum and, with a handful of weights, equals it to about ten
// digits, whatever the kinks and the scales of the columns.
func (p Problem) Optimum() float64 {
	n := p.Features() + 1
	// The ellipsoid is {w + axes·u : ‖u‖ ≤ 1}. It starts wide enough for any
	// column to move a score by far more than any target.
	w, axes := make([]float64, n), make([][]float64, n)
	for j := range axes {
		axes[j] = make([]float64, n)
		axes[j][j] = p.reach(j)
	}
	best, size := math.Inf(1), float64(n)
	for range 150 * n * n {
		value, gradient := p.Objective(w)
		best = math.Min(best, value)
		u, length := make([]float64, n), 0.0
		for k := range u {
			for j := range gradient {
				u[k] += axes[j][k] * gradient[j]
			}
			length = math.Hypot(length, u[k])
		}
		if !(length > 1e-13*math.Abs(best)) { // nothing in the ellipsoid is more than length lower
			break
		}
		across := size / math.Sqrt(size*size-1)
		for j := range axes {
			along := 0.0
			for k := range u {
				along += axes[j][k] * u[k] / length
			}
			w[j] -= along / (size + 1)
			for k := range u {
				axes[j][k] = across*axes[j][k] + (size/(size+1)-across)*along*u[k]/length
			}
		}
	}
	return best
}

// reach returns a generous bound on the size of weight j at the optimum.
func (p Problem) reach(j int) float64 {
	target, column := 1.0, 0.0
	for i, x := range p.X {
		if target = math.Max(target, math.Abs(p.Y[i])); j < len(x) {
			column = math.Max(column, math.Abs(x[j]))
		}
	}
	if column == 0 {
		column = 1
	}
	return 1e5 * target / column
}

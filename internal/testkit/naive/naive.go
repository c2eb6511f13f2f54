// Package naive is the yardstick of the tests: small dense problems in float64,
// with the losses written out afresh and a solver that shares nothing with the
// product's.
package naive

import (
	"math"
	"slices"
	"strconv"

	"github.com/descent/descent/dataset"
	"github.com/descent/descent/internal/feature"
	"github.com/descent/descent/loss"
)

// A Problem is an objective. Its weights are each feature's K, then the intercepts.
type Problem struct {
	X         [][]float64
	Y         []float64 // ±1, a number, or one of Classes from 0
	Classes   int       // above 2 for the softmax
	Weight    []float64
	Loss      loss.Loss
	L2, L1    float64
	Intercept bool
	// Offset has one for each row, and Signs one for each feature. Either may be nil, and must be for the softmax.
	Offset []float64
	Signs  []int8
	// Factors, if not nil, multiply each feature's penalty.
	Factors []float64
}

// Features returns the number of columns.
func (p Problem) Features() int { return len(p.X[0]) }

// Scores returns K.
func (p Problem) Scores() int { return max(1, p.Classes) }

// Size returns the number of weights.
func (p Problem) Size() int { return (p.Features() + 1) * p.Scores() }

// Dataset returns the rows, with column j as index j+1.
func (p Problem) Dataset() *dataset.Dataset {
	if p.Offset != nil {
		x := dataset.Dense[float64]{Rows: len(p.X), Columns: p.Features(), Values: slices.Concat(p.X...)}
		data, err := dataset.FromMatrix(x, dataset.Options{Labels: p.Y, Weights: p.Weight, Offsets: p.Offset})
		if err != nil {
			panic(err)
		}
		return data
	}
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
func (p Problem) Arrange(schema *feature.Schema, weights []float64) []float64 {
	w, k := make([]float64, p.Size()), p.Scores()
	for j := range schema.Len() {
		index, _ := strconv.Atoi(schema.Name(j))
		copy(w[(index-1)*k:], weights[j*k:][:k])
	}
	copy(w[p.Features()*k:], weights[schema.Len()*k:])
	return w
}

// rowLoss returns one row's loss and a slope.
func (p Problem) rowLoss(y, score float64) (value, slope float64) {
	slack, r := math.Max(0, 1-y*score), y-score
	sign := math.Copysign(1, r)
	switch l := p.Loss.(type) {
	case loss.Logistic:
		return math.Max(0, -y*score) + math.Log1p(math.Exp(-math.Abs(score))), -y / (1 + math.Exp(y*score))
	case loss.Hinge:
		if slack == 0 {
			return 0, 0
		}
		return slack, -y
	case loss.SquaredHinge:
		return slack * slack, -2 * y * slack
	case loss.Squared:
		return r * r / 2, -r
	case loss.Absolute:
		return math.Abs(r), -sign
	case loss.Quantile:
		if r > 0 {
			return l.Tau * r, -l.Tau
		}
		return (l.Tau - 1) * r, 1 - l.Tau
	case loss.Huber:
		if math.Abs(r) <= l.Delta {
			return r * r / 2, -r
		}
		return l.Delta * (math.Abs(r) - l.Delta/2), -l.Delta * sign
	case loss.EpsilonInsensitive:
		if math.Abs(r) <= l.Tube {
			return 0, 0
		}
		return math.Abs(r) - l.Tube, -sign
	case loss.Poisson:
		mean, slope := tamedExp(score)
		return mean - y*score, slope - y
	case loss.Gamma:
		inverse, slope := tamedExp(-score)
		return y*inverse + score, 1 - y*slope
	case loss.Tweedie:
		first, firstSlope := tamedExp((2 - l.Power) * score)
		second, secondSlope := tamedExp((1 - l.Power) * score)
		return first/(2-l.Power) - y*second/(1-l.Power), firstSlope - y*secondSlope
	}
	// A loss that is not written out here goes by its own value and slope, which its package tests.
	slope, _ = p.Loss.Derivatives(y, score)
	return p.Loss.Value(y, score), slope
}

// tamedExp is e^x and its slope, but goes on straight once that is large, so that it stays finite.
func tamedExp(x float64) (value, slope float64) {
	const steepest = 200
	slope = math.Exp(math.Min(x, steepest))
	return slope * (1 + math.Max(0, x-steepest)), slope
}

// Term returns row i's loss at w, and adds its gradient times a factor to gradient.
func (p Problem) Term(i int, w, gradient []float64, factor float64) (value float64) {
	k, x := p.Scores(), append(slices.Clone(p.X[i]), 0)
	if p.Intercept {
		x[len(x)-1] = 1
	}
	z := make([]float64, k)
	for j := range w {
		z[j%k] += w[j] * x[j/k]
	}
	if p.Offset != nil {
		z[0] += p.Offset[i]
	}
	if y := p.Y[i]; k == 1 {
		value, z[0] = p.rowLoss(y, z[0])
	} else {
		top, own, sum := slices.Max(z), z[int(y)], 0.0
		for _, score := range z {
			sum += math.Exp(score - top)
		}
		for class, score := range z {
			z[class] = math.Exp(score-top) / sum
		}
		value, z[int(y)] = top-own+math.Log(sum), z[int(y)]-1
	}
	for j := range gradient {
		gradient[j] += factor * z[j%k] * x[j/k]
	}
	return value
}

// Objective returns the objective at w, and a subgradient. A wrong sign gives +Inf, and a steep way back.
func (p Problem) Objective(w []float64) (value float64, gradient []float64) {
	total := 0.0
	gradient = make([]float64, len(w))
	for j, sign := range p.Signs {
		if float64(sign)*w[j] < 0 {
			gradient[j] = -1e30 * float64(sign)
			return math.Inf(1), gradient
		}
	}
	for _, s := range p.Weight {
		total += s
	}
	for i, s := range p.Weight {
		value += s / total * p.Term(i, w, gradient, s/total)
	}
	for j := range p.Features() * p.Scores() {
		value += p.factor(j/p.Scores()) * (p.L2/2*w[j]*w[j] + p.L1*math.Abs(w[j]))
		gradient[j] += p.factor(j/p.Scores()) * (p.L2*w[j] + math.Copysign(p.L1, w[j]))
	}
	return value, gradient
}

func (p Problem) factor(feature int) float64 {
	if p.Factors == nil {
		return 1
	}
	return p.Factors[feature]
}

// Perfect returns the mean loss of a perfect fit.
func (p Problem) Perfect() float64 {
	var sum, total float64
	for i, y := range p.Y {
		if total += p.Weight[i]; y > 0 && p.Loss.Traits().Link == loss.Log {
			least, _ := p.rowLoss(y, math.Log(y))
			sum += p.Weight[i] * least
		}
	}
	return sum / total
}

// Optimum returns the least objective that the ellipsoid method finds. That is
// never below the optimum and, with a handful of weights, equals it to about ten
// digits, whatever the kinks and the scales of the columns.
func (p Problem) Optimum() float64 {
	best, _ := p.Minimise(p.Objective)
	return best
}

// Minimiser returns the weights that attain Optimum.
func (p Problem) Minimiser() []float64 {
	_, w := p.Minimise(p.Objective)
	return w
}

// Minimise is Optimum for another convex function of the problem's weights.
func (p Problem) Minimise(objective func(w []float64) (value float64, gradient []float64)) (best float64, at []float64) {
	n := p.Size()
	// The ellipsoid is {w + axes·u : ‖u‖ ≤ 1}. It starts wide enough for any
	// column to move a score by far more than any target.
	w, axes := make([]float64, n), make([][]float64, n)
	for j := range axes {
		axes[j] = make([]float64, n)
		// One class's free weights stay at 0, or all could drift off together.
		if free := j >= n-p.Scores() || (p.L1+p.L2)*p.factor(j/p.Scores()) == 0; !free || j%p.Scores() != p.Classes-1 {
			axes[j][j] = p.reach(j / p.Scores())
		}
	}
	best, size := math.Inf(1), float64(n)
	for range 150 * n * n {
		value, gradient := objective(w)
		if value < best {
			best, at = value, slices.Clone(w)
		}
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
	return best, at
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

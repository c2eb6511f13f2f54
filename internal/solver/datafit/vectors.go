package datafit

import (
	"math"

	"github.com/descent/descent/internal/kernel"
	"github.com/descent/descent/loss"
)

// On short rows, a call for each row's loss and its exponential cost more than the row's products do. This file
// restates the commonest losses for many rows at once, on vector routines. A test holds each to package loss.

// A column has a number for each of some rows.
type column = [kernel.BatchRows]float64

// terms are ℓ, ℓ′ and ℓ″.
type terms struct{ value, slope, curvature column }

// A need says which terms the caller will use. The others may be set too.
type need int

const (
	needValues need = 1 << iota
	needDerivatives
)

func (t *terms) set(l loss.Loss, y, p []float64, wanted need) {
	p = p[:len(y)]
	value, slope, curvature := t.value[:len(y)], t.slope[:len(y)], t.curvature[:len(y)]
	switch own := l.(type) {
	case loss.Squared:
		for i, target := range y {
			value[i] = own.Value(target, p[i])
			slope[i], curvature[i] = own.Derivatives(target, p[i])
		}
	case loss.Logistic:
		t.setLogistic(y, p, wanted)
	case loss.Poisson:
		copy(curvature, p)
		kernel.Exp(curvature)
		for i, mean := range curvature {
			value[i], slope[i] = mean-y[i]*p[i], mean-y[i]
		}
	case loss.Gamma:
		for i, power := range powers(curvature, -1, p) {
			ratio := y[i] * power
			value[i], slope[i], curvature[i] = ratio+p[i], 1-ratio, ratio
		}
	case loss.Tweedie:
		alpha, beta := own.Exponents()
		powers(slope, -alpha, p)
		for i, rising := range powers(curvature, beta, p) {
			falling := y[i] * slope[i]
			value[i], slope[i], curvature[i] = rising/beta+falling/alpha, rising-falling, beta*rising+alpha*falling
		}
	default:
		for i := 0; wanted&needValues != 0 && i < len(y); i++ {
			value[i] = l.Value(y[i], p[i])
		}
		for i := 0; wanted&needDerivatives != 0 && i < len(y); i++ {
			slope[i], curvature[i] = l.Derivatives(y[i], p[i])
		}
	}
}

// powers sets dst to e^(factor·p), and returns it.
func powers(dst []float64, factor float64, p []float64) []float64 {
	for i, score := range p {
		dst[i] = factor * score
	}
	kernel.Exp(dst)
	return dst
}

// signBit is 1 for a negative number. As an index it spares a branch that could not be predicted.
func signBit(x float64) uint64 { return math.Float64bits(x) >> 63 }

func (t *terms) setLogistic(y, p []float64, wanted need) {
	odds, logs := t.curvature[:len(y)], t.value[:len(y)]
	for i, score := range p {
		odds[i] = -math.Abs(score)
	}
	kernel.Exp(odds)
	if wanted&needValues != 0 {
		for i, small := range odds {
			logs[i] = 1 + small
		}
		kernel.Log(logs)
	}
	for i, small := range odds {
		margin, sum := y[i]*p[i], 1+small
		likelier := 1 / sum
		chances := [2]float64{small * likelier, likelier}
		logs[i] += (small-(sum-1))*likelier + (math.Abs(margin)-margin)/2 // the first term is what rounding the sum lost
		t.slope[i], odds[i] = -y[i]*chances[signBit(margin)], chances[0]*likelier
	}
}

// setDuals sets each row's Dual.
func setDuals(duals []float64, l loss.Loss, y, a []float64) {
	duals, a = duals[:len(y)], a[:len(y)]
	switch own := l.(type) {
	case loss.Squared:
		for i, target := range y {
			duals[i] = own.Dual(target, a[i])
		}
	case loss.Logistic:
		var others column
		for i, target := range y {
			duals[i], others[i] = target*a[i], 1-target*a[i]
		}
		kernel.Log(duals)
		kernel.Log(others[:len(y)])
		for i, target := range y {
			alpha := target * a[i]
			rest := 1 - alpha
			duals[i] = (alpha + (rest - 1)) - alpha*duals[i] - rest*others[i] // the first term is what rounding the rest lost
		}
	case loss.Poisson:
		for i, target := range y {
			duals[i] = target - a[i]
		}
		kernel.Log(duals)
		for i, target := range y {
			duals[i] = (target - a[i]) * (1 - duals[i])
		}
	default:
		for i, target := range y {
			duals[i] = l.Dual(target, a[i])
		}
	}
}

// setRanges sets the ends of each row's DualRange.
func setRanges(low, high *column, l loss.Loss, y []float64) {
	if l.Traits().Link == loss.Log {
		for i, target := range y {
			low[i], high[i] = l.DualRange(target)
		}
		return
	}
	var lows, highs [2]float64 // the others' depend on at most the sign
	lows[0], highs[0] = l.DualRange(1)
	lows[1], highs[1] = l.DualRange(-1)
	for i, target := range y {
		low[i], high[i] = lows[signBit(target)], highs[signBit(target)]
	}
}

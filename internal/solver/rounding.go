package solver

import (
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/descent/descent/internal/base/parallel"
)

// This file bounds what rounding can do to a certificate. If each stored value is
// within ρ·|x| of the value that was read, then
//
//	a score is within  ρ·Σⱼ |wⱼxᵢⱼ|  ≤  ρ·‖w‖·‖xᵢ‖,  and
//	vⱼ is within       ρ·Σᵢ |cᵢaᵢxᵢⱼ|,  so v is within  ρ·Σᵢ ‖cᵢaᵢxᵢ‖.
//
// The errors of float64 arithmetic count as a further share of ρ. They add up like a
// random walk, so that share is √n roundings for a sum of n terms (Higham and Mary 2019).

// float64Rounding is the relative error of one operation.
const float64Rounding = 0x1p-53

// scoreRounding returns ρ for a score of one of a part's rows.
func scoreRounding(p *part) float64 {
	return p.Rounding() + float64Rounding*(1+math.Sqrt(float64(p.Entries())/float64(p.Len())))
}

// sumRounding returns ρ for a part's terms in a sum over all the rows.
func (t *task) sumRounding(p *part, compensated bool) float64 {
	if compensated {
		return p.Rounding() + 3*float64Rounding
	}
	return p.Rounding() + float64Rounding*(1+math.Sqrt(float64(t.rows)))
}

// sumOfLengths returns Σ ‖zᵢ‖·‖xᵢ‖ over some rows.
func (t *task) sumOfLengths(p *part, rows []int32, z []float64) (sum float64) {
	for k, i := range rows {
		square := 0.0
		for _, a := range z[k*t.Scores:][:t.Scores] {
			square += a * a
		}
		sum += math.Sqrt(square * p.norm(int(i), p.Row(int(i))))
	}
	return sum
}

// worstRise returns the most that a row's loss can rise if each of its scores moves by up to some distance.
func (t *task) worstRise(y float64, scores, scratch []float64, distance float64) float64 {
	value := t.rowLoss(y, scores, scratch)
	if t.Scores == 1 { // a convex function is greatest at an end of a range
		return max(t.Loss.Value(y, scores[0]-distance), t.Loss.Value(y, scores[0]+distance)) - value
	}
	copy(scratch, scores)
	scratch[int(y)] -= 2 * distance
	return t.rowLoss(y, scratch, scratch) - value
}

// roughSlack bounds how far rounding can have lowered the objective, by the rows' lengths.
func (t *task) roughSlack(w []float64, scores perRow, goal float64) float64 {
	length := math.Sqrt(floats.Dot(t.penalised(w), t.penalised(w)))
	rounding := 0.0
	for at := range t.parts {
		rounding = max(rounding, scoreRounding(&t.parts[at]))
	}
	// Twice the steepest slope also covers the softmax.
	if slack := 2 * t.Loss.Traits().MaxSlope * rounding * length * math.Sqrt(t.meanNorm); slack <= goal/100 {
		return slack
	}
	return t.sum(func(at int, p *part) (sum float64) {
		scratch, reach := make([]float64, t.Scores), scoreRounding(p)*length
		for i, y := range p.y {
			distance := reach * math.Sqrt(p.norm(i, p.Row(i)))
			sum += t.share(p, i) * t.worstRise(y, scores[at][i*t.Scores:][:t.Scores], scratch, distance)
		}
		return sum
	})
}

// tightRounding bounds, entry by entry, how far rounding can have lowered the
// objective, and how far it can have moved each element of v.
func (t *task) tightRounding(w []float64, alpha, scores perRow, balance balancer, compensated bool) (slack float64, moved []float64) {
	*t.work += t.passCost()
	k, lanes := t.Scores, min(t.threads, len(t.parts))
	length := floats.Norm(t.penalised(w), 2)
	slacks, sums := make([]float64, len(t.parts)), make([][]float64, lanes)
	parallel.Each(lanes, func(lane int) {
		sums[lane] = t.newWeights()
		a, sizes := make([]float64, k), make([]float64, k)
		for at := lane; at < len(t.parts) && t.ctx.Err() == nil; at += lanes {
			t.touch(at)
			p := &t.parts[at]
			scoreShare, sumShare := scoreRounding(p), t.sumRounding(p, compensated)
			farthest := scoreShare * length
			for i, y := range p.y {
				balance(a, p.y[i:], alpha[at][i*k:][:k])
				floats.Scale(sumShare*t.share(p, i), a)
				if k == 1 && a[0] == 0 && t.worstRise(y, scores[at][i:][:1], a, farthest*math.Sqrt(p.norm(i, p.Row(i)))) == 0 {
					continue // such as a row well outside the margin
				}
				p.Row(i).Magnitudes(sizes, w, a, sums[lane])
				slacks[at] += t.share(p, i) * t.worstRise(y, scores[at][i*k:][:k], a, scoreShare*floats.Max(sizes))
			}
		}
	})
	for _, sum := range sums[1:] {
		floats.Add(sums[0], sum)
	}
	return floats.Sum(slacks), sums[0]
}

// compensatedCombination returns v = Σ cᵢaᵢxᵢ, summed so that the error does not grow with
// the number of rows (Kahan 1965).
func (t *task) compensatedCombination(alpha perRow, balance balancer) []float64 {
	*t.work += t.passCost()
	k := t.Scores
	v, lost, a := t.newWeights(), t.newWeights(), make([]float64, k)
	for at, p := range t.all() {
		for i := range p.y {
			balance(a, p.y[i:], alpha[at][i*k:][:k])
			floats.Scale(t.share(p, i), a)
			x := p.Row(i)
			for entry := range x.Len() {
				j, value := x.Entry(entry)
				for s, factor := range a {
					term := float64(factor*value) + lost[j*k+s]
					sum := v[j*k+s] + term
					lost[j*k+s] = term - (sum - v[j*k+s])
					v[j*k+s] = sum
				}
			}
		}
	}
	return v
}

// useDouble makes the task's rows give the values as they were read.
func (t *task) useDouble() {
	t.double = true
	if !t.Data.IsRounded() {
		return
	}
	t.Problem = t.on(t.Data.Double(t.spare(), t.threads))
	t.paged = t.paged || t.Data.Home().OnDisk()
	at := 0
	for _, whole := range t.Data.All() {
		for b := range whole.Pieces(t.mostRowsInAPart()) {
			t.parts[at].Block = b
			at++
		}
	}
}

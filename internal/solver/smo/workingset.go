package smo

import (
	"math"

	"github.com/descent/descent/internal/base/rank"
	"github.com/descent/descent/internal/kernel"
)

// A workingSet is the rows of one round, with a copy of all that a step needs.
type workingSet struct {
	size int
	rows []int // the newest first
	// waiting counts the rows that violate the margin, and have never moved.
	waiting int

	isMember        []bool
	rising, falling []rank.Item
	values          []float64
	// By member: the residual without the intercept, its shifts, K's diagonal, and β.
	residual, up, down, diagonal, beta []float64
}

func newWorkingSet(rows int) workingSet {
	// A larger set takes fewer rounds, but each of its steps looks at every member.
	const smallest, largest, rowsPerMember = 256, 512, 24
	size := min(rows, max(smallest, min(largest, rows/rowsPerMember)))
	buffer := func() []float64 { return make([]float64, size) }
	return workingSet{
		size: size, isMember: make([]bool, rows), values: make([]float64, size*size),
		residual: buffer(), up: buffer(), down: buffer(), diagonal: buffer(), beta: buffer(),
	}
}

// choose keeps up to half of the last set, from its rows on the margin, and adds the worst violators in each direction.
func (w *workingSet) choose(s *solver, intercept float64) {
	if w.size == len(s.beta) {
		for i := len(w.rows); i < w.size; i++ {
			w.rows = append(w.rows, i)
		}
		return
	}
	var kept []int
	for _, i := range w.rows {
		beta := s.beta[i]
		if w.isMember[i] = len(kept) < w.size/2 && beta != 0 && s.Low[i] < beta && beta < s.High[i]; w.isMember[i] {
			kept = append(kept, i)
		}
	}

	w.rising, w.falling, w.waiting = w.rising[:0], w.falling[:0], 0
	for i, beta := range s.beta {
		r := s.Y[i] - s.sums[i] - intercept
		up, down := s.shifts(i, beta)
		switch {
		case w.isMember[i]:
			continue
		case r+up > 0:
			w.rising = append(w.rising, rank.Item{Value: r + up, At: i})
		case r+down < 0:
			w.falling = append(w.falling, rank.Item{Value: -r - down, At: i})
		default:
			continue
		}
		if !s.hasMoved[i] {
			w.waiting++
		}
	}
	w.rows = w.rows[:0]
	for _, violators := range [][]rank.Item{w.rising, w.falling} {
		for _, v := range rank.Largest(violators, (w.size-len(kept))/2) {
			w.rows, w.isMember[v.At] = append(w.rows, v.At), true
		}
	}
	w.rows = append(w.rows, kept...)
}

// solve takes steps on the set until its worst violation has fallen by a good share. It returns the rows that moved, and by how much.
func (w *workingSet) solve(s *solver) (moved []int, changes []float64) {
	n := len(w.rows)
	block := kernel.AsMatrix(w.values, n, n)
	s.K.Block(block, w.rows)
	noise := 0.0
	for k, i := range w.rows {
		w.residual[k], w.diagonal[k], w.beta[k] = s.Y[i]-s.sums[i], block.Row(k)[k], s.beta[i]
		w.up[k], w.down[k] = s.shifts(i, s.beta[i])
		noise = max(noise, math.Abs(s.sums[i]))
	}

	// A set that has all the rows can go further before its sums are worth updating.
	const reduction, wholeReduction, stepsPerMember, leastSteps, roundings = 0.1, 1e-3, 20, 1000, 4 * 0x1p-53
	rising, violation := w.step(0, 0, 0, block)
	goal := reduction * violation
	if n == len(s.beta) {
		goal = wholeReduction * violation
	}
	for left := max(leastSteps, stepsPerMember*n); left > 0 && violation > max(goal, roundings*noise); left-- {
		falling, length := w.partner(rising, block.Row(rising), violation/(s.High[w.rows[rising]]-s.Low[w.rows[rising]]))
		length = min(length, w.room(s, rising, 1), w.room(s, falling, -1))
		w.move(s, rising, length)
		w.move(s, falling, -length)
		rising, violation = w.step(rising, falling, length, block)
		s.steps++
	}

	for k, i := range w.rows {
		if w.beta[k] != s.beta[i] {
			moved, changes, s.beta[i] = append(moved, i), append(changes, w.beta[k]-s.beta[i]), w.beta[k]
		}
	}
	return moved, changes
}

// step updates the residuals for a move between two members. It returns the member that most wants to rise, and the worst violation.
func (w *workingSet) step(rising, falling int, length float64, block kernel.Matrix) (next int, violation float64) {
	if block.Rows == 0 {
		return 0, 0
	}
	residual := w.residual[:block.Rows]
	kernel.AddScaled(residual, -length, block.Row(rising))
	kernel.AddScaled(residual, length, block.Row(falling))
	next, lowest := kernel.LargestSum(1, residual, w.up), kernel.LargestSum(-1, residual, w.down)
	return next, residual[next] + w.up[next] - residual[lowest] - w.down[lowest]
}

// partner returns the member whose fall, with a given one's rise, would gain most, and the best length of that step (Fan, Chen and Lin 2005).
// Below the curvature toLimit, the worst violation's step would end at a limit.
func (w *workingSet) partner(rising int, values []float64, toLimit float64) (falling int, length float64) {
	// Two rows can have no distance between them or, by rounding, less. They must not then seem to gain without end.
	least := 0x1p-50*w.diagonal[rising] + 0x1p-10*toLimit
	top, own := w.residual[rising]+w.up[rising], w.diagonal[rising]+least
	falling = kernel.LargestGain(top, own, least, w.residual[:len(values)], w.down, w.diagonal, values)
	return falling, max(0, top-w.residual[falling]-w.down[falling]) / max(own+w.diagonal[falling]-2*values[falling], least)
}

// room returns how far a member can go in a direction before it meets its limit, or the kink at 0.
func (w *workingSet) room(s *solver, k int, direction float64) float64 {
	if direction*w.beta[k] < 0 {
		return math.Abs(w.beta[k])
	}
	return direction * (w.limit(s, k, direction) - w.beta[k])
}

func (w *workingSet) limit(s *solver, k int, direction float64) float64 {
	if direction > 0 {
		return s.High[w.rows[k]]
	}
	return s.Low[w.rows[k]]
}

// move lands exactly on a limit that it reaches.
func (w *workingSet) move(s *solver, k int, change float64) {
	if limit := w.limit(s, k, change); math.Abs(change) >= math.Abs(limit-w.beta[k]) {
		w.beta[k] = limit
	} else {
		w.beta[k] += change
	}
	w.up[k], w.down[k] = s.shifts(w.rows[k], w.beta[k])
}

// Package smo fits a support vector machine with a kernel, by sequential minimal optimisation (Platt 1998) on working sets.
//
// With the residuals rᵢ = yᵢ − (Kβ)ᵢ − b, the problem and its dual are
//
//	P(β, b) = ½βᵀKβ + Σ Highᵢ·max(0, rᵢ − ε) − Lowᵢ·max(0, −rᵢ − ε)
//	D(β)    = Σ yᵢβᵢ − ε|βᵢ| − ½βᵀKβ,   for Lowᵢ ≤ βᵢ ≤ Highᵢ and Σβᵢ = 0.
//
// A hinge has ε = 0 and y = ±1, with one of its limits at 0. Each round takes the rows that most violate the conditions for an
// optimum, solves the dual on those alone, and then updates all the residuals (Wen and others 2018).
package smo

import (
	"math"

	"github.com/descent/descent/internal/matrix/gram"
)

// A Problem has a target and two limits for each row of a matrix.
type Problem struct {
	K            *gram.View
	Y, Low, High []float64
	Tube         float64
	// Far, if not 0, is the residual of an outlier. The tolerance is not relative to any loss beyond it.
	Far float64
}

// Settings do not change the optimum.
type Settings struct {
	Tolerance float64
	// IsRough asks for no proof.
	IsRough bool
	// Start, if not nil, is a β that is within the limits.
	Start []float64
	// Observe is told an estimate of the share that is done. An error from it ends the fit.
	Observe func(done float64) error
}

// A Result is the end of a fit. Objective is P, and Bound is at most the optimum.
type Result struct {
	Beta             []float64
	Intercept        float64
	Objective, Bound float64
	Converged        bool
	// Rows counts the rows of the matrix that were used.
	Rows int
}

type solver struct {
	Problem
	Settings
	beta []float64
	// sums has Kβ in the matrix's precision, plus any corrections that a proof has found for that.
	sums, corrections []float64
	set               workingSet
	hasMoved          []bool
	moved, rows       int // the distinct rows that have moved, and all the moves
	steps             int
	trail             []milestone
}

const (
	// A fit aims at firstShare of the tolerance, which leaves the rest for the errors of float32.
	firstShare = 0.6
	// After singleProofs have failed, it goes on in float64, and after mostProofs it stops.
	singleProofs, mostProofs = 3, 6
)

// Solve returns a β that is proven to be within the tolerance or, failing that, its best.
func Solve(p Problem, settings Settings) (Result, error) {
	n := len(p.Y)
	s := &solver{Problem: p, Settings: settings, beta: make([]float64, n), sums: make([]float64, n), hasMoved: make([]bool, n), set: newWorkingSet(n)}
	copy(s.beta, s.Start)
	err := s.recompute()
	for proofs, share := 1, firstShare; err == nil; proofs, share = proofs+1, share/2 {
		var hasStalled bool
		if hasStalled, err = s.optimise(share * s.Tolerance); err != nil {
			break
		}
		if s.IsRough {
			at := s.measure(s.intercept())
			return Result{Beta: s.beta, Intercept: at.intercept, Objective: at.objective, Bound: math.Inf(-1), Converged: !hasStalled, Rows: s.rows}, nil
		}
		var r Result
		if r, err = s.prove(); err != nil || r.Converged || proofs == mostProofs || hasStalled && s.K.IsDouble {
			return r, err
		}
		if !s.K.IsDouble && (hasStalled || proofs == singleProofs) {
			s.K.IsDouble, s.steps = true, 0
			err = s.recompute()
		}
	}
	return Result{}, err
}

// support returns the rows whose β is not 0, and those β.
func (s *solver) support() (rows []int, beta []float64) {
	for i, b := range s.beta {
		if b != 0 {
			rows, beta = append(rows, i), append(beta, b)
		}
	}
	return rows, beta
}

// recompute sets the sums afresh.
func (s *solver) recompute() error {
	s.corrections = nil
	clear(s.sums)
	rows, beta := s.support()
	s.rows += len(rows)
	for from := 0; from < len(rows); from += s.set.size {
		s.K.AddRows(s.sums, rows[from:min(from+s.set.size, len(rows))], beta[from:])
		if err := s.Observe(0); err != nil {
			return err
		}
	}
	return nil
}

// optimise goes on until the gap, by the sums as they are, is within a tolerance.
func (s *solver) optimise(tolerance float64) (hasStalled bool, err error) {
	// A fit that takes this many steps is so badly conditioned that more would hardly help.
	mostSteps := 10_000_000 + 1000*len(s.beta)
	for {
		at := s.measure(s.intercept())
		if at.gap <= tolerance*at.scale() {
			return false, nil
		}
		s.set.choose(s, at.intercept)
		if err := s.Observe(s.done(at, tolerance)); err != nil {
			return false, err
		}
		rows, changes := s.set.solve(s)
		if len(rows) == 0 || s.steps > mostSteps {
			s.apply(rows, changes)
			return true, nil
		}
		s.apply(rows, changes)
	}
}

func (s *solver) apply(rows []int, changes []float64) {
	s.K.AddRows(s.sums, rows, changes)
	s.rows += len(rows)
	for _, i := range rows {
		if !s.hasMoved[i] {
			s.hasMoved[i] = true
			s.moved++
		}
	}
}

// shifts returns what to add to a row's residual to get the slope of D as its β rises, and minus the slope as it falls. They are
// −Inf and +Inf at its limits. At the optimum, no slope of the first kind exceeds one of the second, and b lies between.
func (p *Problem) shifts(i int, beta float64) (up, down float64) {
	up, down = -p.Tube, p.Tube
	if beta < 0 {
		up = p.Tube
	} else if beta > 0 {
		down = -p.Tube
	}
	if beta >= p.High[i] {
		up = math.Inf(-1)
	}
	if beta <= p.Low[i] {
		down = math.Inf(1)
	}
	return up, down
}

// intercept returns the mean that the rows on the margin ask for or, if there are none, the middle of those that the others allow.
func (s *solver) intercept() float64 {
	sum, count := 0.0, 0
	for i, beta := range s.beta {
		if beta != 0 && s.Low[i] < beta && beta < s.High[i] {
			sum, count = sum+s.Y[i]-s.sums[i]-math.Copysign(s.Tube, beta), count+1
		}
	}
	if count > 0 {
		return sum / float64(count)
	}
	highestUp, lowestDown := math.Inf(-1), math.Inf(1)
	for i, beta := range s.beta {
		up, down := s.shifts(i, beta)
		highestUp, lowestDown = max(highestUp, s.Y[i]-s.sums[i]+up), min(lowestDown, s.Y[i]-s.sums[i]+down)
	}
	return (highestUp + lowestDown) / 2
}

package smo

import (
	"math"
	"sort"
)

// A milestone is the work at which the relative gap reached a new low.
type milestone struct {
	rows   int
	logGap float64
}

// done estimates the share of the work that is behind. It may fall, as the fit shows how hard it is.
func (s *solver) done(at standing, tolerance float64) float64 {
	// Below steadyGap, its logarithm falls at a fairly steady rate. Of the rows that are waiting to move before then, about movingShare will.
	const steadyGap, movingShare = 0.1, 0.3
	if now := math.Log(at.gap / at.objective); s.trail == nil || now < s.trail[len(s.trail)-1].logGap {
		s.trail = append(s.trail, milestone{s.rows, now})
	}
	rows, logGap := float64(s.rows), s.trail[len(s.trail)-1].logGap
	halfway := s.trail[max(0, sort.Search(len(s.trail), func(k int) bool { return s.trail[k].logGap < logGap/2 })-1)]
	if logGap < math.Log(steadyGap) && halfway.logGap > logGap {
		left := (rows - float64(halfway.rows)) * max(0, logGap-math.Log(tolerance)) / (halfway.logGap - logGap)
		return rows / (1 + rows + left)
	}
	// The more often each row has had to move, the longer the gap will take to close once all have.
	const leastStretch, mostStretch = 1.5, 8
	moved := float64(s.moved)
	repeats := rows / (1 + moved)
	return moved / (1 + moved + movingShare*float64(s.set.waiting)) / min(max(repeats*repeats/2, leastStretch), mostStretch)
}

package sdca

import (
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/descent/descent/internal/kernel/sample"
	"github.com/descent/descent/internal/matrix"
	"github.com/descent/descent/internal/solver/certificate"
	"github.com/descent/descent/internal/solver/method"
)

// This file decides when a certificate is worth its pass, and when to hand over.

const (
	// The objective is first estimated once the gap is within earlyGoals of the baseline.
	earlyGoals = 3
	// After a failed certificate the active rows' gap must fall to this share of the goal, or
	// by this factor, since the shrunk rows have a gap too.
	laterShare, laterFactor = 0.8, 30
	// A certificate is due in any case after overduePasses, or overdueShare of all the work so far.
	overduePasses, overdueShare = 12, 1.0 / 3

	// The gap is estimated from one active row in rowsPerDraw, within limits.
	rowsPerDraw, fewestDraws, mostDraws = 32, 128, 8192
	// neighboursOnDisk are used with each draw there, since they come with it.
	neighboursOnDisk = 16
	// objectiveDraws estimate the objective to a few per cent.
	objectiveDraws = 2048

	// The method never hands over before it has done the first share of its rival's work, and always after the second.
	leastPatience, mostPatience = 0.25, 2
)

type checks struct {
	// Threshold is the gap among the active rows at which to certify. Until IsScaled, it
	// rests on the baseline instead of the objective.
	Threshold float64
	IsScaled  bool
	// Started is the work at the start. Work and Gap are those at the last certificate.
	Started, Work, Gap float64
}

func newChecks(s method.Setup) checks {
	return checks{Threshold: earlyGoals * s.Goal(s.Baseline), Started: s.X.Work(), Work: s.X.Work(), Gap: s.Baseline - s.Least}
}

func (m *sdca) forecast() method.Forecast {
	c, gap := &m.state.Checks, m.estimateGap()
	if gap <= c.Threshold && !c.IsScaled {
		c.Threshold, c.IsScaled = m.setup.Goal(m.estimateObjective()), true
	}
	overdue := m.x.Work()-c.Work > max(overduePasses*m.x.PassCost(), overdueShare*m.x.Work())
	return method.Forecast{Gap: gap, Check: gap <= c.Threshold || overdue}
}

func (m *sdca) Continue(c certificate.Certificate) bool {
	goal := m.setup.Goal(min(c.Objective, m.setup.Baseline))
	if m.isSlow(c.StoredGap, goal) {
		return false
	}
	m.reviewMiniBatches(c)
	m.state.Checks = checks{
		Threshold: max(laterShare*goal, c.StoredGap/laterFactor), IsScaled: true,
		Started: m.state.Checks.Started, Work: m.x.Work(), Gap: c.StoredGap,
	}
	m.unshrink()
	return true
}

// isSlow reports whether the rival is likely to finish sooner, if the gap goes on closing
// as it has since the last certificate.
func (m *sdca) isSlow(gap, goal float64) bool {
	last := m.state.Checks
	rate := math.Log(last.Gap/gap) / (m.x.Work() - last.Work)
	remaining := math.Log(gap/goal) / rate
	switch done := m.x.Work() - last.Started; {
	case math.IsNaN(gap) || done > mostPatience*m.rival:
		return true
	case done <= leastPatience*m.rival:
		return false
	}
	return !(rate > 0 && remaining < m.rival)
}

// estimateGap estimates the active rows' part of the duality gap, from one row out of each
// stretch of them. A row's part is never negative, and is 0 exactly if −a is a slope of its loss.
func (m *sdca) estimateGap() float64 {
	l, k := m.setup.Loss, m.x.Scores
	active, neighbours := m.active.Count(), 1
	if m.x.IsPaged() {
		neighbours = neighboursOnDisk
	}
	draws := min(active, max(fewestDraws, min(active/rowsPerDraw, mostDraws)/neighbours))
	drawn, seen := make(matrix.RowLists, len(m.active)), 0
	at, before := 0, 0 // before counts the active rows of the parts before this one
	for draw := range draws {
		place := (draw*active + sample.Below(&m.state.Random, active)) / draws
		for ; place >= before+len(m.active[at]); at++ {
			before += len(m.active[at])
		}
		rows := m.active[at][place-before:]
		rows = rows[:min(neighbours, len(rows))]
		for len(rows) > 0 && len(drawn[at]) > 0 && rows[0] <= drawn[at][len(drawn[at])-1] { // the last draw may have reached here
			rows = rows[1:]
		}
		drawn[at] = append(drawn[at], rows...)
		seen += len(rows)
	}
	gap := m.x.SumOver(drawn, m.setup.Weights, func(at, i int, scores []float64) float64 {
		p, a := &m.x.Parts[at], m.setup.Alpha[at][i*k:][:k]
		product := floats.Dot(a, scores)
		return p.Share(i) * (l.Value(p.Y[i], scores, scores) - l.Dual(p.Y[i], a) + product)
	})
	return gap * float64(active) / float64(max(1, seen))
}

func (m *sdca) estimateObjective() float64 {
	s, stride := m.setup, 1+m.x.Rows/objectiveDraws
	drawn := make(matrix.RowLists, len(m.x.Parts))
	for at := range drawn {
		for i := at % stride; i < m.x.Parts[at].Len(); i += stride {
			drawn[at] = append(drawn[at], int32(i))
		}
	}
	excess := m.x.SumOver(drawn, s.Weights, func(at, i int, scores []float64) float64 {
		p := &m.x.Parts[at]
		return p.Share(i) * (s.Loss.Value(p.Y[i], scores, scores) - s.Loss.Least(p.Y[i]))
	})
	return s.Least + float64(stride)*excess + s.PenaltyAt(s.Weights)
}

package solver

import (
	"cmp"
	"math"
	"slices"
)

// workingSet serves an L1 penalty on many features, most of which end at 0. An
// epoch solves the problem on a copy of the features that are nonzero or nearest
// to becoming so, and its certificate shows which to add (Johnson and Guestrin
// 2015; Massias, Gramfort and Salmon 2018).
type workingSet struct{ *run }

// WorkingSetState is the next epoch's problem.
type WorkingSetState struct {
	Features  []uint32
	Tolerance float64
	// Idle counts the epochs in a row that hardly bettered these records.
	Idle                int
	LeastGap, Objective float64
	Largest             int
}

const (
	firstWorkingSet = 1000
	nearMiss        = 0.85 // of λ₁: a zero pulled this hard may soon move
)

func newWorkingSet(r *run) *workingSet {
	m := &workingSet{r}
	if r.WorkingSet == nil {
		r.WorkingSet = &WorkingSetState{Features: m.nonzeroFeatures(), Tolerance: max(r.aim, 1e-2), LeastGap: math.Inf(1)}
	}
	return m
}

func (m *workingSet) name() string { return "working set" }

func (m *workingSet) isZero(feature int) bool {
	return !slices.ContainsFunc(m.Weights[feature*m.Scores:][:m.Scores], func(w float64) bool { return w != 0 })
}

func (m *workingSet) nonzeroFeatures() (features []uint32) {
	for j := range m.features {
		if !m.isZero(j) {
			features = append(features, uint32(j))
		}
	}
	return features
}

func (m *workingSet) epoch() forecast {
	s, k := m.WorkingSet, m.Scores
	narrow := m.Problem
	narrow.Budget.Reserved += int64(m.Budget.Sharers) * (m.vectorBytes(ascentVectors+1) + m.perRowBytes)
	narrow = narrow.on(m.Data.Columns(s.Features, narrow.spare(), m.threads))
	defer narrow.Data.Free()
	places := append(slices.Clone(s.Features), uint32(m.features))
	var start []float64
	for _, j := range places {
		start = append(start, m.Weights[int(j)*k:][:k]...)
	}
	inner := newRun(m.ctx, narrow, Settings{
		Tolerance: s.Tolerance, Seed: m.Seed, Threads: m.threads, Start: &Start{Weights: start, Alpha: m.Alpha}, only: "newton",
		subproblem: true, double: m.Double,
	})
	defer inner.space.Free()
	result, err := inner.solve()
	if err != nil {
		return forecast{err: err}
	}
	for place, j := range places {
		copy(m.Weights[int(j)*k:][:k], result.Weights[place*k:])
	}
	m.each(func(at int, _ *part) { copy(m.Alpha[at], result.Alpha[at]) })
	m.Work += m.passCost() + inner.Work
	if !slices.Contains(m.Methods, "newton") {
		m.Methods = append(m.Methods, "newton")
	}
	return forecast{check: true, ended: s.Idle >= 3}
}

// checked picks the next features by |vⱼ|, which exceeds λ₁ where a zero should not be one.
func (m *workingSet) checked(_ perRow, gap float64) {
	s := m.WorkingSet
	type candidate struct {
		feature uint32
		pull    float64
	}
	var candidates []candidate
	missed := 0
	for j := range m.features {
		pull := 0.0
		for _, v := range m.combination[j*m.Scores:][:m.Scores] {
			pull = max(pull, math.Abs(v))
		}
		if pull > nearMiss*m.L1 && m.isZero(j) {
			candidates = append(candidates, candidate{uint32(j), pull})
			if _, had := slices.BinarySearch(s.Features, uint32(j)); !had && pull > m.L1 {
				missed++
			}
		}
	}
	slices.SortFunc(candidates, func(a, b candidate) int {
		return cmp.Or(cmp.Compare(b.pull, a.pull), cmp.Compare(a.feature, b.feature))
	})
	features, improved := m.nonzeroFeatures(), m.Objective < s.Objective-m.goal(m.Objective)
	room := max(firstWorkingSet, m.rows/12, 2*len(s.Features)-len(features))
	for _, c := range candidates[:min(room, len(candidates))] {
		features = append(features, c.feature)
	}
	if !improved { // dropping features now could go round in circles
		features = append(features, s.Features...)
	}
	slices.Sort(features)
	features = slices.Compact(features)
	s.Features = features

	// While many features are missing, a rough solution shows which.
	finest := min(m.aim/2, s.Tolerance/4)
	if s.Tolerance = finest; missed > len(features)/20 {
		s.Tolerance = max(finest, 0.5*gap/m.scale(m.Objective))
	}
	if s.Idle++; gap < s.LeastGap/2 || improved || missed > 0 && len(features) > s.Largest {
		s.Idle = 0
	}
	s.LeastGap, s.Objective, s.Largest = min(s.LeastGap, gap), m.Objective, max(s.Largest, len(features))
}

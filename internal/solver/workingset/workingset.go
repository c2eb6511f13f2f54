// Package workingset serves a penalty with a kink on many features, most of which end at 0.
//
// An epoch has another method solve the problem on a copy of the features that are nonzero or
// nearest to becoming so. Its certificate then shows which to add (Johnson and Guestrin
// 2015; Massias, Gramfort and Salmon 2018).
package workingset

import (
	"cmp"
	"math"
	"slices"

	"github.com/descent/descent/internal/matrix"
	"github.com/descent/descent/internal/solver/certificate"
	"github.com/descent/descent/internal/solver/method"
	"github.com/descent/descent/internal/solver/persist"
)

const (
	// vectors is how many vectors of weights the method and its driver keep.
	vectors = method.DriverVectors + 1
	// mostInnerVectors is as many as any inner method keeps.
	mostInnerVectors = 24

	// An epoch may add leastGrowth features in any case, or one for rowsPerFeature, or as many as it had.
	leastGrowth, rowsPerFeature = 1000, 12
	// No more weights than rows are ever nonzero, so it adds at most half as many, but at least fewestAdded.
	fewestAdded = 100
	// nearMiss is the KKT ratio at which a weight of 0 may soon move.
	nearMiss = 0.85

	// firstTolerance is for the first epoch, which has at most the features of a nearby problem.
	firstTolerance = 1e-2
	// While more than this share of the features is missing, it is enough to narrow the gap by
	// roughShare, since a rough solution shows which they are.
	manyMissing, roughShare = 0.02, 0.3
	// It is also enough if the last step gave under this share of the epoch's decrease.
	settledShare = 0.1
	// Otherwise the inner tolerance is a share of the outer, and falls by a factor with each epoch.
	fineShare, tightening = 0.5, 4

	// mostIdleEpochs in a row that gain nothing end the method.
	mostIdleEpochs = 3
)

// Suits reports whether a matrix has a given number of features that leaving most out is worth copying the rest.
func Suits(x *matrix.Matrix) bool { return x.Features > 2*leastGrowth }

type workingSet struct {
	setup   method.Setup
	x       *matrix.Matrix
	inner   method.Starter
	restart Restart
	// features are those of the next epoch.
	features []uint32
	state    struct {
		Tolerance float64
		// IsRough says that many features are missing.
		IsRough   bool
		InnerName string
		// IdleEpochs counts those in a row that hardly bettered these records.
		IdleEpochs               int
		LeastGap, LeastObjective float64
		MostFeatures             int
	}
}

// A Restart says how the inner method takes up each new set.
type Restart int

const (
	// Warm goes on from the last solution, so that many rough solutions cost no more than one fine.
	Warm Restart = iota
	// Afresh has no use for it, and its rough solutions say little.
	Afresh
)

// Starter returns the Starter of working sets about another method.
func Starter(inner method.Starter, restart Restart) method.Starter {
	return func(s method.Setup) (method.Method, error) {
		m := &workingSet{setup: s, x: s.X, inner: inner, restart: restart}
		m.features = m.nonzeroFeatures()
		m.state.Tolerance = max(s.Tolerance, firstTolerance)
		m.state.LeastGap, m.state.LeastObjective = math.Inf(1), math.Inf(1)
		return m, s.X.Afford(vectors, 0)
	}
}

func (m *workingSet) Name() string { return m.state.InnerName + " on working sets" }

func (m *workingSet) Persist(c *persist.Codec) {
	persist.Value(c, &m.state)
	persist.Array(c, &m.features)
}

func (m *workingSet) weightsOf(feature int) []float64 {
	return m.setup.Weights[feature*m.x.Scores:][:m.x.Scores]
}

func (m *workingSet) isZero(feature int) bool {
	return !slices.ContainsFunc(m.weightsOf(feature), func(w float64) bool { return w != 0 })
}

// nonzeroFeatures returns those with a weight that is not 0, or is free.
func (m *workingSet) nonzeroFeatures() (features []uint32) {
	for at, w := range m.x.Penalised(m.setup.Weights) {
		if w == 0 && m.setup.Penalty.Factor(at) > 0 {
			continue
		}
		if j := uint32(at / m.x.Scores); len(features) == 0 || features[len(features)-1] != j {
			features = append(features, j)
		}
	}
	return features
}

func (m *workingSet) Epoch() (method.Forecast, error) {
	narrow, free := m.setup.Select(m.features, vectors)
	defer free()
	withIntercept := append(slices.Clone(m.features), uint32(m.x.Features))
	point := &method.Point{Alpha: m.setup.Alpha, Scores: m.setup.Scores}
	for _, j := range withIntercept {
		point.Weights = append(point.Weights, m.weightsOf(int(j))...)
	}
	inner, err := m.inner(method.Setup{Objective: narrow, Point: point, Tolerance: m.state.Tolerance, Seed: m.setup.Seed, Warm: true, Rough: m.state.IsRough})
	if err != nil { // later sets may be larger, so advise a cap that would do for any
		return method.Forecast{}, cmp.Or(m.x.Afford(vectors+mostInnerVectors, 0), err)
	}
	m.state.InnerName = inner.Name()
	if err := m.run(inner); err != nil {
		return method.Forecast{}, err
	}
	for place, j := range withIntercept {
		copy(m.weightsOf(int(j)), point.Weights[place*m.x.Scores:])
	}
	return method.Forecast{Check: true, Keep: true, Ended: m.state.IdleEpochs >= mostIdleEpochs}, nil
}

// run takes the inner method's epochs until it has done enough.
func (m *workingSet) run(inner method.Method) error {
	for total := 0.0; m.x.Err() == nil; {
		f, err := inner.Epoch()
		total += f.Decrease
		isSettled := 0 < f.Decrease && f.Decrease < settledShare*total
		if err != nil || f.Check || f.Ended || m.state.IsRough && isSettled {
			return err
		}
	}
	return nil
}

// A candidate is a feature whose weights are 0, with their greatest KKT ratio.
type candidate struct {
	feature uint32
	ratio   float64
}

// candidates returns the likeliest first. It also counts those that should not be 0, and were left out.
func (m *workingSet) candidates(v []float64) (candidates []candidate, missing int) {
	k := m.x.Scores
	for j := range m.x.Features {
		ratio := 0.0
		for at := j * k; at < (j+1)*k; at++ {
			ratio = max(ratio, m.setup.Penalty.Kink(at).KKTRatio(v[at]))
		}
		if ratio <= nearMiss || !m.isZero(j) {
			continue
		}
		candidates = append(candidates, candidate{uint32(j), ratio})
		if _, had := slices.BinarySearch(m.features, uint32(j)); !had && ratio > 1 {
			missing++
		}
	}
	slices.SortFunc(candidates, func(a, b candidate) int {
		return cmp.Or(cmp.Compare(b.ratio, a.ratio), cmp.Compare(a.feature, b.feature))
	})
	return candidates, missing
}

// Continue chooses the next epoch's features and tolerance.
func (m *workingSet) Continue(c certificate.Certificate) bool {
	s := &m.state
	improved := c.Objective < s.LeastObjective-m.setup.Goal(c.Objective)
	candidates, missing := m.candidates(c.Combination)
	features := m.nonzeroFeatures()
	room := max(leastGrowth, m.x.Rows/rowsPerFeature, 2*len(m.features)-len(features))
	room = min(room, max(fewestAdded, m.x.Rows*m.x.Scores/2))
	for _, candidate := range candidates[:min(room, len(candidates))] {
		features = append(features, candidate.feature)
	}
	if !improved { // dropping features now could go round in circles
		features = append(features, m.features...)
	}
	slices.Sort(features)
	m.features = slices.Compact(features)

	s.Tolerance = min(fineShare*m.setup.Tolerance, s.Tolerance/tightening)
	s.IsRough = m.restart == Warm && improved && float64(missing) > manyMissing*float64(len(m.features))
	if s.IsRough {
		s.Tolerance = max(s.Tolerance, roughShare*c.StoredGap/m.setup.Scale(c.Objective))
	}

	s.IdleEpochs++
	if improved || c.StoredGap < s.LeastGap/2 || missing > 0 && len(m.features) > s.MostFeatures {
		s.IdleEpochs = 0
	}
	s.LeastGap = min(s.LeastGap, c.StoredGap)
	s.LeastObjective = min(s.LeastObjective, c.Objective)
	s.MostFeatures = max(s.MostFeatures, len(m.features))
	return true
}

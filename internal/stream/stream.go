// Package stream learns from each row once, in the order that they come.
//
// It is SGD with a step for each weight that needs no tuning, after Ross, Mineiro
// and Langford (2013). Each feature is divided by its root mean square so far,
// which removes its units. A weight's step is AdaGrad's, divided by the length of
// a typical row, and a step is cut short where it would overshoot its own row.
//
// The model is the average of the iterates. Each weight is averaged over its own
// steps, the later ones counting more, so a feature or a class that comes late is
// learned as well as one that came first.
package stream

import (
	"cmp"
	"math"
	"slices"

	"github.com/descent/descent/internal/feature"
	"github.com/descent/descent/internal/kernel"
	"github.com/descent/descent/internal/matrix/block"
	"github.com/descent/descent/internal/model"
	"github.com/descent/descent/loss"
)

// An objective is what to learn.
type objective struct {
	Loss      loss.Loss
	Intercept bool
	HasOffset bool
	// L2 is λ or, if PerRow, λ times the total weight of the rows.
	L2     float64
	PerRow bool
	L1     float64
	// HalfLife is 0 if the learner is to find out when to forget.
	HalfLife float64
}

// An sgd holds the weights of the features seen so far. Feature 0 is the intercept.
type sgd struct {
	objective
	traits loss.Traits
	model.Totals
	drift   model.Drift
	History model.History
	// opening bounds the targets of the first rows: see winsorise.
	opening interval
	// batchWeight is that of the rows of any batch fit that the weights began as. They must then not follow the totals.
	batchWeight float64

	places   places
	indices  []uint32    // each feature's index
	inverse  []float32   // 1 over the root mean square of its values; 0 while all have been 1
	weights  [][]weight  // by score and feature
	accounts [][]account // likewise, if there is a penalty
	classes  int

	centres      []model.Centre
	centrePlaces []int // by feature

	rows, centred    feature.Entries
	ends             []int
	features         []uint32  // a row's
	rowOffset        float64   // likewise
	ones             bool      // every value so far has been 1
	z, rate          []float32 // by entry of a row
	iterate, average []float64 // a row's scores under each
	steps            []rowStep
}

// A weight applies to its feature's values times their inverse. Its gradients are
// measured against a typical one.
type weight = kernel.Adaptive

// newSGD returns a learner for indices below size.
func newSGD(p objective, size int64) *sgd {
	s := &sgd{
		objective: p, traits: p.Loss.Traits(),
		places: places{size: size, slots: make([]uint64, 64)}, indices: []uint32{0}, inverse: []float32{0}, weights: [][]weight{{{}}},
		iterate: []float64{0}, average: []float64{0}, ones: true,
	}
	if p.L1 > 0 || p.L2 > 0 {
		s.accounts = [][]account{{{}}}
	}
	return s
}

// Size returns the numbers of features and scores so far.
func (s *sgd) Size() (features, scores int) { return len(s.indices) - 1, len(s.weights) }

// ProgressiveLoss returns the mean loss of the rows, each scored before it was learned.
func (s *sgd) ProgressiveLoss() float64 { return s.LossSum / s.LossWeight }

// AddClass makes room for one more. Two classes share a score, and a third splits it.
func (s *sgd) AddClass() {
	s.classes++
	if s.classes == 3 {
		share := float32(1)
		if s.traits.Link == loss.Logit {
			share = 0.5 // a softmax depends on the difference of the two
		}
		s.indices = slices.Clip(s.indices) // every array has the room that this one has
		s.weights = [][]weight{scaled(s.weights[0], -share), scaled(s.weights[0], share)}
		if s.accounts != nil {
			s.accounts = append(s.accounts, slices.Clone(s.accounts[0]))
			for j := range s.accounts[0] {
				s.accounts[0][j].paid *= -1
			}
		}
	}
	if s.classes >= 3 && s.accounts != nil {
		s.accounts = append(s.accounts, make([]account, len(s.indices), cap(s.indices)))
	}
	if s.classes >= 3 {
		s.weights = append(s.weights, make([]weight, len(s.indices), cap(s.indices)))
		s.iterate, s.average = make([]float64, s.classes), make([]float64, s.classes)
	}
}

func scaled(weights []weight, factor float32) []weight {
	weights = slices.Clone(weights)
	for j, w := range weights {
		weights[j].Iterate, weights[j].Lag = factor*w.Iterate, factor*w.Lag
	}
	return weights
}

// Load readies a block of indices for Step. Looking all of them up first lets the
// cache misses overlap.
func (s *sgd) Load(b *block.Block) {
	s.ends = b.Unpack(&s.rows, s.ends)
	s.ones = s.ones && b.Binary()
	for !s.ones && len(s.rows.Value) < len(s.rows.Index) {
		s.rows.Value = append(s.rows.Value, 1)
	}
	const stride = 64 // indices to prefetch at a time
	all := s.rows.Index
	for from := 0; from < len(all); from += stride {
		if s.places.direct != nil {
			kernel.PrefetchWords(all[min(from+stride, len(all)):min(from+2*stride, len(all))], s.places.direct)
		}
		features := all[from:min(from+stride, len(all))]
		for k, index := range features {
			features[k] = s.places.find(index)
			if features[k] == 0 {
				features[k] = s.addFeature(index)
			}
		}
	}
}

func (s *sgd) addFeature(index uint32) uint32 {
	j := len(s.indices)
	if j == cap(s.indices) {
		s.makeRoom()
	}
	s.indices = s.indices[:j+1]
	s.inverse = s.inverse[:j+1]
	s.indices[j] = index
	s.places.add(s.indices)
	for score := range s.weights {
		s.weights[score] = s.weights[score][:j+1]
	}
	for score := range s.accounts {
		s.accounts[score] = s.accounts[score][:j+1]
	}
	return uint32(j)
}

// makeRoom doubles the room for features. Once they fill much of the indices it makes room for all, since memory that
// is never touched costs nothing, and a copy would. That is never outgrown, so it can be reserved for good.
func (s *sgd) makeRoom() {
	room := 2 * len(s.indices)
	if s.places.size < 16*int64(room) && len(s.weights) == 1 {
		room = int(s.places.size) + 1
		s.inverse, s.weights[0] = moved(s.inverse, kernel.Reserve[float32](s, room)), moved(s.weights[0], kernel.Reserve[weight](s, room))
	} else {
		s.inverse = moved(s.inverse, kernel.Make[float32](room))
		for score, weights := range s.weights {
			s.weights[score] = moved(weights, kernel.MakeAny[weight](room))
		}
	}
	s.indices = moved(s.indices, kernel.Make[uint32](room))
	for score, accounts := range s.accounts {
		s.accounts[score] = moved(accounts, kernel.MakeAny[account](room))
	}
}

// withRoom returns a copy in huge pages.
func moved[T any](from, to []T) []T { return append(to[:0], from...) }

// mostInverse keeps an inverse finite in float32.
const mostInverse = 1e38

func (s *sgd) inverseOf(j uint32) float64 { return float64(cmp.Or(s.inverse[j], 1)) }

// entries returns a row of the loaded block, with no values if all have been 1.
func (s *sgd) entries(row int) (features []uint32, values []float64) {
	if !s.ones {
		values = s.rows.Value[s.ends[row]:s.ends[row+1]]
	}
	return s.rows.Index[s.ends[row]:s.ends[row+1]], values
}

// normalise returns a row's features, and leaves their values over their root mean squares in z.
func (s *sgd) normalise(row int) []uint32 {
	features, values := s.entries(row)
	if centres := s.activeCentres(); centres != nil {
		features, values = s.withCentresFirst(features, values)
		for k, c := range centres {
			values[k] -= c.Mean
		}
	}
	if s.features = append(s.features[:0], features...); s.Intercept {
		s.features = append(s.features, 0)
	}
	features = s.features
	for len(s.z) < len(features) {
		s.z, s.rate = append(s.z, 1), append(s.rate, 0)
	}
	if s.ones {
		s.Length += float64(len(features))
		return features
	}
	length := 0.0
	if s.Intercept {
		s.z[len(features)-1], length = 1, 1
	}
	for k, x := range values {
		if j := features[k]; x != 1 || s.inverse[j] != 0 {
			inverse, count := s.inverseOf(j), float64(s.weights[0][j].Count)
			if count == 0 {
				inverse = 1 / math.Abs(x)
			}
			if next := float32(min(mostInverse, inverse/math.Sqrt((count+x*x*inverse*inverse)/(count+1)))); s.batchWeight > 0 {
				s.rescale(j, next)
			} else {
				s.inverse[j] = next
			}
			x *= float64(s.inverse[j])
		}
		s.z[k] = float32(x)
		length += x * x
	}
	s.Length += length
	return features
}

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
	// L2 is λ or, if PerRow, λ times the total weight of the rows.
	L2     float64
	PerRow bool
}

// An sgd holds the weights of the features seen so far. Feature 0 is the intercept.
type sgd struct {
	objective
	traits loss.Traits
	model.Totals
	// opening bounds the targets of the first rows: see winsorise.
	opening interval

	place   []uint32   // each index's feature, or 0
	indices []uint32   // each feature's index
	inverse []float32  // 1 over the root mean square of its values; 0 while all have been 1
	weights [][]weight // by score and feature
	classes int

	// These are summed over this run's rows.
	lossSum, weightSum float64
	rowsSoFar          int
	History            model.History

	rows             feature.Entries
	ends             []int
	features         []uint32  // a row's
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
	return &sgd{
		objective: p, traits: p.Loss.Traits(),
		place: kernel.Make[uint32](int(size)), indices: []uint32{0}, inverse: []float32{0}, weights: [][]weight{{{}}},
		iterate: []float64{0}, average: []float64{0}, ones: true,
	}
}

// Size returns the numbers of features and scores so far.
func (s *sgd) Size() (features, scores int) { return len(s.indices) - 1, len(s.weights) }

// ProgressiveLoss returns the mean loss of this run's rows, each scored before it was learned.
func (s *sgd) ProgressiveLoss() float64 { return s.lossSum / s.weightSum }

// AddClass makes room for one more. Two classes share a score, and a third splits it.
func (s *sgd) AddClass() {
	s.classes++
	if s.classes == 3 {
		share := float32(1)
		if s.traits.Link == loss.Logit {
			share = 0.5 // a softmax depends on the difference of the two
		}
		s.weights = [][]weight{scaled(s.weights[0], -share), scaled(s.weights[0], share)}
	}
	if s.classes >= 3 {
		s.weights = append(s.weights, make([]weight, len(s.indices)))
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
	all, place := s.rows.Index, s.place
	for from := 0; from < len(all); from += stride {
		kernel.PrefetchWords(all[min(from+stride, len(all)):min(from+2*stride, len(all))], place)
		features := all[from:min(from+stride, len(all))]
		for k, index := range features {
			features[k] = place[index]
			if features[k] == 0 {
				features[k] = s.addFeature(index)
			}
		}
	}
}

func (s *sgd) addFeature(index uint32) uint32 {
	s.place[index] = uint32(len(s.indices))
	s.indices = append(s.indices, index)
	s.inverse = append(s.inverse, 0)
	for score, weights := range s.weights {
		if len(weights) == cap(weights) { // grown by hand, to be in huge pages
			weights = append(kernel.MakeAny[weight](2 * len(weights))[:0], weights...)
		}
		s.weights[score] = append(weights, weight{})
	}
	return s.place[index]
}

// normalise returns a row's features, and leaves their values over their root mean squares in z.
func (s *sgd) normalise(row int) (features []uint32) {
	features = s.rows.Index[s.ends[row]:s.ends[row+1]]
	if s.Intercept {
		s.features = append(append(s.features[:0], features...), 0)
		features = s.features
	}
	for len(s.z) < len(features) {
		s.z, s.rate = append(s.z, 1), append(s.rate, 0)
	}
	if s.ones {
		s.Length += float64(len(features))
		return features
	}
	if s.Intercept {
		s.z[len(features)-1] = 1
		s.Length++
	}
	for k, value := range s.rows.Value[s.ends[row]:s.ends[row+1]] {
		j, x := features[k], value
		if x != 1 || s.inverse[j] != 0 {
			inverse := float64(cmp.Or(s.inverse[j], 1))
			count := float64(s.weights[0][j].Count)
			if count == 0 {
				inverse = 1 / math.Abs(x)
			}
			s.inverse[j] = float32(min(1e38, inverse/math.Sqrt((count+x*x*inverse*inverse)/(count+1))))
			x *= float64(s.inverse[j])
		}
		s.z[k] = float32(x)
		s.Length += x * x
	}
	return features
}

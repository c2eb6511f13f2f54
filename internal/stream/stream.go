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

// These were chosen on public sets of several kinds, and matter little within a factor of two.
const (
	// stepSize is about how far the first step moves a row's score, in the target's units.
	stepSize = 1
	// caution is how many typical gradients a new weight is taken to have seen.
	caution = 4
	// Step n counts in the average about as n^recency.
	recency = 8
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
	model.Totals

	place   []uint32   // each index's feature, or 0
	indices []uint32   // each feature's index
	inverse []float32  // 1 over the root mean square of its values; 0 while all have been 1
	weights [][]weight // by score and feature
	classes int

	// These are summed over this run's rows.
	loss, weight float64
	rowsSoFar    int
	History      model.History

	rows           feature.Entries
	ends           []int
	features       []uint32  // a row's
	ones           bool      // every value so far has been 1
	z, rate        []float32 // by entry of a row
	iterate, means []float64 // by score
	steps          []rowStep
}

// A weight applies to its feature's values times their inverse. Its gradients are
// measured against a typical one.
type weight = kernel.Adaptive

// newSGD returns a learner for indices below size.
func newSGD(p objective, size int64) *sgd {
	return &sgd{
		objective: p, place: kernel.Make[uint32](int(size)), indices: []uint32{0}, inverse: []float32{0}, weights: [][]weight{{{}}},
		iterate: []float64{0}, means: []float64{0}, ones: true,
	}
}

// Size returns the numbers of features and scores so far.
func (s *sgd) Size() (features, scores int) { return len(s.indices) - 1, len(s.weights) }

// ProgressiveLoss returns the mean loss of this run's rows, each scored before it was learned.
func (s *sgd) ProgressiveLoss() float64 { return s.loss / s.weight }

// AddClass makes room for one more. Two classes share a score, and a third splits it.
func (s *sgd) AddClass() {
	if s.classes++; s.classes == 3 {
		share := float32(1)
		if s.Loss == (loss.Logistic{}) {
			share = 0.5
		}
		s.weights = [][]weight{scaled(s.weights[0], -share), scaled(s.weights[0], share)}
	}
	if s.classes >= 3 {
		s.weights = append(s.weights, make([]weight, len(s.indices)))
		s.iterate, s.means = make([]float64, s.classes), make([]float64, s.classes)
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
	for s.ones = s.ones && b.Binary(); !s.ones && len(s.rows.Value) < len(s.rows.Index); {
		s.rows.Value = append(s.rows.Value, 1)
	}
	const stride = 64
	all, place := s.rows.Index, s.place
	for from := 0; from < len(all); from += stride {
		kernel.PrefetchWords(all[min(from+stride, len(all)):min(from+2*stride, len(all))], place)
		features := all[from:min(from+stride, len(all))]
		for k, index := range features {
			if features[k] = place[index]; features[k] == 0 {
				features[k] = s.addFeature(index)
			}
		}
	}
}

func (s *sgd) addFeature(index uint32) uint32 {
	s.place[index] = uint32(len(s.indices))
	s.indices, s.inverse = append(s.indices, index), append(s.inverse, 0)
	for score, weights := range s.weights {
		if len(weights) == cap(weights) { // into huge pages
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
		s.z[len(features)-1], s.Length = 1, s.Length+1
	}
	for k, value := range s.rows.Value[s.ends[row]:s.ends[row+1]] {
		j, x := features[k], value
		if x != 1 || s.inverse[j] != 0 {
			inverse, count := float64(cmp.Or(s.inverse[j], 1)), float64(s.weights[0][j].Count)
			if count == 0 {
				inverse = 1 / math.Abs(x)
			}
			s.inverse[j] = float32(min(1e38, inverse/math.Sqrt((count+x*x*inverse*inverse)/(count+1))))
			x *= float64(s.inverse[j])
		}
		s.z[k], s.Length = float32(x), s.Length+x*x
	}
	return features
}

// Step scores a row of the loaded block and then learns from it. Its y is a number,
// or a class from 0.
func (s *sgd) Step(row int, y, rowWeight float64) {
	features, offset, last := s.normalise(row), s.offset(), len(s.ends)-1
	ahead := s.rows.Index[s.ends[min(row+2, last)]:s.ends[min(row+3, last)]]
	for score, weights := range s.weights {
		kernel.PrefetchAdaptive(ahead, weights)
		sum := kernel.SumAdaptive(features, s.z, weights)
		s.iterate[score] = offset + float64(sum.Iterate)
		s.means[score] = s.iterate[score] + float64(sum.Lag)
	}
	s.Rows, s.Weight, s.weight = s.Rows+1, s.Weight+rowWeight, s.weight+rowWeight
	unit := s.noteTarget(y, rowWeight)
	softmax := s.classes > 2 && s.Loss == loss.Logistic{}
	if softmax {
		s.loss += rowWeight * loss.Softmax{}.Probabilities(s.means, int(y), s.means)
		loss.Softmax{}.Probabilities(s.iterate, int(y), s.iterate)
	}
	for score, p := range s.iterate {
		r := rowStep{y: y, p: p, weight: rowWeight}
		if s.Loss.Traits().Classes {
			if r.y = -1; int(y) == score && s.classes > 2 || y == 1 && s.classes <= 2 {
				r.y = 1
			}
		}
		if softmax {
			r.slope, r.curvature = p-(r.y+1)/2, p*(1-p)
		} else {
			s.loss += rowWeight * s.Loss.Value(r.y, s.means[score])
			r.slope, r.curvature = s.Loss.Derivatives(r.y, p)
		}
		if s.Rows == 1 && s.Intercept && !s.Loss.Traits().Classes { // it is only the target's distance from 0
			r.slope = 0
		}
		s.Gradients += r.slope * r.slope * rowWeight * rowWeight / float64(len(s.weights))
		s.steps = append(s.steps, r)
	}
	for score, r := range s.steps {
		s.move(s.weights[score], features, r, unit)
	}
	if s.steps, s.rowsSoFar = s.steps[:0], s.rowsSoFar+1; s.rowsSoFar%16 == 0 {
		s.History.Add(float64(s.rowsSoFar), s.ProgressiveLoss())
	}
}

// offset returns the score of the best constant so far, from which a regression starts.
func (s *sgd) offset() float64 {
	switch {
	case !s.Intercept || s.Loss.Traits().Classes:
		return 0
	case s.Loss == loss.Poisson{}:
		return math.Log(s.Mean + 1/float64(s.Rows+1))
	}
	return s.Mean
}

// noteTarget adds y to the totals, and returns the size of a score.
func (s *sgd) noteTarget(y, rowWeight float64) (unit float64) {
	if s.Loss.Traits().Classes {
		return 1
	}
	apart := y - s.Mean
	s.Mean += apart * rowWeight / s.Weight
	switch s.Spread += rowWeight * apart * (y - s.Mean); {
	case s.Loss == loss.Poisson{}: // too long a step up costs exponentially
		return 0.25
	case s.Intercept:
		return math.Sqrt(s.Spread / s.Weight)
	}
	return math.Sqrt(s.Spread/s.Weight + s.Mean*s.Mean)
}

// A rowStep is one score's part in a step.
type rowStep struct{ y, p, weight, slope, curvature float64 }

func (s *sgd) move(weights []weight, features []uint32, r rowStep, unit float64) {
	const tiny = 1e-300
	gradient, rows := r.slope*r.weight, float64(s.Rows)
	typical := math.Sqrt(s.Gradients/rows) + tiny
	square, size := float32(gradient*gradient/(typical*typical+tiny)), stepSize*unit*math.Sqrt(rows/(s.Length+tiny))/typical

	// A weight's step is size·rate times its gradient.
	reach := float64(kernel.Adapt(features, s.z, s.rate, weights, square, caution))
	pull := 0.0
	if gradient != 0 {
		pull = size * r.weight * s.implicitSlope(r, size*r.weight*reach+tiny)
	}
	kernel.Advance(features, s.rate, weights, float32(pull), recency)
	if s.L2 > 0 && s.Gradients > 0 {
		s.shrink(weights, features, size)
	}
}

// shrink takes the penalty's step. A feature that is in one row out of n bears n
// rows' penalty each time.
func (s *sgd) shrink(weights []weight, features []uint32, size float64) {
	penalty := size * s.L2
	if !s.PerRow {
		penalty *= s.Weight
	}
	for _, j := range features {
		if w, inverse := &weights[j], float64(cmp.Or(s.inverse[j], 1)); j != 0 {
			rate := penalty * inverse * inverse / (math.Sqrt(float64(w.Squares+caution)) * float64(w.Count))
			step := w.Iterate * float32(rate/(1+rate))
			w.Iterate, w.Lag = w.Iterate-step, w.Lag+step*(w.Count-1)/(w.Count+recency)
		}
	}
}

// implicitSlope returns about −ℓ′ at the score that the step ends at.
func (s *sgd) implicitSlope(r rowStep, reach float64) float64 {
	if s.Loss == (loss.Logistic{}) {
		return -r.slope / (1 + reach*r.curvature)
	}
	return s.Loss.DualStep(r.y, 0, r.p, reach)
}

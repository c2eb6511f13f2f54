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

// A Problem is what to learn.
type Problem struct {
	Loss      loss.Loss
	Intercept bool
	// L2 is λ or, if PerRow, λ times the total weight of the rows.
	L2     float64
	PerRow bool
}

// A Learner holds the weights of the features seen so far. Feature 0 is the intercept.
type Learner struct {
	Problem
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

// New returns a learner for indices below size.
func New(p Problem, size int64) *Learner {
	return &Learner{
		Problem: p, place: kernel.Make[uint32](int(size)), indices: []uint32{0}, inverse: []float32{0}, weights: [][]weight{{{}}},
		iterate: []float64{0}, means: []float64{0}, ones: true,
	}
}

// Size returns the numbers of features and scores so far.
func (l *Learner) Size() (features, scores int) { return len(l.indices) - 1, len(l.weights) }

// ProgressiveLoss returns the mean loss of this run's rows, each scored before it was learned.
func (l *Learner) ProgressiveLoss() float64 { return l.loss / l.weight }

// AddClass makes room for one more. Two classes share a score, and a third splits it.
func (l *Learner) AddClass() {
	if l.classes++; l.classes == 3 {
		share := float32(1)
		if l.Loss == (loss.Logistic{}) {
			share = 0.5
		}
		l.weights = [][]weight{scaled(l.weights[0], -share), scaled(l.weights[0], share)}
	}
	if l.classes >= 3 {
		l.weights = append(l.weights, make([]weight, len(l.indices)))
		l.iterate, l.means = make([]float64, l.classes), make([]float64, l.classes)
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
func (l *Learner) Load(b *block.Block) {
	l.ends = b.Unpack(&l.rows, l.ends)
	for l.ones = l.ones && b.Binary(); !l.ones && len(l.rows.Value) < len(l.rows.Index); {
		l.rows.Value = append(l.rows.Value, 1)
	}
	const stride = 64
	all, place := l.rows.Index, l.place
	for from := 0; from < len(all); from += stride {
		kernel.PrefetchWords(all[min(from+stride, len(all)):min(from+2*stride, len(all))], place)
		features := all[from:min(from+stride, len(all))]
		for k, index := range features {
			if features[k] = place[index]; features[k] == 0 {
				features[k] = l.addFeature(index)
			}
		}
	}
}

func (l *Learner) addFeature(index uint32) uint32 {
	l.place[index] = uint32(len(l.indices))
	l.indices, l.inverse = append(l.indices, index), append(l.inverse, 0)
	for score, weights := range l.weights {
		if len(weights) == cap(weights) { // into huge pages
			weights = append(kernel.MakeAny[weight](2 * len(weights))[:0], weights...)
		}
		l.weights[score] = append(weights, weight{})
	}
	return l.place[index]
}

// normalise returns a row's features, and leaves their values over their root mean squares in z.
func (l *Learner) normalise(row int) (features []uint32) {
	features = l.rows.Index[l.ends[row]:l.ends[row+1]]
	if l.Intercept {
		l.features = append(append(l.features[:0], features...), 0)
		features = l.features
	}
	for len(l.z) < len(features) {
		l.z, l.rate = append(l.z, 1), append(l.rate, 0)
	}
	if l.ones {
		l.Length += float64(len(features))
		return features
	}
	if l.Intercept {
		l.z[len(features)-1], l.Length = 1, l.Length+1
	}
	for k, value := range l.rows.Value[l.ends[row]:l.ends[row+1]] {
		j, x := features[k], value
		if x != 1 || l.inverse[j] != 0 {
			inverse, count := float64(cmp.Or(l.inverse[j], 1)), float64(l.weights[0][j].Count)
			if count == 0 {
				inverse = 1 / math.Abs(x)
			}
			l.inverse[j] = float32(min(1e38, inverse/math.Sqrt((count+x*x*inverse*inverse)/(count+1))))
			x *= float64(l.inverse[j])
		}
		l.z[k], l.Length = float32(x), l.Length+x*x
	}
	return features
}

// Step scores a row of the loaded block and then learns from it. Its y is a number,
// or a class from 0.
func (l *Learner) Step(row int, y, rowWeight float64) {
	features, offset, last := l.normalise(row), l.offset(), len(l.ends)-1
	ahead := l.rows.Index[l.ends[min(row+2, last)]:l.ends[min(row+3, last)]]
	for score, weights := range l.weights {
		kernel.PrefetchAdaptive(ahead, weights)
		sum := kernel.SumAdaptive(features, l.z, weights)
		l.iterate[score] = offset + float64(sum.Iterate)
		l.means[score] = l.iterate[score] + float64(sum.Lag)
	}
	l.Rows, l.Weight, l.weight = l.Rows+1, l.Weight+rowWeight, l.weight+rowWeight
	unit := l.noteTarget(y, rowWeight)
	softmax := l.classes > 2 && l.Loss == loss.Logistic{}
	if softmax {
		l.loss += rowWeight * loss.Softmax{}.Probabilities(l.means, int(y), l.means)
		loss.Softmax{}.Probabilities(l.iterate, int(y), l.iterate)
	}
	for score, p := range l.iterate {
		r := rowStep{y: y, p: p, weight: rowWeight}
		if l.Loss.Traits().Classes {
			if r.y = -1; int(y) == score && l.classes > 2 || y == 1 && l.classes <= 2 {
				r.y = 1
			}
		}
		if softmax {
			r.slope, r.curvature = p-(r.y+1)/2, p*(1-p)
		} else {
			l.loss += rowWeight * l.Loss.Value(r.y, l.means[score])
			r.slope, r.curvature = l.Loss.Derivatives(r.y, p)
		}
		if l.Rows == 1 && l.Intercept && !l.Loss.Traits().Classes { // it is only the target's distance from 0
			r.slope = 0
		}
		l.Gradients += r.slope * r.slope * rowWeight * rowWeight / float64(len(l.weights))
		l.steps = append(l.steps, r)
	}
	for score, r := range l.steps {
		l.move(l.weights[score], features, r, unit)
	}
	if l.steps, l.rowsSoFar = l.steps[:0], l.rowsSoFar+1; l.rowsSoFar%16 == 0 {
		l.History.Add(float64(l.rowsSoFar), l.ProgressiveLoss())
	}
}

// offset returns the score of the best constant so far, from which a regression starts.
func (l *Learner) offset() float64 {
	switch {
	case !l.Intercept || l.Loss.Traits().Classes:
		return 0
	case l.Loss == loss.Poisson{}:
		return math.Log(l.Mean + 1/float64(l.Rows+1))
	}
	return l.Mean
}

// noteTarget adds y to the totals, and returns the size of a score.
func (l *Learner) noteTarget(y, rowWeight float64) (unit float64) {
	if l.Loss.Traits().Classes {
		return 1
	}
	apart := y - l.Mean
	l.Mean += apart * rowWeight / l.Weight
	switch l.Spread += rowWeight * apart * (y - l.Mean); {
	case l.Loss == loss.Poisson{}: // too long a step up costs exponentially
		return 0.25
	case l.Intercept:
		return math.Sqrt(l.Spread / l.Weight)
	}
	return math.Sqrt(l.Spread/l.Weight + l.Mean*l.Mean)
}

// A rowStep is one score's part in a step.
type rowStep struct{ y, p, weight, slope, curvature float64 }

func (l *Learner) move(weights []weight, features []uint32, r rowStep, unit float64) {
	const tiny = 1e-300
	gradient, rows := r.slope*r.weight, float64(l.Rows)
	typical := math.Sqrt(l.Gradients/rows) + tiny
	square, size := float32(gradient*gradient/(typical*typical+tiny)), stepSize*unit*math.Sqrt(rows/(l.Length+tiny))/typical

	// A weight's step is size·rate times its gradient.
	reach := float64(kernel.Adapt(features, l.z, l.rate, weights, square, caution))
	pull := 0.0
	if gradient != 0 {
		pull = size * r.weight * l.implicitSlope(r, size*r.weight*reach+tiny)
	}
	kernel.Advance(features, l.rate, weights, float32(pull), recency)
	if l.L2 > 0 && l.Gradients > 0 {
		l.shrink(weights, features, size)
	}
}

// shrink takes the penalty's step. A feature that is in one row out of n bears n
// rows' penalty each time.
func (l *Learner) shrink(weights []weight, features []uint32, size float64) {
	penalty := size * l.L2
	if !l.PerRow {
		penalty *= l.Weight
	}
	for _, j := range features {
		if w, inverse := &weights[j], float64(cmp.Or(l.inverse[j], 1)); j != 0 {
			rate := penalty * inverse * inverse / (math.Sqrt(float64(w.Squares+caution)) * float64(w.Count))
			step := w.Iterate * float32(rate/(1+rate))
			w.Iterate, w.Lag = w.Iterate-step, w.Lag+step*(w.Count-1)/(w.Count+recency)
		}
	}
}

// implicitSlope returns about −ℓ′ at the score that the step ends at.
func (l *Learner) implicitSlope(r rowStep, reach float64) float64 {
	if l.Loss == (loss.Logistic{}) {
		return -r.slope / (1 + reach*r.curvature)
	}
	return l.Loss.DualStep(r.y, 0, r.p, reach)
}

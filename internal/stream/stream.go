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
	"math"
	"slices"

	"github.com/descent/descent/internal/block"
	"github.com/descent/descent/internal/feature"
	"github.com/descent/descent/internal/kernel"
	"github.com/descent/descent/internal/model"
	"github.com/descent/descent/loss"
)

// These were chosen on public sets of several kinds, and matter little within a factor of two.
var (
	// stepSize is about how far the first step moves a row's score, in the target's units.
	stepSize = env("ETA", 1)
	// caution is how many typical gradients a new weight is taken to have seen.
	caution = env("BETA", 4)
	// Step n counts in the average about as n^recency.
	recency = env("REC", 8)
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

	place   []uint32 // each index's feature, or 0
	indices []uint32 // each feature's index
	usage   []usage
	weights [][]weight // by score and feature
	classes int

	// Loss and Weight are summed over this run's rows.
	loss, weight float64

	rows           feature.Entries
	ends           []int
	z, rate        []float64 // by entry of a row
	iterate, means []float64 // by score
}

// usage is what is known of a feature's values.
type usage struct{ count, inverse float64 } // inverse is 1 over their root mean square

// A weight applies to a feature times its inverse.
type weight struct{ iterate, mean, squares float64 }

// New returns a learner for indices below size.
func New(p Problem, size int64) *Learner {
	return &Learner{
		Problem: p, place: kernel.Make[uint32](int(size)), indices: []uint32{0}, usage: []usage{{}}, weights: [][]weight{{{}}},
		iterate: []float64{0}, means: []float64{0},
	}
}

// Bytes returns the memory that a learner for indices below size takes with so
// many features and scores, when it is also being saved.
func Bytes(size int64, features, scores int) int64 {
	return 4*size + int64(features)*int64(48+56*scores)
}

// Size returns the numbers of features and scores so far.
func (l *Learner) Size() (features, scores int) { return len(l.indices) - 1, len(l.weights) }

// ProgressiveLoss returns the mean loss of this run's rows, each scored before it was learned.
func (l *Learner) ProgressiveLoss() float64 { return l.loss / l.weight }

// AddClass makes room for one more. Two classes share a score, and a third splits it.
func (l *Learner) AddClass() {
	if l.classes++; l.classes == 3 {
		share := 1.0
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

func scaled(weights []weight, factor float64) []weight {
	weights = slices.Clone(weights)
	for j, w := range weights {
		weights[j] = weight{factor * w.iterate, factor * w.mean, w.squares}
	}
	return weights
}

// Load readies a block of indices for Step. Looking all of them up first lets the
// cache misses overlap.
func (l *Learner) Load(b *block.Block) {
	l.rows.Index, l.rows.Value, l.ends = l.rows.Index[:0], l.rows.Value[:0], append(l.ends[:0], 0)
	for i := range b.Len() {
		x := b.Row(i)
		for k := range x.Len() {
			if index, value := x.Entry(k); value != 0 {
				l.rows.Add(uint32(index), float32(value))
			}
		}
		l.ends = append(l.ends, len(l.rows.Index))
	}
	features := l.rows.Index
	for k, index := range features {
		if features[k] = l.place[index]; features[k] == 0 {
			features[k] = l.addFeature(index)
		}
	}
}

func (l *Learner) addFeature(index uint32) uint32 {
	l.place[index] = uint32(len(l.indices))
	l.indices, l.usage = append(l.indices, index), append(l.usage, usage{})
	for score := range l.weights {
		l.weights[score] = append(l.weights[score], weight{})
	}
	return l.place[index]
}

// normalise counts a row's values, and returns its features, with their values in z.
func (l *Learner) normalise(row int) (features []uint32) {
	features, values := l.rows.Index[l.ends[row]:l.ends[row+1]], l.rows.Value[l.ends[row]:l.ends[row+1]]
	z, length := slices.Grow(l.z[:0], len(features))[:len(features)], 0.0
	for k, j := range features {
		u, x := &l.usage[j], float64(values[k])
		if u.count++; u.count == 1 {
			u.inverse = 1 / math.Abs(x)
		} else if square := x * x * u.inverse * u.inverse; square != 1 {
			u.inverse /= math.Sqrt(1 + (square-1)/u.count)
		}
		z[k] = x * u.inverse
		length += z[k] * z[k]
	}
	if l.z, l.rate = z, slices.Grow(l.rate[:0], len(z))[:len(z)]; l.Intercept {
		l.usage[0], length = usage{l.usage[0].count + 1, 1}, length+1
	}
	l.Length += length
	return features
}

// Step scores a row of the loaded block and then learns from it. Its y is a number,
// or a class from 0.
func (l *Learner) Step(row int, y, rowWeight float64) {
	features, offset := l.normalise(row), l.offset()
	for score, weights := range l.weights {
		iterate, mean := offset+weights[0].iterate, offset+weights[0].mean
		for k, j := range features {
			iterate, mean = iterate+weights[j].iterate*l.z[k], mean+weights[j].mean*l.z[k]
		}
		l.iterate[score], l.means[score] = iterate, mean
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
		l.move(l.weights[score], features, r, unit)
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
	case l.Loss == loss.Poisson{}:
		return 1
	case l.Intercept:
		return math.Sqrt(l.Spread / l.Weight)
	}
	return math.Sqrt(l.Spread/l.Weight + l.Mean*l.Mean)
}

// A rowStep is one score's part in a step.
type rowStep struct{ y, p, weight, slope, curvature float64 }

func (l *Learner) move(weights []weight, features []uint32, r rowStep, unit float64) {
	rows, z, rate := float64(l.Rows), l.z, l.rate
	square := r.slope * r.slope * r.weight * r.weight
	if l.Rows > 1 || !l.Intercept || l.Loss.Traits().Classes { // else it is the target's distance from 0
		l.Gradients += square / float64(len(l.weights))
	} else {
		square = 0
	}
	const tiny = 1e-300
	size, prior := stepSize*unit*math.Sqrt(rows/(l.Length+tiny)), caution*l.Gradients/rows+tiny
	// A feature in one row out of n bears n rows' penalty each time.
	penalty := l.L2
	if !l.PerRow {
		penalty *= l.Weight
	}

	interceptRate := 0.0
	if l.Intercept {
		weights[0].squares += square
		interceptRate = size / math.Sqrt(weights[0].squares+prior)
	}
	reach := interceptRate // how far the score moves for each unit of slope
	for k, j := range features {
		w := &weights[j]
		w.squares += square * z[k] * z[k]
		rate[k] = size / math.Sqrt(w.squares+prior)
		reach += rate[k] * z[k] * z[k]
	}
	pull := 0.0
	if square > 0 {
		pull = r.weight * l.implicitSlope(r, reach*r.weight+tiny)
	}
	if l.Intercept {
		weights[0].advance(weights[0].iterate+pull*interceptRate, l.usage[0].count)
	}
	for k, j := range features {
		w, u := &weights[j], &l.usage[j]
		next := w.iterate + pull*rate[k]*z[k]
		if penalty > 0 {
			next /= 1 + rate[k]*penalty*u.inverse*u.inverse/u.count
		}
		w.advance(next, u.count)
	}
}

// implicitSlope returns about −ℓ′ at the score that the step ends at.
func (l *Learner) implicitSlope(r rowStep, reach float64) float64 {
	if l.Loss == (loss.Logistic{}) {
		return -r.slope / (1 + reach*r.curvature)
	}
	return l.Loss.DualStep(r.y, 0, r.p, reach)
}

func (w *weight) advance(to, count float64) {
	w.iterate = to
	w.mean += (to - w.mean) * (recency + 1) / (count + recency)
}

package sgd

import (
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/descent/descent/internal/kernel"
	"github.com/descent/descent/internal/matrix"
	"github.com/descent/descent/internal/solver/persist"
)

// An iterate holds w_t and the sum of the iterates so far, in a form where a step
// on a sparse row costs only its nonzeros (Bottou 2012):
//
//	w = Scale·v,  Σ w = Lag·v + sum.
//
// Shrinking w, for the penalty or a projection, changes Scale. Counting w in the
// sum adds Scale to Lag. Adding δ to v takes Lag·δ from sum. The intercepts, which
// end v and sum, are stored as they are.
type iterate struct {
	x      *matrix.Matrix
	v, sum []float64
	scalars

	// live lists the features that were nonzero at the last rescaling, and touched
	// the rows added since. It is nil if they would be nearly all.
	live    []int32
	listed  []bool
	touched []kernel.Row
	entries int
}

type scalars struct {
	Scale, Lag float64
	// Steps is the number taken, and Count the number of iterates in the sum.
	Steps, Count int
	// Norm is ‖v‖² without the intercepts. Only steps in a ball keep it up.
	Norm float64
}

const (
	// Past this range of Scale, the two terms of the sum would cancel away too many digits.
	leastScale, mostScale = 1e-5, 1e5
	// negligibleShare is the share of ‖w‖ below which a weight is dropped.
	negligibleShare = 1e-30
	// Listing the features that rows touch does not pay past one entry for featuresPerListed.
	featuresPerListed = 4
)

func newIterate(x *matrix.Matrix) iterate {
	return iterate{x: x, v: x.NewWeights(), sum: x.NewWeights(), scalars: scalars{Scale: 1}}
}

func (w *iterate) persist(c *persist.Codec) {
	persist.Value(c, &w.scalars)
	persist.Array(c, &w.v)
	persist.Array(c, &w.sum)
}

func (w *iterate) weights() []float64    { return w.x.Penalised(w.v) }
func (w *iterate) intercepts() []float64 { return w.x.Intercepts(w.v) }
func (w *iterate) forgetLive()           { w.live = nil }

// score sets z to a row's scores.
func (w *iterate) score(z []float64, x kernel.Row) {
	kernel.DotWide(z, x, w.v)
	floats.AddScaledTo(z, w.intercepts(), w.Scale, z)
}

// count adds w to the sum.
func (w *iterate) count() {
	w.Count++
	w.Lag += w.Scale
	for at := len(w.v) - w.x.Scores; at < len(w.v); at++ {
		w.sum[at] += w.v[at]
	}
}

// shrink multiplies w, but not the intercepts.
func (w *iterate) shrink(factor float64) {
	w.Scale *= factor
	if size := math.Abs(w.Scale); !(leastScale < size && size < mostScale) {
		w.rescale()
	}
}

// zero sets w to 0. Nothing must have been counted in the sum.
func (w *iterate) zero() {
	clear(w.v)
	w.Scale, w.Norm = 1, 0
	w.forgetLive()
}

// add adds the outer product of x and z to v. It overwrites z.
func (w *iterate) add(z []float64, x kernel.Row) {
	kernel.AxpyWide(z, x, w.v)
	if w.Lag != 0 {
		for score := range z {
			z[score] *= -w.Lag
		}
		kernel.AxpyWide(z, x, w.sum)
	}
	if w.live != nil {
		w.touch(x)
	}
}

func (w *iterate) touch(x kernel.Row) {
	w.touched = append(w.touched, x)
	w.entries += x.Len() + 1
	if w.entries > w.x.Features/featuresPerListed || w.x.IsPaged() {
		w.forgetLive()
	}
}

// settle makes Scale 1 and Lag 0, for a step on the whole vector.
func (w *iterate) settle() {
	if w.Scale != 1 || w.Lag != 0 {
		floats.AddScaled(w.x.Penalised(w.sum), w.Lag, w.weights())
		floats.Scale(w.Scale, w.weights())
		w.Scale, w.Lag = 1, 0
	}
	w.forgetLive()
}

// rescale is settle for sparse steps. It visits only the features that are not 0,
// and a feature that no row touches soon shrinks to nothing and is dropped. So
// however often it is needed, it costs a constant for each entry of each step.
func (w *iterate) rescale() {
	w.listTouched()
	k := w.x.Scores
	w.Norm = 0
	for _, j := range w.live {
		for at := int(j) * k; at < int(j+1)*k; at++ {
			w.sum[at] += w.Lag * w.v[at]
			w.v[at] *= w.Scale
			w.Norm += w.v[at] * w.v[at]
		}
	}
	w.Scale, w.Lag = 1, 0

	negligible, kept := negligibleShare*math.Sqrt(w.Norm), w.live[:0]
	for _, j := range w.live {
		v := w.v[int(j)*k:][:k]
		w.listed[j] = !(floats.Norm(v, 1) <= negligible) || math.IsInf(negligible, 1)
		if w.listed[j] {
			kept = append(kept, j)
		} else {
			clear(v)
		}
	}
	w.live = kept
}

// listTouched adds to the live features those of the rows that were touched.
func (w *iterate) listTouched() {
	if w.listed == nil {
		w.listed = make([]bool, w.x.Features)
	}
	if w.live == nil {
		w.live, w.touched = make([]int32, w.x.Features), nil
		for j := range w.live {
			w.live[j] = int32(j)
		}
	}
	for _, x := range w.touched {
		for entry := range x.Len() {
			if j, _ := x.Entry(entry); !w.listed[j] {
				w.live = append(w.live, int32(j))
				w.listed[j] = true
			}
		}
	}
	w.touched, w.entries = w.touched[:0], 0
}

// addTo adds a multiple of the mean of the iterates counted, or of w if there are none.
func (w *iterate) addTo(out []float64, factor float64) {
	if w.Count == 0 {
		floats.AddScaled(w.x.Penalised(out), factor*w.Scale, w.weights())
		floats.AddScaled(w.x.Intercepts(out), factor, w.intercepts())
		return
	}
	floats.AddScaled(out, factor/float64(w.Count), w.sum)
	floats.AddScaled(w.x.Penalised(out), factor*w.Lag/float64(w.Count), w.weights())
}

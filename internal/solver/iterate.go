package solver

import (
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/descent/descent/internal/kernel"
)

// An Iterate holds w_t and the sum of the iterates so far, in a form where a step
// on a sparse row costs only its nonzeros:
//
//	w = Scale·V,  Σ w = Lag·V + Sum.
//
// Shrinking w, for the penalty or a projection, changes Scale. Counting w in the
// sum adds Scale to Lag. Adding δ to V takes Lag·δ from Sum. The intercepts, which
// end V and Sum, are stored as they are.
type Iterate struct {
	V, Sum     []float64
	Scale, Lag float64
	// Steps is the number taken, and Count the number of iterates in the sum.
	Steps, Count int
	// Norm is ‖V‖² without the intercepts. Only steps in a ball keep it up.
	Norm float64
}

// lazy is an Iterate with the means to rescale it cheaply.
type lazy struct {
	*Iterate
	features, k int
	paged       bool // rows are on disk, and dear to go back to

	// live lists the features that were nonzero at the last rescaling, and touched
	// the rows added since. It is nil if they would be nearly all.
	live    []int32
	listed  []bool
	touched []kernel.Row
	entries int
}

func (w *lazy) weights() []float64    { return w.V[:w.features*w.k] }
func (w *lazy) intercepts() []float64 { return w.V[w.features*w.k:] }

// score sets z to a row's scores.
func (w *lazy) score(z []float64, x kernel.Row) {
	kernel.DotWide(z, x, w.V)
	floats.AddScaledTo(z, w.intercepts(), w.Scale, z)
}

// count adds w to the sum.
func (w *lazy) count() {
	w.Count, w.Lag = w.Count+1, w.Lag+w.Scale
	for k := w.features * w.k; k < len(w.V); k++ {
		w.Sum[k] += w.V[k]
	}
}

// shrink multiplies w, but not the intercepts.
func (w *lazy) shrink(factor float64) {
	// Past this range, the two terms of the sum would cancel away too many digits.
	if w.Scale *= factor; !(1e-5 < math.Abs(w.Scale) && math.Abs(w.Scale) < 1e5) {
		w.rescale()
	}
}

// zero sets w to 0. Nothing must have been counted in the sum.
func (w *lazy) zero() {
	clear(w.V)
	w.Scale, w.Norm, w.live = 1, 0, nil
}

// add adds the outer product of x and z to V. It overwrites z.
func (w *lazy) add(z []float64, x kernel.Row) {
	kernel.AxpyWide(z, x, w.V)
	if w.Lag != 0 {
		for k := range z {
			z[k] *= -w.Lag
		}
		kernel.AxpyWide(z, x, w.Sum)
	}
	if w.live != nil {
		w.touch(x)
	}
}

func (w *lazy) touch(x kernel.Row) {
	if w.touched, w.entries = append(w.touched, x), w.entries+x.Len()+1; w.entries > w.features/4 || w.paged {
		w.live = nil
	}
}

// rescale makes Scale 1 and Lag 0. It visits only the features that are not 0,
// and a feature that no row touches soon shrinks to nothing and is dropped. So
// however often it is needed, it costs a constant for each entry of each step.
func (w *lazy) rescale() {
	if w.listed == nil {
		w.listed = make([]bool, w.features)
	}
	if w.live == nil {
		w.live, w.touched = make([]int32, w.features), nil
		for j := range w.live {
			w.live[j] = int32(j)
		}
	}
	for _, x := range w.touched {
		for entry := range x.Len() {
			if j, _ := x.Entry(entry); !w.listed[j] {
				w.live, w.listed[j] = append(w.live, int32(j)), true
			}
		}
	}
	w.Norm = 0
	for _, j := range w.live {
		for at := int(j) * w.k; at < int(j+1)*w.k; at++ {
			w.Sum[at] += w.Lag * w.V[at]
			w.V[at] *= w.Scale
			w.Norm += w.V[at] * w.V[at]
		}
	}
	negligible, kept := 1e-30*math.Sqrt(w.Norm), w.live[:0]
	for _, j := range w.live {
		v := w.V[int(j)*w.k:][:w.k]
		if w.listed[j] = !(floats.Norm(v, 1) <= negligible) || math.IsInf(negligible, 1); w.listed[j] {
			kept = append(kept, j)
		} else {
			clear(v)
		}
	}
	w.live, w.touched, w.entries, w.Scale, w.Lag = kept, w.touched[:0], 0, 1, 0
}

// addTo adds a multiple of the mean of the iterates counted, or of w if there are none.
func (w *lazy) addTo(out []float64, factor float64) {
	n := w.features * w.k
	if w.Count == 0 {
		floats.AddScaled(out[:n], factor*w.Scale, w.weights())
		floats.AddScaled(out[n:], factor, w.intercepts())
		return
	}
	floats.AddScaled(out, factor/float64(w.Count), w.Sum)
	floats.AddScaled(out[:n], factor*w.Lag/float64(w.Count), w.weights())
}

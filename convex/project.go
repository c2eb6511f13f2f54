package convex

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
)

// A Projection stands for a closed convex set.
type Projection interface {
	// Project moves w to the nearest point of the set.
	Project(w []float64)
}

// A ProjectFunc is a Projection of the caller's own.
type ProjectFunc func(w []float64)

// Project calls f.
func (f ProjectFunc) Project(w []float64) { f(w) }

// Ball is the set ‖w‖ ≤ Radius.
type Ball struct{ Radius float64 }

// Project scales w down if it is too long.
func (b Ball) Project(w []float64) {
	if norm := floats.Norm(w, 2); norm > b.Radius {
		floats.Scale(b.Radius/norm, w)
	}
}

// Box is the set Low ≤ wⱼ ≤ High. Either may be infinite.
type Box struct{ Low, High float64 }

// Project clips each coordinate.
func (b Box) Project(w []float64) {
	for j := range w {
		w[j] = min(max(w[j], b.Low), b.High)
	}
}

// Simplex is the set of probability vectors: wⱼ ≥ 0 and Σ wⱼ = 1.
type Simplex struct{}

// Project lowers every coordinate by one amount, but not below 0.
func (Simplex) Project(w []float64) {
	floats.AddConst(-slices.Max(w), w) // leaves the projection the same, and keeps a huge w from swamping the 1
	level := waterLevel(slices.Clone(w), 1)
	for j := range w {
		w[j] = max(0, w[j]-level)
	}
}

// L1Ball is the set Σ|wⱼ| ≤ Radius.
type L1Ball struct{ Radius float64 }

// Project moves every coordinate towards 0 by one amount.
func (b L1Ball) Project(w []float64) {
	if floats.Norm(w, 1) <= b.Radius {
		return
	}
	top := floats.Norm(w, math.Inf(1)) // subtracted so that a huge w does not swamp the radius
	sizes := make([]float64, len(w))
	for j := range w {
		sizes[j] = math.Abs(w[j]) - top
	}
	level := waterLevel(sizes, b.Radius)
	for j := range w {
		w[j] = math.Copysign(max(0, math.Abs(w[j])-top-level), w[j])
	}
}

// waterLevel sorts u and returns the θ for which Σ max(0, uⱼ − θ) = total
// (Duchi, Shalev-Shwartz, Singer and Chandra 2008).
func waterLevel(u []float64, total float64) (level float64) {
	slices.Sort(u)
	sum := 0.0
	for k := 1; k <= len(u) && (k == 1 || u[len(u)-k] > level); k++ {
		sum += u[len(u)-k]
		level = (sum - total) / float64(k)
	}
	return level
}

package model

import (
	"iter"
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/descent/descent/internal/base/option"
	"github.com/descent/descent/internal/matrix/gram"
	"github.com/descent/descent/spec"
)

// A Machine scores rows by a kernel's values with its support vectors. It is laid out as LIBSVM's is: with over two classes it
// has a margin for each pair, in the order (0, 1), (0, 2), …, (1, 2), …, which is above 0 for the first of the two.
type Machine struct {
	// Sizes counts the vectors of each class, which are in that order. A regression has one class.
	Sizes []int `json:"sizes"`
	// ByWorstMargin makes a class's score its least margin against any other, which says more of its chance than votes do.
	ByWorstMargin bool `json:"by_worst_margin,omitempty"`

	Vectors *Sparse `json:"-"`
	// Rows has the place of each among the training rows.
	Rows []uint32 `json:"-"`
	// Coefficients has each one's β against each other class in turn.
	Coefficients []float64 `json:"-"`

	doubles columns[float64]
	singles columns[float32]
}

// MaxDegree is a polynomial's greatest. Beyond it, a kernel's values span more than a float64 can add up.
const MaxDegree = 32

// KernelOf returns that of a fit.
func KernelOf(f *spec.Fit) gram.Kernel {
	if f.Kernel == spec.Linear {
		return gram.Kernel{Gamma: 1, Degree: 1}
	}
	return gram.Kernel{IsRadial: f.Kernel == spec.RBF, Gamma: f.Gamma, Coef0: f.Coef0, Degree: f.Degree}
}

// Others returns how many coefficients a vector has.
func (v *Machine) Others() int { return max(1, len(v.Sizes)-1) }

// Pairs returns how many margins a row has.
func (v *Machine) Pairs() int { return max(1, len(v.Sizes)*(len(v.Sizes)-1)/2) }

// A pair is two classes, with its place among the pairs and those of its two sums among a row's.
type pair struct{ first, second, place, firstSum, secondSum int }

func (p pair) of(sums []float64) float64 { return sums[p.firstSum] + sums[p.secondSum] }

func (v *Machine) pairs() iter.Seq[pair] {
	return func(yield func(pair) bool) {
		for a, place := 0, 0; a < len(v.Sizes); a++ {
			for b := a + 1; b < len(v.Sizes); b, place = b+1, place+1 {
				if !yield(pair{a, b, place, a*v.Others() + b - 1, b*v.Others() + a}) {
					return
				}
			}
		}
	}
}

// combine turns a row's sums into its scores. Of over two classes, a score is the votes, plus under a third for the summed margins.
func (v *Machine) combine(scores, sums, intercepts []float64) {
	if len(scores) == 1 {
		scores[0] = floats.Sum(sums) + intercepts[0]
		return
	}
	summed := make([]float64, len(scores))
	if clear(scores); v.ByWorstMargin {
		floats.AddConst(math.Inf(1), scores)
	}
	for p := range v.pairs() {
		a, b, margin := p.first, p.second, p.of(sums)+intercepts[p.place]
		switch summed[a], summed[b] = summed[a]+margin, summed[b]-margin; {
		case v.ByWorstMargin:
			scores[a], scores[b] = min(scores[a], margin), min(scores[b], -margin)
		case margin > 0:
			scores[a]++
		default:
			scores[b]++
		}
	}
	for class := 0; class < len(scores) && !v.ByWorstMargin; class++ {
		scores[class] += summed[class] / (3 * (math.Abs(summed[class]) + 1))
	}
}

// NeedWeights returns an error for a kernel's model, which has none for something to use.
func (m *Model) NeedWeights(user any) error {
	if m.Machine == nil {
		return nil
	}
	return option.Invalid("%v needs weights, and a model with a %s has only support vectors", user, option.Name("Kernel"))
}

package naive

import (
	"math"
	"math/rand/v2"

	"github.com/descent/descent/loss"
)

// A Shape says what kind of random problem to make.
type Shape struct {
	Rows, Features int
	// Density is the share of values that are not 0.
	Density float64
	// Decades scales each column by a power of ten up to this, either way.
	Decades  float64
	Binary   bool // every value is 0 or 1
	Weighted bool
	Loss     loss.Loss
	Classes  int // above 2 for the softmax
}

// Random returns a problem with no penalty and no intercept, whose labels come
// from a linear model and noise. Its values are exact in float32.
func Random(rng *rand.Rand, s Shape) Problem {
	p := Problem{Loss: s.Loss, Classes: s.Classes}
	truth, scale, offset := make([]float64, s.Features), make([]float64, s.Features), make([]float64, s.Features)
	for j := range truth {
		truth[j], scale[j] = rng.NormFloat64(), math.Pow(10, s.Decades*(2*rng.Float64()-1))
		offset[j] = float64(rng.IntN(3))
	}
	noise := math.Pow(10, 1-2*rng.Float64())
	for i := range s.Rows {
		x, score := make([]float64, s.Features), noise*rng.NormFloat64()
		for j := range x {
			switch z := rng.NormFloat64(); {
			case rng.Float64() >= s.Density:
			case s.Binary:
				x[j], score = 1, score+truth[j]
			default:
				x[j], score = float64(float32((z+offset[j])*scale[j])), score+truth[j]*z
			}
		}
		weight := 1.0
		if s.Weighted {
			weight = math.Exp(rng.NormFloat64())
		}
		p.X, p.Y, p.Weight = append(p.X, x), append(p.Y, s.label(i, score)), append(p.Weight, weight)
	}
	return p
}

// label makes a score into row i's label. The first rows have each class once.
func (s Shape) label(i int, score float64) float64 {
	switch {
	case s.Loss.Traits().Link == loss.Log:
		count := math.Floor(math.Exp(min(score, 5)))
		if i == 0 || loss.CheckTarget(s.Loss, count) != nil { // with no count at all there is no optimum
			count++
		}
		return count
	case !s.Loss.Traits().Classes:
		return 3 + score
	case i < s.Classes:
		return float64(i)
	case s.Classes > 0:
		return min(max(0, math.Floor(score+float64(s.Classes)/2)), float64(s.Classes-1))
	case i < 2:
		return float64(2*i - 1)
	}
	return math.Copysign(1, score)
}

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
}

// Random returns a problem with no penalty and no intercept, whose labels come
// from a linear model and noise. Its values are exact in float32.
func Random(rng *rand.Rand, s Shape) Problem {
	p := Problem{Loss: s.Loss}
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
		y := math.Copysign(1, score)
		if i < 2 { // so that both classes occur
			y = float64(2*i - 1)
		}
		p.X, p.Y, p.Weight = append(p.X, x), append(p.Y, y), append(p.Weight, weight)
	}
	return p
}

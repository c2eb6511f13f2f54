package inference

import (
	"math"

	"github.com/descent/descent/internal/kernel"
	"github.com/descent/descent/internal/matrix"
	"github.com/descent/descent/internal/matrix/hessian"
	"github.com/descent/descent/internal/model"
)

// sums are over the rows, at the model's weights. Each list has the features, and then the intercept.
type sums struct {
	// information is the upper triangle of XᵀWX.
	information kernel.Matrix
	gradient    []float64
	// pearson is the sum of the squared residuals, each over its variance.
	pearson float64
	// weights has the total weight of the rows that have each feature, and largest its greatest size.
	weights, largest []float64
	// slopes and curvatures are each row's terms of the gradient and of W.
	slopes, curvatures matrix.PerRow
}

// A row with less than saturatedSlope is so far on its own side that it does not pull on any weight.
const saturatedSlope = 1e-80

func measure(m *model.Model, weights []float64, x *matrix.Matrix) sums {
	s := sums{gradient: x.NewWeights(), weights: x.NewWeights(), largest: x.NewWeights()}
	s.slopes, s.curvatures = x.NewPerRow(1), x.NewPerRow(1)
	curvature, link := s.curvatures, m.Loss.Traits().Link
	x.Score(curvature, weights)
	add := func(j int, value, weight, slope float64) {
		s.gradient[j] += weight * slope * value
		s.weights[j] += weight
		if math.Abs(slope) > saturatedSlope {
			s.largest[j] = max(s.largest[j], math.Abs(value))
		}
	}
	for at, p := range x.All() {
		for i, y := range p.Y {
			score, weight := curvature[at][i], p.WeightOf(i)
			slope, expected := m.Loss.Derivatives(y, score)
			if m.Classes() == nil { // the curvature is linear in y, so its mean is its value at the mean
				_, expected = m.Loss.Derivatives(link.Mean(score), score)
			}
			curvature[at][i], s.slopes[at][i] = weight*expected, weight*slope
			if slope != 0 {
				s.pearson += weight * slope * slope / expected
			}
			row := p.Row(i)
			for k := range row.Len() {
				if j, value := row.Entry(k); value != 0 {
					add(j, value, weight, slope)
				}
			}
			add(x.Features, 1, weight, slope)
		}
	}
	s.information = hessian.Whole(x, func(at, i int) float64 { return curvature[at][i] })
	return s
}

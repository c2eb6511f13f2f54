package stream

import (
	"cmp"
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/descent/descent/internal/matrix/block"
	"github.com/descent/descent/internal/model"
)

// warmUp gives a new learner the weights of a batch fit. Each is as sure as if the stream had had that fit's rows, whose
// counts are estimated from the stream's own first rows.
func (s *sgd) warmUp(m *model.Model, first *block.Set) {
	for _, index := range m.Schema.Indices() {
		s.addFeature(index)
	}
	counts, squares := make([]float64, len(s.indices)), make([]float64, len(s.indices))
	for _, b := range first.Blocks() {
		for i := range b.Len() {
			for x, k := b.Row(i), 0; k < x.Len(); k++ {
				if index, value := x.Entry(k); value != 0 {
					j := s.places.find(uint32(index))
					counts[j], squares[j] = counts[j]+1, squares[j]+value*value
				}
			}
		}
	}
	rows := float64(max(1, first.Rows()))
	counts[0], squares[0] = rows, rows
	// By Good and Turing's estimate, the features that were not seen are together as common as those that were seen once.
	having := func(count float64) float64 {
		return float64(floats.Count(func(c float64) bool { return c == count }, counts))
	}
	ofUnseen := min(1, having(1)/having(0))
	s.batchWeight = float64(max(1, m.Fit.Rows)) * cmp.Or(first.TotalWeight(), 1) / rows
	for j := range uint32(len(s.indices)) {
		if counts[j] != squares[j] {
			s.inverse[j], s.ones = float32(min(mostInverse, math.Sqrt(counts[j]/squares[j]))), false
		}
		count := float32(max(1, cmp.Or(counts[j], ofUnseen)*float64(m.Fit.Rows)/rows))
		for score, w := range m.Weights[(int(j)+m.Schema.Len())%len(s.indices)*m.Scores():][:m.Scores()] { // the intercept is last there
			s.weights[score][j] = weight{Iterate: float32(w / s.inverseOf(j)), Squares: count, Count: count}
			if s.L1 > 0 && w != 0 {
				s.accounts[score][j].paid = float32(math.Copysign(s.L1*s.batchWeight*s.inverseOf(j), w))
			}
		}
	}
}

// rescale gives a feature another inverse, and keeps what its weights mean.
func (s *sgd) rescale(j uint32, inverse float32) {
	ratio := float32(s.inverseOf(j)) / inverse
	for score, weights := range s.weights {
		weights[j].Iterate *= ratio
		weights[j].Lag *= ratio
		if s.L1 > 0 {
			s.accounts[score][j].paid /= ratio
		}
	}
	s.inverse[j] = inverse
}

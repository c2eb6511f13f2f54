package stream

import (
	"math"

	"github.com/descent/descent/internal/model"
)

// A feature whose mean is far larger than its spread is nearly the intercept again, and SGD cannot tell the two apart.
// So the first rows find such features, which are then measured from their means.

const (
	// openingRows give a mean to within a fifth of a deviation, which is near enough.
	openingRows = 32
	// A feature is centred if its mean is over offCentre deviations from 0.
	offCentre = 2
)

// watchMeans adds one of the opening rows to the centres. Only a feature that all of them have can be one.
func (s *sgd) watchMeans(row int) {
	features, values := s.entries(row)
	for k, value := range values {
		if s.Rows == 1 && s.Intercept && value != 1 && s.centreOf(features[k]) < 0 {
			s.centres = append(s.centres, model.Centre{Feature: features[k]})
			s.placeCentre(len(s.centres) - 1)
		}
	}
	_, values = s.withCentresFirst(features, values)
	var kept []model.Centre
	for k, c := range s.centres {
		deviation := values[k] - c.Mean
		c.Mean += deviation / float64(s.Rows)
		c.Spread += deviation * (values[k] - c.Mean)
		if values[k] != 0 && (s.Rows < openingRows || s.centre(c)) {
			kept = append(kept, c)
		}
	}
	s.setCentres(kept)
}

// centre reports whether a feature needs that. If so it restates the weights, and no score changes.
func (s *sgd) centre(c model.Centre) bool {
	deviation := math.Sqrt(c.Spread / openingRows)
	if !(0 < deviation && offCentre*deviation < math.Abs(c.Mean)) {
		return false
	}
	shift := float32(c.Mean * s.inverseOf(c.Feature))
	for _, weights := range s.weights {
		weights[0].Iterate += shift * weights[c.Feature].Iterate
		weights[0].Lag += shift * weights[c.Feature].Lag
	}
	s.rescale(c.Feature, float32(min(mostInverse, 1/deviation)))
	return true
}

func (s *sgd) setCentres(centres []model.Centre) {
	s.centres, s.centrePlaces = centres, nil
	for k := range centres {
		s.placeCentre(k)
	}
}

func (s *sgd) placeCentre(k int) {
	for len(s.centrePlaces) <= int(s.centres[k].Feature) {
		s.centrePlaces = append(s.centrePlaces, -1)
	}
	s.centrePlaces[s.centres[k].Feature] = k
}

// centreOf returns a feature's place among the centres, or −1.
func (s *sgd) centreOf(j uint32) int {
	if int(j) < len(s.centrePlaces) {
		return s.centrePlaces[j]
	}
	return -1
}

// withCentresFirst returns a copy of a row that starts with an entry for each centre, if only of 0.
func (s *sgd) withCentresFirst(features []uint32, values []float64) ([]uint32, []float64) {
	row := &s.centred
	row.Index, row.Value = row.Index[:0], row.Value[:0]
	for _, c := range s.centres {
		row.Add(c.Feature, 0)
	}
	for k, value := range values {
		if at := s.centreOf(features[k]); at >= 0 {
			row.Value[at] += value
		} else {
			row.Add(features[k], value)
		}
	}
	return row.Index, row.Value
}

// activeCentres returns those that rows are now measured from.
func (s *sgd) activeCentres() []model.Centre {
	if s.Rows < openingRows {
		return nil
	}
	return s.centres
}

package stream

import (
	"math"
)

// To forget is to scale down each weight's count of steps and its sum of squared gradients. Its steps are then longer, and
// its average is over fewer of them.
//
// While the rows stay alike the average predicts better than the iterate, which is noisier. After a change the iterate is
// ahead. So the evidence of a change is a CUSUM (Page 1954) of the difference in their losses, divided by its own deviation.
// A change adds the same variance to every weight, as in a Kalman filter. That matters most to the commonest features,
// which were surest, and leaves the rare ones what little they know.

const (
	// alarmErrors is how many standard errors show a change. At 3 a steady stream of a million rows has several false alarms.
	alarmErrors = 4
	// An alarm divides the largest count by shortening. A great change raises several.
	shortening = 8
	// leastHalvings is the least that is worth going through the weights for.
	leastHalvings = 0.125
	// weightsPerRow bounds that work, for each tier of features.
	weightsPerRow = 16
)

// noteExcess takes by how much a row's loss under the average exceeds that under the iterate, and the squared distance between
// their scores. The variance allows for a typical gradient too, since a run without the rare outcome would make it look small.
func (s *sgd) noteExcess(excess, squaredLag float64) {
	d := &s.drift
	if s.HalfLife > 0 {
		d.Halvings += 1 / ((1 + recency) * s.HalfLife) // the average forgets 1 + recency times as fast as the count
		return
	}
	d.Excess += excess
	d.Squares += (excess*excess + squaredLag*s.Gradients/float64(s.Rows)) / 2
	if d.Excess > 0 && d.Excess*d.Excess > alarmErrors*alarmErrors*d.Squares {
		d.Diffusion += (shortening - 1) / max(1, s.mostSteps())

		d.Excess = 0
	}
	if !(d.Excess > 0) {
		d.Excess, d.Squares = 0, 0
	}
}

// mostSteps returns the count of the intercept or, with none, that of the commonest feature of a row.
func (s *sgd) mostSteps() (most float64) {
	for _, j := range s.features {
		most = max(most, float64(s.weights[0][j].Count))
	}
	return most
}

// forget brings some tiers up to date. The first features to appear are the commonest, so they are seen to most often.
func (s *sgd) forget() {
	for bits := range s.drift.Tiers {
		if s.Rows&(max(1, 1<<bits/weightsPerRow)-1) != 0 {
			return
		}
		if tier := &s.drift.Tiers[bits]; s.drift.Halvings-tier.Halvings >= leastHalvings || s.drift.Diffusion > tier.Diffusion {
			s.age(min(1<<bits/2, len(s.indices)), min(1<<bits, len(s.indices)), math.Exp2(s.drift.Halvings-tier.Halvings), s.drift.Diffusion-tier.Diffusion)
			*tier = s.drift.Ageing
		}
	}
}

func (s *sgd) age(from, to int, divisor, diffusion float64) {
	for score, weights := range s.weights {
		for j := from; j < to; j++ {
			w := &weights[j]
			if w.Count <= 1 {
				continue
			}
			count := max(1, float32(float64(w.Count)/(divisor+float64(w.Count)*diffusion)))
			factor := count / w.Count
			if s.accounts != nil {
				own := &s.accounts[score][j]
				own.paid, own.forgotten = factor*own.paid, own.forgotten+w.Count-count
			}
			if diffusion > 0 { // the iterate is ahead already, so it is the average that must hurry
				factor = float32(math.Sqrt(float64(factor)))
				w.Lag *= factor
			}
			w.Count, w.Squares = count, factor*w.Squares
		}
	}
}
